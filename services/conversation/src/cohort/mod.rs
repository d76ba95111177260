//! One question for many patients, as a job. Each is answered as when asked alone, from a chart without its identifiers.

mod counts;
mod criteria;
mod definition;
mod description;
mod noise;
mod results;
mod run;
mod study;

use anamnesis_core::{ClinicalTime, Code, Error, JobId, PatientId, Result};
use anamnesis_memory::jobs::{Job, Kind, Status};
use anamnesis_memory::query::{Context, Plan};
use anamnesis_memory::{Chart, Directory, Platform};
use anamnesis_store::{Action, Caller, ChartPermit, Item, Owner, Permit, Transaction};
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use counts::{Counts, counts};
pub use criteria::Criteria;
use criteria::Phrases;
pub use noise::PrivateCounts;
pub use results::{Format, Row, results};
pub use run::run;

/// Patients in one commit.
const STEP: usize = 64;
const MOST_LISTED: usize = 50;

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Cohort {
    /// Either this or `plan`. With neither, the job finds who meets the criteria.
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

impl Cohort {
    fn phrases(&self, platform: &Platform, permit: &Permit) -> Result<Phrases> {
        self.criteria.as_ref().map_or(Ok(Phrases::default()), |criteria| criteria.phrases(platform, permit))
    }

    fn asked(&self) -> Option<String> {
        self.question.clone().or_else(|| self.plan.as_ref().map(crate::reply::in_words))
    }
}

pub fn submit(platform: &Platform, caller: &Caller, mut cohort: Cohort) -> Result<Status> {
    let permit = platform.store.permit(caller, Action::Cohort)?;
    match (&cohort.question, &cohort.plan) {
        (Some(question), None) if !question.trim().is_empty() => {}
        (None, Some(plan)) => plan.validate()?,
        (None, None) if cohort.criteria.is_some() => {}
        _ => return Err(Error::invalid("give either a question or a plan, or criteria alone")),
    }
    cohort.criteria = cohort.criteria.map(|criteria| criteria.settled(&platform.ontology)).transpose()?;
    // A phrase that cannot be searched for is refused now, and not by a failed job.
    cohort.phrases(platform, &permit)?;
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

/// The criteria that a description is read as.
pub fn read(platform: &Platform, caller: &Caller, description: &str) -> Result<Criteria> {
    platform.store.permit(caller, Action::Cohort)?;
    Criteria::Describe(description.into()).settled(&platform.ontology)
}

#[derive(Serialize, ToSchema)]
#[schema(as = ListedJob)]
pub struct Listed {
    #[serde(flatten)]
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    /// The criteria in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cohort: Option<String>,
}

/// The caller's latest jobs of every kind, the newest first.
pub fn list(platform: &Platform, caller: &Caller) -> Result<Vec<Listed>> {
    platform.store.read(&platform.store.permit(caller, Action::Job)?, |transaction| {
        let own =
            transaction.list::<Job>(Owner::Tenant)?.into_iter().filter(|job| job.caller.subject == caller.subject);
        let listed = |Job { status, .. }| {
            let cohort = transaction.get::<Cohort>(Owner::Tenant, &status.id.to_string())?.unwrap_or_default();
            Ok(Listed { status, question: cohort.asked(), cohort: cohort.criteria.as_ref().map(ToString::to_string) })
        };
        own.k_largest_by_key(MOST_LISTED, |job| job.status.submitted).map(listed).collect()
    })
}

/// An empty chart, for readings that must not depend on a patient.
fn nobody() -> (Chart, Context) {
    (
        Chart::build(PatientId::random(), Vec::new(), &Directory::default(), |_| true),
        Context::at(Timestamp::now().into()),
    )
}

fn stored(transaction: &mut Transaction<'_>, job: JobId) -> Result<Cohort> {
    transaction.get(Owner::Tenant, &job.to_string())?.ok_or_else(|| Error::not_found("no such cohort job"))
}

/// `None` for a patient who has been erased or merged away, or whom this caller may not study.
fn open(platform: &Platform, caller: &Caller, patient: PatientId) -> Result<Option<ChartPermit>> {
    match platform.store.chart_permit(caller, Action::Cohort, patient) {
        Err(error) if matches!(error.code, Code::NotFound | Code::Forbidden) => Ok(None),
        permit => permit.map(|permit| Some(permit).filter(|permit| permit.patient().id == patient)),
    }
}
