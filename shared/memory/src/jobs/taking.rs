//! A worker's side of the queue: taking a job, and what becomes of it after its turn.

use std::time::Duration;

use anamnesis_core::{Code, Error, JobId, Result};
use anamnesis_store::{Action, Caller, Item, Lease, Owner, Permit, Role, Store, Taken, Transaction};
use serde::{Deserialize, Serialize};

use super::{Job, State};

/// Training takes minutes, so it has a lane of its own.
pub const LANES: [&str; 2] = ["records", "training"];
/// A job that loses this many workers in a row is probably what kills them.
const MOST_ATTEMPTS: u32 = 5;

pub struct Claim {
    pub job: Job,
    pub lease: Lease,
    attempts: u32,
    permit: Permit,
}

/// For the queue's own bookkeeping.
pub(super) fn permit(store: &Store, tenant: &str, lease: Option<&Lease>) -> Result<Permit> {
    let caller = Caller {
        tenant: tenant.into(),
        subject: "worker".into(),
        roles: vec![Role::Admin],
        client: "worker".into(),
        lease: lease.cloned(),
        ..Caller::default()
    };
    store.permit(&caller, Action::Job)
}

/// Takes the job whose turn it is, of any tenant. The worker renews the lease within each `term`.
pub fn claim(store: &Store, lane: &'static str, term: Duration) -> Result<Option<Claim>> {
    let Some(Taken { lease, tenant, attempts }) = store.take_job(lane, term)? else { return Ok(None) };
    let permit = permit(store, &tenant, Some(&lease))?;
    let job = store.write(&permit, |transaction| {
        let mut job = Job::stored(transaction, lease.job)?;
        (job.status.state, job.caller.lease) = (State::Running, Some(lease.clone()));
        job.save(transaction).map(|()| job)
    })?;
    Ok(Some(Claim { job, lease, attempts, permit }))
}

impl Claim {
    /// Fails for a job that must not be tried again.
    pub fn check_attempts(&self) -> Result<()> {
        match self.attempts {
            ..=MOST_ATTEMPTS => Ok(()),
            _ => Err(Error::internal(format!("{MOST_ATTEMPTS} workers stopped at the same step"))),
        }
    }

    /// Ends the job together with `tidy`, or queues it again if something that it needs was away. Returns its state.
    pub fn settle(
        mut self,
        store: &Store,
        outcome: Result<()>,
        tidy: impl FnOnce(&mut Transaction<'_>, JobId) -> Result<()>,
    ) -> Result<State> {
        store.write(&self.permit, |transaction| {
            let attempts = transaction.attempts(&self.lease)?;
            if outcome.as_ref().is_err_and(|error| error.code == Code::Unavailable) && attempts < MOST_ATTEMPTS {
                let pause = Duration::from_secs(4u64.pow(attempts.saturating_sub(1)));
                return transaction.hand_back(&self.lease, pause).map(|()| State::Queued);
            }
            self.job.end(transaction, outcome)?;
            tidy(transaction, self.lease.job).map(|()| self.job.status.state)
        })
    }
}

/// How a store marked a job that had not ended, before it had a queue.
#[derive(Serialize, Deserialize)]
struct Open {
    id: JobId,
}

impl Item for Open {
    const KIND: &'static str = "open_job";
}

/// Those marks are sealed, so a migration could not move them.
pub fn queue_earlier_jobs(store: &Store) -> Result<()> {
    for tenant in store.tenants_with::<Open>()? {
        store.write(&permit(store, &tenant, None)?, |transaction| {
            let queued = transaction.queued()?;
            for Open { id } in transaction.list(Owner::Tenant)? {
                transaction.remove::<Open>(Owner::Tenant, &id.to_string())?;
                let mut job = Job::stored(transaction, id)?;
                if matches!(job.status.state, State::Queued | State::Running) && !queued.contains(&id) {
                    job.status.state = State::Queued;
                    job.save(transaction)?;
                }
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// Fails unless the jobs that await a worker are just those that have not ended.
pub(crate) fn check_queue(transaction: &mut Transaction<'_>) -> Result<()> {
    let mut queued = transaction.queued()?;
    let earlier: Vec<Open> = transaction.list(Owner::Tenant)?;
    for Job { status, .. } in transaction.list::<Job>(Owner::Tenant)? {
        let is_open = matches!(status.state, State::Queued | State::Running);
        if is_open && !queued.contains(&status.id) && earlier.iter().all(|open| open.id != status.id) {
            return Err(Error::internal(format!("{} has not ended, and no worker will take it", status.id)));
        }
        queued.retain(|id| !is_open || *id != status.id);
    }
    queued.first().map_or(Ok(()), |id| Err(Error::internal(format!("{id} is queued, but has ended or is missing"))))
}
