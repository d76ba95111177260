//! Which version of a record is current. This runs inside the writing transaction, so two ingests cannot both win.

use std::cmp::Ordering;

use anamnesis_core::{ClinicalTime, Error, Filed, Part, PatientId, Reference, Result, Standing, Version};
use anamnesis_memory::adapters::retire_outdated;
use anamnesis_store::{Patient, SealedRecord, StoredVersion, Transaction};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::silence;

pub(crate) struct Prepared<'a> {
    pub patient: &'a Patient,
    pub filed: Filed,
    pub sealed: SealedRecord,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    Stored,
    Unchanged,
    /// Its id is that of a different record in another patient's chart.
    Collides,
    /// It would take the record out of a chart that is under a legal hold.
    OnHold,
}

/// An outcome for each record, in order.
pub(crate) fn write(transaction: &mut Transaction<'_>, prepared: Vec<Prepared<'_>>) -> Result<Vec<Outcome>> {
    let keys =
        prepared.iter().map(|record| Reference::from(&record.filed.source).key(&record.filed.feed)).collect_vec();
    let stored = transaction.versions(&keys)?;
    let (mut outcomes, mut rows, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    // The charts of which something may now be hidden or gone.
    let mut lessened = FxHashSet::<PatientId>::default();
    for ((Prepared { patient, mut filed, mut sealed }, key), mut versions) in
        prepared.into_iter().zip(&keys).zip(stored)
    {
        if !seen.insert(key) {
            transaction.insert_records(std::mem::take(&mut rows))?;
            versions = transaction.versions(&[key])?.concat();
        }
        let (stated, bears_on_later) = ((filed.labels.len(), filed.person.clone()), silence::bears_on_later(&filed));
        let current = versions.iter().find(|version| version.is_current);
        let is_known = versions.iter().any(|version| version.fingerprint == sealed.version.fingerprint);
        let outcome = if is_known {
            Outcome::Unchanged
        } else if let Some(current) = current {
            lessened.insert(current.patient);
            contend(transaction, current, &versions, &mut filed, &mut sealed.version)?
        } else {
            Outcome::Stored
        };
        if outcome == Outcome::Stored {
            transaction.chart_changed(patient, Some(sealed.version.id));
            let hides = !filed.replaces.is_empty() || !filed.effect.targets.is_empty();
            let hides = hides || !filed.labels.is_empty() || filed.version.standing == Standing::Withdrawn;
            lessened.extend(hides.then_some(patient.id));
            let version = sealed.version.clone();
            rows.push(sealed);
            if filed.labels.len() > stated.0 || filed.person != stated.1 {
                transaction.insert_records(std::mem::take(&mut rows))?;
                transaction.refile(patient, &version, &filed)?;
            }
            if bears_on_later && !version.is_current {
                transaction.insert_records(std::mem::take(&mut rows))?;
                silence::restate(transaction, patient, &filed)?;
            }
        }
        outcomes.push(outcome);
    }
    transaction.insert_records(rows)?;
    lessened.into_iter().try_for_each(|patient| retire_outdated(transaction, patient))?;
    Ok(outcomes)
}

/// The source's own order decides. Where it gives none, the later arrival wins.
fn contend(
    transaction: &mut Transaction<'_>,
    current: &StoredVersion,
    all: &[StoredVersion],
    filed: &mut Filed,
    new: &mut StoredVersion,
) -> Result<Outcome> {
    let holder = transaction.patient(current.patient)?.ok_or_else(|| Error::internal("a record has no patient"))?;
    let old = transaction.filed(&holder, current)?;
    let is_other_chart = current.patient != new.patient && !current.is_person;
    let mut order = filed.version.compare(&old.version);
    if old.version.standing == Standing::Withdrawn && filed.version.standing != Standing::Withdrawn {
        // Withdrawn from one chart and sent for another is how a source refiles a record.
        if is_other_chart || is_written_anew(transaction, &holder, all, &old, filed)? {
            order = Ordering::Greater;
        }
    } else if is_other_chart && !is_same_record(&old, filed, order) {
        return Ok(Outcome::Collides);
    } else if is_other_chart && order.is_ge() && transaction.safeguards_in_force(&holder)?.hold.is_some() {
        return Ok(Outcome::OnHold);
    }
    // Silence lifts a restriction only in a whole version that is dated or numbered as later, and never from a patient.
    let is_dated_later = Version { standing: old.version.standing, ..filed.version }.compare(&old.version).is_gt();
    let lifts = filed.effect.clears(Part::Labels) || is_dated_later && !current.is_person && !filed.is_message();
    if filed.labels.is_empty() && !lifts {
        filed.labels = old.labels;
    }
    let is_update = filed.is_message() && order.is_ge() && current.patient == new.patient;
    if let (true, Some(person), Some(known)) = (is_update, &mut filed.person, &old.person) {
        silence::fill(person, known, &filed.effect);
    }
    match order {
        Ordering::Less => new.is_current = false,
        _ => transaction.retire(&holder, current)?,
    }
    if new.is_current && (is_other_chart || filed.version.standing == Standing::Withdrawn) {
        transaction.drop_repetitions(&holder, &all.iter().map(|version| version.id).collect(), is_other_chart)?;
    }
    Ok(Outcome::Stored)
}

/// A deletion carries no time or number, but it uses up a number, and we know when we heard of it.
fn is_written_anew(
    transaction: &mut Transaction<'_>,
    holder: &Patient,
    all: &[StoredVersion],
    deletion: &Filed,
    new: &Filed,
) -> Result<bool> {
    if deletion.version.updated.is_some() || deletion.version.number.is_some() {
        return Ok(false);
    }
    let own = all.iter().filter(|version| version.patient == holder.id);
    let numbers: Vec<_> =
        own.map(|version| transaction.filed(holder, version).map(|filed| filed.version.number)).try_collect()?;
    let skips_a_number = numbers
        .into_iter()
        .flatten()
        .max()
        .zip(new.version.number)
        .is_some_and(|(last, next)| next.saturating_sub(last) > 1);
    Ok(skips_a_number
        || new.version.updated.is_some_and(|time| time.instant() > ClinicalTime::from(deletion.recorded).instant()))
}

/// Whether the source has corrected whose record it is, rather than used its id for another. A version that is ordered
/// against the other must be about the same things, and one that is not must say just the same.
fn is_same_record(one: &Filed, other: &Filed, order: Ordering) -> bool {
    let topics = |filed: &Filed| {
        filed
            .facts
            .iter()
            .filter(|fact| fact.origin.quote().is_none())
            .map(|fact| fact.concept.label.clone())
            .collect_vec()
    };
    let content = |filed: &Filed| {
        let facts = filed.facts.iter().map(|fact| (fact.time, fact.documented, fact.value.clone())).collect_vec();
        (facts, filed.passages.iter().map(|passage| passage.text.restore()).collect_vec())
    };
    topics(one) == topics(other) && (order.is_ne() || content(one) == content(other))
}
