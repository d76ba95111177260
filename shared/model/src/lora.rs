//! Low-rank changes to a decoder's projections, kept as safetensors under the names that PEFT uses.

use std::collections::BTreeMap;

use candle_core::safetensors::SliceSafetensors;
use candle_core::{DType, Device, Error, Result, Tensor, bail};

use crate::int8::numbers::Numbers;
use crate::{DecoderConfig, peft};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Projection {
    Query,
    Key,
    Value,
    Output,
    Gate,
    Up,
    Down,
}

impl Projection {
    pub const ALL: [Self; 7] = [Self::Query, Self::Key, Self::Value, Self::Output, Self::Gate, Self::Up, Self::Down];

    /// Its name in a model's weights.
    pub fn module(self, layer: usize) -> String {
        let name = match self {
            Self::Query => "self_attn.q_proj",
            Self::Key => "self_attn.k_proj",
            Self::Value => "self_attn.v_proj",
            Self::Output => "self_attn.o_proj",
            Self::Gate => "mlp.gate_proj",
            Self::Up => "mlp.up_proj",
            Self::Down => "mlp.down_proj",
        };
        format!("model.layers.{layer}.{name}")
    }
}

#[derive(Clone)]
pub struct Pair {
    /// `(rank, inputs)`: PEFT's `lora_A`.
    pub down: Tensor,
    /// `(rank, outputs)`: PEFT's `lora_B`, transposed so that both have long rows.
    pub up: Tensor,
}

#[derive(Clone)]
pub struct Lora {
    pub scale: f32,
    /// By layer and projection.
    pub pairs: BTreeMap<(usize, Projection), Pair>,
}

fn names(layer: usize, projection: Projection) -> [String; 2] {
    peft::halves(&peft::rooted(&projection.module(layer)))
}

impl Lora {
    /// In 16 bits, with the scale folded in: PEFT reads it with `lora_alpha` equal to the rank.
    pub fn to_safetensors(&self) -> Result<Vec<u8>> {
        let mut tensors = Vec::new();
        for (&(layer, projection), Pair { down, up }) in &self.pairs {
            let halves = [down.detach(), (up.detach().t()? * f64::from(self.scale))?];
            for (name, half) in names(layer, projection).into_iter().zip(halves) {
                tensors.push((name, half.to_dtype(DType::BF16)?.contiguous()?.to_device(&Device::Cpu)?));
            }
        }
        safetensors::serialize(tensors, None).map_err(Error::msg)
    }

    /// Refuses a file that holds anything but finite pairs that fit the decoder.
    pub fn from_safetensors(bytes: &[u8], config: &DecoderConfig, device: &Device) -> Result<Self> {
        let (file, mut pairs) = (SliceSafetensors::new(bytes)?, BTreeMap::new());
        let mut unread: BTreeMap<_, _> = file.tensors().into_iter().collect();
        for (layer, projection) in (0..config.num_hidden_layers).flat_map(|at| Projection::ALL.map(|it| (at, it))) {
            let (module, (inputs, outputs)) = (|| projection.module(layer), config.widths(projection));
            let (a, b) = match names(layer, projection).map(|name| unread.remove(&name)) {
                [None, None] => continue,
                [Some(a), Some(b)] => (a, b),
                _ => bail!("{} has only one of lora_A and lora_B", module()),
            };
            let rank = a.shape().first().copied().unwrap_or(0);
            if rank == 0 || a.shape() != [rank, inputs] || b.shape() != [outputs, rank] {
                bail!("{} is {:?} and {:?}, but the model's is {inputs} to {outputs}", module(), a.shape(), b.shape());
            }
            let (down, by_output) = (Numbers::of(&a)?.to_vec(), Numbers::of(&b)?.to_vec());
            if ![&down, &by_output].iter().all(|half| half.iter().fold(true, |all, x| all & x.is_finite())) {
                bail!("{} holds numbers that are not finite", module());
            }
            let mut up = Vec::with_capacity(by_output.len());
            (0..rank).for_each(|at| up.extend(by_output.chunks_exact(rank).map(|output| output[at])));
            let down = Tensor::from_vec(down, (rank, inputs), device)?;
            pairs.insert((layer, projection), Pair { down, up: Tensor::from_vec(up, (rank, outputs), device)? });
        }
        match unread.keys().next() {
            Some(name) => bail!("{name} is not a LoRA weight of this model"),
            None if pairs.is_empty() => bail!("it holds no LoRA weights"),
            None => Ok(Self { scale: 1.0, pairs }),
        }
    }
}
