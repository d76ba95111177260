//! The border between the model runtime and the crates that must build without it.

use std::sync::Arc;

use crate::{Deidentified, Result};

/// Of unit length, so that a dot product is a cosine.
pub type Vector = Arc<[f32]>;

pub trait Embedder: Send + Sync {
    /// Names the model. Vectors of different models are never compared.
    fn name(&self) -> &str;

    /// A vector for each text, in order.
    fn embed(&self, texts: &[&Deidentified]) -> Result<Vec<Vector>>;
}

pub trait Reranker: Send + Sync {
    /// How well each text answers the query; higher is better.
    fn score(&self, query: &Deidentified, texts: &[&Deidentified]) -> Result<Vec<f32>>;
}
