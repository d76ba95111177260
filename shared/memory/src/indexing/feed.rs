//! Carrying the outbox to Qdrant. A delivery reads the chart as it is now, so repeats and order do not matter.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anamnesis_core::{Code, PatientId, Result, TenantId};
use anamnesis_index::{Collection, Layout, PointId, Put, Qdrant};
use anamnesis_store::{Action, Backlog, Caller, Delivery, IndexErasure, OutboxLease, Permit, Placement, Receipt, Role};
use jiff::Timestamp;

use super::{metrics, place};
use crate::Platform;

/// Charts of one tenant before the next has its turn.
const TURN: usize = 32;
/// How long a caller waits for another process to finish with a chart.
const PATIENCE: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(50);

/// One turn for each tenant. Returns the number of charts delivered. Any number of processes may do it at once.
pub fn feed(platform: &Platform) -> Result<usize> {
    let Some(qdrant) = &platform.qdrant else { return Ok(0) };
    let (backlogs, all, mut count) = (platform.store.backlogs()?, &*metrics::ALL, 0);
    let sum = |part: fn(&Backlog) -> u64| backlogs.iter().map(|(_, backlog)| part(backlog) as i64).sum();
    all.waiting.set(sum(|backlog| backlog.waiting));
    all.over_cap.set(sum(|backlog| backlog.over_cap));
    all.failed.set(sum(|backlog| backlog.failed));
    let oldest = backlogs.iter().filter_map(|(_, backlog)| backlog.since).min();
    all.oldest_seconds.set(oldest.map_or(0, |since| Timestamp::now().duration_since(since).as_secs()));
    for (tenant, _) in backlogs.iter().filter(|(_, backlog)| backlog.waiting > 0) {
        count += turn(platform, qdrant, *tenant)?;
    }
    Ok(count)
}

fn turn(platform: &Platform, qdrant: &Qdrant, tenant: TenantId) -> Result<usize> {
    // While Qdrant is down, this fails before any chart is leased.
    let count_collections = || qdrant.collection_names().map(|names| metrics::ALL.collections.set(names.len() as i64));
    count_collections()?;
    let (mut count, mut over_cap) = (0, 0);
    while count < TURN
        && let Some(lease) = platform.store.lease(tenant, None)?
    {
        over_cap += usize::from(deliver(platform, qdrant, lease)? == Delivery::OverCap);
        count += 1;
    }
    if over_cap > 0 {
        tracing::warn!(%tenant, "{}", super::reindex::over_cap(over_cap as u64, qdrant));
    }
    count_collections().map(|()| count)
}

/// After a failure the lease is left to run out, since a write may still be on its way.
fn deliver(platform: &Platform, qdrant: &Qdrant, lease: OutboxLease) -> Result<Delivery> {
    let delivery = match platform.store.tenant_name(lease.tenant)?.map(|name| feeder(platform, name)).transpose()? {
        Some(permit) if permit.tenant().id == lease.tenant => put(platform, qdrant, &permit, &lease)?,
        _ => qdrant.remove_tenant(lease.tenant).map(|()| Delivery::Done)?,
    };
    platform.store.end_lease(lease, delivery).map(|()| delivery)
}

fn feeder(platform: &Platform, tenant: String) -> Result<Permit> {
    let (subject, client) = ("index".into(), "worker".into());
    platform
        .store
        .permit(&Caller { tenant, subject, client, roles: vec![Role::Admin], ..Caller::default() }, Action::Reindex)
}

fn put(platform: &Platform, qdrant: &Qdrant, permit: &Permit, lease: &OutboxLease) -> Result<Delivery> {
    let placement = placement(platform, qdrant, permit)?;
    let shelf = (place(lease.tenant, &placement), lease.patient);
    let outcome = match platform.all_points(permit, lease.patient, &placement.model) {
        // A removal is never set aside.
        Ok(None) => Ok(qdrant.put(shelf, &[], &|_| Ok(Vec::new()), lease.ends)?),
        Ok(Some((patient, points))) => {
            let mut wanted = points.ids();
            // This process cannot make another model's vectors.
            if placement.model != platform.embedder.name() {
                let stored = platform.store.read(permit, |transaction| transaction.vectors_at(&patient, &wanted))?;
                wanted = wanted.into_iter().zip(stored).filter_map(|(id, stored)| stored.and(Some(id))).collect();
            }
            let vectors = |ids: &[PointId]| platform.vectors_at((permit, &patient), ids, || Ok(&points));
            qdrant.put(shelf, &wanted, &vectors, lease.ends)
        }
        Err(error) => Err(error),
    };
    match outcome {
        Ok(Put::Done) => Ok(Delivery::Done),
        Ok(Put::OverCap) => Ok(Delivery::OverCap),
        Err(error) if matches!(error.code, Code::Unavailable | Code::NotFound) => Err(error),
        Err(error) => {
            tracing::warn!(tenant = permit.tenant().name, "a chart cannot be indexed: {error}");
            Ok(Delivery::Failed)
        }
    }
}

