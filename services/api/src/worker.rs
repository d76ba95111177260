//! Runs jobs, one at a time and on one thread, so that clinicians keep the rest of the machine.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, OnceLock};
use std::thread::{self, Thread};
use std::time::Duration;

use anamnesis_conversation::cohort;
use anamnesis_core::{Code, Error, Result};
use anamnesis_ingest::upload;
use anamnesis_memory::Platform;
use anamnesis_memory::jobs::{self, Job, Kind, LEASE};
use anamnesis_store::Permit;

use crate::metrics;

/// How soon it notices a job that another process took in or lost.
const POLL: Duration = Duration::from_secs(5);

static WORKER: OnceLock<Thread> = OnceLock::new();

/// It ends with the process. A step is a transaction, so nothing is left half done.
pub fn start_worker(platform: Arc<Platform>) -> Result<()> {
    let worker = thread::Builder::new().name("jobs".into()).spawn(move || {
        loop {
            if !round(&platform) {
                thread::park_timeout(POLL);
            }
        }
    })?;
    WORKER.get_or_init(|| worker.thread().clone());
    Ok(())
}

pub(crate) fn wake() {
    WORKER.get().inspect(|worker| worker.unpark());
}

/// One job of each tenant in turn. False if there was none.
fn round(platform: &Platform) -> bool {
    let turn = |tenant: &String| {
        let permit = jobs::worker_permit(&platform.store, tenant)?;
        jobs::claim(&platform.store, &permit)?.map_or(Ok(false), |job| run(platform, &permit, job).map(|()| true))
    };
    let mut has_worked = false;
    for tenant in platform.store.tenant_names().unwrap_or_default() {
        has_worked |=
            turn(&tenant).inspect_err(|error| tracing::warn!(tenant, "a job stopped: {error}")).unwrap_or(false);
    }
    has_worked
}

fn run(platform: &Platform, permit: &Permit, mut job: Job) -> Result<()> {
    let (held, (working, finished)) = (job.clone(), channel::<()>());
    let outcome = thread::scope(|scope| {
        scope.spawn(move || {
            while finished.recv_timeout(LEASE.unsigned_abs() / 3) == Err(RecvTimeoutError::Timeout) {
                // If the job is lost, its next step says so.
                let _ = platform.store.write(permit, |transaction| held.renew(transaction));
            }
        });
        let _working = working;
        catch_unwind(AssertUnwindSafe(|| match job.status.kind {
            Kind::Upload => upload::run(platform, &mut job).map(|report| metrics::count_records(&report)),
            Kind::Cohort => cohort::run(platform, &mut job),
        }))
    });
    match outcome.unwrap_or_else(|_| Err(Error::internal("the job failed unexpectedly"))) {
        // The lease runs out, and the job is tried again.
        Err(error) if error.code == Code::Unavailable => Err(error),
        outcome => platform.store.write(permit, |transaction| {
            job.end(transaction, outcome)?;
            upload::discard(transaction, job.status.id)
        }),
    }
}
