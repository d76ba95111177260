//! Patients, their keys, and the keyed hashes that find them.

use anamnesis_core::{PatientId, Result, TenantId};
use anamnesis_crypto::{Key, Place, Sealed};
use diesel::prelude::*;
use rustc_hash::FxHashMap;

use crate::Transaction;
use crate::database::CHUNK;
use crate::schema::{PatientRow, handles, patients};

#[derive(Clone)]
pub struct Patient {
    pub id: PatientId,
    /// Grows with every change to the chart, to the time of the change in microseconds.
    pub revision: i64,
    pub merged_into: Option<PatientId>,
    pub(crate) tenant: TenantId,
    pub(crate) key: Key,
}

impl Patient {
    pub fn changed_at(&self) -> Option<jiff::Timestamp> {
        jiff::Timestamp::from_second(self.revision / 1_000_000).ok()
    }

    /// A secret of this patient's for one purpose, such as naming placeholders. Erasure destroys it.
    pub fn secret(&self, purpose: &str) -> [u8; 32] {
        self.key.derive(purpose)
    }

    fn place<'a>(&'a self, column: &'a str, row: &'a [u8]) -> Place<'a> {
        Place { column, tenant: self.tenant.as_bytes(), patient: self.id.as_bytes(), row }
    }

    pub(crate) fn seal(&self, column: &str, row: &[u8], plain: &[u8]) -> Vec<u8> {
        self.key.seal(self.place(column, row), plain).0
    }

    pub(crate) fn open(&self, column: &str, row: &[u8], sealed: Vec<u8>) -> Result<Vec<u8>> {
        self.key.open(self.place(column, row), &Sealed(sealed))
    }
}

pub(crate) const WRAPPED_KEY: &str = "patients.wrapped_key";

impl Transaction<'_> {
    pub fn create_patient(&mut self) -> Result<Patient> {
        let (id, key, tenant) = (PatientId::random(), Key::random(), &self.tenant);
        let row = PatientRow {
            id: id.as_bytes().to_vec(),
            tenant: tenant.id.as_bytes().to_vec(),
            wrapped_key: tenant.keys.current.wrap(tenant.place(WRAPPED_KEY, id.as_bytes()), &key).0,
            revision: 0,
            merged_into: None,
        };
        sql!(self.connection, |c| diesel::insert_into(patients::table).values(&row).execute(c))?;
        Ok(Patient { id, revision: 0, merged_into: None, tenant: tenant.id, key })
    }

    pub fn patient(&mut self, id: PatientId) -> Result<Option<Patient>> {
        let query = patients::table.find(id.as_bytes()).filter(patients::tenant.eq(self.tenant.id.as_bytes()));
        let row: Option<PatientRow> = sql!(self.connection, |c| query.first(c).optional())?;
        row.map(|row| self.open_patient(row)).transpose()
    }

    pub(crate) fn open_patient(&mut self, row: PatientRow) -> Result<Patient> {
        let (id, wrapped) = (PatientId::from_bytes(&row.id)?, Sealed(row.wrapped_key));
        let key = self.with_tenant_key(WRAPPED_KEY, id.as_bytes(), |key, place| key.unwrap_key(place, &wrapped))?;
        let merged_into = row.merged_into.as_deref().map(PatientId::from_bytes).transpose()?;
        Ok(Patient { id, revision: row.revision, merged_into, tenant: self.tenant.id, key })
    }

    /// The patient whose chart `id` leads to, through any merges.
    pub fn surviving(&mut self, mut id: PatientId) -> Result<Option<Patient>> {
        loop {
            match self.patient(id)? {
                Some(Patient { merged_into: Some(next), .. }) => id = next,
                other => return Ok(other),
            }
        }
    }

    /// Every patient who has a chart of their own, in a stable order.
    pub fn patient_ids(&mut self) -> Result<Vec<PatientId>> {
        let own = patients::table
            .filter(patients::tenant.eq(self.tenant.id.as_bytes()))
            .filter(patients::merged_into.is_null());
        let ids: Vec<Vec<u8>> = sql!(self.connection, |c| own.select(patients::id).order(patients::id).load(c))?;
        ids.iter().map(|id| PatientId::from_bytes(id)).collect()
    }

    pub fn add_handles(&mut self, patient: PatientId, handles: &[String], is_name: bool) -> Result<()> {
        for handle in handles {
            let lookup = self.tenant.lookup(handle);
            let row = (
                handles::tenant.eq(self.tenant.id.as_bytes()),
                handles::lookup.eq(&lookup[..]),
                handles::patient.eq(patient.as_bytes()),
                handles::is_name.eq(is_name),
            );
            sql!(self.connection, |c| diesel::insert_into(handles::table)
                .values(row)
                .on_conflict_do_nothing()
                .execute(c))?;
        }
        Ok(())
    }

    /// For each handle, the patients who have it. Merges are not followed.
    pub fn find_patients(&mut self, wanted: &[impl AsRef<str>]) -> Result<Vec<Vec<PatientId>>> {
        let lookups: Vec<Vec<u8>> = wanted.iter().map(|handle| self.tenant.lookup(handle.as_ref()).to_vec()).collect();
        let mut found: FxHashMap<Vec<u8>, Vec<PatientId>> = FxHashMap::default();
        let distinct: Vec<_> = itertools::Itertools::unique(lookups.iter()).collect();
        for lookups in distinct.chunks(CHUNK) {
            let rows: Vec<(Vec<u8>, Vec<u8>)> = sql!(self.connection, |c| handles::table
                .filter(handles::tenant.eq(self.tenant.id.as_bytes()))
                .filter(handles::lookup.eq_any(lookups))
                .select((handles::lookup, handles::patient))
                .load(c))?;
            for (lookup, patient) in rows {
                found.entry(lookup).or_default().push(PatientId::from_bytes(&patient)?);
            }
        }
        Ok(lookups.iter().map(|lookup| found.get(lookup).cloned().unwrap_or_default()).collect())
    }
}
