//! BERT and RoBERTa, over texts laid end to end: a batch is one row per token, with no padding.

use std::ops::Range;

use candle_core::{Result, Tensor, bail};
use serde::Deserialize;

use crate::Tokens;

/// The part of a model's `config.json` that gives its shape.
#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Config {
    #[serde(default)]
    pub model_type: Kin,
    pub vocab_size: usize,
    pub type_vocab_size: usize,
    pub max_position_embeddings: usize,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub layer_norm_eps: f32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kin {
    /// Its positions count from 2.
    Roberta,
    #[default]
    #[serde(other)]
    Bert,
}

/// What a family of models calls the parts of a layer.
pub struct Names {
    layer: &'static str,
    qkv: [&'static str; 3],
    merge: &'static str,
    attention_norm: &'static str,
    widen: &'static str,
    narrow: &'static str,
    output_norm: &'static str,
}

impl Names {
    pub const BERT: Self = Self {
        layer: "encoder.layer",
        qkv: ["attention.self.query", "attention.self.key", "attention.self.value"],
        merge: "attention.output.dense",
        attention_norm: "attention.output.LayerNorm",
        widen: "intermediate.dense",
        narrow: "output.dense",
        output_norm: "output.LayerNorm",
    };
    pub const DISTILBERT: Self = Self {
        layer: "transformer.layer",
        qkv: ["attention.q_lin", "attention.k_lin", "attention.v_lin"],
        merge: "attention.out_lin",
        attention_norm: "sa_layer_norm",
        widen: "ffn.lin1",
        narrow: "ffn.lin2",
        output_norm: "output_layer_norm",
    };
}

/// Where weights come from, and how each step is computed. Activations are `(tokens, width)` tensors.
pub trait Arithmetic {
    type Table: Send + Sync;
    type Linear: Send + Sync;

    fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor>;

    fn table(&self, name: &str, rows: usize, width: usize) -> Result<Self::Table>;

    /// The layers named, each of `inputs` to `outputs`, joined into one whose results lie side by side.
    fn linear(&self, names: &[String], inputs: usize, outputs: usize) -> Result<Self::Linear>;

    fn look_up(table: &Self::Table, rows: &[u32]) -> Result<Tensor>;

    fn project(linear: &Self::Linear, x: &Tensor) -> Result<Tensor>;

    fn project_gelu(linear: &Self::Linear, x: &Tensor) -> Result<Tensor>;

    /// The layer norm of `x + residual`.
    fn add_norm(x: &Tensor, residual: &Tensor, gain: &Tensor, bias: &Tensor, epsilon: f32) -> Result<Tensor>;

    /// Self-attention within each text. A row of `qkv` holds a token's query, key and value.
    fn attend(qkv: &Tensor, lengths: &[usize], heads: usize) -> Result<Tensor>;
}

pub struct Encoder<A: Arithmetic> {
    words: A::Table,
    positions: A::Table,
    first_position: u32,
    /// DistilBERT has none.
    segments: Option<A::Table>,
    norm: Norm,
    layers: Layers<A>,
}

/// Some of a model's layers, in order.
pub struct Layers<A: Arithmetic> {
    layers: Vec<Layer<A>>,
    heads: usize,
}

struct Layer<A: Arithmetic> {
    qkv: A::Linear,
    merge: A::Linear,
    attention_norm: Norm,
    widen: A::Linear,
    narrow: A::Linear,
    output_norm: Norm,
}

struct Norm {
    gain: Tensor,
    bias: Tensor,
    epsilon: f32,
}

impl<A: Arithmetic> Encoder<A> {
    /// `prefix` stands before each weight's name: `bert.` in a model with a head.
    pub fn load(weights: &A, prefix: &str, config: &Config) -> Result<Self> {
        Self::load_lower(weights, prefix, &Names::BERT, config, config.num_hidden_layers)
    }

    /// Stops after `depth` layers, so that the rest can be trained on what these give.
    pub fn load_lower(weights: &A, prefix: &str, names: &Names, config: &Config, depth: usize) -> Result<Self> {
        let width = config.hidden_size;
        let table = |name, rows| weights.table(&format!("{prefix}embeddings.{name}_embeddings.weight"), rows, width);
        Ok(Self {
            layers: Layers::load(weights, prefix, names, config, 0..depth)?,
            words: table("word", config.vocab_size)?,
            positions: table("position", config.max_position_embeddings)?,
            first_position: if config.model_type == Kin::Roberta { 2 } else { 0 },
            segments: (config.type_vocab_size > 0).then(|| table("token_type", config.type_vocab_size)).transpose()?,
            norm: Norm::load(weights, &format!("{prefix}embeddings.LayerNorm"), config)?,
        })
    }

