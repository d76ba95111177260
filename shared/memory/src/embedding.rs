//! Embeds each distinct text once. Labels repeat across patients, so recent vectors are remembered, per tenant.

use std::sync::Arc;
use std::time::Duration;

use anamnesis_core::{Deidentified, Digest, Embedder, Result, TenantId, Vector};
use itertools::Itertools;
use moka::sync::Cache;
use rustc_hash::FxHashMap;

pub(crate) struct Embeddings(Cache<(TenantId, Digest), Vector>);

impl Embeddings {
    pub(crate) fn new() -> Self {
        Self(Cache::builder().max_capacity(32_768).time_to_idle(Duration::from_secs(15 * 60)).build())
    }

    pub(crate) fn embed(
        &self,
        embedder: &Arc<dyn Embedder>,
        tenant: TenantId,
        texts: &[&Deidentified],
    ) -> Result<Vec<Vector>> {
        let digests = texts.iter().map(|text| text.digest()).collect_vec();
        let (mut vectors, mut new) = (FxHashMap::default(), Vec::new());
        for (digest, text) in digests.iter().zip(texts).unique_by(|(digest, _)| **digest) {
            match self.0.get(&(tenant, *digest)) {
                Some(vector) => drop(vectors.insert(digest, vector)),
                None => new.push((digest, *text)),
            }
        }
        if !new.is_empty() {
            let embedded = embedder.embed(&new.iter().map(|(_, text)| *text).collect_vec())?;
            for ((digest, _), vector) in new.into_iter().zip(embedded) {
                self.0.insert((tenant, *digest), vector.clone());
                vectors.insert(digest, vector);
            }
        }
        Ok(digests.iter().map(|digest| vectors[digest].clone()).collect())
    }

    pub(crate) fn clear(&self) {
        self.0.invalidate_all();
        self.0.run_pending_tasks();
    }
}
