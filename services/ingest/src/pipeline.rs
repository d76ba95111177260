//! One batch from records to a commit. The slow steps (coding, embedding, sealing) hold no lock.

use std::collections::hash_map::Entry;

use anamnesis_core::{Code, Content, Digest, Error, Filed, PatientId, Record, RecordId, Reference, Result, Vector};
use anamnesis_deid::without_placeholders;
use anamnesis_memory::{Masker, Platform, handles};
use anamnesis_store::{Patient, Pending, PendingState, Permit, Transaction};
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::Ingest;
use crate::admit::{Destination, identifying_handles, person_of, runs_of_one_identity, wanted_handles};
use crate::derive::{header, people_in, staff_in};
use crate::identity::was_moved_from;
use crate::readers::claimed_person;
use crate::reprocess::reprocess_chart;
use crate::same_person::may_be_same;
use crate::versions::{self, Histories, Outcome, Prepared, Writer};

const ERASED: &str = "its patient was erased, and is not taken in again";
const DELETED_PATIENT: &str = "a feed cannot delete a whole chart: erase or merge the patient, then discard this";
const OTHER_NAME: &str = "its record number is known, but with another name or birth date";
const TWO_PATIENTS: &str = "its reference names one patient, and its identifier another";
const COLLISION: &str =
    "its id is that of a different record of another patient: send each system as a feed of its own";
const ON_HOLD: &str = "it moves a record out of a chart under a legal hold: send it again once that is released";

/// The new records of one chart, each with the patient that it named.
struct Group {
    patient: Patient,
    people: Vec<(RecordId, Filed)>,
    records: Vec<(PatientId, Record)>,
}

/// A batch, by what is to become of each record.
#[derive(Default)]
struct Sorted {
    groups: FxHashMap<PatientId, Group>,
    merges: Vec<Record>,
    parked: Vec<Pending>,
}

