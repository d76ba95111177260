//! Searching one chart's vectors: in Qdrant if it answers and has them all, and otherwise by a scan of the sealed ones.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anamnesis_core::{Code, Result};
use anamnesis_index::{PointId, Qdrant, Scan, Search};
use anamnesis_store::ChartPermit;
use itertools::Itertools;

use super::{Points, metrics, place};
use crate::Platform;

/// How long Qdrant is left alone after a failure, so that few requests wait for it to fail again.
const REST: Duration = Duration::from_secs(5);

/// When Qdrant last failed a search.
pub(crate) struct Outage(Mutex<Option<Instant>>);

impl Outage {
    pub(crate) fn none() -> Self {
        std::sync::LazyLock::force(&metrics::ALL);
        Self(Mutex::default())
    }

    fn is_on(&self) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).is_some_and(|since| since.elapsed() < REST)
    }

    fn begin(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
    }
}

impl Platform {
    /// `None` if `work` is left to a scan.
    pub(crate) fn in_qdrant<T>(
        &self,
        permit: &ChartPermit,
        work: impl Fn(&dyn Search) -> Result<T>,
    ) -> Result<Option<T>> {
        let (counter, found) = match &self.qdrant {
            None => (&metrics::ALL.embedded, None),
            Some(_) if self.outage.is_on() => (&metrics::ALL.scan_down, None),
            Some(qdrant) => self.try_qdrant(qdrant, permit, work)?,
        };
        counter.inc();
        Ok(found)
    }

    fn try_qdrant<T>(
        &self,
        qdrant: &Qdrant,
        permit: &ChartPermit,
        work: impl Fn(&dyn Search) -> Result<T>,
    ) -> Result<(&'static prometheus::IntCounter, Option<T>)> {
        let (tenant, patient) = (permit.tenant().id, permit.patient().id);
        let outcome = match self.store.read(permit, |transaction| transaction.placement())? {
            Some(placement) if placement.model != self.embedder.name() => return Ok((&metrics::ALL.scan_behind, None)),
            placement => placement.map(|placement| work(&qdrant.shelf(place(tenant, &placement), patient))),
        };
        match outcome {
            Some(Ok(found)) => Ok((&metrics::ALL.by_qdrant, Some(found))),
            Some(Err(error)) if error.code != Code::NotFound => {
                tracing::warn!("searches scan the sealed vectors for now: {error}");
                self.outage.begin();
                Ok((&metrics::ALL.scan_down, None))
            }
            // It is usually in the outbox already. If not, Qdrant has lost it or never had it.
            _ => self.store.post_if_absent(tenant, patient).map(|()| (&metrics::ALL.scan_behind, None)),
        }
    }

    /// Opens the sealed vectors at `ids`. `points` is called only if some are not stored.
    pub(crate) fn scan<P: std::borrow::Borrow<Points>>(
        &self,
        permit: &ChartPermit,
        ids: &[PointId],
        points: impl FnOnce() -> Result<P>,
    ) -> Result<Scan> {
        let ids = ids.iter().copied().unique().collect_vec();
        let vectors = self.vectors_at((permit, permit.patient()), &ids, points)?;
        Ok(ids.into_iter().zip(vectors).collect())
    }
}
