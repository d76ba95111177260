//! The border between the model runtime and the crates that must build without it.

use std::any::Any;
use std::ops::ControlFlow;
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

pub trait Classifier: Send + Sync {
    /// For each text, the chance that it is of the class.
    fn chances(&self, texts: &[&Deidentified]) -> Result<Vec<f32>>;
}

/// Opens what the trainer wrote.
pub trait ClassifierLoader: Send + Sync {
    fn load(&self, safetensors: &[u8]) -> Result<Arc<dyn Classifier>>;
}

/// LoRA weights in the form that their generator wants. They are gone with the last clone.
#[derive(Clone)]
pub struct Adapter {
    pub name: Arc<str>,
    pub weights: Arc<dyn Any + Send + Sync>,
}

#[derive(Clone, Default)]
pub struct Prompt {
    /// About nobody: it is the only part whose computation requests may share.
    pub system: Deidentified,
    pub user: Deidentified,
    /// The most tokens to write.
    pub limit: usize,
    /// Their effects add up.
    pub adapters: Vec<Adapter>,
    /// Batch work, which waits while a clinician's request runs.
    pub is_background: bool,
}

#[derive(Clone, Default)]
pub struct Generated {
    pub text: Deidentified,
    pub prompt_tokens: usize,
    pub written_tokens: usize,
    /// Whether the model ended the text, rather than the limit or the listener.
    pub is_complete: bool,
    /// The chance that the model gave its least likely token, where it tells.
    pub confidence: Option<f32>,
}

/// Is told each piece of text as it is written, and stops the work by breaking.
pub type Listener<'a> = &'a mut dyn FnMut(&str) -> ControlFlow<()>;

pub trait Generator: Send + Sync {
    fn name(&self) -> &str;

    fn count_tokens(&self, text: &Deidentified) -> Result<usize>;

    /// Always takes the likeliest token. Calls from several threads are batched, and do not affect each other.
    fn generate(&self, prompt: &Prompt, listener: Listener<'_>) -> Result<Generated>;

    fn load_adapter(&self, name: &str, safetensors: &[u8]) -> Result<Adapter>;
}

crate::opaque_debug!(Adapter, Prompt, Generated);
