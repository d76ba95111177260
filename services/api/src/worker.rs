//! Runs jobs, one at a time from each lane and at low priority, so that clinicians keep the machine.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, Thread};
use std::time::Duration;

use anamnesis_conversation::cohort;
use anamnesis_core::{Code, Error, Result};
use anamnesis_ingest::upload;
use anamnesis_memory::Platform;
use anamnesis_memory::jobs::{self, Claim, Job, Kind, State};
use anamnesis_trainer::{Models, jobs as training};
use jiff::SignedDuration;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::metrics;

/// How soon it notices a job that another process took in or lost.
const POLL: Duration = Duration::from_millis(500);

/// How often it looks for patients' weights that lag, and how long their charts must have been still.
const ROUNDS: SignedDuration = SignedDuration::from_mins(1);

static WORKERS: Mutex<Vec<Thread>> = Mutex::new(Vec::new());

#[derive(Clone, Copy)]
pub struct Working {
    /// After this long without a word from a job's worker, another takes over.
    pub lease: Duration,
    pub niceness: u8,
}

impl Default for Working {
    fn default() -> Self {
        Self { lease: Duration::from_secs(20), niceness: 10 }
    }
}

/// It ends with the process. A step is a transaction, so nothing is left half done.
pub fn start_worker(
    platform: Arc<Platform>,
    models: &Models,
    lanes: &[&'static str],
    Working { lease, niceness }: Working,
) -> Result<()> {
    jobs::queue_earlier_jobs(&platform.store)?;
    for &lane in lanes {
        // Whatever a job does in parallel stays in this pool.
        let threads = ThreadPoolBuilder::new().thread_name(move |_| format!("{lane} job"));
        let threads = threads.start_handler(move |_| lower_priority(niceness)).build().map_err(Error::internal)?;
        let worker = Worker { platform: platform.clone(), models: models.clone(), lane, term: lease, threads };
        let thread = thread::Builder::new().name(format!("{lane} lease")).spawn(move || worker.work())?;
        WORKERS.lock().unwrap_or_else(PoisonError::into_inner).push(thread.thread().clone());
    }
    thread::Builder::new().name("outbox".into()).spawn(move || feed_index(&platform))?;
    Ok(())
}

fn feed_index(platform: &Platform) {
    let mut is_failing = false;
    loop {
        let fed = catch_unwind(AssertUnwindSafe(|| anamnesis_memory::indexing::feed(platform)));
        let fed = fed.unwrap_or_else(|_| Err(Error::internal("a delivery failed unexpectedly")));
        if let Some(error) = fed.as_ref().err().filter(|_| !is_failing) {
            tracing::warn!("the outbox waits: {error}");
        }
        is_failing = fed.is_err();
        if !fed.is_ok_and(|charts| charts > 0) {
            thread::sleep(POLL);
        }
    }
}

/// Queues naps and sleeps for the patients who have opted in.
pub fn start_rounds(platform: Arc<Platform>) -> Result<()> {
    let rounds = move || {
        loop {
            thread::sleep(ROUNDS.unsigned_abs());
            for tenant in platform.store.tenant_names().unwrap_or_default() {
                if let Err(error) = training::queue_due(&platform, &tenant, ROUNDS) {
                    tracing::warn!(tenant, "naps and sleeps could not be queued: {error}");
                }
            }
        }
    };
    Ok(thread::Builder::new().name("rounds".into()).spawn(rounds).map(drop)?)
}

pub(crate) fn wake() {
    WORKERS.lock().unwrap_or_else(PoisonError::into_inner).iter().for_each(Thread::unpark);
}

/// Only Linux keeps a priority for each thread.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn lower_priority(niceness: u8) {
    #[cfg(target_os = "linux")]
    // SAFETY: it takes and returns plain integers.
    unsafe {
        libc::nice(niceness.into());
    }
}

fn run(platform: &Platform, models: &Models, job: &mut Job) -> Result<()> {
    match job.status.kind {
        Kind::Upload => upload::run(platform, job).map(|report| metrics::count_records(&report)),
        Kind::Cohort => cohort::run(platform, job),
        Kind::Training => training::run(platform, models, job),
    }
}

struct Worker {
    platform: Arc<Platform>,
    models: Models,
    lane: &'static str,
    term: Duration,
    threads: ThreadPool,
}

impl Worker {
    fn work(&self) {
        let mut is_failing = false;
        loop {
            let claim = jobs::claim(&self.platform.store, self.lane, self.term);
            if let Some(error) = claim.as_ref().err().filter(|_| !is_failing) {
                tracing::warn!("no job could be taken: {error}");
            }
            is_failing = claim.is_err();
            match claim {
                Ok(Some(claim)) => metrics::JOBS.with_label_values(&[self.turn(claim)]).inc(),
                _ => thread::park_timeout(POLL),
            }
        }
    }

    /// Returns how it ended, for the metric.
    fn turn(&self, mut claim: Claim) -> &'static str {
        let (platform, id, lease) = (&*self.platform, claim.job.status.id, claim.lease.clone());
        let (working, finished) = channel::<()>();
        let settled = thread::scope(|scope| {
            scope.spawn(move || {
                while finished.recv_timeout(self.term / 4) == Err(RecvTimeoutError::Timeout) {
                    // If the job is lost, its next write says so.
                    let _ = platform.store.renew_lease(&lease, self.term);
                }
            });
            let _working = working;
            let outcome = claim.check_attempts().and_then(|()| {
                catch_unwind(AssertUnwindSafe(|| self.threads.install(|| run(platform, &self.models, &mut claim.job))))
                    .unwrap_or_else(|_| Err(Error::internal("the job failed unexpectedly")))
            });
            claim.settle(&platform.store, outcome, upload::discard)
        });
        match settled {
            Ok(State::Succeeded) => "succeeded",
            Ok(State::Failed) => "failed",
            Ok(_) => "retried",
            Err(error) if error.code == Code::Conflict => "released",
            Err(error) => {
                tracing::warn!(job = %id, "a job stopped, and goes on once its lease has run out: {error}");
                "retried"
            }
        }
    }
}
