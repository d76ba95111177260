//! Records that are in no chart yet. They have no patient, so they are sealed under the tenant's key.

use anamnesis_core::{Digest, Feed, Original, Record, Result};
use diesel::dsl::exists;
use diesel::prelude::*;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Transaction;
use crate::database::CHUNK;
use crate::encoding::{pack, unpack};
use crate::schema::{PendingRow, handles, pending, records};

pub(crate) const BODY: &str = "pending.body";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PendingState {
    /// It names a patient who has not arrived.
    WaitingForPatient,
    /// It deletes a record that has not arrived.
    WaitingForRecord,
    /// Filing it might put one person's data in another's chart: a person must decide.
    Held,
    Rejected,
}

impl PendingState {
    pub(crate) const ALL: [Self; 4] = [Self::WaitingForPatient, Self::WaitingForRecord, Self::Held, Self::Rejected];

    fn as_str(self) -> &'static str {
        match self {
            Self::WaitingForPatient => "waiting_for_patient",
            Self::WaitingForRecord => "waiting_for_record",
            Self::Held => "held",
            Self::Rejected => "rejected",
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Pending {
    pub state: PendingState,
    pub feed: Feed,
    pub source: String,
    pub reason: String,
    /// The handles of the patient, or the key of the record, that it depends on.
    pub awaited: Vec<String>,
    pub arrived: Timestamp,
    /// `None` for what could not be read.
    pub record: Option<Record>,
    /// The source of a rejected record, where a later reader could try it again.
    pub original: Option<Original>,
}

impl Pending {
    /// The same each time that it is sent.
    pub fn digest(&self) -> Digest {
        let version = self.record.as_ref().map_or_else(|| self.reason.clone(), |record| record.fingerprint.to_string());
        Digest::of([&self.feed.0, &self.source, &version].map(String::as_str).join("\0"))
    }
}

impl Transaction<'_> {
    /// There is a row for each handle that it awaits, since any of them may come first.
    fn pending_rows(&self, pending: &Pending) -> Vec<(Vec<u8>, Vec<u8>)> {
        let (digest, nothing) = (pending.digest(), [String::new()]);
        let awaited = if pending.awaited.is_empty() { &nothing[..] } else { &pending.awaited };
        let row = |handle: &String| {
            (self.tenant.lookup([&digest.0, handle.as_bytes()].concat()).to_vec(), self.tenant.lookup(handle).to_vec())
        };
        awaited.iter().map(row).collect()
    }

    /// An earlier copy in the same state stays, and keeps its place in the order of arrival.
    pub fn park(&mut self, parked: &[Pending]) -> Result<()> {
        let mut rows = Vec::new();
        for pending in parked {
            let (packed, state, arrival) =
                (pack(pending)?, pending.state.as_str(), pending.arrived.as_nanosecond() as i64);
            for (id, awaited) in self.pending_rows(pending) {
                let body = self.tenant.seal(BODY, &id, &packed);
                rows.push(PendingRow {
                    tenant: self.tenant.id.as_bytes().to_vec(),
                    id,
                    state: state.into(),
                    awaited,
                    arrival,
                    body,
                });
            }
        }
        rows.sort_by(|one, other| one.id.cmp(&other.id));
        rows.dedup_by(|one, other| one.id == other.id);
        for rows in rows.chunks(CHUNK) {
            for (state, rows) in itertools::Itertools::into_group_map_by(rows.iter(), |row| &row.state) {
                let own = pending::table.filter(pending::tenant.eq(self.tenant.id.as_bytes()));
                let outdated =
                    own.filter(pending::id.eq_any(rows.iter().map(|row| &row.id))).filter(pending::state.ne(state));
                sql!(self.connection, |c| diesel::delete(outdated).execute(c))?;
            }
            sql!(self.connection, |c| diesel::insert_into(pending::table)
                .values(rows)
                .on_conflict_do_nothing()
                .execute(c))?;
        }
        Ok(())
    }

    pub fn unpark(&mut self, parked: &[Pending]) -> Result<()> {
        let ids: Vec<_> = parked.iter().flat_map(|pending| self.pending_rows(pending)).map(|(id, _)| id).collect();
        for ids in ids.chunks(CHUNK) {
            let own = pending::table.filter(pending::tenant.eq(self.tenant.id.as_bytes()));
            sql!(self.connection, |c| diesel::delete(own.filter(pending::id.eq_any(ids))).execute(c))?;
        }
        Ok(())
    }

    /// The rows in `state`, oldest first, for [`Transaction::open_pending`].
    pub fn pending_ids(&mut self, state: PendingState) -> Result<Vec<Vec<u8>>> {
        sql!(self.connection, |c| pending::table
            .filter(pending::tenant.eq(self.tenant.id.as_bytes()))
            .filter(pending::state.eq(state.as_str()))
            .select(pending::id)
            .order(pending::arrival)
            .load(c))
    }

    /// Those of them whose patient or record is here now.
    pub fn ready_ids(&mut self, state: PendingState) -> Result<Vec<Vec<u8>>> {
        let tenant = self.tenant.id.as_bytes();
        let patient = handles::table.filter(handles::tenant.eq(tenant)).filter(handles::lookup.eq(pending::awaited));
        let record = records::table.filter(records::lookup.eq(pending::awaited));
        sql!(self.connection, |c| pending::table
            .filter(pending::tenant.eq(tenant))
            .filter(pending::state.eq(state.as_str()))
            .filter(exists(patient).or(exists(record)))
            .select(pending::id)
            .order(pending::arrival)
            .load(c))
    }

    /// Oldest first, each once. Rows that have gone since they were listed are left out.
    pub fn open_pending(&mut self, ids: &[Vec<u8>]) -> Result<Vec<Pending>> {
        let mut opened: Vec<Pending> = Vec::new();
        for ids in ids.chunks(CHUNK) {
            let own = pending::table
                .filter(pending::tenant.eq(self.tenant.id.as_bytes()))
                .select((pending::id, pending::body));
            for (id, sealed) in
                sql!(self.connection, |c| own.filter(pending::id.eq_any(ids)).load::<(Vec<u8>, Vec<u8>)>(c))?
            {
                opened.push(unpack(&self.open_for_tenant(BODY, &id, sealed)?)?);
            }
        }
        opened.sort_by_key(|pending| pending.arrived);
        Ok(itertools::Itertools::unique_by(opened.into_iter(), Pending::digest).collect())
    }
}
