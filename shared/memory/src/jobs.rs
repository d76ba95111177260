//! A durable queue of long work. A worker holds a job by a lease, which it renews with each step that it commits.

use anamnesis_core::{Code, Error, JobId, Result};
use anamnesis_store::{Action, Caller, Item, Owner, Permit, Role, Store, Transaction};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// After this long without a step, another worker takes over.
pub const LEASE: SignedDuration = SignedDuration::from_secs(20);
/// A job that loses this many workers in a row is probably what kills them.
const MOST_ATTEMPTS: u32 = 5;
const MOST_OPEN: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = JobState)]
pub enum State {
    Queued,
    Running,
    Succeeded,
    Failed,
    Cancelled,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = JobKind)]
pub enum Kind {
    Upload,
    Cohort,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = JobStatus)]
pub struct Status {
    pub id: JobId,
    pub kind: Kind,
    pub state: State,
    /// Of `total`: an upload's bytes, or a cohort's patients.
    pub done: u64,
    pub total: u64,
    #[schema(value_type = String)]
    pub submitted: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// An upload's ingest report.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub report: Option<serde_json::Value>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub status: Status,
    /// The work is done with their rights.
    pub caller: Caller,
    /// Tells this worker's hold from an earlier one's.
    hold: u64,
}

impl Item for Job {
    const KIND: &'static str = "job";
}

/// A job that has not ended. Workers scan only these.
#[derive(Serialize, Deserialize)]
struct Open {
    id: JobId,
    free_from: Timestamp,
    attempts: u32,
}

impl Item for Open {
    const KIND: &'static str = "open_job";
}

impl Job {
    /// The caller stores what the job needs in the same transaction.
    pub fn submit(transaction: &mut Transaction<'_>, caller: &Caller, kind: Kind, total: u64) -> Result<Self> {
        if transaction.list::<Open>(Owner::Tenant)?.len() >= MOST_OPEN {
            return Err(Error::new(
                Code::RateLimited,
                format!("{MOST_OPEN} jobs are queued already: wait, or cancel some"),
            ));
        }
        let (id, submitted) = (JobId::random(), Timestamp::now());
        let status = Status { id, kind, state: State::Queued, done: 0, total, submitted, error: None, report: None };
        let job = Self { status, caller: caller.clone(), hold: 0 };
        job.save(transaction, Some((submitted, 0)))?;
        Ok(job)
    }

    /// A job is its submitter's alone.
    pub fn own(transaction: &mut Transaction<'_>, caller: &Caller, id: JobId) -> Result<Self> {
        let job = transaction.get::<Self>(Owner::Tenant, &id.to_string())?;
        job.filter(|job| job.caller.subject == caller.subject).ok_or_else(|| Error::not_found("no such job"))
    }

    /// Records a step, in the transaction that holds its results. It fails if the job is no longer this worker's.
    pub fn advance(&mut self, transaction: &mut Transaction<'_>, done: u64) -> Result<()> {
        self.check_hold(transaction)?;
        self.status.done = done;
        self.save(transaction, Some((Timestamp::now() + LEASE, 0)))
    }

    /// Keeps the job during a long step.
    pub fn renew(&self, transaction: &mut Transaction<'_>) -> Result<()> {
        self.check_hold(transaction)?;
        let (id, name) = (self.status.id, self.status.id.to_string());
        let attempts = transaction.get::<Open>(Owner::Tenant, &name)?.map_or(0, |open| open.attempts);
        transaction.put(Owner::Tenant, &name, &Open { id, free_from: Timestamp::now() + LEASE, attempts })
    }

    pub fn end(&mut self, transaction: &mut Transaction<'_>, outcome: Result<()>) -> Result<()> {
        self.check_hold(transaction)?;
        self.status.state = if outcome.is_ok() { State::Succeeded } else { State::Failed };
        self.status.error = outcome.err().map(|error| error.message);
        self.save(transaction, None)
    }

    fn check_hold(&self, transaction: &mut Transaction<'_>) -> Result<()> {
        let stored = Self::own(transaction, &self.caller, self.status.id)?;
        if stored.hold == self.hold && stored.status.state == State::Running {
            Ok(())
        } else {
            Err(Error::new(Code::Conflict, "the job was cancelled or taken over"))
        }
    }

    fn save(&self, transaction: &mut Transaction<'_>, open: Option<(Timestamp, u32)>) -> Result<()> {
        let (id, name) = (self.status.id, self.status.id.to_string());
        match open {
            Some((free_from, attempts)) => transaction.put(Owner::Tenant, &name, &Open { id, free_from, attempts })?,
            None => drop(transaction.remove::<Open>(Owner::Tenant, &name)?),
        }
        transaction.put(Owner::Tenant, &name, self)
    }
}

pub fn status(store: &Store, caller: &Caller, id: JobId) -> Result<Status> {
    store.read(&store.permit(caller, Action::Job)?, |transaction| Ok(Job::own(transaction, caller, id)?.status))
}

pub fn cancel(store: &Store, caller: &Caller, id: JobId) -> Result<Status> {
    change(store, caller, id, [State::Queued, State::Running], State::Cancelled)
}

/// Goes on from the last committed step.
pub fn resume(store: &Store, caller: &Caller, id: JobId) -> Result<Status> {
    change(store, caller, id, [State::Cancelled, State::Failed], State::Queued)
}

fn change(store: &Store, caller: &Caller, id: JobId, from: [State; 2], to: State) -> Result<Status> {
    store.write(&store.permit(caller, Action::Job)?, |transaction| {
        let mut job = Job::own(transaction, caller, id)?;
        if !from.contains(&job.status.state) {
            return Err(Error::new(Code::Conflict, format!("the job is {:?}", job.status.state).to_lowercase()));
        }
        (job.status.state, job.status.error, job.hold) = (to, None, job.hold + 1);
        job.save(transaction, (to == State::Queued).then(|| (Timestamp::now(), 0)))?;
        Ok(job.status)
    })
}

/// For the queue's own bookkeeping.
pub fn worker_permit(store: &Store, tenant: &str) -> Result<Permit> {
    let caller = Caller {
        tenant: tenant.into(),
        subject: "worker".into(),
        roles: vec![Role::Admin],
        client: "worker".into(),
        ..Caller::default()
    };
    store.permit(&caller, Action::Job)
}

/// Takes the tenant's job that has been free the longest.
pub fn claim(store: &Store, worker: &Permit) -> Result<Option<Job>> {
    let next = |transaction: &mut Transaction<'_>| {
        let free =
            transaction.list::<Open>(Owner::Tenant)?.into_iter().filter(|open| open.free_from <= Timestamp::now());
        Ok(free.min_by_key(|open| open.free_from))
    };
    // Looking first keeps an idle worker out of the audit log.
    if store.read(worker, next)?.is_none() {
        return Ok(None);
    }
    store.write(worker, |transaction| {
        let Some(Open { id, attempts, .. }) = next(transaction)? else { return Ok(None) };
        let mut job: Job = transaction
            .get(Owner::Tenant, &id.to_string())?
            .ok_or_else(|| Error::internal("a queued job is missing"))?;
        if attempts >= MOST_ATTEMPTS {
            return job
                .end(transaction, Err(Error::internal(format!("{MOST_ATTEMPTS} workers stopped at the same step"))))
                .map(|()| None);
        }
        (job.status.state, job.hold) = (State::Running, job.hold + 1);
        job.save(transaction, Some((Timestamp::now() + LEASE, attempts + 1)))?;
        Ok(Some(job))
    })
}
