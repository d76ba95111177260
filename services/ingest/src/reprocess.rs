//! Derives charts again from their stored sources, after the ontology, the policy or a reader has changed.

use anamnesis_core::{Content, Effect, Filed, PatientId, Reference, Result, is_default};
use anamnesis_memory::adapters::retire_outdated;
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
use crate::silence::restate;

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
    let (mut count, mut updated) = (0, Vec::new());
    for versions in versions.chunks(BATCH) {
        let stored = store.read(permit, |transaction| {
            let mut stored = Vec::new();
            for version in versions {
                let filed = transaction.filed(&patient, version)?;
                // A chart is built from earlier messages too.
                if !version.is_current && filed.is_message() {
                    updated.push(Reference::from(&filed.source).key(&filed.feed));
                }
                if !version.is_person && (version.is_current || filed.is_message()) {
                    stored.push((version, filed, transaction.original(&patient, version)?));
                }
            }
            Ok(stored)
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
                let Filed { facts, passages, effect, labels, .. } = coder.derive(&old.feed, record, &masker);
                // These were first read with the whole input at hand, so only what is missing is added.
                let Effect { key, names, targets, restrictions, .. } = old.effect.clone();
                let restrictions = if restrictions.is_empty() { effect.restrictions.clone() } else { restrictions };
                let effect = match old.is_message() {
                    _ if is_default(&old.effect) => effect,
                    true => Effect { key, names, targets, restrictions, ..effect },
                    false => old.effect.clone(),
                };
                let labels = if old.labels.is_empty() { labels } else { old.labels.clone() };
                (*version, *old, Filed { facts, passages, effect, labels, ..(*old).clone() })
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
            if derived.iter().any(|(_, old, new)| old.labels != new.labels || old.effect != new.effect) {
                retire_outdated(transaction, patient.id)?;
            }
            transaction.add_vectors(&patient, platform.embedder.name(), &vectors.concat())
        })?;
        count += derived.iter().filter(|(version, ..)| version.is_current).count();
    }
    let updated = updated.iter().unique().collect_vec();
    for records in updated.chunks(BATCH) {
        store.write(permit, |transaction| {
            still_current(transaction, &patient)?;
            let changes: Vec<_> = records.iter().map(|record| restate(transaction, &patient, record)).try_collect()?;
            if changes.contains(&true) { retire_outdated(transaction, patient.id) } else { Ok(()) }
        })?;
    }
    Ok(count)
}

fn same_memories(one: &Filed, other: &Filed) -> bool {
    one.facts == other.facts
        && one.passages == other.passages
        && one.effect == other.effect
        && one.labels == other.labels
}
