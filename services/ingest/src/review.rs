//! Records that are in no chart: listing them, trying them again, and a reviewer's decision on those that are held.

use anamnesis_core::{Content, Digest, Error, Feed, Filed, PatientId, Record, Reference, Result, SourceId};
use anamnesis_memory::{Platform, handles};
use anamnesis_store::{Action, Caller, Owner, Pending, PendingState, Sight, Transaction};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::admit::{ANOTHER_PERSON, CONTESTED, Contested, OTHER_NUMBER, person_of};
use crate::identity::existing;
use crate::readers::reread;
use crate::{Ingest, Report};

const BATCH: usize = 4096;
const STATES: [PendingState; 4] =
    [PendingState::Held, PendingState::Rejected, PendingState::WaitingForPatient, PendingState::WaitingForRecord];

#[derive(Serialize, ToSchema)]
pub struct PendingList {
    pub records: Vec<PendingRecord>,
    /// Whether the limit cut the list short.
    pub more: bool,
}

#[derive(Serialize, ToSchema)]
pub struct PendingRecord {
    pub id: String,
    pub state: PendingState,
    pub feed: String,
    pub source: String,
    pub reason: String,
    pub arrived: String,
    /// For a held patient record, the name and birth date that it gives.
    pub person: Option<String>,
}

/// What a reviewer decides. For a patient record, it also covers the held records that name it.
#[derive(Deserialize, ToSchema)]
#[serde(tag = "decision", rename_all = "snake_case", deny_unknown_fields)]
pub enum Decision {
    /// It belongs in this patient's chart.
    File {
        patient: PatientId,
    },
    /// The patient record is someone new. It moves to a feed of its own, since its id is taken in this one.
    NewPatient {
        feed: String,
    },
    Discard,
}

/// Held records first, then rejected and waiting ones, each oldest first.
pub fn list(platform: &Platform, caller: &Caller, state: Option<PendingState>, limit: usize) -> Result<PendingList> {
    let permit = platform.store.permit(caller, Action::ReviewRecords)?;
    platform.store.write(&permit, |transaction| {
        let ids = ids_in(transaction, state)?;
        let records =
            transaction.open_pending(&ids[..ids.len().min(limit)])?.into_iter().map(|pending| PendingRecord {
                id: pending.digest().to_string(),
                person: pending.record.as_ref().filter(|record| is_unrestricted(record)).and_then(person_of).map(
                    |person| {
                        person
                            .names
                            .iter()
                            .take(1)
                            .map(ToString::to_string)
                            .chain(person.birth.map(|birth| birth.to_string()))
                            .join(", ")
                    },
                ),
                state: pending.state,
                feed: pending.feed.0,
                source: pending.source,
                reason: pending.reason,
                arrived: pending.arrived.to_string(),
            });
        Ok(PendingList { records: records.collect(), more: ids.len() > limit })
    })
}

/// Sends waiting and rejected records through the pipeline again. Held ones need a decision or a merge.
pub fn retry(platform: &Platform, caller: &Caller) -> Result<Report> {
    let permit = platform.store.permit(caller, Action::ReviewRecords)?;
    let mut ingest = Ingest::new(platform, &permit, Feed::default())?;
    ingest.release_renumbered()?;
    for state in &STATES[1..] {
        ingest.refile(&platform.store.read(&permit, |transaction| transaction.pending_ids(*state))?)?;
    }
    ingest.finish()
}

pub fn resolve(platform: &Platform, caller: &Caller, id: &str, decision: &Decision) -> Result<Report> {
    let (store, permit) = (&platform.store, platform.store.permit(caller, Action::ReviewRecords)?);
    let mut case = store.read(&permit, |transaction| case_of(transaction, id))?;
    let (feed, awaited) = (case[0].feed.clone(), case[0].awaited.clone());
    let mut records = case.iter_mut().filter_map(|pending| pending.record.clone()).collect_vec();
    let person = records.iter().position(|record| person_of(record).is_some()).map(|at| records.remove(at));
    let mut ingest = Ingest::new(platform, &permit, feed.clone())?;
    if let Decision::NewPatient { feed: own } = decision {
        if person.is_none() || *own == feed.0 {
            return Err(Error::invalid(
                "new_patient is for a held patient record, and needs a feed other than its own",
            ));
        }
        ingest = Ingest::new(platform, &permit, Feed(own.clone()))?;
    }
    let patient = store.write(&permit, |transaction| {
        let patient = match decision {
            Decision::File { patient } => Some(existing(transaction.surviving(*patient)?)?.id),
            Decision::NewPatient { .. } => {
                let taken = person.iter().map(|person| Reference::from(&person.source).key(&ingest.feed)).collect_vec();
                if !transaction.find_patients(&taken)?.concat().is_empty() {
                    return Err(Error::invalid("that feed has a patient with this id too: name another"));
                }
                Some(transaction.create_patient()?.id)
            }
            Decision::Discard => None,
        };
        if let Some(person) = person {
            // While the feed has two people under one id, a record that comes alone may be either's.
            if !matches!(decision, Decision::NewPatient { .. }) {
                transaction.remove::<Contested>(Owner::Tenant, &awaited[0])?;
            }
            if patient.is_some() {
                ingest.file_people(transaction, vec![person], patient, &mut Vec::new())?;
            }
        }
        Ok(patient)
    })?;
    let records = match patient {
        Some(patient) => store.read(&permit, |transaction| {
            records.into_iter().map(|record| assign(transaction, &ingest.feed, record, patient)).collect()
        })?,
        None => Vec::new(),
    };
    ingest.file(records, Vec::new(), &case)?;
    ingest.finish()
}

