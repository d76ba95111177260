//! The queue that workers share: which jobs are open, who holds them, and whose turn it is.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anamnesis_core::{Error, JobId, Result};
use diesel::prelude::*;
use diesel::sql_types::{Binary, Integer, Text};
use jiff::Timestamp;

use crate::database::Connection;
use crate::schema::{QueueRow, queue};
use crate::{Store, Transaction};

/// Where a job waits.
#[derive(Clone, Copy)]
pub struct Place {
    /// A worker takes one job at a time from each lane.
    pub lane: &'static str,
    /// Whether it must not overtake the tenant's earlier jobs that are ordered too.
    pub is_ordered: bool,
    pub submitted: Timestamp,
}

/// One worker's hold on a job. Clocks only decide when another may take over: whether a write counts is decided by
/// `hold`, in the transaction that makes it.
#[derive(Debug, Clone)]
pub struct Lease {
    pub job: JobId,
    hold: i64,
    writes: Arc<Mutex<Writes>>,
}

#[derive(Debug, Default)]
struct Writes {
    last_event: Option<i64>,
    in_the_way: Duration,
}

pub struct Taken {
    pub lease: Lease,
    pub tenant: String,
    /// Since the job's last progress, with this one.
    pub attempts: u32,
}

#[derive(QueryableByName)]
struct Free {
    #[diesel(sql_type = Binary)]
    job: Vec<u8>,
    #[diesel(sql_type = Text)]
    name: String,
    #[diesel(sql_type = Integer)]
    attempts: i32,
}

impl Lease {
    pub(crate) fn wrote(&self, events: Range<i64>, held_lock: Duration) {
        let mut writes = self.writes.lock().unwrap_or_else(PoisonError::into_inner);
        if writes.last_event.replace(events.end).is_some_and(|last| last < events.start) {
            writes.in_the_way += held_lock;
        }
    }

    /// How long, since it was last asked, the job has held its tenant's lock while others were at work there.
    pub fn time_in_the_way(&self) -> Duration {
        std::mem::take(&mut self.writes.lock().unwrap_or_else(PoisonError::into_inner).in_the_way)
    }

    #[diesel::dsl::auto_type(no_type_alias)]
    fn row<'a>(lease: &'a Lease) -> _ {
        let (job, hold): (&'a [u8], i64) = (lease.job.as_bytes(), lease.hold);
        queue::table.filter(queue::job.eq(job)).filter(queue::hold.eq(hold))
    }
}

fn after(wait: Duration) -> i64 {
    Timestamp::now().as_microsecond().saturating_add(wait.as_micros() as i64)
}

/// First the tenant with the fewest jobs in workers' hands, then the one that has waited longest for a turn.
fn next_free(connection: &mut Connection, lane: &'static str, is_taking: bool) -> Result<Option<Free>> {
    let now = after(Duration::ZERO);
    let lock = if is_taking && !connection.is_sqlite() { "FOR UPDATE OF q SKIP LOCKED" } else { "" };
    let query = diesel::sql_query(format!(
        "SELECT q.job, t.name, q.attempts FROM queue q JOIN tenants t ON t.id = q.tenant
         WHERE q.lane = '{lane}' AND q.free_from <= {now} AND NOT (q.is_ordered AND EXISTS (
             SELECT 1 FROM queue o WHERE o.tenant = q.tenant AND o.is_ordered AND o.submitted < q.submitted))
         ORDER BY (SELECT count(*) FROM queue h WHERE h.tenant = q.tenant AND h.hold <> 0 AND h.free_from > {now}),
             q.turn, q.free_from
         LIMIT 1 {lock}"
    ));
    sql!(connection, |c| query.get_result(c).optional())
}

impl Store {
    /// Whether a job of any tenant waits for a worker.
    pub fn has_free_job(&self, lane: &'static str) -> Result<bool> {
        Ok(self.pool.get()?.across_tenants(|connection| next_free(connection, lane, false))?.is_some())
    }

    /// Of all tenants.
    pub fn count_open_jobs(&self) -> Result<i64> {
        self.pool.get()?.across_tenants(|connection| sql!(connection, |c| queue::table.count().get_result(c)))
    }

