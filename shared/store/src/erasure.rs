//! Erasing a patient or a tenant: the key is destroyed, and the rows go with it.

use std::collections::BTreeSet;

use anamnesis_core::{Code, Error, Filed, PatientId, Reference, Result};
use diesel::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::audit::{Checkpoint, Note};
use crate::database::CHUNK;
use crate::ledger::{Deed, Hex};
use crate::schema::{
    HandleRow, audit, forgotten, handles, issuers, items, ledger, patients, pending, queue, records, tenants, vectors,
};
use crate::{ChartPermit, DEFAULT_TENANT, IndexErasure, Pending, PendingState, Permit, Store, Tombstones, Transaction};

/// A shorter identifier is as likely a result or a dose.
const SHORTEST_IDENTIFIER: usize = 4;

#[derive(Serialize, ToSchema)]
pub struct Receipt {
    /// With those who had been merged into them.
    pub patients: Vec<PatientId>,
    /// Versions of records, with those that were in no chart yet.
    pub records: usize,
    pub index: IndexErasure,
    pub erased_by: String,
    /// Of the audit log, whose last events are this erasure.
    pub checkpoint: Checkpoint,
}

/// Each patient, with the handles that stay behind so that no feed brings them back.
#[derive(Serialize, Deserialize)]
pub(crate) struct Erasure(Vec<(PatientId, Vec<Hex>)>);

impl Store {
    pub fn erase_patient(&self, permit: &ChartPermit) -> Result<Receipt> {
        let id = permit.patient().id;
        self.destroy(permit, Some(id), |transaction| {
            let patient = transaction.patient(id)?.filter(|patient| patient.merged_into.is_none());
            let patient =
                patient.ok_or_else(|| Error::new(Code::Conflict, "the patient was merged or erased meanwhile"))?;
            transaction.check_no_hold(&patient)?;
            let (patients, mut members) = (transaction.with_merged(id)?, Vec::<(_, Vec<Hex>)>::new());
            for id in &patients {
                let own = handles::table.filter(handles::patient.eq(id.as_bytes())).filter(handles::is_name.eq(false));
                let lookups = sql!(transaction.connection, |c| own.select(handles::lookup).load(c))?;
                members.push((*id, lookups.into_iter().map(Hex).collect()));
            }
            for version in transaction.versions_of(&patient)?.iter().filter(|version| version.is_person) {
                let Some(person) = transaction.filed(&patient, version)?.person else { continue };
                let Tombstones { with_number, without_number } = Tombstones::of(&person);
                let lookups = with_number
                    .iter()
                    .chain(&without_number)
                    .map(|handle| Hex(transaction.tenant.lookup(handle).into()));
                members[patients.iter().position(|id| *id == version.origin).unwrap_or(0)].1.extend(lookups);
            }
            let erasure = Erasure(members);
            let records = transaction.erase(&erasure)?;
            transaction.put_on_record()?;
            transaction.enter_in_ledger(&Deed::Patients(erasure))?;
            let index = transaction.index_erasure()?;
            Ok(transaction.receipt(patients, records, index))
        })
    }

    /// Its audit log goes too. The default tenant begins again, empty and with new keys.
    pub fn erase_tenant(&self, permit: &Permit) -> Result<Receipt> {
        self.destroy(permit, None, |transaction| {
            let patients = transaction.patient_ids()?;
            for id in &patients {
                transaction.patient(*id)?.map(|patient| transaction.check_no_hold(&patient)).transpose()?;
            }
            transaction.put_on_record()?;
            transaction.enter_in_ledger(&Deed::Tenant)?;
            let (index, records) = (transaction.index_erasure()?, transaction.erase_tenant()?);
            Ok(transaction.receipt(patients, records, index))
        })
    }

    /// `work` audits itself. A legal hold's refusal is put on record, and what was deleted leaves the files.
    pub(crate) fn destroy<T>(
        &self,
        permit: &Permit,
        patient: Option<PatientId>,
        work: impl FnOnce(&mut Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        match self.write_unaudited(permit, work) {
            Err(error) if error.code == Code::Conflict => Err(self.refuse(permit, patient, error)),
            outcome => outcome.and_then(|outcome| self.purge().map(|()| outcome)),
        }
    }
}

impl Transaction<'_> {
    fn receipt(&self, patients: Vec<PatientId>, records: usize, index: IndexErasure) -> Receipt {
        Receipt {
            patients,
            records,
            index,
            erased_by: self.permit.caller.subject.clone(),
            checkpoint: self.tenant.checkpoint(),
        }
    }