impl Ingest<'_> {
    /// `released` leaves the pending list in the same commit that files the last of its records.
    pub(crate) fn file(&mut self, records: Vec<Record>, parked: Vec<Pending>, released: &[Pending]) -> Result<()> {
        let mut runs = runs_of_one_identity(&self.feed, records);
        let last = runs.pop().unwrap_or_default();
        runs.into_iter().try_for_each(|run| self.file_run(run, Vec::new(), &[]))?;
        self.file_run(last, parked, released)
    }

    fn file_run(&mut self, records: Vec<Record>, mut parked: Vec<Pending>, released: &[Pending]) -> Result<()> {
        let (store, permit) = (&self.platform.store, self.permit);
        let (mut listed, records): (Vec<_>, Vec<_>) =
            records.into_iter().partition(|record| matches!(record.content, Content::Directory(_)));
        let (people, mut records): (Vec<_>, Vec<_>) =
            records.into_iter().partition(|record| person_of(record).is_some());
        let people = self.without_known(people)?;
        self.admissions.expect_merges(&self.feed, &records);
        let has_written = !people.is_empty() || !listed.is_empty();
        if has_written {
            store.write(permit, |transaction| {
                self.separate_reused(transaction, &mut listed, &mut records)?;
                self.list(transaction, listed)?;
                self.file_people(transaction, people, None, &mut parked)
            })?;
        }
        if has_written && records.is_empty() && parked.is_empty() && released.is_empty() {
            return Ok(());
        }
        let (sorted, deidentifier) = store
            .read(permit, |transaction| Ok((self.sort(transaction, records)?, Masker::deidentifier(transaction)?)))?;
        parked.extend(sorted.parked);
        let (groups, now) = (sorted.groups.into_values().collect_vec(), Timestamp::now());
        let derived: Vec<(Masker, Vec<Prepared<'_>>)> = groups
            .par_iter()
            .map(|group| {
                let staff = group.records.iter().flat_map(|(_, record)| staff_in(record)).unique().collect_vec();
                let masker = Masker::new(deidentifier.clone(), &group.patient, &people_in(&group.people), &staff);
                let prepared = group.records.par_iter().enumerate().map(|(at, (origin, record))| {
                    // Messages of one minute are told apart by their arrival, which the threads must not reorder.
                    let recorded = now + SignedDuration::from_nanos(at as i64);
                    let filed = Filed { recorded, ..self.coder.derive(&self.feed, record, &masker) };
                    let sealed = permit.tenant().seal_record(
                        &group.patient,
                        *origin,
                        &filed,
                        versions::fingerprint(record),
                        &record.original,
                    )?;
                    Ok(Prepared { patient: &group.patient, filed, sealed })
                });
                let prepared = prepared.collect::<Result<_>>()?;
                Ok((masker, prepared))
            })
            .collect::<Result<_>>()?;
        let charts = groups.iter().zip(&derived).map(|(group, (masker, prepared))| {
            (&group.patient, masker, prepared.iter().map(|one| &one.filed).collect())
        });
        let vectors = new_vectors(self.platform, permit, charts.collect())?;
        let mut merged = Vec::new();
        store.write(permit, |transaction| {
            transaction.unpark(released)?;
            released.iter().for_each(|pending| self.tally.released(pending));
            for (group, vectors) in groups.iter().zip(&vectors) {
                still_current(transaction, &group.patient)?;
                transaction.add_vectors(&group.patient, self.platform.embedder.name(), vectors)?;
            }
            let mut writer = Writer::default();
            let outcomes =
                writer.write(transaction, derived.into_iter().flat_map(|(_, prepared)| prepared).collect())?;
            writer.finish(transaction)?;
            for ((_, record), outcome) in groups.iter().flat_map(|group| &group.records).zip(outcomes) {
                match outcome {
                    Outcome::Collides | Outcome::OnHold => parked.push(self.pending(
                        PendingState::Held,
                        if outcome == Outcome::OnHold { ON_HOLD } else { COLLISION },
                        self.awaited_by(record),
                        record.clone(),
                    )),
                    _ => self.tally.count(outcome == Outcome::Stored),
                }
            }
            for record in sorted.merges {
                parked.extend(self.apply_merge(transaction, record, &mut merged)?);
            }
            parked.iter().for_each(|pending| self.tally.parked(pending));
            let parked = crate::erased::without_theirs(transaction, parked)?;
            transaction.park(&parked)
        })?;
        // As after a merge by hand: each record is masked for both names, and known under both numbers.
        merged.into_iter().unique().try_for_each(|chart| reprocess_chart(self.platform, permit, chart).map(drop))
    }

    /// Each HL7 message repeats its patient, which should not cost a commit.
    fn without_known(&mut self, people: Vec<Record>) -> Result<Vec<Record>> {
        self.platform.store.read(self.permit, |transaction| {
            let (mut others, mut histories) = (Vec::new(), Histories::default());
            for record in people {
                match self.admissions.recognise(transaction, &self.feed, &record, &mut histories)? {
                    Some(patient) => {
                        self.tally.patients.insert(patient);
                        self.tally.count(false);
                    }
                    None => others.push(record),
                }
            }
            Ok(others)
        })
    }

    /// `chosen` is a reviewer's decision on whose record it is.
    pub(crate) fn file_people(
        &mut self,
        transaction: &mut Transaction<'_>,
        records: Vec<Record>,
        chosen: Option<PatientId>,
        parked: &mut Vec<Pending>,
    ) -> Result<()> {
        // A file of messages names one person again and again, who is looked for once.
        let (mut writer, mut admitted) = (Writer::default(), FxHashMap::default());
        for record in records {
            let Some(person) = person_of(&record) else { continue };
            let who =
                (person.identifiers.clone(), person.names.clone(), person.birth, person.sex, record.aliases.clone());
            let destination = match (chosen, admitted.get(&record.source)) {
                (Some(id), _) => self.admissions.admit_as(transaction, &self.feed, &record, person, id)?,
                (_, Some((last, destination @ Destination::Patient(_)))) if *last == who => *destination,
                _ => self.admissions.admit(transaction, &self.feed, &record, person)?,
            };
            admitted.insert(record.source.clone(), (who, destination));
            match destination {
                Destination::Patient(origin) => match transaction.surviving(origin)? {
                    None => self.tally.reject(&record.source, ERASED),
                    Some(patient) => {
                        let (filed, fingerprint) = (header(&self.feed, &record), versions::fingerprint(&record));
                        let sealed = transaction.tenant().seal_record(
                            &patient,
                            origin,
                            &filed,
                            fingerprint,
                            &record.original,
                        )?;
                        let outcomes =
                            writer.write(transaction, vec![Prepared { patient: &patient, filed, sealed }])?;
                        self.tally.count(outcomes == [Outcome::Stored]);
                        self.tally.patients.insert(patient.id);
                    }
                },
                Destination::Doubtful(reason) => {
                    parked.push(self.pending(PendingState::Held, reason, self.awaited_by(&record), record))
                }
                Destination::Unknown => unreachable!("an unknown patient is created"),
            }
        }
        writer.finish(transaction)
    }

    fn sort(&mut self, transaction: &mut Transaction<'_>, records: Vec<Record>) -> Result<Sorted> {
        let keys = records.iter().map(|record| Reference::from(&record.source).key(&self.feed)).collect_vec();
        let mut histories = Histories::default();
        histories.load(transaction, &keys)?;
        let (mut sorted, mut destinations, mut charts) =
            (Sorted::default(), FxHashMap::default(), FxHashMap::default());
        for (record, key) in records.into_iter().zip(keys) {
            let history = histories.of(transaction, key)?;
            if let Some(version) = history.replayed(transaction, &record)? {
                self.tally.patients.insert(version.patient);
                self.tally.count(false);
                continue;
            }
            let destination = match &record.content {
                Content::Merge { .. } => {
                    self.has_merges = true;
                    sorted.merges.push(record);
                    continue;
                }
                Content::Deletion if record.source.kind() == "Patient" => Destination::Doubtful(DELETED_PATIENT),
                Content::Deletion if ["Medication", "Location", "Practitioner"].contains(&record.source.kind()) => {
                    // Records that named it go on doing so.
                    *self.tally.report.skipped.entry(format!("deleted {}", record.source.kind())).or_default() += 1;
                    continue;
                }
                Content::Clinical { patient, .. } => match destinations.get(patient) {
                    Some(destination) => *destination,
                    None => {
                        let is_fhir = record.original.media_type.contains("fhir");
                        let destination = if is_fhir && self.admissions.disagree(transaction, &self.feed, patient)? {
                            Destination::Doubtful(TWO_PATIENTS)
                        } else {
                            self.admissions.resolve(transaction, &wanted_handles(&self.feed, patient))?
                        };
                        *destinations.entry(patient.clone()).or_insert(destination)
                    }
                },
                _ => history
                    .current
                    .as_ref()
                    .map_or(Destination::Unknown, |version| Destination::Patient(version.origin)),
            };
            let Destination::Patient(origin) = destination else {
                sorted.parked.push(self.set_aside(destination, self.awaited_by(&record), record));
                continue;
            };
            let origin = match history.current.as_ref().filter(|version| version.origin != origin) {
                Some(current) if was_moved_from(transaction, &self.feed, &record.source, origin)? => current.origin,
                _ => origin,
            };
            let chart = match charts.entry(origin) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(slot) => slot.insert(transaction.surviving(origin)?),
            };
            let Some(patient) = chart else {
                self.tally.reject(&record.source, ERASED);
                continue;
            };
            self.tally.patients.insert(patient.id);
            let group = match sorted.groups.entry(patient.id) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(slot) => slot.insert(Group {
                    people: transaction.person_records(patient)?,
                    patient: patient.clone(),
                    records: Vec::new(),
                }),
            };
            if contradicts(&record, origin, &group.people) {
                sorted.parked.push(self.set_aside(Destination::Doubtful(OTHER_NAME), self.awaited_by(&record), record));
                continue;
            }
            group.records.push((origin, record));
        }
        Ok(sorted)
    }

    fn awaited_by(&self, record: &Record) -> Vec<String> {
        match &record.content {
            Content::Patient(person) => identifying_handles(&self.feed, record, person),
            Content::Clinical { patient, .. } => wanted_handles(&self.feed, patient),
            _ => vec![Reference::from(&record.source).key(&self.feed)],
        }
    }

    /// For a record that has no chart to go to.
    pub(crate) fn set_aside(&self, destination: Destination, awaited: Vec<String>, record: Record) -> Pending {
        let (state, reason) = match (destination, &record.content) {
            (Destination::Doubtful(reason), _) => (PendingState::Held, reason),
            (_, Content::Deletion) => (PendingState::WaitingForRecord, "the record that it deletes has not arrived"),
            _ => (PendingState::WaitingForPatient, "its patient has not arrived"),
        };
        self.pending(state, reason, awaited, record)
    }

    fn pending(&self, state: PendingState, reason: &str, awaited: Vec<String>, record: Record) -> Pending {
        let (feed, source, reason) = (self.feed.clone(), record.source.to_string(), reason.into());
        Pending {
            state,
            feed,
            source,
            reason,
            awaited,
            arrived: Timestamp::now(),
            record: Some(record),
            original: None,
        }
    }
}

