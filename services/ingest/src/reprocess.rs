//! Derives charts again from their stored sources, after the ontology, the policy or a reader has changed.

use anamnesis_core::{Content, Filed, PatientId, Result};
use anamnesis_memory::{Masker, Platform};
use anamnesis_store::{Action, Caller, Permit, StoredVersion};
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use utoipa::ToSchema;

use crate::derive::{Coder, people_in, staff_in};
use crate::identity::existing;
use crate::pipeline::{new_vectors, still_current};
use crate::readers::reread;

const BATCH: usize = 2048;

#[derive(Default, Serialize, ToSchema)]
pub struct Reprocessed {
    pub patients: usize,
    pub records: usize,
}

/// One patient, or all.
pub fn reprocess(platform: &Platform, caller: &Caller, patient: Option<PatientId>) -> Result<Reprocessed> {
    let permit = platform.store.permit(caller, Action::Reprocess)?;
    let patients = match patient {
        Some(patient) => vec![patient],
        None => platform.store.read(&permit, |transaction| transaction.patient_ids())?,
    };
    let records = patients.iter().map(|patient| reprocess_chart(platform, &permit, *patient)).sum::<Result<usize>>()?;
    Ok(Reprocessed { patients: patients.len(), records })
}

/// A record whose source cannot be read again, such as one that was forgotten, keeps the memories that it has.
pub(crate) fn reprocess_chart(platform: &Platform, permit: &Permit, patient: PatientId) -> Result<usize> {
    let (store, coder) = (&platform.store, Coder::new(&platform.ontology));
    let (patient, versions, people, deidentifier) = store.read(permit, |transaction| {
        let patient = existing(transaction.surviving(patient)?)?;
        let (versions, people) = (transaction.versions_of(&patient)?, transaction.person_records(&patient)?);
        Ok((patient, versions, people, Masker::deidentifier(transaction)?))
    })?;
    let versions = versions.into_iter().filter(|version| version.is_current && !version.is_person).collect_vec();
    let mut count = 0;
    for versions in versions.chunks(BATCH) {
        let stored = store.read(permit, |transaction| {
            let open = |version| {
                Ok((version, transaction.filed(&patient, version)?, transaction.original(&patient, version)?))
            };
            versions.iter().map(open).collect::<Result<Vec<_>>>()
        })?;
        let records: Vec<_> = stored
            .par_iter()
            .filter_map(|(version, filed, original)| Some((*version, filed, reread(original).ok()?)))
            .collect();
        let staff = records.iter().flat_map(|(.., record)| staff_in(record)).unique().collect_vec();
        let masker = Masker::new(deidentifier.clone(), &patient, &people_in(&people), &staff);
        let derived: Vec<(&StoredVersion, &Filed, Filed)> = records
            .par_iter()
            .filter(|(.., record)| matches!(record.content, Content::Clinical { .. }))
            .map(|(version, old, record)| {
                let Filed { facts, passages, .. } = coder.derive(&old.feed, record, &masker);
                (*version, *old, Filed { facts, passages, ..(*old).clone() })
            })
            .collect();
        let vectors = new_vectors(
            platform,
            permit,
            vec![(&patient, &masker, derived.iter().map(|(.., filed)| filed).collect())],
        )?;
        store.write(permit, |transaction| {
            still_current(transaction, &patient)?;
            for (version, old, new) in derived.iter().filter(|(_, old, new)| !same_memories(old, new)) {
                // What was forgotten meanwhile must not come back.
                if same_memories(old, &transaction.filed(&patient, version)?) {
                    transaction.refile(&patient, version, new)?;
                }
            }
            transaction.add_vectors(&patient, platform.embedder.name(), &vectors.concat())
        })?;
        count += derived.len();
    }
    Ok(count)
}

fn same_memories(one: &Filed, other: &Filed) -> bool {
    one.facts == other.facts && one.passages == other.passages
}