    /// Returns the number of records. In a restored copy, the patients may be absent, or merged otherwise.
    pub(crate) fn erase(&mut self, erasure: &Erasure) -> Result<usize> {
        let (tenant, mut count) = (self.permit.tenant.id.as_bytes(), self.drop_pending_of(erasure)?);
        for (patient, tombstones) in &erasure.0 {
            let id = patient.as_bytes();
            if let Some(holder) = self.surviving(*patient)?.filter(|holder| holder.id != *patient) {
                let theirs =
                    records::table.filter(records::patient.eq(holder.id.as_bytes())).filter(records::origin.eq(id));
                count += sql!(self.connection, |c| diesel::delete(theirs).execute(c))?;
                self.drop_vectors(&holder)?;
                if erasure.0.iter().all(|(erased, _)| *erased != holder.id) {
                    self.chart_changed(&holder, None);
                }
            }
            self.part_from_others(*patient, erasure)?;
            self.drop_blobs_of(*patient)?;
            count +=
                sql!(self.connection, |c| diesel::delete(records::table.filter(records::patient.eq(id))).execute(c))?;
            sql!(self.connection, |c| diesel::delete(vectors::table.filter(vectors::patient.eq(id))).execute(c))?;
            sql!(self.connection, |c| diesel::delete(items::table.filter(items::owner.eq(id))).execute(c))?;
            let names = handles::table.filter(handles::patient.eq(id)).filter(handles::is_name);
            sql!(self.connection, |c| diesel::delete(names).execute(c))?;
            let events = audit::table.filter(audit::tenant.eq(tenant)).filter(audit::patient.eq(id));
            sql!(self.connection, |c| diesel::update(events).set(audit::detail.eq(None::<&[u8]>)).execute(c))?;
            sql!(self.connection, |c| diesel::delete(patients::table.find(id)).execute(c))?;
            for Hex(lookup) in tombstones {
                let row =
                    HandleRow { tenant: tenant.into(), lookup: lookup.clone(), patient: id.into(), is_name: false };
                sql!(self.connection, |c| diesel::insert_into(handles::table)
                    .values(&row)
                    .on_conflict_do_nothing()
                    .execute(c))?;
            }
            self.post(*patient)?;
            self.note(Note::erased(*patient));
        }
        self.rewrite("patients")?;
        Ok(count)
    }

    /// A restored copy may hold a merge that was undone before the erasure. The other patient keeps their records.
    fn part_from_others(&mut self, id: PatientId, erasure: &Erasure) -> Result<()> {
        let (Some(erased), Some(holder)) = (self.patient(id)?, self.surviving(id)?) else { return Ok(()) };
        for other in self.members_of(&erased)? {
            if other.merged_into == Some(id) && erasure.0.iter().all(|(erased, _)| *erased != other.id) {
                let origins = self.with_merged(other.id)?;
                for version in self.versions_of(&holder)?.iter().filter(|version| origins.contains(&version.origin)) {
                    self.move_version(version, &holder, &other, version.origin)?;
                }
                self.set_merged_into(&other, None)?;
            }
        }
        Ok(())
    }

    /// Drops the pending records that await the patients' handles or carry their identifiers.
    fn drop_pending_of(&mut self, erasure: &Erasure) -> Result<usize> {
        let handles: BTreeSet<&[u8]> =
            erasure.0.iter().flat_map(|(_, handles)| handles).map(|hex| &hex.0[..]).collect();
        let (mut people, mut count) = (Vec::new(), 0);
        for (id, _) in &erasure.0 {
            people.extend(
                self.patient(*id)?.map(|patient| self.person_records(&patient)).transpose()?.into_iter().flatten(),
            );
        }
        for state in PendingState::ALL {
            for ids in self.pending_ids(state)?.chunks(CHUNK) {
                let mut theirs = self.open_pending(ids)?;
                theirs.retain(|pending| {
                    pending.awaited.iter().any(|handle| handles.contains(&self.tenant.lookup(handle)[..]))
                        || people.iter().any(|(_, person)| names(pending, person))
                });
                self.unpark(&theirs)?;
                count += theirs.len();
            }
        }
        Ok(count)
    }

    pub(crate) fn erase_tenant(&mut self) -> Result<usize> {
        let id = self.permit.tenant.id.as_bytes();
        macro_rules! delete_from {
            ($($table:ident),+) => {
                0 $(+ sql!(self.connection, |c| diesel::delete($table::table.filter($table::tenant.eq(id))).execute(c))?)+
            };
        }
        self.retire_index()?;
        let records = delete_from!(records, pending);
        let _ = delete_from!(queue, vectors, items, handles, audit, forgotten, issuers, ledger, patients);
        sql!(self.connection, |c| diesel::delete(tenants::table.find(id)).execute(c))?;
        self.rewrite("tenants")?;
        if self.tenant.name == DEFAULT_TENANT {
            crate::tenants::insert(self.connection.ready()?, self.root, DEFAULT_TENANT)?;
        }
        Ok(records)
    }

    /// SQLite overwrites a deleted row, but not the stale copies that splitting its pages left in their free space.
    fn rewrite(&mut self, table: &str) -> Result<()> {
        if !self.connection.is_sqlite() {
            return Ok(());
        }
        self.connection.execute(&format!(
            "CREATE TEMP TABLE kept AS SELECT * FROM {table}; DELETE FROM {table};
             INSERT INTO {table} SELECT * FROM kept; DROP TABLE kept"
        ))
    }
}

/// A record that could be read, and awaits someone else, needs the name too: numbers repeat between authorities.
fn names(pending: &Pending, filed: &Filed) -> bool {
    let original = pending.original.as_ref().or(pending.record.as_ref().map(|record| &record.original));
    let (Some(original), Some(person)) = (original, &filed.person) else { return false };
    let text = original.text.to_lowercase();
    let holds = |wanted: &str| {
        let is_part = |c: char| c.is_alphanumeric() || c == '-';
        let stands_alone = |(at, found): (usize, &str)| {
            !text[..at].ends_with(is_part) && !text[at + found.len()..].starts_with(is_part)
        };
        !wanted.is_empty() && text.match_indices(&wanted.to_lowercase()).any(stands_alone)
    };
    let has_number = person.identifiers.iter().any(|id| id.value.len() >= SHORTEST_IDENTIFIER && holds(&id.value));
    if pending.record.is_some() {
        return has_number && person.names.iter().any(|name| holds(&name.family));
    }
    let urns = filed.aliases.iter().filter_map(|alias| if let Reference::Id(id) = alias { Some(id) } else { None });
    has_number || pending.feed == filed.feed && urns.chain([&filed.source.0]).any(|id| holds(id))
}
