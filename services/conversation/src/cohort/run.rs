//! The work of a job, in steps that each commit whole.

use anamnesis_core::{Answer, AnswerStatus, AnswerValue, Code, PatientId, Result, SourceId};
use anamnesis_memory::jobs::Job;
use anamnesis_memory::{Masker, Platform};
use anamnesis_store::audit::Note;
use anamnesis_store::{Action, Caller, ChartPermit, Owner};
use itertools::Itertools;
use rayon::prelude::*;

use super::criteria::{Finding, Screening};
use super::definition::Tally;
use super::results::{Row, Stored};
use super::{Cohort, STEP, open, stored};
use crate::ask::Consultation;

struct Outcome {
    patient: PatientId,
    /// `None` for a patient who does not meet the criteria.
    result: Option<Stored>,
    findings: Vec<Finding>,
}

/// Goes on from the job's last step.
pub fn run(platform: &Platform, job: &mut Job) -> Result<()> {
    let (store, name) = (&platform.store, job.status.id.to_string());
    let cohort =
        store.read(&store.permit(&job.caller, Action::Cohort)?, |transaction| stored(transaction, job.status.id))?;
    let patients = cohort.patients.as_deref().unwrap_or_default();
    for step in patients.get(job.status.done as usize..).unwrap_or_default().chunks(STEP) {
        let permit = store.permit(&job.caller, Action::Cohort)?;
        let outcomes = step.par_iter().with_max_len(1).map(|patient| outcome(platform, &job.caller, &cohort, *patient));
        let outcomes: Vec<Outcome> = outcomes.filter_map(Result::transpose).collect::<Result<_>>()?;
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

/// One patient's error is their result, unless it is one that another try may not meet.
fn outcome(platform: &Platform, caller: &Caller, cohort: &Cohort, patient: PatientId) -> Result<Option<Outcome>> {
    let Some(permit) = open(platform, caller, patient)? else { return Ok(None) };
    let mut findings = Vec::new();
    let row = match answer(platform, &permit, cohort, &mut findings) {
        Ok(answer) => answer.map(|answer| Row { patient, answer: Some(answer), error: None }),
        Err(error) if matches!(error.code, Code::Unavailable | Code::Conflict) => return Err(error),
        Err(error) => Some(Row { patient, answer: None, error: Some(error.message) }),
    };
    Ok(Some(Outcome { patient, result: row.map(|row| Stored { row, revision: permit.patient().revision }), findings }))
}

fn answer(
    platform: &Platform,
    permit: &ChartPermit,
    cohort: &Cohort,
    findings: &mut Vec<Finding>,
) -> Result<Option<Answer>> {
    let consultation =
        Consultation::with_chart(platform, permit, platform.chart_in_passing(permit)?, cohort.now, cohort.as_of)?;
    let mut screening = Screening { consultation: &consultation, findings };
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
