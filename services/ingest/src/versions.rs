//! Which version of a record is current. This runs inside the writing transaction, so two ingests cannot both win.

use std::cmp::Ordering;

use anamnesis_core::{ClinicalTime, Error, Filed, Reference, Result, Standing};
use anamnesis_store::{Patient, SealedRecord, StoredVersion, Transaction};
use itertools::Itertools;
use rustc_hash::FxHashSet;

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
}

/// An outcome for each record, in order.
pub(crate) fn write(transaction: &mut Transaction<'_>, prepared: Vec<Prepared<'_>>) -> Result<Vec<Outcome>> {
    let keys =
        prepared.iter().map(|record| Reference::from(&record.filed.source).key(&record.filed.feed)).collect_vec();
    let stored = transaction.versions(&keys)?;
    let (mut outcomes, mut rows, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    for ((Prepared { patient, filed, mut sealed }, key), mut versions) in prepared.into_iter().zip(&keys).zip(stored) {
        if !seen.insert(key) {
            transaction.insert_records(std::mem::take(&mut rows))?;
            versions = transaction.versions(&[key])?.concat();
        }
        let outcome = if versions.iter().any(|version| version.fingerprint == sealed.version.fingerprint) {
            Outcome::Unchanged
        } else if let Some(current) = versions.iter().find(|version| version.is_current) {
            contend(transaction, current, &filed, &mut sealed.version)?
        } else {
            Outcome::Stored
        };
        if outcome == Outcome::Stored {
            transaction.chart_changed(patient, Some(sealed.version.id));
            rows.push(sealed);
        }
        outcomes.push(outcome);
    }
    transaction.insert_records(rows)?;
    Ok(outcomes)
}

/// The source's own order decides. Where it gives none, the later arrival wins.
fn contend(
    transaction: &mut Transaction<'_>,
    current: &StoredVersion,
    filed: &Filed,
    new: &mut StoredVersion,
) -> Result<Outcome> {
    let holder = transaction.patient(current.patient)?.ok_or_else(|| Error::internal("a record has no patient"))?;
    let old = transaction.filed(&holder, current)?;
    let mut old_version = old.version;
    if old_version.standing == Standing::Withdrawn && filed.version.standing != Standing::Withdrawn {
        // A deletion carries no time. What the source wrote after we heard of it is a new life of the record.
        let heard = ClinicalTime::from(old.recorded);
        old_version.updated = old_version.updated.or(filed
            .version
            .updated
            .filter(|time| time.instant() > heard.instant())
            .and(Some(heard)));
    }
    match filed.version.compare(&old_version) {
        Ordering::Less => new.is_current = false,
        Ordering::Equal if current.patient != new.patient && !current.is_person && !says_the_same(&old, filed) => {
            return Ok(Outcome::Collides);
        }
        _ => transaction.retire(&holder, current)?,
    }
    Ok(Outcome::Stored)
}

/// Then the source has only corrected whose record it is.
fn says_the_same(one: &Filed, other: &Filed) -> bool {
    let gist = |filed: &Filed| {
        let facts =
            filed.facts.iter().map(|fact| (fact.concept.label.clone(), fact.time, fact.value.clone())).collect_vec();
        (facts, filed.passages.iter().map(|passage| passage.text.restore()).collect_vec())
    };
    gist(one) == gist(other)
}
