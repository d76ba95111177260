//! The work of a job, in steps that each commit whole.

use anamnesis_core::{Answer, AnswerStatus, AnswerValue, Code, Error, PatientId, Result, SourceId};
use anamnesis_memory::jobs::Job;
use anamnesis_memory::query::Executor;
use anamnesis_memory::{Masker, Platform};
use anamnesis_store::audit::Note;
use anamnesis_store::{Action, Caller, ChartPermit, Owner};
use itertools::Itertools;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::criteria::{Finding, Phrases, Screening};
use super::definition::Tally;
use super::results::{Row, Stored};
use super::{Cohort, STEP, nobody, open, stored};
use crate::ask::Consultation;
use crate::narrative;

const GENERATED_AT_ONCE: usize = 8;

struct Outcome {
    patient: PatientId,
    /// `None` for a patient who does not meet the criteria.
    result: Option<Stored>,
    findings: Vec<Finding>,
}

/// What every patient of a job shares.
struct Study<'a> {
    platform: &'a Platform,
    caller: Caller,
    cohort: Cohort,
    phrases: Phrases,
}

/// Goes on from the job's last step.
pub fn run(platform: &Platform, job: &mut Job) -> Result<()> {
    let (store, name) = (&platform.store, job.status.id.to_string());
    let permit = store.permit(&job.caller, Action::Cohort)?;
    let cohort = store.read(&permit, |transaction| stored(transaction, job.status.id))?;
    let study = Study { platform, caller: job.caller.clone(), phrases: cohort.phrases(platform, &permit)?, cohort };
    let waiters = study.waiters()?;
    let patients = study.cohort.patients.as_deref().unwrap_or_default();
    for step in patients.get(job.status.done as usize..).unwrap_or_default().chunks(STEP) {
        let permit = store.permit(&job.caller, Action::Cohort)?;
        let outcomes = step.par_iter().with_max_len(1).filter_map(|patient| study.outcome(*patient).transpose());
        let outcomes: Vec<Outcome> = match &waiters {
            Some(threads) => threads.install(|| outcomes.collect::<Result<_>>()),
            None => outcomes.collect::<Result<_>>(),
        }?;
        store.write(&permit, |transaction| {
            let mut tally: Tally = transaction.get(Owner::Tenant, &name)?.unwrap_or_default();
            for Outcome { patient, result, findings } in &outcomes {
                let Some(patient) = transaction.patient(*patient)? else { continue };
                transaction.note(Note::about(&patient));
                result.iter().try_for_each(|result| transaction.put(Owner::Patient(&patient), &name, result))?;
                tally.add(findings);
            }
            transaction.put(Owner::Tenant, &name, &tally)?;
            job.advance(transaction, job.status.done + step.len() as u64)
        })?;
        job.give_way(store)?;
    }
    Ok(())
}

impl Study<'_> {
    /// The generator batches the callers that wait for it together, so a narrative question needs more threads than the
    /// worker has.
    fn waiters(&self) -> Result<Option<ThreadPool>> {
        let (chart, context) = nobody();
        let executor = Executor::new(&chart, &self.platform.ontology, &context);
        let is_narrative = self.cohort.question.as_ref().is_some_and(|asked| narrative::is_asked_for(asked, executor));
        let threads = is_narrative.then(|| ThreadPoolBuilder::new().num_threads(GENERATED_AT_ONCE).build());
        threads.transpose().map_err(Error::internal)
    }

    /// One patient's error is their result, unless it is one that another try may not meet.
    fn outcome(&self, patient: PatientId) -> Result<Option<Outcome>> {
        let Some(permit) = open(self.platform, &self.caller, patient)? else { return Ok(None) };
        let mut findings = Vec::new();
        let row = match self.answer(&permit, &mut findings) {
            Ok(answer) => answer.map(|answer| Row { patient, answer: Some(answer), error: None }),
            Err(error) if matches!(error.code, Code::Unavailable | Code::Conflict) => return Err(error),
            Err(error) => Some(Row { patient, answer: None, error: Some(error.message) }),
        };
        let result = row.map(|row| Stored { row, revision: permit.patient().revision });
        Ok(Some(Outcome { patient, result, findings }))
    }

    fn answer(&self, permit: &ChartPermit, findings: &mut Vec<Finding>) -> Result<Option<Answer>> {
        let Self { platform, cohort, phrases, .. } = self;
        let mut consultation =
            Consultation::with_chart(platform, permit, platform.chart_in_passing(permit)?, cohort.now, cohort.as_of)?;
        consultation.manner.is_background = true;
        let mut screening = Screening { consultation: &consultation, phrases, findings };
        if !cohort.criteria.as_ref().map_or(Ok(true), |criteria| screening.holds(criteria))? {
            return Ok(None);
        }
        let answer = match (&cohort.plan, &cohort.question) {
            (Some(plan), _) => consultation.run(plan)?,
            (None, Some(question)) => consultation.respond(question)?,
            (None, None) => Answer {
                values: vec![AnswerValue::Boolean(true)],
                citations: findings.iter().flat_map(|finding| finding.answer.citations.clone()).unique().collect(),
                ..Answer::new(AnswerStatus::Answered, findings.iter().map(|finding| &finding.answer.text).join("\n"))
            },
        };
        Ok(Some(masked(answer, &platform.masker(permit, &consultation.chart)?)))
    }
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
