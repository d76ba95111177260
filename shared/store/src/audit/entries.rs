//! Reading the log back.

use std::collections::BTreeMap;

use anamnesis_core::{PatientId, Result};
use anamnesis_crypto::Sealed;
use diesel::prelude::*;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use super::chain::broken;
use super::{Chain, Checkpoint, DETAIL, EVENT, Event};
use crate::database::CHUNK;
use crate::encoding::{decode, unpack};
use crate::schema::{AuditRow, audit};
use crate::{Action, Permit, Store, Tenant, Transaction};

pub struct Entry {
    pub event: Event,
    /// The event as it was hashed.
    pub line: Vec<u8>,
    detail: Option<Vec<u8>>,
}

impl Entry {
    fn open(tenant: &Tenant, row: AuditRow) -> Result<Self> {
        let changed = || broken(format!("event {} was changed or moved", row.sequence));
        let line = tenant.keys.anchor.open(tenant.place(EVENT, &row.sequence.to_be_bytes()), &Sealed(row.event));
        let line = line.map_err(|_| changed())?;
        let event: Event = decode(&line)?;
        let is_own = |detail: &Vec<u8>| event.detail == Some(hex::encode(Sha256::digest(detail)));
        if row.patient.as_deref() != event.patient.as_ref().map(PatientId::as_bytes) || !row.detail.iter().all(is_own) {
            return Err(changed());
        }
        Ok(Self { event, line, detail: row.detail })
    }
}

impl Transaction<'_> {
    pub fn entries_after(&mut self, sequence: i64, last: i64) -> Result<Vec<Entry>> {
        let own = audit::table.filter(audit::tenant.eq(self.tenant.id.as_bytes()));
        let page = own.filter(audit::sequence.between(sequence + 1, last)).order(audit::sequence).limit(CHUNK as i64);
        let rows: Vec<AuditRow> = sql!(self.connection, |c| page.load(c))?;
        rows.into_iter().map(|row| Entry::open(&self.tenant, row)).collect()
    }

    pub fn entry(&mut self, sequence: i64) -> Result<Option<Entry>> {
        Ok(self.entries_after(sequence.saturating_sub(1), sequence)?.pop())
    }

    /// In order, with those of anyone who was merged into the patient. The patient may have been erased.
    pub fn entries_about(&mut self, patient: PatientId) -> Result<Vec<Entry>> {
        let mut rows: Vec<AuditRow> = Vec::new();
        for member in self.with_merged(patient)? {
            let own = audit::table.filter(audit::tenant.eq(self.tenant.id.as_bytes()));
            rows.extend(sql!(self.connection, |c| own.filter(audit::patient.eq(member.as_bytes())).load(c))?);
        }
        rows.sort_by_key(|row| row.sequence);
        rows.into_iter().map(|row| Entry::open(&self.tenant, row)).collect()
    }

    /// What was asked and what was shown. `None` if nothing was kept, or it has since been erased or forgotten.
    pub fn exchange<A: DeserializeOwned, S: DeserializeOwned>(&mut self, entry: &Entry) -> Result<Option<(A, S)>> {
        let (Some(patient), Some(detail)) = (entry.event.patient, &entry.detail) else { return Ok(None) };
        self.patient(patient)?.map(|patient| unpack(&patient.open(DETAIL, &[], detail.clone())?)).transpose()
    }
}

impl Store {
    /// Puts this reading on record, and signs the log up to that event.
    pub fn checkpoint(&self, permit: &Permit) -> Result<Checkpoint> {
        self.write_unaudited(permit, |transaction| {
            transaction.put_on_record().map(|()| transaction.tenant.checkpoint())
        })
    }

    /// No transaction is open while `visit` runs, so a slow reader holds nothing up.
    pub fn each_entry(
        &self,
        permit: &Permit,
        end: &Checkpoint,
        mut visit: impl FnMut(Entry) -> Result<()>,
    ) -> Result<()> {
        let mut done = 0;
        loop {
            let page = self.read(permit, |transaction| transaction.entries_after(done, end.length))?;
            let Some(last) = page.last() else { return Ok(()) };
            done = last.event.sequence;
            page.into_iter().try_for_each(&mut visit)?;
        }
    }

    /// Returns a checkpoint of the log that was found whole.
    pub fn verify_log(&self, permit: &Permit, earlier: &[Checkpoint]) -> Result<Checkpoint> {
        let (end, mut chain, mut emptied) = (self.checkpoint(permit)?, Chain::new(earlier), BTreeMap::new());
        // Only a later erasure or forgetting accounts for an answer that is no longer kept.
        let mut account_for = |Entry { event, detail, .. }: &Entry| {
            if matches!(event.action, Action::Erase | Action::Forget) && event.refused.is_none() {
                emptied.remove(&event.patient);
            }
            if event.detail.is_some() && detail.is_none() {
                emptied.entry(event.patient).or_insert(event.sequence);
            }
        };
        self.each_entry(permit, &end, |entry| chain.push(&entry.line).map(|()| account_for(&entry)))?;
        chain.finish(&end)?;
        match emptied.into_values().min() {
            Some(sequence) => Err(broken(format!("the answer kept with event {sequence} was removed"))),
            None => Ok(end),
        }
    }
}
