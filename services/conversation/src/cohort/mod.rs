//! One question for many patients, as a job. Each is answered exactly as when asked alone.

mod counts;
mod criteria;

use anamnesis_core::{Answer, AnswerValue, ClinicalTime, Code, Error, JobId, PatientId, Result, SourceId};
use anamnesis_memory::jobs::{Job, Kind, Status};
use anamnesis_memory::query::Plan;
use anamnesis_memory::{Masker, Platform};
use anamnesis_store::audit::Note;
use anamnesis_store::{Action, Caller, ChartPermit, Item, Owner, Transaction};
use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use counts::Counts;
pub use criteria::Criteria;

use crate::ask::{Consultation, cited_records};

/// Patients in one commit.
const STEP: usize = 64;

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Cohort {
    /// Either this or `plan`.
    pub question: Option<String>,
    pub plan: Option<Plan>,
    /// Every patient, unless given.
    pub patients: Option<Vec<PatientId>>,
    /// Narrows them further.
    #[serde(rename = "where")]
    pub criteria: Option<Criteria>,
    /// The time of submission, unless given.
    #[schema(value_type = Option<String>)]
    pub now: Option<ClinicalTime>,
    #[schema(value_type = Option<String>)]
    pub as_of: Option<ClinicalTime>,
}

impl Item for Cohort {
    const KIND: &'static str = "cohort";
}

/// One patient's result, kept under their key. Identifiers in it are placeholders.
#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = CohortRow)]
pub struct Row {
    pub patient: PatientId,
    #[serde(flatten)]
    pub answer: Option<Answer>,
    /// Why there is no answer, or why the criteria could not be decided.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    row: Row,
    /// Of the chart that gave it.
    revision: i64,
}

impl Item for Stored {
    const KIND: &'static str = "derived.cohort_result";
}

pub fn submit(platform: &Platform, caller: &Caller, mut cohort: Cohort) -> Result<Status> {
    let permit = platform.store.permit(caller, Action::Cohort)?;
    match (&cohort.question, &cohort.plan) {
        (Some(question), None) if !question.trim().is_empty() => {}
        (None, Some(plan)) => plan.validate()?,
        _ => return Err(Error::invalid("give either a question or a plan")),
    }
    cohort.now = cohort.now.or(cohort.as_of).or(Some(Timestamp::now().into()));
    platform.store.write(&permit, |transaction| {
        let patients = match cohort.patients.take() {
            None => transaction.patient_ids()?,
            Some(listed) => {
                let chart = |id| {
                    transaction
                        .surviving(id)?
                        .map(|patient| patient.id)
                        .ok_or_else(|| Error::not_found(format!("no such patient: {id}")))
                };
                listed.into_iter().map(chart).collect::<Result<Vec<_>>>()?.into_iter().unique().collect()
            }
        };
        let job = Job::submit(transaction, caller, Kind::Cohort, patients.len() as u64)?;
        cohort.patients = Some(patients);
        transaction.put(Owner::Tenant, &job.status.id.to_string(), &cohort)?;
        Ok(job.status)
    })
}

fn stored(transaction: &mut Transaction<'_>, job: JobId) -> Result<Cohort> {
    transaction.get(Owner::Tenant, &job.to_string())?.ok_or_else(|| Error::not_found("no such cohort job"))
}

/// Withholds an answer whose evidence has since been corrected, withdrawn or restricted.
fn still_standing(platform: &Platform, permit: &ChartPermit, Stored { row, revision }: Stored) -> Result<Row> {
    let Some(answer) = row.answer.as_ref().filter(|_| revision != permit.patient().revision) else { return Ok(row) };
    let chart = platform.chart_in_passing(permit)?;
    let (facts, passages) = (chart.facts.iter().map(|fact| fact.id), chart.passages.iter().map(|passage| passage.id));
    let seen: FxHashSet<_> = facts.chain(passages).chain(chart.person.citations().map(|cited| cited.memory)).collect();
    if answer.citations.iter().all(|citation| seen.contains(&citation.memory)) {
        return Ok(row);
    }
    Ok(Row { answer: None, error: Some("its evidence has changed since: run the job again".into()), ..row })
}

/// `None` for a patient who has been erased or merged away, or whom this caller may not study.
fn open(platform: &Platform, caller: &Caller, patient: PatientId) -> Result<Option<ChartPermit>> {
    match platform.store.chart_permit(caller, Action::Cohort, patient) {
        Err(error) if matches!(error.code, Code::NotFound | Code::Forbidden) => Ok(None),
        permit => permit.map(|permit| Some(permit).filter(|permit| permit.patient().id == patient)),
    }
}

