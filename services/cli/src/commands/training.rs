//! Training, and waiting for it. A command submits a job and works on the queue too, so it needs no server.

mod adapters;

use std::process::ExitCode;
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anamnesis_core::{Error, JobId, Result};
use anamnesis_memory::adapters::{Kind, Manifest};
use anamnesis_memory::jobs::{self, LANES, State, Status};
use anamnesis_memory::{Platform, indexing};
use anamnesis_trainer::{Request, catalog, jobs as training, status};
use indicatif::{ProgressBar, ProgressStyle};
use jiff::SignedDuration;

use super::serve::Jobs;
use crate::installation::Installation;
use crate::output::{self, DONE, Exit, word};

const POLL: Duration = Duration::from_millis(200);

#[derive(clap::Subcommand)]
pub enum Command {
    /// Train the domain adapter, the gate, or a patient's own adapter
    #[command(subcommand)]
    Train(Train),
    /// List, promote, roll back and export adapters
    #[command(subcommand)]
    Adapters(adapters::Command),
    /// Show what is being indexed or trained
    Status {
        #[arg(long)]
        json: bool,
    },
    /// Return when indexing, training and every other job have caught up
    Wait {
        /// Fail after this long
        #[arg(long, value_name = "SECONDS")]
        timeout: Option<u64>,
        #[command(flatten)]
        jobs: Jobs,
    },
}

#[derive(clap::Subcommand)]
pub enum Train {
    /// Teach the generator to answer from its evidence, to cite it and to abstain
    Domain {
        /// Go on from the shipped adapter with the tenant's de-identified memories, if it has opted in
        #[arg(long)]
        memories: bool,
        #[command(flatten)]
        shared: Shared,
    },
    /// Train the classifier that decides what chat remembers
    Gate {
        /// Have the tenant's generator profile write half of the examples
        #[arg(long)]
        from_model: bool,
        #[command(flatten)]
        shared: Shared,
    },
    /// Rebuild a patient's own adapter from all their current facts. This opts them in
    Sleep(Own),
    /// Add a patient's new facts on top of their last sleep
    Nap(Own),
    /// Opt a patient out, and destroy their adapters
    Off {
        /// A record number, a source's id or the product's own
        #[arg(long, value_name = "ID")]
        patient: String,
    },
    /// Stop a job that you submitted
    Cancel { job: JobId },
    /// Go on with a job that was cancelled or failed, from its last checkpoint
    Resume {
        job: JobId,
        #[command(flatten)]
        jobs: Jobs,
    },
}

#[derive(clap::Args)]
pub struct Shared {
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// [default: 120 for the domain adapter, 250 for the gate]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// Leave it a candidate, for `adapters promote`
    #[arg(long)]
    no_promote: bool,
    #[command(flatten)]
    following: Following,
}

#[derive(clap::Args)]
pub struct Own {
    /// A record number, a source's id or the product's own
    #[arg(long, value_name = "ID")]
    patient: String,
    #[command(flatten)]
    following: Following,
}

#[derive(clap::Args)]
pub struct Following {
    /// Only queue the job, for a server or `anamnesis wait`, and print its id
    #[arg(long)]
    detach: bool,
    /// Print the adapter's manifest
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    jobs: Jobs,
}

impl Command {
    pub fn run(self, installation: &Installation) -> Exit {
        let (platform, caller) = (Arc::new(installation.platform()?), installation.operator());
        match self {
            Self::Train(command) => command.run(installation, &platform),
            Self::Adapters(command) => command.run(installation, &platform),
            Self::Status { json: true } => output::json(&status::activity(&platform, &caller)?).and(DONE),
            Self::Status { .. } => {
                let status::Activity { jobs, index, is_idle } = status::activity(&platform, &caller)?;
                for job @ Status { id, kind, state, done, total, .. } in &jobs {
                    say!("{id}  {} {}, {done} of {total}  {}", word(kind), word(state), stage(job))?;
                }
                if index.waiting + index.failed > 0 {
                    say!("{} charts wait to be indexed, and {} have failed", index.waiting, index.failed)?;
                }
                if is_idle { say!("All has caught up.").and(DONE) } else { DONE }
            }
            Self::Wait { timeout, jobs } => {
                let began = Instant::now();
                jobs.start(&platform, installation, &LANES)?;
                loop {
                    indexing::catch_up(&platform, &caller)?;
                    // Only when nothing runs, since what runs may be what is due.
                    if status::activity(&platform, &caller)?.is_idle {
                        training::queue_due(&platform, &caller.tenant, SignedDuration::ZERO)?;
                    }
                    if status::activity(&platform, &caller)?.is_idle {
                        return DONE;
                    }
                    if timeout.is_some_and(|seconds| began.elapsed().as_secs() >= seconds) {
                        return Err(Error::unavailable(
                            "not all has caught up yet: `anamnesis status` shows what is left",
                        ));
                    }
                    sleep(POLL);
                }
            }
        }
    }
}

