//! A durable queue of long work. A worker holds a job by a lease, and writes nothing once it has lost that.

mod taking;

use std::time::{Duration, Instant};

use anamnesis_core::{Code, Error, JobId, Result};
use anamnesis_store::{Action, Caller, Item, Lease, Owner, Place, Store, Transaction};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub(crate) use taking::check_queue;
pub use taking::{Claim, LANES, claim, queue_earlier_jobs};

const MOST_OPEN: usize = 100;
/// How long a job may keep a worker that another job waits for.
const TURN: Duration = Duration::from_secs(2);
/// Where others are at work in its tenant, a job rests this many times as long as it held the tenant's lock.
const REST: u32 = 40;
const LONGEST_REST: Duration = Duration::from_secs(2);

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
    Training,
}

impl Kind {
    fn lane(self) -> &'static str {
        let [records, training] = LANES;
        if matches!(self, Self::Upload | Self::Cohort) { records } else { training }
    }
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = JobStatus)]
pub struct Status {
    pub id: JobId,
    pub kind: Kind,
    pub state: State,
    /// Of `total`: an upload's bytes, a cohort's patients, or a training's steps.
    pub done: u64,
    pub total: u64,
    #[schema(value_type = String)]
    pub submitted: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// An upload's ingest report, or a training's adapter with its state.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub report: Option<serde_json::Value>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub status: Status,
    /// The work is done with their rights. In a worker's hands they carry its lease.
    pub caller: Caller,
    /// The most that any attempt has done.
    #[serde(default)]
    furthest: u64,
    #[serde(skip, default = "Instant::now")]
    turn_began: Instant,
}

impl Item for Job {
    const KIND: &'static str = "job";
}

impl Job {
    /// The caller stores what the job needs in the same transaction.
    pub fn submit(transaction: &mut Transaction<'_>, caller: &Caller, kind: Kind, total: u64) -> Result<Self> {
        if transaction.queued()?.len() >= MOST_OPEN {
            return Err(Error::new(
                Code::RateLimited,
                format!("{MOST_OPEN} jobs are queued already: wait, or cancel some"),
            ));
        }
        let (id, submitted) = (JobId::random(), Timestamp::now());
        let status = Status { id, kind, state: State::Queued, done: 0, total, submitted, error: None, report: None };
        let job = Self { status, caller: caller.clone(), furthest: 0, turn_began: Instant::now() };
        job.save(transaction)?;
        Ok(job)
    }

    /// A job is its submitter's alone.
    pub fn own(transaction: &mut Transaction<'_>, caller: &Caller, id: JobId) -> Result<Self> {
        let job = transaction.get::<Self>(Owner::Tenant, &id.to_string())?;
        job.filter(|job| job.caller.subject == caller.subject).ok_or_else(|| Error::not_found("no such job"))
    }

    /// Records a step, in the transaction that holds its results. It fails if the job is no longer this worker's.
    pub fn advance(&mut self, transaction: &mut Transaction<'_>, done: u64) -> Result<()> {
        transaction.check_lease(self.lease()?)?;
        if done > self.furthest {
            transaction.count_attempts_afresh(self.lease()?)?;
        }
        (self.status.done, self.furthest) = (done, done.max(self.furthest));
        self.save(transaction)
    }

    /// For between the steps of a job that can go on from its last. It rests while others work in the tenant, and
    /// fails once it has handed the job back, so that another can have a turn.
    pub fn give_way(&mut self, store: &Store) -> Result<()> {
        let lease = self.lease()?.clone();
        std::thread::sleep((lease.time_in_the_way() * REST).min(LONGEST_REST));
        if self.turn_began.elapsed() < TURN || self.status.done >= self.status.total {
            return Ok(());
        }
        self.turn_began = Instant::now();
        if !store.has_free_job(self.status.kind.lane())? {
            return Ok(());
        }
        store.write(&taking::permit(store, &self.caller.tenant, Some(&lease))?, |transaction| {
            transaction.count_attempts_afresh(&lease)?;
            transaction.hand_back(&lease, Duration::ZERO)
        })?;
        Err(Error::conflict("the job has given way to another"))
    }

    pub fn end(&mut self, transaction: &mut Transaction<'_>, outcome: Result<()>) -> Result<()> {
        transaction.check_lease(self.lease()?)?;
        self.status.state = if outcome.is_ok() { State::Succeeded } else { State::Failed };
        self.status.error = outcome.err().map(|error| error.message);
        self.save(transaction)
    }

    fn lease(&self) -> Result<&Lease> {
        self.caller.lease.as_ref().ok_or_else(|| Error::conflict("no worker holds the job"))
    }

    fn stored(transaction: &mut Transaction<'_>, id: JobId) -> Result<Self> {
        transaction.get(Owner::Tenant, &id.to_string())?.ok_or_else(|| Error::internal("a queued job is missing"))
    }

    /// Keeps the queue in step with the job's state.
    fn save(&self, transaction: &mut Transaction<'_>) -> Result<()> {
        let Status { id, kind, state, submitted, .. } = self.status;
        match state {
            // A correction must not be filed before what it corrects.
            State::Queued => {
                transaction.enqueue(id, Place { lane: kind.lane(), is_ordered: kind == Kind::Upload, submitted })?
            }
            State::Running => {}
            State::Succeeded | State::Failed | State::Cancelled => transaction.dequeue(id)?,
        }
        transaction.put(Owner::Tenant, &id.to_string(), self)
    }
}

/// The tenant's jobs that have not ended, oldest first.
pub fn open(transaction: &mut Transaction<'_>) -> Result<Vec<Status>> {
    transaction.queued()?.into_iter().map(|id| Ok(Job::stored(transaction, id)?.status)).collect()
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
        (job.status.state, job.status.error) = (to, None);
        job.save(transaction)?;
        Ok(job.status)
    })
}
