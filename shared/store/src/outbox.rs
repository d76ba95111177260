//! The outbox: which charts have changed since Qdrant last matched them.
//!
//! A row is written in the transaction that changes its chart, and says only "look again". It is deleted when that has
//! been done, so there is no cursor for a slow transaction to fall behind. A lease makes one chart's deliveries serial.

use std::time::{Duration, Instant};

use anamnesis_core::{PatientId, RecordId, Result, TenantId};
use diesel::dsl::{count_star, min};
use diesel::prelude::*;
use diesel::sql_types::{BigInt, Binary};
use serde::Serialize;
use utoipa::ToSchema;

use crate::database::Connection;
use crate::schema::{IndexRow, OutboxRow, indexes, outbox, tenants};
use crate::{Store, Transaction};

const LEASE: Duration = Duration::from_secs(30);
const WAITING: &str = "waiting";
const OVER_CAP: &str = "over_cap";
const FAILED: &str = "failed";
/// How many of the oldest rows a process tries, since others reach for the same.
const CONTENDED: i64 = 16;

/// How a tenant's vectors lie in Qdrant.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Placement {
    pub is_partitioned: bool,
    /// Grows with each rebuild, and is part of the collections' names.
    pub generation: i64,
    pub model: String,
}

/// What has become of an erased patient's vectors in Qdrant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum IndexErasure {
    /// The tenant's vectors were never in Qdrant.
    NotIndexed,
    /// They may still be there. No search returns them, and a worker removes them when it can.
    Pending,
    /// Deleted from a shared collection, whose files keep their bytes until the next `reindex`.
    DeletedUntilReindex,
    /// Their collections have been dropped.
    Gone,
}

/// A tenant's charts in the outbox.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Backlog {
    pub waiting: u64,
    /// Left out of Qdrant by the cap on collections. These and the failed wait for their next change, or a `reindex`.
    pub over_cap: u64,
    pub failed: u64,
    /// When the oldest of the waiting was posted.
    #[serde(skip)]
    pub since: Option<jiff::Timestamp>,
}

/// The sole right to write one chart to Qdrant, for a while. One that is dropped runs out, and the chart is tried again.
pub struct OutboxLease {
    pub tenant: TenantId,
    pub patient: PatientId,
    pub ends: Instant,
    mark: Vec<u8>,
    until: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    Done,
    OverCap,
    Failed,
}

fn now() -> i64 {
    jiff::Timestamp::now().as_microsecond()
}

fn fresh_row(tenant: TenantId, patient: PatientId) -> OutboxRow {
    OutboxRow {
        tenant: tenant.as_bytes().to_vec(),
        patient: patient.as_bytes().to_vec(),
        mark: RecordId::random().as_bytes().to_vec(),
        state: WAITING.into(),
        posted: now(),
        leased_until: 0,
    }
}

/// A row that is there keeps its lease and its place in the queue. The new mark tells its holder to leave it.
fn post(connection: &mut Connection, tenant: TenantId, patient: PatientId) -> Result<()> {
    let row = fresh_row(tenant, patient);
    let upsert = diesel::insert_into(outbox::table).values(&row).on_conflict((outbox::tenant, outbox::patient));
    let again = (outbox::mark.eq(&row.mark), outbox::state.eq(WAITING));
    sql!(connection, |c| upsert.do_update().set(again).execute(c)).map(drop)
}

impl Transaction<'_> {
    /// Every process posts, also one that knows of no Qdrant: another may.
    pub(crate) fn post(&mut self, patient: PatientId) -> Result<()> {
        post(self.connection.ready()?, self.tenant.id, patient)
    }

    pub fn placement(&mut self) -> Result<Option<Placement>> {
        let row = indexes::table.find(self.tenant.id.as_bytes());
        let row: Option<IndexRow> = sql!(self.connection, |c| row.first(c).optional())?;
        Ok(row.map(|IndexRow { is_partitioned, generation, model, .. }| Placement {
            is_partitioned,
            generation,
            model,
        }))
    }

    /// Begins a new generation of the tenant's index, and posts every chart.
    pub fn place(&mut self, is_partitioned: bool, model: &str) -> Result<Placement> {
        // By the clock, so that a restored copy does not take up a later generation's collections.
        let next = self.placement()?.map_or(0, |placement| placement.generation + 1);
        let generation = jiff::Timestamp::now().as_second().max(next);
        let tenant = self.permit.tenant.id.as_bytes();
        let row = IndexRow { tenant: tenant.to_vec(), is_partitioned, generation, model: model.into() };
        sql!(self.connection, |c| diesel::delete(indexes::table.find(tenant)).execute(c))?;
        sql!(self.connection, |c| diesel::insert_into(indexes::table).values(&row).execute(c))?;
        let mark = RecordId::random();
        let post_all = diesel::sql_query(format!(
            "INSERT INTO outbox SELECT tenant, id, $1, '{WAITING}', $2, 0 FROM patients WHERE tenant = $3
             ON CONFLICT (tenant, patient) DO UPDATE SET mark = excluded.mark, state = excluded.state"
        ));
        let post_all = post_all.bind::<Binary, _>(mark.as_bytes()).bind::<BigInt, _>(now()).bind::<Binary, _>(tenant);
        sql!(self.connection, |c| post_all.execute(c))?;
        Ok(Placement { is_partitioned, generation, model: model.into() })
    }

    pub(crate) fn index_erasure(&mut self) -> Result<IndexErasure> {
        Ok(self.placement()?.map_or(IndexErasure::NotIndexed, |_| IndexErasure::Pending))
    }

    /// For a tenant that is being erased. Delivering any row of it drops all its collections, so one is enough, beside
    /// those whose holders may still be writing.
    pub(crate) fn retire_index(&mut self) -> Result<()> {
        let tenant = self.permit.tenant.id.as_bytes();
        let idle = outbox::table.filter(outbox::tenant.eq(tenant)).filter(outbox::leased_until.lt(now()));
        sql!(self.connection, |c| diesel::delete(idle).execute(c))?;
        match sql!(self.connection, |c| diesel::delete(indexes::table.find(tenant)).execute(c))? {
            0 => Ok(()),
            _ => self.post(PatientId::random()),
        }
    }
}