impl Train {
    fn run(self, installation: &Installation, platform: &Arc<Platform>) -> Exit {
        let (store, caller) = (&platform.store, &installation.operator());
        let shared = |kind, memories, from_model, Shared { seed, steps, no_promote, following }| {
            let job = training::submit(
                store,
                caller,
                Request { kind, seed, steps, memories, from_model, promote: !no_promote },
            )?;
            following.report(installation, platform, job.id, |id| catalog::show(store, caller, id))
        };
        let own = |kind, Own { patient, following }| {
            let patient = platform.only_patient(caller, &patient)?;
            let job = training::submit_for_patient(store, caller, patient, kind)?;
            following.report(installation, platform, job.id, |id| {
                let made = catalog::of_patient(platform, caller, patient)?
                    .status
                    .adapters
                    .into_iter()
                    .find(|made| made.id == id);
                made.ok_or_else(|| Error::conflict("the adapter was destroyed meanwhile"))
            })
        };
        match self {
            Self::Domain { memories, shared: arguments } => shared(Kind::Domain, memories, false, arguments),
            Self::Gate { from_model, shared: arguments } => shared(Kind::Gate, false, from_model, arguments),
            Self::Sleep(arguments) => own(Kind::Sleep, arguments),
            Self::Nap(arguments) => own(Kind::Nap, arguments),
            Self::Off { patient } => {
                training::opt_out(platform, caller, platform.only_patient(caller, &patient)?).and(DONE)
            }
            Self::Cancel { job } => jobs::cancel(store, caller, job).and(DONE),
            Self::Resume { job, jobs } => {
                let ended = follow(installation, platform, &jobs, jobs::resume(store, caller, job)?.id)?;
                say!("{}", stage(&ended)).and(DONE)
            }
        }
    }
}

impl Following {
    /// Fails if the adapter was refused.
    fn report(
        &self,
        installation: &Installation,
        platform: &Arc<Platform>,
        job: JobId,
        find: impl FnOnce(&str) -> Result<Manifest>,
    ) -> Exit {
        if self.detach {
            return say!("{job}").and(DONE);
        }
        let report = follow(installation, platform, &self.jobs, job)?.report.unwrap_or_default();
        let manifest = find(report["adapter"].as_str().unwrap_or_default())?;
        adapters::show(&manifest, self.json)?;
        if manifest.checks.iter().all(|check| check.passed) { DONE } else { Ok(ExitCode::FAILURE) }
    }
}

fn follow(installation: &Installation, platform: &Arc<Platform>, jobs: &Jobs, id: JobId) -> Result<Status> {
    let [_, training] = LANES;
    jobs.start(platform, installation, &[training])?;
    let style = ProgressStyle::with_template("{elapsed} {bar:30} {pos}/{len} {msg}").map_err(Error::internal)?;
    let bar = ProgressBar::new(0).with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
    loop {
        let job = jobs::status(&platform.store, &installation.operator(), id)?;
        match job.state {
            State::Succeeded => return Ok(job),
            State::Failed => return Err(Error::conflict(job.error.unwrap_or_default()).at(format!("job {id}"))),
            State::Cancelled => return Err(Error::conflict(format!("job {id} was cancelled"))),
            State::Queued | State::Running => {
                bar.set_length(job.total);
                bar.set_position(job.done);
                bar.set_message(if job.report.is_some() { stage(&job) } else { word(&job.state) });
            }
        }
        sleep(POLL);
    }
}

/// "domain: training, loss 0.412"
fn stage(job: &Status) -> String {
    let Some(report) = &job.report else { return String::new() };
    let is_judging = job.state == State::Running && job.done == job.total;
    let loss = report["loss"].as_f64().map(|loss| format!(", loss {loss:.3}")).unwrap_or_default();
    format!("{}: {}{loss}", word(&report["kind"]), if is_judging { "checking".into() } else { word(&report["state"]) })
}
