//! Moving records between charts. Each is opened with one patient's key and sealed again with the other's.

use anamnesis_core::{PatientId, Result};
use diesel::prelude::*;

use crate::records::{FILED, ORIGINAL};
use crate::schema::{patients, records};
use crate::{Patient, StoredVersion, Transaction};

impl Transaction<'_> {
    /// `origin` is whose record it counts as from now on, should a merge be undone.
    pub fn move_version(
        &mut self,
        version: &StoredVersion,
        from: &Patient,
        to: &Patient,
        origin: PatientId,
    ) -> Result<()> {
        let (row, id) = (records::table.find(version.primary_key()), version.id.as_bytes());
        let (filed, original) = sql!(self.connection, |c| row.select((records::filed, records::original)).first(c))?;
        let filed = to.seal(FILED, id, &from.open(FILED, id, filed)?);
        let original = to.seal(ORIGINAL, id, &from.open(ORIGINAL, id, original)?);
        let moved = (
            records::patient.eq(to.id.as_bytes()),
            records::origin.eq(origin.as_bytes()),
            records::filed.eq(&filed),
            records::original.eq(&original),
        );
        sql!(self.connection, |c| diesel::update(row).set(moved).execute(c))?;
        self.chart_changed(from, Some(version.id));
        self.chart_changed(to, Some(version.id));
        Ok(())
    }

    pub fn set_merged_into(&mut self, patient: &Patient, survivor: Option<PatientId>) -> Result<()> {
        let row = patients::table.find(patient.id.as_bytes());
        let survivor = patients::merged_into.eq(survivor.as_ref().map(PatientId::as_bytes));
        sql!(self.connection, |c| diesel::update(row).set(survivor).execute(c))?;
        self.chart_changed(patient, None);
        Ok(())
    }

    /// Those of [`Self::with_merged`], with their keys.
    pub fn members_of(&mut self, chart: &Patient) -> Result<Vec<Patient>> {
        self.with_merged(chart.id)?.into_iter().filter_map(|id| self.patient(id).transpose()).collect()
    }

    /// The patient, and all who were merged into them, directly or not.
    pub fn with_merged(&mut self, patient: PatientId) -> Result<Vec<PatientId>> {
        let (mut found, mut next) = (vec![patient], 0);
        while let Some(&survivor) = found.get(next) {
            let merged: Vec<Vec<u8>> = sql!(self.connection, |c| patients::table
                .filter(patients::merged_into.eq(survivor.as_bytes()))
                .select(patients::id)
                .load(c))?;
            found.extend(merged.iter().map(|id| PatientId::from_bytes(id)).collect::<Result<Vec<_>>>()?);
            next += 1;
        }
        Ok(found)
    }
}