/// Goes on from the job's last step.
pub fn run(platform: &Platform, job: &mut Job) -> Result<()> {
    let (store, name) = (&platform.store, job.status.id.to_string());
    let cohort =
        store.read(&store.permit(&job.caller, Action::Cohort)?, |transaction| stored(transaction, job.status.id))?;
    let patients = cohort.patients.as_deref().unwrap_or_default();
    for step in patients.get(job.status.done as usize..).unwrap_or_default().chunks(STEP) {
        let permit = store.permit(&job.caller, Action::Cohort)?;
        let mut rows = Vec::new();
        for &patient in step {
            let Some(permit) = open(platform, &job.caller, patient)? else { continue };
            let row = match answer(platform, &permit, &cohort) {
                Ok(answer) => answer.map(|answer| Row { patient, answer: Some(answer), error: None }),
                Err(error) if error.code == Code::Unavailable => return Err(error),
                Err(error) => Some(Row { patient, answer: None, error: Some(error.message) }),
            };
            rows.push((patient, row.map(|row| Stored { row, revision: permit.patient().revision })));
        }
        store.write(&permit, |transaction| {
            for (patient, row) in &rows {
                let Some(patient) = transaction.patient(*patient)? else { continue };
                transaction.note(Note::about(&patient));
                row.iter().try_for_each(|row| transaction.put(Owner::Patient(&patient), &name, row))?;
            }
            job.advance(transaction, job.status.done + step.len() as u64)
        })?;
    }
    Ok(())
}

/// `None` for a patient who does not meet the criteria.
fn answer(platform: &Platform, permit: &ChartPermit, cohort: &Cohort) -> Result<Option<Answer>> {
    let consultation =
        Consultation::with_chart(platform, permit, platform.chart_in_passing(permit)?, cohort.now, cohort.as_of)?;
    if !cohort.criteria.as_ref().map_or(Ok(true), |criteria| criteria.hold(&consultation))? {
        return Ok(None);
    }
    let answer = match &cohort.plan {
        Some(plan) => consultation.run(plan),
        None => consultation.respond(cohort.question.as_deref().unwrap_or_default()),
    }?;
    Ok(Some(masked(answer, &platform.masker(permit, &consultation.chart)?)))
}

/// A researcher is not told who the patient is. A source's own id may hold a record number, so it is replaced too.
fn masked(mut answer: Answer, masker: &Masker) -> Answer {
    let values = answer
        .values
        .iter_mut()
        .filter_map(|value| if let AnswerValue::Text(text) = value { Some(text) } else { None });
    for text in values.chain(answer.alerts.iter_mut().map(|alert| &mut alert.text)).chain([&mut answer.text]) {
        *text = masker.mask(text).text.as_str().into();
    }
    for citation in &mut answer.citations {
        citation.source = SourceId::new(citation.source.kind(), &citation.memory.record.to_string());
    }
    answer
}

/// Access is checked again: whoever has opted out or been erased since is left out.
pub fn results(platform: &Platform, caller: &Caller, id: JobId) -> Result<Vec<Row>> {
    let (store, permit) = (&platform.store, platform.store.permit(caller, Action::Cohort)?);
    let cohort =
        store.read(&permit, |transaction| Job::own(transaction, caller, id).and_then(|_| stored(transaction, id)))?;
    let mut rows = Vec::new();
    for step in cohort.patients.unwrap_or_default().chunks(STEP) {
        let permits: Vec<_> = step.iter().map(|patient| open(platform, caller, *patient)).flatten_ok().try_collect()?;
        let stored: Vec<Option<Stored>> = store.read(&permit, |transaction| {
            permits.iter().map(|permit| transaction.get(Owner::Patient(permit.patient()), &id.to_string())).collect()
        })?;
        let mut notes = Vec::new();
        for (permit, stored) in permits.iter().zip(stored).filter_map(|(permit, stored)| Some((permit, stored?))) {
            let row = still_standing(platform, permit, stored)?;
            notes.push(
                Note::about(permit.patient()).records(row.answer.as_ref().map(cited_records).unwrap_or_default()),
            );
            rows.push(row);
        }
        store.write(&permit, |transaction| {
            notes.into_iter().for_each(|note| transaction.note(note));
            Ok(())
        })?;
    }
    Ok(rows)
}
