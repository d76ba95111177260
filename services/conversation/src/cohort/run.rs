//! The work of a job, in steps that each commit whole.

use anamnesis_core::{Error, Result};
use anamnesis_memory::Platform;
use anamnesis_memory::jobs::Job;
use anamnesis_memory::query::Executor;
use anamnesis_store::audit::Note;
use anamnesis_store::{Action, Owner};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::definition::Tally;
use super::study::{Outcome, Study};
use super::{Cohort, STEP, nobody, open, stored};
use crate::narrative;

const GENERATED_AT_ONCE: usize = 8;

/// Goes on from the job's last step.
pub fn run(platform: &Platform, job: &mut Job) -> Result<()> {
    let (store, name) = (&platform.store, job.status.id.to_string());
    let permit = store.permit(&job.caller, Action::Cohort)?;
    let cohort = store.read(&permit, |transaction| stored(transaction, job.status.id))?;
    let (study, waiters) = (Study::new(platform, &permit, &cohort)?, waiters(platform, &cohort)?);
    let patients = cohort.patients.as_deref().unwrap_or_default();
    for step in patients.get(job.status.done as usize..).unwrap_or_default().chunks(STEP) {
        let permit = store.permit(&job.caller, Action::Cohort)?;
        let outcome =
            |patient| open(platform, permit.caller(), patient)?.map_or(Ok(None), |permit| study.outcome(&permit));
        let outcomes = step.par_iter().with_max_len(1).filter_map(|patient| outcome(*patient).transpose());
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

/// The generator batches the callers that wait for it together, so a narrative question needs more threads than the
/// worker has.
fn waiters(platform: &Platform, cohort: &Cohort) -> Result<Option<ThreadPool>> {
    let (chart, context) = nobody();
    let executor = Executor::new(&chart, &platform.ontology, &context);
    let is_narrative = cohort.question.as_ref().is_some_and(|asked| narrative::is_asked_for(asked, executor));
    let threads = is_narrative.then(|| ThreadPoolBuilder::new().num_threads(GENERATED_AT_ONCE).build());
    threads.transpose().map_err(Error::internal)
}