/// A record that names the chart itself was put there by a person, who is not overruled.
fn contradicts(record: &Record, origin: PatientId, people: &[(RecordId, Filed)]) -> bool {
    let Some(claimed) = claimed_person(&record.original) else { return false };
    let own = handles::own_reference(origin);
    let is_chosen = matches!(&record.content, Content::Clinical { patient, .. } if patient.contains(&own));
    !is_chosen && !people.is_empty() && !people_in(people).iter().any(|known| may_be_same(known, &claimed))
}

/// Records were sealed for this patient before the transaction began.
pub(crate) fn still_current(transaction: &mut Transaction<'_>, patient: &Patient) -> Result<()> {
    match transaction.patient(patient.id)? {
        Some(now) if now.merged_into.is_none() => Ok(()),
        _ => Err(Error::new(Code::Conflict, "a patient was merged or erased meanwhile: send the input again")),
    }
}

/// For each chart, the vectors of the labels and passages that it does not have yet.
pub(crate) fn new_vectors(
    platform: &Platform,
    permit: &Permit,
    charts: Vec<(&Patient, &Masker, Vec<&Filed>)>,
) -> Result<Vec<Vec<(Digest, Vector)>>> {
    let texts = charts.par_iter().map(|(_, masker, records)| {
        let labels = records.iter().flat_map(|filed| &filed.facts).map(|fact| fact.concept.label.as_str()).unique();
        let passages =
            records.iter().flat_map(|filed| &filed.passages).map(|passage| without_placeholders(&passage.text));
        labels
            .map(|label| masker.gist(label))
            .chain(passages)
            .map(|text| (text.digest(), text))
            .unique_by(|(digest, _)| *digest)
            .collect_vec()
    });
    let mut texts: Vec<_> = texts.collect();
    platform.store.read(permit, |transaction| {
        for ((patient, ..), texts) in charts.iter().zip(&mut texts) {
            let digests = texts.iter().map(|(digest, _)| *digest).collect_vec();
            let mut is_stored = transaction.has_vectors(patient, platform.embedder.name(), &digests)?.into_iter();
            texts.retain(|_| is_stored.next() == Some(false));
        }
        Ok(())
    })?;
    let mut vectors = platform.embed(permit, &texts.iter().flatten().map(|(_, text)| text).collect_vec())?.into_iter();
    Ok(texts.iter().map(|texts| texts.iter().map(|(digest, _)| *digest).zip(vectors.by_ref()).collect()).collect())
}