/// These need no permit: they show only random ids, and must work for a tenant that is gone.
impl Store {
    /// Of each tenant that has any.
    pub fn backlogs(&self) -> Result<Vec<(TenantId, Backlog)>> {
        let groups = outbox::table.group_by((outbox::tenant, outbox::state)).order(outbox::tenant);
        let groups = groups.select((outbox::tenant, outbox::state, count_star(), min(outbox::posted)));
        let groups: Vec<(Vec<u8>, String, i64, Option<i64>)> =
            self.pool.get()?.across_tenants(|connection| sql!(connection, |c| groups.load(c)))?;
        let of_tenant = |groups: &[(Vec<u8>, String, i64, Option<i64>)]| {
            let of = |state: &str| groups.iter().find(|group| group.1 == state);
            let [waiting, over_cap, failed] =
                [WAITING, OVER_CAP, FAILED].map(|state| of(state).map_or(0, |group| group.2.unsigned_abs()));
            let since = of(WAITING).and_then(|group| jiff::Timestamp::from_microsecond(group.3?).ok());
            Ok((TenantId::from_bytes(&groups[0].0)?, Backlog { waiting, over_cap, failed, since }))
        };
        groups.chunk_by(|one, next| one.0 == next.0).map(of_tenant).collect()
    }

    /// `None` once it has been erased.
    pub fn tenant_name(&self, tenant: TenantId) -> Result<Option<String>> {
        sql!(self.pool.get()?, |c| tenants::table.find(tenant.as_bytes()).select(tenants::name).first(c).optional())
    }

    pub fn is_posted(&self, tenant: TenantId, patient: PatientId) -> Result<bool> {
        let row = outbox::table.find((tenant.as_bytes(), patient.as_bytes())).select(outbox::posted);
        let posted = self.pool.get()?.across_tenants(|connection| sql!(connection, |c| row.first::<i64>(c).optional()));
        Ok(posted?.is_some())
    }

    /// For a chart that was found to differ from Qdrant.
    pub fn post_if_absent(&self, tenant: TenantId, patient: PatientId) -> Result<()> {
        let row = fresh_row(tenant, patient);
        let insert = diesel::insert_into(outbox::table).values(&row).on_conflict_do_nothing();
        self.pool.get()?.atomically(|connection| sql!(connection, |c| insert.execute(c))).map(drop)
    }

    /// That of `patient`, or else of the tenant's longest-waiting chart. `None` if it is not waiting, or another has it.
    pub fn lease(&self, tenant: TenantId, patient: Option<PatientId>) -> Result<Option<OutboxLease>> {
        let mut connection = self.pool.get()?;
        let is_free = outbox::state.eq(WAITING).and(outbox::leased_until.lt(now()));
        let free = outbox::table.filter(outbox::tenant.eq(tenant.as_bytes())).filter(is_free);
        let rows: Vec<OutboxRow> = connection.across_tenants(|connection| match patient {
            Some(patient) => sql!(connection, |c| free.filter(outbox::patient.eq(patient.as_bytes())).load(c)),
            None => sql!(connection, |c| free.order(outbox::posted).limit(CONTENDED).load(c)),
        })?;
        for OutboxRow { patient, mark, leased_until, .. } in rows {
            let (ends, until) = (Instant::now() + LEASE, now() + LEASE.as_micros() as i64);
            let unchanged = outbox::table.find((tenant.as_bytes(), &patient));
            let unchanged = unchanged.filter(outbox::leased_until.eq(leased_until));
            let take = diesel::update(unchanged).set(outbox::leased_until.eq(until));
            // One row to a transaction, so that it cannot deadlock with an ingest that posts several.
            if connection.atomically(|connection| sql!(connection, |c| take.execute(c)))? == 1 {
                return Ok(Some(OutboxLease { tenant, patient: PatientId::from_bytes(&patient)?, ends, mark, until }));
            }
        }
        Ok(None)
    }

    /// The chart stays in the outbox if it has changed meanwhile. It goes back in if the lease was lost, since what was
    /// written under it may have landed on top of something newer, such as an erasure.
    pub fn end_lease(&self, lease: OutboxLease, delivery: Delivery) -> Result<()> {
        let held = outbox::table.find((lease.tenant.as_bytes(), lease.patient.as_bytes()));
        let held = held.filter(outbox::leased_until.eq(lease.until));
        let (unchanged, free) = (held.filter(outbox::mark.eq(&lease.mark)), outbox::leased_until.eq(0));
        let set_aside = |state| diesel::update(unchanged).set((outbox::state.eq(state), free));
        self.pool.get()?.atomically(|connection| {
            let settled = match delivery {
                Delivery::Done => sql!(connection, |c| diesel::delete(unchanged).execute(c)),
                Delivery::OverCap => sql!(connection, |c| set_aside(OVER_CAP).execute(c)),
                Delivery::Failed => sql!(connection, |c| set_aside(FAILED).execute(c)),
            }?;
            let requeue = diesel::update(held).set((outbox::posted.eq(now()), free));
            if settled == 0 && sql!(connection, |c| requeue.execute(c))? == 0 {
                post(connection, lease.tenant, lease.patient)?;
            }
            Ok(())
        })
    }
}
