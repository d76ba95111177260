//! Decrypted charts, bounded in size and time. A copy is used only while its revisions match those just read from SQL.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anamnesis_core::{PatientId, Result};
use anamnesis_store::{ChartPermit, Sight};
use moka::sync::Cache;

use crate::{Chart, Platform};

pub const CHART_CACHE_MB: u32 = 512;
const LIFETIME: Duration = Duration::from_secs(15 * 60);
/// About what a memory takes with its strings and its share of the indexes.
const FACT_KB: usize = 2;
const PASSAGE_KB: usize = 5;

#[derive(Clone)]
struct Snapshot {
    revisions: (i64, i64),
    chart: Arc<Chart>,
}

pub(crate) struct ChartCache {
    charts: Cache<(PatientId, Sight), Snapshot>,
    hits: AtomicU64,
    misses: AtomicU64,
}

impl Platform {
    pub fn resize_chart_cache(&mut self, megabytes: u32) {
        self.charts = ChartCache::of(megabytes);
    }

    /// How often a reader's chart was in memory, and how often it was not.
    pub fn chart_cache_hits_and_misses(&self) -> (u64, u64) {
        (self.charts.hits.load(Ordering::Relaxed), self.charts.misses.load(Ordering::Relaxed))
    }
}

fn key_and_revisions(permit: &ChartPermit) -> ((PatientId, Sight), (i64, i64)) {
    ((permit.patient().id, permit.sight().clone()), (permit.patient().revision, permit.tenant().directory_revision))
}

impl ChartCache {
    pub(crate) fn new() -> Self {
        Self::of(CHART_CACHE_MB)
    }

    fn of(megabytes: u32) -> Self {
        let weight = |_: &_, Snapshot { chart, .. }: &Snapshot| {
            u32::try_from(1 + (chart.facts.len() + chart.hidden.len()) * FACT_KB + chart.passages.len() * PASSAGE_KB)
                .unwrap_or(u32::MAX)
        };
        let builder = Cache::builder().eviction_policy(moka::policy::EvictionPolicy::lru());
        let charts = builder.max_capacity(u64::from(megabytes) << 10).weigher(weight).time_to_live(LIFETIME).build();
        Self { charts, hits: AtomicU64::new(0), misses: AtomicU64::new(0) }
    }

    pub(crate) fn get(&self, permit: &ChartPermit) -> Option<Arc<Chart>> {
        let (key, revisions) = key_and_revisions(permit);
        self.charts.get(&key).filter(|snapshot| snapshot.revisions == revisions).map(|snapshot| snapshot.chart)
    }

    pub(crate) fn get_or_load(&self, permit: &ChartPermit, load: impl FnOnce() -> Result<Chart>) -> Result<Arc<Chart>> {
        if let Some(chart) = self.get(permit) {
            self.hits.fetch_add(1, Ordering::Relaxed);
            return Ok(chart);
        }
        self.misses.fetch_add(1, Ordering::Relaxed);
        let (key, revisions) = key_and_revisions(permit);
        let chart = Arc::new(load()?);
        self.charts.insert(key, Snapshot { revisions, chart: chart.clone() });
        Ok(chart)
    }

    pub(crate) fn clear(&self) {
        self.charts.invalidate_all();
        self.charts.run_pending_tasks();
    }
}
