//! The two layouts, and the names and settings of their collections.

use std::fmt;
use std::str::FromStr;

use anamnesis_core::{Error, PatientId, Result, TenantId};
use qdrant_client::qdrant::{
    CreateCollection, CreateCollectionBuilder, Distance, HnswConfigDiff, OptimizersConfigDiff, VectorParamsBuilder,
    WalConfigDiff,
};

const PREFIX: &str = "anamnesis";
const SHARED: &str = "all";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// A collection for each patient. Dropping it removes its files.
    Patient,
    /// One collection for the tenant, partitioned by patient.
    Partitioned,
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Patient => "patient",
            Self::Partitioned => "partitioned",
        })
    }
}

impl FromStr for Layout {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let layout = [Self::Patient, Self::Partitioned].into_iter().find(|layout| layout.to_string() == name);
        layout.ok_or_else(|| Error::invalid("the layout is `patient` or `partitioned`"))
    }
}

/// Where a tenant's vectors belong now.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub tenant: TenantId,
    pub generation: i64,
    pub layout: Layout,
}

impl Place {
    pub fn collection(self, patient: PatientId) -> Collection {
        let patient = (self.layout == Layout::Patient).then_some(patient);
        Collection { tenant: self.tenant, generation: self.generation, patient }
    }

    pub fn has(self, collection: Collection) -> bool {
        (collection.tenant, collection.generation) == (self.tenant, self.generation)
            && collection.patient.is_some() == (self.layout == Layout::Patient)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Collection {
    pub tenant: TenantId,
    pub generation: i64,
    /// `None` for one that the tenant's patients share.
    pub patient: Option<PatientId>,
}

impl fmt::Display for Collection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let owner = self.patient.map_or_else(|| SHARED.into(), |patient| patient.to_string());
        write!(f, "{PREFIX}_{}_{}_{owner}", self.tenant, self.generation)
    }
}

impl Collection {
    /// Those among `names` that are this tenant's. Other stores and programs may share the server.
    pub fn among(names: &[String], tenant: TenantId) -> Vec<Self> {
        let prefix = format!("{PREFIX}_{tenant}_");
        let parse = |name: &String| {
            let (generation, owner) = name.strip_prefix(&prefix)?.split_once('_')?;
            let patient = if owner == SHARED { None } else { Some(owner.parse().ok()?) };
            Some(Self { tenant, generation: generation.parse().ok()?, patient })
        };
        names.iter().filter_map(parse).collect()
    }

    /// Searches are exact and within one chart, so no graph is built. Vectors stay 32-bit and are compared by their dot
    /// product, since Qdrant would round the query to 16 bits, or rescale for a cosine, and so differ from the scan.
    pub(super) fn definition(self, width: usize) -> CreateCollection {
        // With no graph to build, Qdrant's indexing would only copy each segment as it fills.
        let unindexed = OptimizersConfigDiff { indexing_threshold: Some(0), ..Default::default() };
        let definition = CreateCollectionBuilder::new(self.to_string())
            .vectors_config(VectorParamsBuilder::new(width as u64, Distance::Dot))
            .hnsw_config(HnswConfigDiff { m: Some(0), ..Default::default() });
        if self.patient.is_none() {
            return definition.optimizers_config(unindexed).build();
        }
        let one_segment = OptimizersConfigDiff { default_segment_number: Some(1), ..unindexed };
        let short_log = WalConfigDiff { wal_capacity_mb: Some(1), wal_segments_ahead: Some(0), ..Default::default() };
        definition.shard_number(1).optimizers_config(one_segment).wal_config(short_log).build()
    }
}
