//! Which version of a record is current. This runs inside the writing transaction, so two ingests cannot both win.

use std::cmp::Ordering;

use anamnesis_core::{
    ClinicalTime, Digest, Effect, Error, FactKind, Filed, PatientId, Record, Reference, Result, Standing, Version,
};
use anamnesis_memory::adapters::retire_outdated;
use anamnesis_store::{Patient, SealedRecord, StoredVersion, Transaction};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::admit::person_of;
use crate::readers::hl7;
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

/// A message that sets or takes back a restriction or a death can return to an earlier state, so its time is part of it.
pub(crate) fn fingerprint(record: &Record) -> Digest {
    let Effect { cleared, restrictions, lifted, .. } = &record.effect;
    let states = takes_back(record) || !restrictions.is_empty() || person_of(record).is_some_and(|one| one.deceased);
    match record.version.updated.filter(|_| states && record.original.media_type.starts_with(hl7::MEDIA_TYPE)) {
        Some(time) => {
            let said = (record.fingerprint, time, cleared, restrictions, lifted);
            Digest::of(serde_json::to_vec(&said).unwrap_or_default())
        }
        None => record.fingerprint,
    }
}

fn takes_back(record: &Record) -> bool {
    !record.effect.lifted.is_empty() || person_of(record).is_some() && !record.effect.cleared.is_empty()
}

/// The stored versions of one record.
#[derive(Default)]
pub(crate) struct History {
    by_fingerprint: FxHashMap<[u8; 16], StoredVersion>,
    pub current: Option<StoredVersion>,
}

impl History {
    fn add(&mut self, version: StoredVersion) {
        if version.is_current {
            self.current = Some(version.clone());
        }
        self.by_fingerprint.insert(version.fingerprint, version);
    }

    /// The version of which `record` is a replay.
    pub fn replayed(&self, transaction: &mut Transaction<'_>, record: &Record) -> Result<Option<StoredVersion>> {
        let find = |digest| self.by_fingerprint.get(&transaction.tenant().fingerprint(digest));
        if self.by_fingerprint.is_empty() {
            return Ok(None);
        }
        if let Some(version) = find(fingerprint(record)) {
            return Ok(Some(version.clone()));
        }
        // Earlier builds left the time out of every fingerprint, and kept only the first of the messages that were alike.
        let (Some(twin), Some(current)) = (find(record.fingerprint), &self.current) else { return Ok(None) };
        let (first, now) = (open(transaction, twin)?.1, open(transaction, current)?.1);
        let is_alike = !takes_back(record) || !first.effect.cleared.is_empty();
        let changes_nothing = twin.id == current.id || record.version.compare(&now.version).is_lt();
        Ok((first.version == record.version || is_alike && changes_nothing).then(|| twin.clone()))
    }
}

fn open(transaction: &mut Transaction<'_>, version: &StoredVersion) -> Result<(Patient, Filed)> {
    let holder = transaction.patient(version.patient)?.ok_or_else(|| Error::internal("a record has no patient"))?;
    let filed = transaction.filed(&holder, version)?;
    Ok((holder, filed))
}

/// The histories that one transaction has read, by [`Reference::key`]. A batch may hold thousands of versions of one record.
#[derive(Default)]
pub(crate) struct Histories(FxHashMap<String, History>);

impl Histories {
    /// Reads many at once.
    pub fn load(&mut self, transaction: &mut Transaction<'_>, keys: &[String]) -> Result<()> {
        let keys = keys.iter().filter(|key| !self.0.contains_key(*key)).unique().collect_vec();
        for (key, versions) in keys.iter().zip(transaction.versions(&keys)?) {
            let history = self.0.entry(key.to_string()).or_default();
            versions.into_iter().for_each(|version| history.add(version));
        }
        Ok(())
    }

    pub fn of(&mut self, transaction: &mut Transaction<'_>, key: String) -> Result<&mut History> {
        if !self.0.contains_key(&key) {
            self.load(transaction, std::slice::from_ref(&key))?;
        }
        Ok(self.0.entry(key).or_default())
    }
}

/// The writes of one transaction, which must end with [`Writer::finish`].
#[derive(Default)]
pub(crate) struct Writer {
    histories: Histories,
    /// The records that got a message late.
    late: FxHashMap<String, Patient>,
    /// The charts of which something may now be hidden or gone.
    lessened: FxHashSet<PatientId>,
}

impl Writer {
    /// An outcome for each record, in order.
    pub fn write(&mut self, transaction: &mut Transaction<'_>, prepared: Vec<Prepared<'_>>) -> Result<Vec<Outcome>> {
        let keys =
            prepared.iter().map(|record| Reference::from(&record.filed.source).key(&record.filed.feed)).collect_vec();
        self.histories.load(transaction, &keys)?;
        let (mut outcomes, mut rows, mut unwritten) = (Vec::new(), Vec::new(), FxHashSet::default());
        for (Prepared { patient, mut filed, mut sealed }, key) in prepared.into_iter().zip(&keys) {
            let history = self.histories.of(transaction, key.clone())?;
            if history.by_fingerprint.contains_key(&sealed.version.fingerprint) {
                outcomes.push(Outcome::Unchanged);
                continue;
            }
            let mut has_carried = false;
            if let Some(current) = &history.current {
                if unwritten.contains(&current.id) {
                    transaction.insert_records(std::mem::take(&mut rows))?;
                    unwritten.clear();
                }
                self.lessened.insert(current.patient);
                let (stated, (holder, old)) = (filed.clone(), open(transaction, current)?);
                let outcome = contend(transaction, (&holder, current, &old), history, &mut filed, &mut sealed.version)?;
                if outcome != Outcome::Stored {
                    outcomes.push(outcome);
                    continue;
                }
                has_carried = !silence::are_alike(&filed, &stated);
                if filed.is_message() && !sealed.version.is_current && silence::bears_on(&filed, &old) {
                    self.late.insert(key.clone(), patient.clone());
                }
            }
            transaction.chart_changed(patient, Some(sealed.version.id));
            let hides = !filed.replaces.is_empty() || !filed.effect.targets.is_empty();
            let hides = hides || !filed.labels.is_empty() || filed.version.standing == Standing::Withdrawn;
            self.lessened.extend(hides.then_some(patient.id));
            let version = sealed.version.clone();
            unwritten.insert(version.id);
            rows.push(sealed);
            if has_carried {
                transaction.insert_records(std::mem::take(&mut rows))?;
                transaction.refile(patient, &version, &filed)?;
            }
            history.add(version);
            outcomes.push(Outcome::Stored);
        }
        transaction.insert_records(rows)?;
        Ok(outcomes)
    }

