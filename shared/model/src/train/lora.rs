//! A new adapter, and the settings file that PEFT wants beside a trained one.

use std::collections::BTreeMap;

use anamnesis_core::{Error, Result};
use candle_core::{DType, Device, Tensor, Var};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::{DecoderConfig, Lora, Pair, Projection, peft};

const HIGHEST_RANK: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LoraSize {
    pub rank: usize,
    /// Only so many of the upper layers. Those below need no backward pass.
    pub layers: Option<usize>,
    pub attention: bool,
    pub feed_forward: bool,
}

impl Default for LoraSize {
    fn default() -> Self {
        Self { rank: 16, layers: None, attention: true, feed_forward: true }
    }
}

impl LoraSize {
    pub(super) fn blank(&self, config: &DecoderConfig, seed: u64, device: &Device) -> Result<Lora> {
        let Self { rank, layers, attention, feed_forward } = *self;
        if !(1..=HIGHEST_RANK).contains(&rank) || layers == Some(0) || !(attention || feed_forward) {
            return Err(Error::invalid(format!(
                "an adapter needs a rank of 1 to {HIGHEST_RANK}, and some layer to adapt"
            )));
        }
        let (all, mut random, mut pairs) = (config.num_hidden_layers, StdRng::seed_from_u64(seed), BTreeMap::new());
        let is_adapted = |projection: &Projection| match projection {
            Projection::Gate | Projection::Up | Projection::Down => feed_forward,
            _ => attention,
        };
        for layer in all.saturating_sub(layers.unwrap_or(all))..all {
            for projection in Projection::ALL.into_iter().filter(is_adapted) {
                let pair = Pair::blank(rank, config.widths(projection), &mut random, device);
                pairs.insert((layer, projection), pair.map_err(Error::internal)?);
            }
        }
        Ok(Lora { scale: 1.0, pairs })
    }
}

impl Pair {
    /// One that changes nothing yet, begun as PEFT does.
    pub(super) fn blank(
        rank: usize,
        (inputs, outputs): (usize, usize),
        random: &mut StdRng,
        device: &Device,
    ) -> candle_core::Result<Self> {
        let bound = (inputs as f32).sqrt().recip();
        let down = Vec::from_iter((0..rank * inputs).map(|_| random.random_range(-bound..bound)));
        Ok(Self {
            down: Tensor::from_vec(down, (rank, inputs), device)?,
            up: Tensor::zeros((rank, outputs), DType::F32, device)?,
        })
    }
}

/// Puts variables in the place of the adapter's tensors.
pub(super) fn loosen(lora: &mut Lora) -> candle_core::Result<Vec<(String, Var)>> {
    let mut variables = Vec::new();
    for (&(layer, projection), Pair { down, up }) in &mut lora.pairs {
        for (half, tensor) in [("down", down), ("up", up)] {
            let variable = Var::from_tensor(tensor)?;
            *tensor = variable.as_tensor().clone();
            variables.push((format!("{}.{half}", projection.module(layer)), variable));
        }
    }
    Ok(variables)
}

/// The same numbers, which follow the optimiser's steps but leave no graph behind.
pub(super) fn detached(lora: &Lora) -> Lora {
    let pairs = lora.pairs.iter().map(|(&at, pair)| (at, Pair { down: pair.down.detach(), up: pair.up.detach() }));
    Lora { scale: lora.scale, pairs: pairs.collect() }
}

/// The `adapter_config.json` for an adapter of the model named `base`.
pub fn peft_config(base: &str, safetensors: &[u8]) -> Result<String> {
    peft::config(base, "CAUSAL_LM", &[], safetensors)
}
