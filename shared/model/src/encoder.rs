//! BERT, over texts laid end to end: a batch is one row per token, with no padding.

use candle_core::{Device, Result, Tensor, bail};
use serde::Deserialize;

use crate::Tokens;

/// The part of a model's `config.json` that gives its shape.
#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Config {
    pub vocab_size: usize,
    pub type_vocab_size: usize,
    pub max_position_embeddings: usize,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub layer_norm_eps: f32,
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
    segments: A::Table,
    norm: Norm,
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
        let (width, heads) = (config.hidden_size, config.num_attention_heads);
        if config.num_hidden_layers == 0 || width == 0 || !width.is_multiple_of(heads) {
            bail!("the configuration needs layers, and a width that its heads divide");
        }
        let table = |name, rows| weights.table(&format!("{prefix}embeddings.{name}_embeddings.weight"), rows, width);
        Ok(Self {
            words: table("word", config.vocab_size)?,
            positions: table("position", config.max_position_embeddings)?,
            segments: table("token_type", config.type_vocab_size)?,
            norm: Norm::load(weights, &format!("{prefix}embeddings"), config)?,
            layers: (0..config.num_hidden_layers)
                .map(|layer| Layer::load(weights, &format!("{prefix}encoder.layer.{layer}"), config))
                .collect::<Result<_>>()?,
            heads,
        })
    }

    /// A row for each token of each text.
    pub fn every_token(&self, texts: &[Tokens]) -> Result<Tensor> {
        self.run(texts, None)
    }

    /// A row for each text: its first token's, which is all that a classifier reads.
    pub fn first_token(&self, texts: &[Tokens]) -> Result<Tensor> {
        let starts = texts.iter().scan(0, |next, text| Some(std::mem::replace(next, *next + text.ids.len() as u32)));
        self.run(texts, Some(&Tensor::from_iter(starts, &Device::Cpu)?))
    }

    fn run(&self, texts: &[Tokens], wanted: Option<&Tensor>) -> Result<Tensor> {
        let lengths: Vec<usize> = texts.iter().map(|text| text.ids.len()).collect();
        let ids: Vec<u32> = texts.iter().flat_map(|text| &text.ids).copied().collect();
        let segments: Vec<u32> = texts.iter().flat_map(|text| &text.segments).copied().collect();
        let positions: Vec<u32> = lengths.iter().flat_map(|&length| 0..length as u32).collect();

        let places = (A::look_up(&self.positions, &positions)? + A::look_up(&self.segments, &segments)?)?;
        let mut x = self.norm.of_sum::<A>(&A::look_up(&self.words, &ids)?, &places)?;
        for (done, layer) in self.layers.iter().enumerate() {
            let mut context = A::attend(&A::project(&layer.qkv, &x)?, &lengths, self.heads)?;
            // After the last attention no row depends on another, so the unwanted ones need no more work.
            if let Some(rows) = wanted.filter(|_| done + 1 == self.layers.len()) {
                let rows = rows.to_device(x.device())?;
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
    fn load(weights: &A, name: &str, config: &Config) -> Result<Self> {
        let (width, wide) = (config.hidden_size, config.intermediate_size);
        let dense = |part, inputs, outputs| weights.linear(&[format!("{name}.{part}.dense")], inputs, outputs);
        let qkv = ["query", "key", "value"].map(|part| format!("{name}.attention.self.{part}"));
        Ok(Self {
            qkv: weights.linear(&qkv, width, width)?,
            merge: dense("attention.output", width, width)?,
            attention_norm: Norm::load(weights, &format!("{name}.attention.output"), config)?,
            widen: dense("intermediate", width, wide)?,
            narrow: dense("output", wide, width)?,
            output_norm: Norm::load(weights, &format!("{name}.output"), config)?,
        })
    }
}

impl Norm {
    fn load(weights: &impl Arithmetic, name: &str, config: &Config) -> Result<Self> {
        let part = |part| weights.tensor(&format!("{name}.LayerNorm.{part}"), &[config.hidden_size]);
        Ok(Self { gain: part("weight")?, bias: part("bias")?, epsilon: config.layer_norm_eps })
    }

    fn of_sum<A: Arithmetic>(&self, x: &Tensor, residual: &Tensor) -> Result<Tensor> {
        A::add_norm(x, residual, &self.gain, &self.bias, self.epsilon)
    }
}
