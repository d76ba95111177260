//! Transactions. A tenant's writes are serial, so a check and the write that relies on it cannot be parted.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use anamnesis_core::{PatientId, RecordId, Result, TenantId};
use diesel::prelude::*;
use rustc_hash::FxHashMap;

use crate::access::no_such_patient;
use crate::audit::{End, Note};
use crate::database::{BEGIN_SNAPSHOT, BEGIN_WRITING, Connection};
use crate::items::Settings;
use crate::pool::{Pool, Pooled};
use crate::postgres::{self, wall};
use crate::root::Root;
use crate::schema::{patients, tenants};
use crate::{Patient, Permit, Store, Tenant};

pub struct Transaction<'a> {
    pub(crate) connection: Lazy<'a>,
    pub(crate) root: &'a Root,
    pub(crate) permit: &'a Permit,
    pub(crate) tenant: Tenant,
    /// Only for reading: a write must see what is stored.
    pub(crate) settings: Option<&'a Settings>,
    notes: Vec<Note>,
    /// The charts that changed, with the records that were written to each.
    changed: BTreeMap<PatientId, (Note, Vec<RecordId>)>,
    has_changed_directory: bool,
}

/// It begins with its first statement, so a read that memory can answer never reaches the database.
pub(crate) struct Lazy<'a> {
    pool: &'a Pool,
    tenant: TenantId,
    is_writing: bool,
    open: Option<Pooled>,
}

impl Lazy<'_> {
    pub(crate) fn ready(&mut self) -> Result<&mut Connection> {
        if let Some(connection) = self.open.take() {
            return Ok(self.open.insert(connection));
        }
        let mut connection = self.pool.get()?;
        match &mut *connection {
            Connection::Postgres(connection) => {
                let begin = if self.is_writing { BEGIN_WRITING } else { BEGIN_SNAPSHOT };
                // Should it fail, the wall refuses what follows.
                postgres::send_ahead(connection, &format!("{begin}; {}", wall::for_tenant(self.tenant)));
            }
            sqlite => sqlite.execute(if self.is_writing { "BEGIN IMMEDIATE" } else { "BEGIN" })?,
        }
        Ok(self.open.insert(connection))
    }

    pub(crate) fn execute(&mut self, statements: &str) -> Result<()> {
        self.ready()?.execute(statements)
    }

    pub(crate) fn is_sqlite(&self) -> bool {
        self.pool.is_sqlite()
    }

    fn commit(&mut self) -> Result<()> {
        self.execute("COMMIT").map(|()| self.open = None)
    }
}

impl Drop for Lazy<'_> {
    fn drop(&mut self) {
        match &mut self.open {
            Some(connection) if self.is_writing => connection.roll_back(),
            Some(connection) => connection.end_reading(),
            None => {}
        }
    }
}

/// Writers queue here before they take a connection, so that one tenant's cannot use up the pool. SQLite has one
/// writer for all tenants, and would make the others sleep and retry. Each leaves word of where its log ended.
#[derive(Default)]
pub(crate) struct Writers(Mutex<FxHashMap<Option<TenantId>, Arc<Mutex<End>>>>);

