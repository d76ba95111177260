//! Decrypted charts, bounded in size and time. A copy is used only while its revisions match those just read from SQL.

use std::sync::Arc;
use std::time::Duration;

use anamnesis_core::{PatientId, Result};
use anamnesis_store::{ChartPermit, Sight};
use moka::sync::Cache;

use crate::Chart;

const CAPACITY_KB: u64 = 512 * 1024;
const LIFETIME: Duration = Duration::from_secs(15 * 60);
/// About what a memory takes with its strings and its share of the indexes.
const FACT_KB: usize = 2;
const PASSAGE_KB: usize = 5;

#[derive(Clone)]
struct Snapshot {
    revisions: (i64, i64),
    chart: Arc<Chart>,
}

pub(crate) struct ChartCache(Cache<(PatientId, Sight), Snapshot>);

fn key_and_revisions(permit: &ChartPermit) -> ((PatientId, Sight), (i64, i64)) {
    ((permit.patient().id, permit.sight().clone()), (permit.patient().revision, permit.tenant().directory_revision))
}

impl ChartCache {
    pub(crate) fn new() -> Self {
        let weight = |_: &_, Snapshot { chart, .. }: &Snapshot| {
            u32::try_from(1 + (chart.facts.len() + chart.hidden.len()) * FACT_KB + chart.passages.len() * PASSAGE_KB)
                .unwrap_or(u32::MAX)
        };
        let builder = Cache::builder().eviction_policy(moka::policy::EvictionPolicy::lru());
        Self(builder.max_capacity(CAPACITY_KB).weigher(weight).time_to_live(LIFETIME).build())
    }

    pub(crate) fn get(&self, permit: &ChartPermit) -> Option<Arc<Chart>> {
        let (key, revisions) = key_and_revisions(permit);
        self.0.get(&key).filter(|snapshot| snapshot.revisions == revisions).map(|snapshot| snapshot.chart)
    }

    pub(crate) fn get_or_load(&self, permit: &ChartPermit, load: impl FnOnce() -> Result<Chart>) -> Result<Arc<Chart>> {
        if let Some(chart) = self.get(permit) {
            return Ok(chart);
        }
        let (key, revisions) = key_and_revisions(permit);
        let chart = Arc::new(load()?);
        self.0.insert(key, Snapshot { revisions, chart: chart.clone() });
        Ok(chart)
    }

    pub(crate) fn clear(&self) {
        self.0.invalidate_all();
        self.0.run_pending_tasks();
    }
}
