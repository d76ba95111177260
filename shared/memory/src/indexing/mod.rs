//! The vector index. SQL is the record; Qdrant, where there is one, is a copy of the vectors that the charts now need.
//!
//! `points` says which those are, `feed` carries the outbox to Qdrant, `search` reads from it or scans instead, and
//! `reindex` and `verify` are the operator's.

mod feed;
mod metrics;
mod points;
mod reindex;
mod search;
mod verify;

pub use anamnesis_index::{Layout, Qdrant, Settings};
pub use anamnesis_store::Backlog;
pub use feed::{backlog, catch_up, feed, settle, settle_erasure};
pub(crate) use points::Points;
pub use reindex::{Reindex, Reindexed, reindex};
pub(crate) use search::Outage;
pub use verify::verify;

use anamnesis_core::TenantId;
use anamnesis_index::Place;
use anamnesis_store::Placement;

use crate::Platform;

impl Platform {
    #[must_use]
    pub fn with_qdrant(mut self, qdrant: Option<Qdrant>) -> Self {
        qdrant.as_ref().inspect(|qdrant| metrics::ALL.collection_cap.set(qdrant.most_collections as i64));
        self.qdrant = qdrant;
        self
    }
}

fn place(tenant: TenantId, placement: &Placement) -> Place {
    let layout = if placement.is_partitioned { Layout::Partitioned } else { Layout::Patient };
    Place { tenant, generation: placement.generation, layout }
}