    /// A row for each token of each text.
    pub fn every_token(&self, texts: &[Tokens]) -> Result<Tensor> {
        self.run(texts, false)
    }

    /// A row for each text: its first token's, which is all that a classifier reads.
    pub fn first_token(&self, texts: &[Tokens]) -> Result<Tensor> {
        self.run(texts, true)
    }

    fn run(&self, texts: &[Tokens], first_only: bool) -> Result<Tensor> {
        let lengths: Vec<usize> = texts.iter().map(|text| text.ids.len()).collect();
        let ids: Vec<u32> = texts.iter().flat_map(|text| &text.ids).copied().collect();
        let positions: Vec<u32> = lengths.iter().flat_map(|&length| (self.first_position..).take(length)).collect();

        let mut places = A::look_up(&self.positions, &positions)?;
        if let Some(table) = &self.segments {
            let segments: Vec<u32> = texts.iter().flat_map(|text| &text.segments).copied().collect();
            places = (places + A::look_up(table, &segments)?)?;
        }
        self.layers.run(self.norm.of_sum::<A>(&A::look_up(&self.words, &ids)?, &places)?, &lengths, first_only)
    }
}

impl<A: Arithmetic> Layers<A> {
    pub fn load(weights: &A, prefix: &str, names: &Names, config: &Config, which: Range<usize>) -> Result<Self> {
        let (width, heads) = (config.hidden_size, config.num_attention_heads);
        if which.is_empty() || width == 0 || !width.is_multiple_of(heads) {
            bail!("the configuration needs layers, and a width that its heads divide");
        }
        let layer = |number| Layer::load(weights, &format!("{prefix}{}.{number}", names.layer), names, config);
        Ok(Self { layers: which.map(layer).collect::<Result<_>>()?, heads })
    }

    /// Gives a row for each row of `x`, or only for the first token of each text.
    pub fn run(&self, mut x: Tensor, lengths: &[usize], first_only: bool) -> Result<Tensor> {
        for (done, layer) in self.layers.iter().enumerate() {
            let mut context = A::attend(&A::project(&layer.qkv, &x)?, lengths, self.heads)?;
            // After the last attention no row depends on another, so the unwanted ones need no more work.
            if first_only && done + 1 == self.layers.len() {
                let starts =
                    lengths.iter().scan(0, |next, &length| Some(std::mem::replace(next, *next + length as u32)));
                let rows = Tensor::from_iter(starts, x.device())?;
                (context, x) = (context.index_select(&rows, 0)?, x.index_select(&rows, 0)?);
            }
            x = layer.attention_norm.of_sum::<A>(&A::project(&layer.merge, &context)?, &x)?;
            let change = A::project(&layer.narrow, &A::project_gelu(&layer.widen, &x)?)?;
            x = layer.output_norm.of_sum::<A>(&change, &x)?;
        }
        Ok(x)
    }
}

impl<A: Arithmetic> Layer<A> {
    fn load(weights: &A, layer: &str, names: &Names, config: &Config) -> Result<Self> {
        let (width, wide) = (config.hidden_size, config.intermediate_size);
        let name = |part| format!("{layer}.{part}");
        Ok(Self {
            qkv: weights.linear(&names.qkv.map(name), width, width)?,
            merge: weights.linear(&[name(names.merge)], width, width)?,
            attention_norm: Norm::load(weights, &name(names.attention_norm), config)?,
            widen: weights.linear(&[name(names.widen)], width, wide)?,
            narrow: weights.linear(&[name(names.narrow)], wide, width)?,
            output_norm: Norm::load(weights, &name(names.output_norm), config)?,
        })
    }
}

impl Norm {
    fn load(weights: &impl Arithmetic, name: &str, config: &Config) -> Result<Self> {
        let part = |part| weights.tensor(&format!("{name}.{part}"), &[config.hidden_size]);
        Ok(Self { gain: part("weight")?, bias: part("bias")?, epsilon: config.layer_norm_eps })
    }

    fn of_sum<A: Arithmetic>(&self, x: &Tensor, residual: &Tensor) -> Result<Tensor> {
        A::add_norm(x, residual, &self.gain, &self.bias, self.epsilon)
    }
}
