//! Following a citation back to what was sent.

use anamnesis_core::{Error, PatientId, RecordId, Reference, Result, SourceId};
use anamnesis_store::{Action, Caller};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Coverage, Platform};

#[derive(Serialize, ToSchema)]
pub struct SourceVersion {
    pub record: RecordId,
    pub source: SourceId,
    pub feed: String,
    pub recorded: String,
    pub is_current: bool,
    pub media_type: String,
    /// Empty once anything of the record has been forgotten.
    pub text: String,
}

impl Platform {
    /// Every version of a record in this chart, oldest first.
    pub fn source(&self, caller: &Caller, patient: PatientId, record: RecordId) -> Result<Vec<SourceVersion>> {
        let permit = self.store.chart_permit(caller, Action::ReadChart, patient)?;
        let (patient, sight) = (permit.patient(), permit.sight());
        let mut versions = self.store.read(&permit, |transaction| {
            let Some(version) = transaction.version(patient, record)? else { return Ok(Vec::new()) };
            let filed = transaction.filed(patient, &version)?;
            // In every other format, a record's source repeats who the patient is.
            let names_patient = filed.format != "application/fhir+json";
            let coverage = Coverage::load(transaction, &permit)?;
            if !coverage.shows(transaction, &[record])?
                || names_patient && !sight.sees_person(&transaction.person_records(patient)?)
            {
                return Ok(Vec::new());
            }
            let mut shown = Vec::new();
            let versions = transaction.versions(&[Reference::from(&filed.source).key(&filed.feed)])?.concat();
            for version in versions.iter().filter(|version| version.patient == patient.id) {
                let (filed, original) = (transaction.filed(patient, version)?, transaction.original(patient, version)?);
                if !coverage.sees(&filed) {
                    continue;
                }
                let version = SourceVersion {
                    record: version.id,
                    source: filed.source,
                    feed: filed.feed.0,
                    recorded: filed.recorded.to_string(),
                    is_current: version.is_current,
                    media_type: filed.format,
                    text: original.text,
                };
                shown.push((filed.recorded, version));
            }
            Ok(shown)
        })?;
        if versions.is_empty() {
            return Err(self.store.refuse(
                &permit,
                Some(patient.id),
                Error::not_found("this chart shows no such record"),
            ));
        }
        versions.sort_by_key(|(recorded, _)| *recorded);
        self.store.release(&permit, &record, (), versions.iter().map(|(_, version)| version.record).collect())?;
        Ok(versions.into_iter().map(|(_, version)| version).collect())
    }
}
