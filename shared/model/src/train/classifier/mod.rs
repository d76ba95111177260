//! A yes-or-no classifier: DistilBERT, with LoRA on its upper layers and a head.
//!
//! The lower layers never change. They run in 8 bits, once for each example, and every tenant's classifier shares them.

mod adapted;
mod lessons;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anamnesis_core::{Classifier, ClassifierLoader, Deidentified, Error, Result};
use candle_core::safetensors::{MmapedSafetensors, load_buffer};
use candle_core::{Device, Tensor};
use serde::Deserialize;

use crate::source::Once;
use crate::tokens::in_batches;
use crate::{Config, Encoder, Int8, Models, Names, Tokenizer, Tokens, hub};
use adapted::Upper;
pub(super) use lessons::cross_entropy;
pub use lessons::{Labelled, peft_config};

pub const BASE: &str = crate::models::GATE.name;
const PREFIX: &str = "distilbert.";
const TRAINED_LAYERS: usize = 2;
const LONGEST: usize = 128;

/// DistilBERT's `config.json`.
#[derive(Deserialize)]
struct Shape {
    vocab_size: usize,
    max_position_embeddings: usize,
    dim: usize,
    hidden_dim: usize,
    n_layers: usize,
    n_heads: usize,
}

pub struct Pretrained {
    config: Config,
    tokenizer: Tokenizer,
    lower: Encoder<Int8>,
    upper: HashMap<String, Tensor>,
}

impl Pretrained {
    pub fn open(folder: &Path) -> Result<Self> {
        let unusable = |error: &dyn std::fmt::Display| Error::configuration(error).at(folder.display());
        let shape = fs::read(folder.join(hub::CONFIG)).and_then(|json| Ok(serde_json::from_slice(&json)?));
        let shape: Shape = shape.map_err(|error| unusable(&error))?;
        let config = Config {
            model_type: Default::default(),
            vocab_size: shape.vocab_size,
            type_vocab_size: 0,
            max_position_embeddings: shape.max_position_embeddings,
            hidden_size: shape.dim,
            intermediate_size: shape.hidden_dim,
            num_hidden_layers: shape.n_layers,
            num_attention_heads: shape.n_heads,
            layer_norm_eps: 1e-12,
        };
        let tokenizer = Tokenizer::load(&folder.join(hub::TOKENIZER), LONGEST.min(config.max_position_embeddings))?;
        Self::load(&folder.join(hub::WEIGHTS), config, tokenizer).map_err(|error| unusable(&error))
    }

    fn load(weights: &Path, config: Config, tokenizer: Tokenizer) -> candle_core::Result<Self> {
        let depth = config.num_hidden_layers.saturating_sub(TRAINED_LAYERS);
        let lower = Encoder::load_lower(&Int8::open(weights)?, PREFIX, &Names::DISTILBERT, &config, depth)?;
        // SAFETY: a model file is put in place by renaming, and never written to afterwards.
        let file = unsafe { MmapedSafetensors::new(weights)? };
        let is_upper =
            |name: &String| (depth..config.num_hidden_layers).any(|n| name.contains(&format!(".layer.{n}.")));
        let names = file.tensors().into_iter().map(|(name, _)| name).filter(is_upper);
        let upper = names.map(|name| file.load(&name, &Device::Cpu).map(|tensor| (name, tensor)));
        Ok(Self { config, tokenizer, lower, upper: upper.collect::<candle_core::Result<_>>()? })
    }

    /// For each text, what the lower layers make of its tokens.
    fn activations<'a>(&self, texts: impl Iterator<Item = &'a Deidentified>) -> Result<Vec<Tensor>> {
        let texts: Vec<Tokens> = texts.map(|text| self.tokenizer.tokens(text.as_str())).collect::<Result<_>>()?;
        in_batches(&texts, |batch| {
            let (all, mut end) = (self.lower.every_token(batch)?, 0);
            let own = |text: &Tokens| {
                end += text.ids.len();
                all.narrow(0, end - text.ids.len(), text.ids.len())
            };
            batch.iter().map(own).collect()
        })
    }
}

/// Fetches and loads the pretrained model when it is first needed.
pub struct Classifiers {
    folder: Box<dyn Fn() -> Result<PathBuf> + Send + Sync>,
    loaded: Once<Pretrained>,
}

impl Models {
    pub fn classifiers(&self) -> Classifiers {
        let models = self.clone();
        Classifiers::new(move || models.gate_folder())
    }
}

impl Classifiers {
    fn new(folder: impl Fn() -> Result<PathBuf> + Send + Sync + 'static) -> Self {
        Self { folder: Box::new(folder), loaded: Once::default() }
    }

    pub fn pretrained(&self) -> Result<Arc<Pretrained>> {
        self.loaded.get(|| Pretrained::open(&(self.folder)()?).map(Arc::new))
    }
}

impl ClassifierLoader for Classifiers {
    fn load(&self, safetensors: &[u8]) -> Result<Arc<dyn Classifier>> {
        let pretrained = self.pretrained()?;
        let upper =
            load_buffer(safetensors, &Device::Cpu).and_then(|trained| Upper::new(&pretrained, trained, &Device::Cpu));
        let upper = upper.map_err(|error| Error::invalid(error).at("the gate's weights"))?;
        Ok(Arc::new(Tuned { pretrained, upper }))
    }
}

struct Tuned {
    pretrained: Arc<Pretrained>,
    upper: Upper,
}

impl Classifier for Tuned {
    fn chances(&self, texts: &[&Deidentified]) -> Result<Vec<f32>> {
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let logits = self.upper.logits(&self.pretrained.activations(texts.iter().copied())?);
        logits.and_then(|logits| candle_nn::ops::sigmoid(&logits)?.to_vec1()).map_err(Error::internal)
    }
}
