//! Correcting who is who: merging two charts, undoing that, and moving a misfiled record.

use anamnesis_core::{
    ClinicalTime, Code, Content, Digest, Error, Feed, Filed, PatientId, Record, RecordId, Reference, Result, SourceId,
    Standing, Status,
};
use anamnesis_memory::Platform;
use anamnesis_memory::adapters::retire_outdated;
use anamnesis_store::{Action, Caller, Item, Owner, Patient, Pending, StoredVersion, Transaction};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::Ingest;
use crate::admit::{Destination, wanted_handles};
use crate::reprocess::reprocess_chart;

/// A feed's merge request that has been carried out, so that a replay does not repeat it after an unmerge.
#[derive(Serialize, Deserialize)]
struct Applied;

impl Item for Applied {
    const KIND: &'static str = "applied_merge";
}

/// The patient whom a record named before a person moved it. Its later versions stay where it was put.
#[derive(Serialize, Deserialize)]
struct MovedFrom(PatientId);

impl Item for MovedFrom {
    const KIND: &'static str = "moved_record";
}

pub(crate) fn was_moved_from(
    transaction: &mut Transaction<'_>,
    feed: &Feed,
    source: &SourceId,
    patient: PatientId,
) -> Result<bool> {
    Ok(transaction
        .get(Owner::Tenant, &Reference::from(source).key(feed))?
        .is_some_and(|MovedFrom(from)| from == patient))
}

/// Moves all of `retired` into the chart of `survivor`, to which its id then leads.
pub fn merge(platform: &Platform, caller: &Caller, retired: PatientId, survivor: PatientId) -> Result<()> {
    let permit = platform.store.permit(caller, Action::Merge)?;
    platform.store.write(&permit, |transaction| join(transaction, retired, survivor, None))?;
    reprocess_chart(platform, &permit, survivor).map(drop)
}

/// Gives a merged patient back every record that named them, also those that came after the merge.
pub fn unmerge(platform: &Platform, caller: &Caller, retired: PatientId) -> Result<()> {
    let permit = platform.store.permit(caller, Action::Unmerge)?;
    let holder = platform.store.write(&permit, |transaction| {
        let patient = existing(transaction.patient(retired)?)?;
        if patient.merged_into.is_none() {
            return Err(Error::new(Code::Conflict, "this patient has not been merged into another"));
        }
        let (holder, origins) = (existing(transaction.surviving(retired)?)?, transaction.with_merged(retired)?);
        let mut leaving = transaction.versions_of(&holder)?;
        leaving.retain(|version| origins.contains(&version.origin));
        leaving.iter().try_for_each(|version| transaction.move_version(version, &holder, &patient, version.origin))?;
        transaction.set_merged_into(&patient, None)?;
        after_leaving(transaction, &holder, &leaving)?;
        // What they taught while the charts were one may be the other's.
        retire_outdated(transaction, retired)?;
        Ok(holder.id)
    })?;
    [holder, retired].into_iter().try_for_each(|patient| reprocess_chart(platform, &permit, patient).map(drop))
}

/// Moves a record, with its history, from one chart to another.
pub fn move_record(
    platform: &Platform,
    caller: &Caller,
    record: RecordId,
    from: PatientId,
    to: PatientId,
) -> Result<()> {
    let permit = platform.store.permit(caller, Action::MoveRecord)?;
    platform.store.write(&permit, |transaction| {
        let (holder, receiver) = (existing(transaction.surviving(from)?)?, existing(transaction.surviving(to)?)?);
        let version =
            transaction.version(&holder, record)?.ok_or_else(|| Error::not_found("this chart has no such record"))?;
        if version.is_person || holder.id == receiver.id {
            return Err(Error::invalid("only a clinical record can be moved, and only to another chart"));
        }
        transaction.check_no_hold(&holder)?;
        let filed = transaction.filed(&holder, &version)?;
        let key = Reference::from(&filed.source).key(&filed.feed);
        transaction.put(Owner::Tenant, &key, &MovedFrom(version.origin))?;
        let mut versions = transaction.versions(&[key])?.concat();
        versions.retain(|version| version.patient == holder.id);
        versions.iter().try_for_each(|version| transaction.move_version(version, &holder, &receiver, to))?;
        after_leaving(transaction, &holder, &versions)?;
        // Its label may cover what is there already.
        retire_outdated(transaction, receiver.id)
    })?;
    [from, to].into_iter().try_for_each(|patient| reprocess_chart(platform, &permit, patient).map(drop))
}

/// What was made of these records does not stay behind.
fn after_leaving(transaction: &mut Transaction<'_>, chart: &Patient, gone: &[StoredVersion]) -> Result<()> {
    transaction.drop_vectors(chart)?;
    transaction.drop_repetitions(chart, &gone.iter().map(|version| version.id).collect(), true)?;
    retire_outdated(transaction, chart.id)
}

pub(crate) fn existing(patient: Option<Patient>) -> Result<Patient> {
    patient.ok_or_else(|| Error::not_found("no such patient"))
}