impl Store {
    /// Sees one snapshot, and is rolled back. What it finds goes to a caller only after a [`Store::write`] has noted it.
    pub fn read<T>(&self, permit: &Permit, work: impl FnOnce(&mut Transaction<'_>) -> Result<T>) -> Result<T> {
        let outcome = work(&mut self.begin(permit, false));
        outcome.map_err(|error| self.noting_refusal(permit, error))
    }

    /// Commits `work` together with its audit events, of which there is always at least one.
    pub fn write<T>(&self, permit: &Permit, work: impl FnOnce(&mut Transaction<'_>) -> Result<T>) -> Result<T> {
        self.write_unaudited(permit, |transaction| {
            permit.chart.map(|patient| transaction.check_not_erased(patient)).transpose()?;
            let outcome = work(transaction)?;
            transaction.put_on_record()?;
            Ok(outcome)
        })
        .map_err(|error| self.noting_refusal(permit, error))
    }

    pub(crate) fn write_unaudited<T>(
        &self,
        permit: &Permit,
        work: impl FnOnce(&mut Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        let line = self.line_of_writers(permit);
        let mut last_seen = line.lock().unwrap_or_else(PoisonError::into_inner);
        let mut transaction = self.begin(permit, true);
        // The keys and the end of the log may have changed since the permit was made.
        transaction.lock_tenant()?;
        let (locked, first_event) = (Instant::now(), transaction.tenant.audit_length);
        let lease = permit.caller.lease.as_ref();
        lease.map(|lease| transaction.check_lease(lease)).transpose()?;
        let outcome = work(&mut transaction)?;
        transaction.connection.commit()?;
        *last_seen = End::of(&transaction.tenant);
        lease.inspect(|lease| lease.wrote(first_event..transaction.tenant.audit_length, locked.elapsed()));
        if transaction.has_changed_directory {
            // Permits that are already made still name the revision before.
            self.settings.invalidate_all();
        }
        Ok(outcome)
    }

    pub(crate) fn line_of_writers(&self, permit: &Permit) -> Arc<Mutex<End>> {
        let whose = (!self.pool.is_sqlite()).then_some(permit.tenant.id);
        self.writers.0.lock().unwrap_or_else(PoisonError::into_inner).entry(whose).or_default().clone()
    }

    fn begin<'a>(&'a self, permit: &'a Permit, is_writing: bool) -> Transaction<'a> {
        Transaction {
            connection: Lazy { pool: &self.pool, tenant: permit.tenant.id, is_writing, open: None },
            root: &self.root,
            permit,
            tenant: permit.tenant.clone(),
            settings: (!is_writing).then_some(&self.settings),
            notes: Vec::new(),
            changed: BTreeMap::new(),
            has_changed_directory: false,
        }
    }
}

impl Transaction<'_> {
    pub fn tenant(&self) -> &Tenant {
        &self.tenant
    }

    /// An erasure may have come between the access check and the write, which must then leave and release nothing.
    fn check_not_erased(&mut self, patient: PatientId) -> Result<()> {
        let row = patients::table.find(patient.as_bytes()).select(patients::revision);
        sql!(self.connection, |c| row.get_result::<i64>(c).optional())?.map(drop).ok_or_else(no_such_patient)
    }

    /// Adds an audit event.
    pub fn note(&mut self, note: Note) {
        self.notes.push(note);
    }

    /// Outdates every cached copy of the chart, in any process, and audits the change.
    pub fn chart_changed(&mut self, patient: &Patient, record: Option<RecordId>) {
        self.changed.entry(patient.id).or_insert_with(|| (Note::about(patient), Vec::new())).1.extend(record);
    }

    /// Outdates every cached chart and setting of the tenant.
    pub fn directory_changed(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.has_changed_directory, true) {
            return Ok(());
        }
        let next = tenants::directory_revision.eq(tenants::directory_revision + 1);
        sql!(self.connection, |c| diesel::update(tenants::table.find(self.tenant.id.as_bytes())).set(next).execute(c))
            .map(drop)
    }

    pub(crate) fn put_on_record(&mut self) -> Result<()> {
        let mut notes = std::mem::take(&mut self.notes);
        for (patient, (note, records)) in std::mem::take(&mut self.changed) {
            let row = patients::table.find(patient.as_bytes());
            let last: Option<i64> = sql!(self.connection, |c| row.select(patients::revision).first(c).optional())?;
            // It must grow even when the clock steps back.
            let next = jiff::Timestamp::now().as_microsecond().max(last.unwrap_or_default() + 1);
            sql!(self.connection, |c| diesel::update(row).set(patients::revision.eq(next)).execute(c))?;
            self.post(patient)?;
            notes.push(note.records(records));
        }
        if notes.is_empty() {
            notes.push(Note::default());
        }
        self.append_to_log(notes)
    }
}