    pub fn finish(self, transaction: &mut Transaction<'_>) -> Result<()> {
        self.late.iter().try_for_each(|(key, patient)| silence::restate(transaction, patient, key).map(drop))?;
        self.lessened.into_iter().try_for_each(|patient| retire_outdated(transaction, patient))
    }
}

/// The source's own order decides. Where it gives none, the later arrival wins.
fn contend(
    transaction: &mut Transaction<'_>,
    (holder, current, old): (&Patient, &StoredVersion, &Filed),
    history: &History,
    filed: &mut Filed,
    new: &mut StoredVersion,
) -> Result<Outcome> {
    let is_other_chart = current.patient != new.patient && !current.is_person;
    if !is_other_chart && is_overtaken_result(transaction, holder, history, old, filed)? {
        return Ok(Outcome::Unchanged);
    }
    let mut order = filed.version.compare(&old.version);
    if old.version.standing == Standing::Withdrawn && filed.version.standing != Standing::Withdrawn {
        // Withdrawn from one chart and sent for another is how a source refiles a record.
        if is_other_chart || is_written_anew(transaction, holder, history, old, filed)? {
            order = Ordering::Greater;
        }
    } else if is_other_chart && !is_same_record(old, filed, order) {
        return Ok(Outcome::Collides);
    } else if is_other_chart && order.is_ge() && transaction.safeguards_in_force(holder)?.hold.is_some() {
        return Ok(Outcome::OnHold);
    }
    // Silence lifts a restriction only in a whole version that is dated or numbered as later, and never from a patient.
    let is_dated_later = Version { standing: old.version.standing, ..filed.version }.compare(&old.version).is_gt();
    let lifts = is_dated_later && !current.is_person && !filed.is_message();
    if filed.is_message() && order.is_ge() && current.patient == new.patient {
        silence::carry(filed, old);
    } else if !lifts && (order.is_ge() || !filed.is_message()) {
        filed.keep_restrictions(old);
    }
    match order {
        Ordering::Less => new.is_current = false,
        _ => transaction.retire(holder, current)?,
    }
    if new.is_current && (is_other_chart || filed.version.standing == Standing::Withdrawn) {
        let all = history.by_fingerprint.values().map(|version| version.id).collect();
        transaction.drop_repetitions(holder, &all, is_other_chart)?;
    }
    Ok(Outcome::Stored)
}

/// A label makes a message new by its time, but sending a result again must not undo its correction or withdrawal.
fn is_overtaken_result(
    transaction: &mut Transaction<'_>,
    holder: &Patient,
    history: &History,
    current: &Filed,
    new: &Filed,
) -> Result<bool> {
    let (stated, in_force) = (&new.effect.restrictions, current.restrictions());
    let repeats_labels =
        !stated.is_empty() && new.effect.lifted.is_empty() && stated.iter().all(|one| in_force.contains(one));
    let is_result = new.facts.first().is_some_and(|fact| matches!(fact.kind, FactKind::Result | FactKind::Report));
    let is_outranked = new.version.standing <= Standing::Final && current.version.standing > Standing::Final;
    if !(repeats_labels && is_result && is_outranked) {
        return Ok(false);
    }
    Ok(versions_of(transaction, holder, history)?
        .iter()
        .any(|known| known.version.standing == new.version.standing && content(known) == content(new)))
}

fn versions_of(transaction: &mut Transaction<'_>, holder: &Patient, history: &History) -> Result<Vec<Filed>> {
    let own = history.by_fingerprint.values().filter(|version| version.patient == holder.id);
    own.map(|version| transaction.filed(holder, version)).collect()
}

/// A deletion carries no time or number, but it uses up a number, and we know when we heard of it.
fn is_written_anew(
    transaction: &mut Transaction<'_>,
    holder: &Patient,
    history: &History,
    deletion: &Filed,
    new: &Filed,
) -> Result<bool> {
    if deletion.version.updated.is_some() || deletion.version.number.is_some() {
        return Ok(false);
    }
    let skips_a_number = versions_of(transaction, holder, history)?
        .into_iter()
        .filter_map(|filed| filed.version.number)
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
    let documented = |filed: &Filed| filed.facts.iter().map(|fact| fact.documented).collect_vec();
    topics(one) == topics(other)
        && (order.is_ne() || content(one) == content(other) && documented(one) == documented(other))
}

fn content(filed: &Filed) -> impl PartialEq + use<> {
    let facts = filed.facts.iter().map(|fact| (fact.time, fact.value.clone())).collect_vec();
    (facts, filed.passages.iter().map(|passage| passage.text.restore()).collect_vec())
}
