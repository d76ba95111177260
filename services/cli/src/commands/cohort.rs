use std::sync::Arc;
use std::time::Duration;

use anamnesis_conversation::cohort::{self, Cohort, Counts, Criteria, Format};
use anamnesis_core::{ClinicalTime, Error, JobId, Result};
use anamnesis_memory::Platform;
use anamnesis_memory::jobs::{self, State, Status};
use anamnesis_memory::query::Plan;
use anamnesis_store::Caller;
use indicatif::ProgressBar;

use super::serve::Jobs;
use crate::installation::Installation;
use crate::output::{self, DONE, Exit};

const POLL: Duration = Duration::from_millis(25);

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start a job, wait for it, and show its counts
    Run(Box<Request>),
    /// List your latest jobs
    List,
    /// Print an answer for each patient
    Results {
        job: JobId,
        /// ndjson or csv
        #[arg(long, default_value = "ndjson", value_parser = output::from_word::<Format>)]
        format: Format,
    },
    /// Show how many patients gave each answer, and how the cohort was defined
    Counts {
        job: JobId,
        #[arg(long)]
        json: bool,
    },
    /// Stop a job. What it has done stays
    Cancel { job: JobId },
    /// Go on with a job that was cancelled, failed or interrupted
    Resume {
        job: JobId,
        #[command(flatten)]
        worker: Jobs,
    },
}

#[derive(clap::Args)]
pub struct Request {
    /// Without one, the job finds who meets the criteria
    question: Vec<String>,
    /// A typed plan, as JSON, in place of the question
    #[arg(long, value_parser = |plan: &str| serde_json::from_str::<Plan>(plan))]
    plan: Option<Plan>,
    /// Who is in the cohort: "diabetics with last A1c above 9 and no statin"
    #[arg(long, value_name = "DESCRIPTION")]
    of: Option<String>,
    /// Who is in the cohort, as JSON
    #[arg(long = "where", value_parser = |criteria: &str| serde_json::from_str::<Criteria>(criteria))]
    criteria: Option<Criteria>,
    /// Only this patient; give it once for each
    #[arg(long = "patient", short)]
    patients: Vec<String>,
    /// The time that "today" and "last year" count from
    #[arg(long)]
    now: Option<ClinicalTime>,
    /// Cut each chart at this clinical time
    #[arg(long)]
    as_of: Option<ClinicalTime>,
    /// Print the job's id, and leave the work to a server
    #[arg(long)]
    detach: bool,
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    worker: Jobs,
}

impl Request {
    fn cohort(self, platform: &Platform, caller: &Caller) -> Result<Cohort> {
        let patients = self.patients.iter().map(|patient| platform.only_patient(caller, patient));
        let mut parts: Vec<_> = self.of.map(Criteria::Describe).into_iter().chain(self.criteria).collect();
        Ok(Cohort {
            question: Some(self.question.join(" ")).filter(|question| !question.is_empty()),
            plan: self.plan,
            patients: Some(patients.collect::<Result<Vec<_>>>()?).filter(|patients| !patients.is_empty()),
            criteria: if parts.len() > 1 { Some(Criteria::All(parts)) } else { parts.pop() },
            now: self.now,
            as_of: self.as_of,
        })
    }
}

impl Command {
    pub fn run(self, installation: &Installation) -> Exit {
        let (platform, caller) = (&Arc::new(installation.platform()?), &installation.operator());
        match self {
            Self::Run(request) => {
                let (detach, json, worker) = (request.detach, request.json, request.worker);
                let job = cohort::submit(platform, caller, request.cohort(platform, caller)?)?;
                if detach {
                    return say!("{}", job.id).and(DONE);
                }
                eprintln!("job {}", job.id);
                let job = finished(installation, platform, worker, job)?;
                show(&cohort::counts(platform, caller, job)?, json)
            }
            Self::List => cohort::list(platform, caller)?.into_iter().try_for_each(|listed| {
                let Status { id, kind, state, done, total, submitted, .. } = listed.status;
                let about = [listed.question, listed.cohort].into_iter().flatten().collect::<Vec<_>>().join("  ");
                say!("{id}  {submitted:.0}  {} {} {done}/{total}  {about}", output::word(&kind), output::word(&state))
            }),
            Self::Results { job, format } => output::export(|out| cohort::results(platform, caller, job, format, out)),
            Self::Counts { job, json } => show(&cohort::counts(platform, caller, job)?, json),
            Self::Cancel { job } => jobs::cancel(&platform.store, caller, job).and_then(|_| say!("cancelled")),
            Self::Resume { job, worker } => {
                let mut status = jobs::status(&platform.store, caller, job)?;
                if matches!(status.state, State::Cancelled | State::Failed) {
                    status = jobs::resume(&platform.store, caller, job)?;
                }
                show(&cohort::counts(platform, caller, finished(installation, platform, worker, status)?)?, false)
            }
        }
        .and(DONE)
    }
}

/// This process works too, since there may be no server.
fn finished(installation: &Installation, platform: &Arc<Platform>, worker: Jobs, mut job: Status) -> Result<JobId> {
    let (caller, [records, _]) = (&installation.operator(), jobs::LANES);
    worker.start(platform, installation, &[records])?;
    let progress = ProgressBar::new(job.total);
    while matches!(job.state, State::Queued | State::Running) {
        std::thread::sleep(POLL);
        job = jobs::status(&platform.store, caller, job.id)?;
        progress.set_position(job.done);
    }
    progress.finish_and_clear();
    match job.state {
        State::Succeeded => Ok(job.id),
        _ => Err(Error::conflict(job.error.unwrap_or_else(|| "the job was cancelled".into()))),
    }
}

fn show(counts: &Counts, as_json: bool) -> Result<()> {
    if as_json {
        return output::json(counts);
    }
    let Counts { cells, definition, privacy } = counts;
    let size = cells.patients.map_or("Fewer than 11".into(), |patients| patients.to_string());
    let among = definition.considered.map(|all| format!(" of {all}")).unwrap_or_default();
    let date = definition.as_of.or(definition.now).map(|time| time.day().spelled()).unwrap_or_default();
    say!("{size}{among} patients, as of {date}")?;
    definition.cohort.iter().try_for_each(|criteria| say!("  where {criteria}"))?;
    for criterion in definition.criteria.iter().filter(|criterion| criterion.understood.is_some()) {
        let codes: Vec<_> = criterion.codes.iter().map(|matched| matched.code.as_str()).collect();
        let met = if codes.is_empty() { String::new() } else { format!("; codes met: {}", codes.join(" ")) };
        say!("  read as: {}{met}", criterion.understood.as_deref().unwrap_or_default())?;
    }
    definition.question.iter().try_for_each(|question| say!("{question}"))?;
    for group in cells.groups.iter().filter(|group| definition.question.is_some() || group.status.is_none()) {
        let answer = match (&group.status, &group.values[..]) {
            (None, _) => "error".into(),
            (Some(status), []) => output::word(status),
            (_, values) => serde_json::to_string(values).map_err(Error::internal)?,
        };
        say!("{:>8}  {answer}", group.patients)?;
    }
    cells.others.filter(|others| *others > 0).iter().try_for_each(|others| say!("{others:>8}  in small groups"))?;
    if cells.patients.is_none() {
        say!("So small a cohort gets no counts. `anamnesis cohort results JOB` prints each patient's answer.")?;
    }
    privacy.iter().try_for_each(|cost| {
        say!(
            "Noise is added, at epsilon {}. {:.2} of the budget of {} is spent.",
            cost.epsilon,
            cost.spent,
            cost.budget
        )
    })
}