/// An allergy, problem or drug that is known by its code alone, and was deleted or ended before a merge, was this chart's
/// own copy. It gives up the key by which it would end the other chart's too.
fn confine_endings(transaction: &mut Transaction<'_>, chart: &Patient, asked: Option<ClinicalTime>) -> Result<()> {
    let is_known_by_code = |filed: &Filed| {
        ["AllergyIntolerance", "Condition", "MedicationRequest", "MedicationStatement"].contains(&filed.source.kind())
            && filed.effect.key.is_some()
            && filed.effect.event.is_none()
            && (filed.is_message() || filed.facts.iter().all(|fact| fact.time.is_none()))
    };
    let has_ended = |filed: &Filed| {
        let is_later = filed.version.updated.zip(asked).is_some_and(|(own, asked)| own.instant() >= asked.instant());
        let is_over = filed.facts.iter().any(|fact| !matches!(fact.status, Status::Active | Status::Unknown));
        !is_later && (is_over || filed.version.standing == Standing::Withdrawn)
    };
    let records = transaction.chart_records(chart)?.into_iter().filter(|(_, filed)| is_known_by_code(filed));
    for alike in records.into_group_map_by(|(_, filed)| (filed.feed.clone(), filed.effect.key)).into_values() {
        // With several ids, it has ended a copy from an earlier merge, and must go on doing so.
        let Ok(id) = alike.iter().map(|(_, filed)| filed.source.0.split('~').next()).all_equal_value() else {
            continue;
        };
        let own_key = id.map(Digest::of);
        let last = alike.iter().max_by_key(|(_, filed)| filed.version.updated.map(|time| time.instant()));
        if last.is_some_and(|(_, last)| has_ended(last)) {
            for (id, mut filed) in alike {
                let Some(version) = transaction.version(chart, id)? else { continue };
                filed.effect.key = own_key;
                transaction.refile(chart, &version, &filed)?;
            }
        }
    }
    Ok(())
}

/// False if they are one chart already. Nothing is written before a refusal. `asked` is the time of a feed's request.
fn join(
    transaction: &mut Transaction<'_>,
    retired: PatientId,
    survivor: PatientId,
    asked: Option<ClinicalTime>,
) -> Result<bool> {
    let (patient, holder) = (existing(transaction.patient(retired)?)?, existing(transaction.surviving(survivor)?)?);
    if transaction.with_merged(retired)?.contains(&survivor) {
        return Err(Error::new(Code::Conflict, "a patient cannot be merged into itself, directly or in a circle"));
    }
    if patient.merged_into.is_some() {
        let is_same_chart = existing(transaction.surviving(retired)?)?.id == holder.id;
        return if is_same_chart {
            Ok(false)
        } else {
            Err(Error::new(Code::Conflict, "this patient is merged into another already: unmerge first"))
        };
    }
    [&patient, &holder].into_iter().try_for_each(|chart| confine_endings(transaction, chart, asked))?;
    for version in transaction.versions_of(&patient)? {
        transaction.move_version(&version, &patient, &holder, version.origin)?;
    }
    transaction.drop_vectors(&patient)?;
    transaction.chart_changed(&holder, None);
    transaction.set_merged_into(&patient, Some(survivor))?;
    // The other may have opted out, or be restricted.
    retire_outdated(transaction, holder.id)?;
    Ok(true)
}

impl Ingest<'_> {
    /// Carries out a feed's merge request and adds the survivor to `merged`, or returns it to be parked.
    pub(crate) fn apply_merge(
        &mut self,
        transaction: &mut Transaction<'_>,
        record: Record,
        merged: &mut Vec<PatientId>,
    ) -> Result<Option<Pending>> {
        let Content::Merge { retired, survivor } = &record.content else { return Ok(None) };
        let name = format!("{}\0{}", self.feed.0, record.fingerprint);
        if transaction.get::<Applied>(Owner::Tenant, &name)?.is_some() {
            self.tally.count(false);
            return Ok(None);
        }
        let mut patients = Vec::new();
        for handles in [retired, survivor].map(|references| wanted_handles(&self.feed, references)) {
            match self.admissions.resolve(transaction, &handles)? {
                Destination::Patient(id) => patients.push(id),
                other => return Ok(Some(self.set_aside(other, handles, record))),
            }
        }
        // Two ids that shared a record number were one patient from the start.
        let is_done = patients[0] == patients[1] && !retired.iter().any(|name| survivor.contains(name));
        match if is_done { Ok(false) } else { join(transaction, patients[0], patients[1], record.version.updated) } {
            Err(refusal) if matches!(refusal.code, Code::Conflict | Code::NotFound) => {
                self.tally.reject(&record.source, refusal)
            }
            outcome => {
                let is_new = outcome?;
                self.tally.count(is_new);
                merged.extend(is_new.then_some(patients[1]));
                transaction.put(Owner::Tenant, &name, &Applied)?;
            }
        }
        Ok(None)
    }
}