/// A tenant's first delivery settles its layout, and posts all its charts.
fn placement(platform: &Platform, qdrant: &Qdrant, permit: &Permit) -> Result<Placement> {
    if let Some(placement) = platform.store.read(permit, |transaction| transaction.placement())? {
        return Ok(placement);
    }
    platform.store.write(permit, |transaction| match transaction.placement()? {
        Some(placement) => Ok(placement),
        None => transaction.place(qdrant.layout == Layout::Partitioned, platform.embedder.name()),
    })
}

fn backlog_of(platform: &Platform, tenant: TenantId) -> Result<Backlog> {
    let own = platform.store.backlogs()?.into_iter().find(|(id, _)| *id == tenant);
    Ok(own.map(|(_, backlog)| backlog).unwrap_or_default())
}

/// Of the caller's tenant. There is none without Qdrant.
pub fn backlog(platform: &Platform, caller: &Caller) -> Result<Backlog> {
    let tenant = platform.store.permit(caller, Action::Reindex)?.tenant().id;
    platform.qdrant.as_ref().map_or(Ok(Backlog::default()), |_| backlog_of(platform, tenant))
}

/// Returns once all that the caller's tenant had waiting is delivered, by this process or another.
pub fn catch_up(platform: &Platform, caller: &Caller) -> Result<Backlog> {
    let permit = platform.store.permit(caller, Action::Reindex)?;
    let Some(qdrant) = &platform.qdrant else { return Ok(Backlog::default()) };
    qdrant.collection_names()?;
    placement(platform, qdrant, &permit)?;
    let (tenant, began) = (permit.tenant().id, Timestamp::now());
    loop {
        let delivered = turn(platform, qdrant, tenant)?;
        let backlog = backlog_of(platform, tenant)?;
        if backlog.since.is_none_or(|since| since > began) {
            return Ok(backlog);
        }
        if delivered == 0 {
            sleep(4 * PAUSE);
        }
    }
}

/// Delivers these charts now, for a caller who has removed something from them. False if a worker must do it later.
pub fn settle(platform: &Platform, tenant: TenantId, patients: &[PatientId]) -> bool {
    patients.iter().all(|&patient| deliver_now(platform, tenant, Some(patient)))
}

/// With no `patient`, the tenant's whole outbox.
fn deliver_now(platform: &Platform, tenant: TenantId, patient: Option<PatientId>) -> bool {
    let Some(qdrant) = &platform.qdrant else { return false };
    let (store, began) = (&platform.store, Instant::now());
    let is_posted = || match patient {
        Some(patient) => store.is_posted(tenant, patient),
        None => Ok(backlog_of(platform, tenant)? != Backlog::default()),
    };
    let attempt = || {
        qdrant.collection_names()?;
        while is_posted()? {
            match store.lease(tenant, patient)? {
                Some(lease) => drop(deliver(platform, qdrant, lease)?),
                None => sleep(PAUSE),
            }
            if began.elapsed() > PATIENCE {
                return is_posted().map(|is_posted| !is_posted);
            }
        }
        Result::<_>::Ok(true)
    };
    attempt()
        .inspect_err(|error| tracing::warn!("a removal from the index is left to a worker: {error}"))
        .unwrap_or(false)
}

/// Removes from Qdrant whom the receipt names, or all of a tenant that is gone, and has the receipt say how far it got.
pub fn settle_erasure(platform: &Platform, tenant: TenantId, mut receipt: Receipt) -> Receipt {
    let Some(qdrant) = &platform.qdrant else { return receipt };
    let outcome = || {
        let is_done = match platform.store.tenant_name(tenant)? {
            Some(_) => settle(platform, tenant, &receipt.patients),
            None => qdrant.remove_tenant(tenant).is_ok() && deliver_now(platform, tenant, None),
        };
        if !is_done {
            return Ok(IndexErasure::Pending);
        }
        let left = Collection::among(&qdrant.collection_names()?, tenant);
        let is_shared = left.iter().any(|collection| collection.patient.is_none());
        Result::<_>::Ok(if is_shared { IndexErasure::DeletedUntilReindex } else { IndexErasure::Gone })
    };
    receipt.index = outcome().unwrap_or(IndexErasure::Pending);
    receipt
}
