//! Transactions. A tenant's writes are serial, so a check and the write that relies on it cannot be parted.

use std::collections::BTreeMap;
use std::sync::PoisonError;

use anamnesis_core::{PatientId, RecordId, Result};
use diesel::prelude::*;

use crate::audit::Note;
use crate::database::{Connection, Pooled};
use crate::root::Root;
use crate::schema::{patients, tenants};
use crate::{Patient, Permit, Store, Tenant};

pub struct Transaction<'a> {
    pub(crate) connection: Pooled,
    pub(crate) root: &'a Root,
    pub(crate) permit: &'a Permit,
    pub(crate) tenant: Tenant,
    notes: Vec<Note>,
    /// The charts that changed, with the records that were written to each.
    changed: BTreeMap<PatientId, (Note, Vec<RecordId>)>,
    is_open: bool,
}

impl Store {
    /// Sees one snapshot, and is rolled back. What it finds goes to a caller only after a [`Store::write`] has noted it.
    pub fn read<T>(&self, permit: &Permit, work: impl FnOnce(&mut Transaction<'_>) -> Result<T>) -> Result<T> {
        let outcome = work(&mut self.begin(permit, "BEGIN", "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")?);
        outcome.map_err(|error| self.noting_refusal(permit, error))
    }

    /// Commits `work` together with its audit events, of which there is always at least one.
    pub fn write<T>(&self, permit: &Permit, work: impl FnOnce(&mut Transaction<'_>) -> Result<T>) -> Result<T> {
        self.write_unaudited(permit, |transaction| {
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
        let _turn = self.writer.as_ref().map(|writer| writer.lock().unwrap_or_else(PoisonError::into_inner));
        let mut transaction = self.begin(permit, "BEGIN IMMEDIATE", "BEGIN")?;
        if let Connection::Postgres(connection) = &mut *transaction.connection {
            let row = tenants::table.find(permit.tenant.id.as_bytes()).select(tenants::id).for_update();
            row.execute(connection).map_err(crate::database::failure)?;
        }
        // The keys and the end of the log may have changed since the permit was made.
        transaction.reload_tenant()?;
        let outcome = work(&mut transaction)?;
        transaction.connection.execute("COMMIT")?;
        transaction.is_open = false;
        Ok(outcome)
    }

    fn begin<'a>(&'a self, permit: &'a Permit, sqlite: &str, postgres: &str) -> Result<Transaction<'a>> {
        let mut connection = self.pool.get()?;
        let statement = if connection.is_sqlite() { sqlite } else { postgres };
        connection.execute(statement)?;
        let (root, tenant) = (&self.root, permit.tenant.clone());
        Ok(Transaction { connection, root, permit, tenant, notes: Vec::new(), changed: BTreeMap::new(), is_open: true })
    }
}

impl Transaction<'_> {
    pub fn tenant(&self) -> &Tenant {
        &self.tenant
    }

    /// Adds an audit event.
    pub fn note(&mut self, note: Note) {
        self.notes.push(note);
    }

    /// Outdates every cached copy of the chart, in any process, and audits the change.
    pub fn chart_changed(&mut self, patient: &Patient, record: Option<RecordId>) {
        self.changed.entry(patient.id).or_insert_with(|| (Note::about(patient), Vec::new())).1.extend(record);
    }

    /// Outdates every cached chart of the tenant.
    pub fn directory_changed(&mut self) -> Result<()> {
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
            notes.push(note.records(records));
        }
        if notes.is_empty() {
            notes.push(Note::default());
        }
        self.append_to_log(notes)
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        if self.is_open {
            // It fails only where the database has ended the transaction itself.
            let _ = self.connection.execute("ROLLBACK");
        }
    }
}