    pub fn take_job(&self, lane: &'static str, term: Duration) -> Result<Option<Taken>> {
        // Looking first keeps an idle worker away from SQLite's write lock.
        if !self.has_free_job(lane)? {
            return Ok(None);
        }
        self.pool.get()?.atomically(|connection| {
            let Some(Free { job, name, attempts }) = next_free(connection, lane, true)? else { return Ok(None) };
            let hold = rand::random_range(1..i64::MAX);
            let held = (queue::hold.eq(hold), queue::free_from.eq(after(term)), queue::attempts.eq(attempts + 1));
            sql!(connection, |c| diesel::update(queue::table.find(&job)).set(held).execute(c))?;
            let lease = Lease { job: JobId::from_bytes(&job)?, hold, writes: Arc::default() };
            Ok(Some(Taken { lease, tenant: name, attempts: attempts.unsigned_abs() + 1 }))
        })
    }

    /// It does nothing to a job that has passed to another worker.
    pub fn renew_lease(&self, lease: &Lease, term: Duration) -> Result<()> {
        self.pool.get()?.atomically(|connection| {
            let renewal = diesel::update(Lease::row(lease)).set(queue::free_from.eq(after(term)));
            sql!(connection, |c| renewal.execute(c)).map(drop)
        })
    }
}

impl Transaction<'_> {
    pub fn enqueue(&mut self, job: JobId, Place { lane, is_ordered, submitted }: Place) -> Result<()> {
        let now = after(Duration::ZERO);
        let row = QueueRow {
            job: job.as_bytes().into(),
            tenant: self.tenant.id.as_bytes().into(),
            lane: lane.into(),
            is_ordered,
            submitted: submitted.as_microsecond(),
            turn: now,
            free_from: now,
            hold: 0,
            attempts: 0,
        };
        let insert = diesel::insert_into(queue::table).values(&row).on_conflict_do_nothing();
        sql!(self.connection, |c| insert.execute(c)).map(drop)
    }

    /// Whoever holds the job can write no more.
    pub fn dequeue(&mut self, job: JobId) -> Result<()> {
        let row = queue::table.find(job.as_bytes()).filter(queue::tenant.eq(self.tenant.id.as_bytes()));
        sql!(self.connection, |c| diesel::delete(row).execute(c))?;
        self.end_turn()
    }

    /// The tenant's open jobs, oldest first.
    pub fn queued(&mut self) -> Result<Vec<JobId>> {
        let own = queue::table.filter(queue::tenant.eq(self.tenant.id.as_bytes())).order(queue::submitted);
        let ids: Vec<Vec<u8>> = sql!(self.connection, |c| own.select(queue::job).load(c))?;
        ids.iter().map(|id| JobId::from_bytes(id)).collect()
    }

    /// Fails unless the job is still this worker's. Nobody can take it over until the transaction ends.
    pub fn check_lease(&mut self, lease: &Lease) -> Result<()> {
        let locking = diesel::update(Lease::row(lease)).set(queue::hold.eq(lease.hold));
        match sql!(self.connection, |c| locking.execute(c))? {
            0 => Err(Error::conflict("the job was cancelled or taken over")),
            _ => Ok(()),
        }
    }

    /// After progress, earlier attempts no longer count against the job.
    pub fn count_attempts_afresh(&mut self, lease: &Lease) -> Result<()> {
        sql!(self.connection, |c| diesel::update(Lease::row(lease)).set(queue::attempts.eq(0)).execute(c)).map(drop)
    }

    /// Since the job's last progress: none, if this worker has made some.
    pub fn attempts(&mut self, lease: &Lease) -> Result<u32> {
        sql!(self.connection, |c| Lease::row(lease).select(queue::attempts).first::<i32>(c)).map(i32::unsigned_abs)
    }

    /// Any worker may take the job up again after `pause`.
    pub fn hand_back(&mut self, lease: &Lease, pause: Duration) -> Result<()> {
        let free = (queue::hold.eq(0), queue::free_from.eq(after(pause)));
        sql!(self.connection, |c| diesel::update(Lease::row(lease)).set(free).execute(c))?;
        self.end_turn()
    }

    /// Puts the tenant's jobs behind those of the others.
    fn end_turn(&mut self) -> Result<()> {
        let own = queue::table.filter(queue::tenant.eq(self.tenant.id.as_bytes()));
        sql!(self.connection, |c| diesel::update(own).set(queue::turn.eq(after(Duration::ZERO))).execute(c)).map(drop)
    }
}
