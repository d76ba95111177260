//! From notes to sealed events at the end of the log.

use std::sync::PoisonError;

use anamnesis_core::{Error, Result};
use diesel::prelude::*;
use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::{EVENT, Event, Note};
use crate::database::{CHUNK, Connection, failure};
use crate::encoding::encode;
use crate::postgres::Append;
use crate::schema::{AuditRow, audit, tenants};
use crate::{Permit, Store, Tenant, Transaction};

const PROGRAM: &str = concat!("anamnesis ", env!("CARGO_PKG_VERSION"));

/// Where a log ends. The later of two is the greater.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct End {
    length: i64,
    head: Vec<u8>,
}

impl End {
    pub(crate) fn of(tenant: &Tenant) -> Self {
        Self { length: tenant.audit_length, head: tenant.audit_head.clone() }
    }

    /// The key that seals events never changes, so that of the permit will do.
    fn push(&mut self, permit: &Permit, note: Note) -> AuditRow {
        let Note { patient, refused, records, concerning, is_disclosure, detail } = note;
        let (tenant, caller, sequence) = (&permit.tenant, &permit.caller, self.length + 1);
        let event = encode(&Event {
            sequence,
            time: Timestamp::now(),
            subject: caller.subject.clone(),
            client: caller.client.clone(),
            purpose: Some(caller.purpose.clone().unwrap_or_else(|| permit.action.usual_purpose().into())),
            action: permit.action,
            refused,
            patient,
            records,
            concerning,
            saw_restricted: permit.sees_restricted,
            is_disclosure,
            versions: detail.iter().flat_map(|_| [PROGRAM.into()].into_iter().chain(permit.models())).collect(),
            detail: detail.as_ref().map(|detail| hex::encode(Sha256::digest(detail))),
            previous: hex::encode(&self.head),
        });
        *self = Self { length: sequence, head: Sha256::digest(&event).to_vec() };
        AuditRow {
            tenant: tenant.id.as_bytes().to_vec(),
            sequence,
            patient: patient.map(|id| id.as_bytes().to_vec()),
            event: tenant.keys.anchor.seal(tenant.place(EVENT, &sequence.to_be_bytes()), &event).0,
            detail,
        }
    }
}

impl Store {
    /// Commits one event in one round trip, if the log ends where it was last seen to. False if nothing was written,
    /// and [`Store::write`] must do it.
    ///
    /// An erasure adds an event too. So either the statement sees that the patient is gone, or it finds the end moved.
    pub(crate) fn append_at_once(&self, permit: &Permit, note: &Note) -> Result<bool> {
        if self.pool.is_sqlite() || permit.caller.lease.is_some() {
            return Ok(false);
        }
        let line = self.line_of_writers(permit);
        let mut last_seen = line.lock().unwrap_or_else(PoisonError::into_inner);
        let mut end = End::of(&permit.tenant).max(last_seen.clone());
        let (previous, row) = (end.head.clone(), end.push(permit, note.clone()));
        let needs = permit.chart.map(|patient| patient.as_bytes().to_vec());
        let mut connection = self.pool.get()?;
        let Connection::Postgres(postgres) = &mut *connection else { return Ok(false) };
        let added = Append { row, previous, head: end.head.clone(), needs }.execute(postgres).map_err(failure)?;
        if added == 1 {
            *last_seen = end;
        }
        Ok(added == 1)
    }
}

impl Transaction<'_> {
    pub(crate) fn append_to_log(&mut self, notes: Vec<Note>) -> Result<()> {
        let mut end = End::of(&self.tenant);
        let mut rows: Vec<_> = notes.into_iter().map(|note| end.push(self.permit, note)).collect();
        let End { length, head } = end;
        self.tenant.audit_length = length;
        let previous = std::mem::replace(&mut self.tenant.audit_head, head.clone());
        if let Connection::Postgres(connection) = self.connection.ready()?
            && rows.len() == 1
        {
            return match (Append { row: rows.remove(0), previous, head, needs: None }).execute(connection) {
                Ok(1) => Ok(()),
                Ok(_) => Err(Error::internal("the audit log moved under its lock")),
                Err(error) => Err(failure(error)),
            };
        }
        for rows in rows.chunks(CHUNK) {
            sql!(self.connection, |c| diesel::insert_into(audit::table).values(rows).execute(c))?;
        }
        let own = tenants::table.find(self.tenant.id.as_bytes());
        let end = (tenants::audit_length.eq(length), tenants::audit_head.eq(&head));
        sql!(self.connection, |c| diesel::update(own).set(end).execute(c)).map(drop)
    }
}