fn is_unrestricted(record: &Record) -> bool {
    Sight::default().sees(&Filed { labels: record.labels.clone(), ..Filed::default() })
}

fn ids_in(transaction: &mut Transaction<'_>, state: Option<PendingState>) -> Result<Vec<Vec<u8>>> {
    let states = STATES.into_iter().filter(|each| state.is_none_or(|state| state == *each));
    states.map(|state| transaction.pending_ids(state)).flatten_ok().collect()
}

/// The pending record `id`, and the held records that stand or fall with it.
fn case_of(transaction: &mut Transaction<'_>, id: &str) -> Result<Vec<Pending>> {
    let mut found = None;
    for ids in ids_in(transaction, None)?.chunks(BATCH) {
        found = transaction.open_pending(ids)?.into_iter().find(|pending| pending.digest().to_string() == id);
        if found.is_some() {
            break;
        }
    }
    let first = found.ok_or_else(|| Error::not_found("no pending record has this id"))?;
    let is_person = |pending: &Pending| pending.record.as_ref().and_then(person_of).is_some();
    let mut case = Vec::new();
    if is_person(&first) {
        let ids = transaction.pending_ids(PendingState::Held)?;
        let names_it = |pending: &Pending| pending.awaited.iter().any(|handle| first.awaited.contains(handle));
        // Several people may have come under one id. Each has the records that followed them, up to the next.
        let later = transaction
            .open_pending(&ids)?
            .into_iter()
            .filter(names_it)
            .skip_while(|pending| pending.digest() != first.digest());
        case.extend(later.skip(1).take_while(|pending| !is_person(pending)));
    }
    case.insert(0, first);
    Ok(case)
}

/// Points a record at the reviewer's patient. If its id is another patient's record, it gets one of its own.
fn assign(transaction: &mut Transaction<'_>, feed: &Feed, mut record: Record, chosen: PatientId) -> Result<Record> {
    let versions = transaction.versions(&[Reference::from(&record.source).key(feed)])?.concat();
    if versions.iter().any(|version| version.is_current && version.patient != chosen) {
        record.source = SourceId(format!("{}~{}", record.source, &Digest::of(chosen.as_bytes()).to_string()[..8]));
    }
    if let Content::Clinical { patient, .. } = &mut record.content {
        *patient = vec![handles::own_reference(chosen)];
    }
    Ok(record)
}

/// The records that were held only for a new record number, which now has a chart or is named by a merge.
fn renumbered(transaction: &mut Transaction<'_>) -> Result<Vec<Pending>> {
    let is_merge = |pending: &Pending| matches!(pending.record, Some(Record { content: Content::Merge { .. }, .. }));
    let has = |case: &[Pending], reason: &str| case.iter().any(|pending| pending.reason == reason);
    let ids = transaction.pending_ids(PendingState::Held)?;
    let mut held = transaction.open_pending(&ids)?;
    held.retain(|pending| [ANOTHER_PERSON, CONTESTED, OTHER_NUMBER].contains(&pending.reason.as_str()));
    if !has(&held, OTHER_NUMBER) {
        return Ok(Vec::new());
    }
    for ids in transaction.pending_ids(PendingState::WaitingForPatient)?.chunks(BATCH) {
        held.extend(transaction.open_pending(ids)?.into_iter().filter(is_merge));
    }
    let mut ready = Vec::new();
    for (handle, case) in held.into_iter().into_group_map_by(|pending| pending.awaited.first().cloned()) {
        if has(&case, OTHER_NUMBER)
            && !has(&case, ANOTHER_PERSON)
            && (case.iter().any(is_merge) || !transaction.find_patients(handle.as_slice())?.concat().is_empty())
        {
            ready.extend(case);
        }
    }
    Ok(ready)
}

impl Ingest<'_> {
    pub(crate) fn release_renumbered(&mut self) -> Result<()> {
        self.file_again(self.platform.store.read(self.permit, renumbered)?)
    }

    pub(crate) fn refile(&mut self, ids: &[Vec<u8>]) -> Result<()> {
        ids.chunks(BATCH).try_for_each(|ids| {
            self.file_again(self.platform.store.read(self.permit, |transaction| transaction.open_pending(ids))?)
        })
    }

    /// Files each under its own feed.
    fn file_again(&mut self, opened: Vec<Pending>) -> Result<()> {
        let own_feed = self.feed.clone();
        for (feed, pending) in opened.into_iter().into_group_map_by(|pending| pending.feed.clone()) {
            let (mut records, mut released) = (Vec::new(), Vec::new());
            for pending in pending {
                match pending.record.clone().or_else(|| reread(pending.original.as_ref()?).ok()) {
                    Some(record) => {
                        records.push(record);
                        released.push(pending);
                    }
                    None => self.tally.parked(&pending),
                }
            }
            self.feed = feed;
            self.file(records, Vec::new(), &released)?;
        }
        self.feed = own_feed;
        Ok(())
    }
}
