//! The Llama and Qwen decoder, over sequences laid end to end: a batch is one row per token, with no padding.

mod config;
mod exact;

use std::ops::Range;
use std::sync::Arc;

use candle_core::{Result, Tensor, bail};

use crate::{Lora, Pair, Projection};
pub use config::{DecoderConfig, Family};

/// Where a decoder's weights come from, and how each step is computed. Activations are `(tokens, width)` tensors.
pub trait DecoderArithmetic {
    type Table: Send + Sync;
    type Linear: Send + Sync;
    /// One layer's keys and values of one sequence.
    type Cache: Clone + Default + Send + Sync;

    fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor>;

    fn table(&self, name: &str, rows: usize, width: usize) -> Result<Self::Table>;

    /// The layers named, each with its number of outputs, joined into one whose results lie side by side.
    fn linear(&self, parts: &[(String, usize)], inputs: usize, has_bias: bool) -> Result<Self::Linear>;

    fn look_up(table: &Self::Table, rows: &[u32]) -> Result<Tensor>;

    fn project(linear: &Self::Linear, x: &Tensor, changes: &[Change]) -> Result<Tensor>;

    fn add(x: &Tensor, y: &Tensor) -> Result<Tensor> {
        x + y
    }

    fn rms_norm(x: &Tensor, gain: &Tensor, epsilon: f32) -> Result<Tensor>;

    /// The SiLU of each row's first half, times its second half.
    fn swiglu(gate_up: &Tensor) -> Result<Tensor>;

    /// Causal attention within each span and its past, which it extends. A row holds a token's query, key and value.
    fn attend(qkv: &Tensor, attention: &Attention, spans: &mut [Span<Self::Cache>]) -> Result<Tensor>;
}

/// What an adapter adds to a projection: `y[rows, column..] += scale * x[rows] * downᵀ * up`.
pub struct Change<'a> {
    pub rows: Range<usize>,
    pub column: usize,
    pub pair: &'a Pair,
    pub scale: f32,
}

pub struct Attention {
    pub heads: usize,
    pub kv_heads: usize,
    pub head_width: usize,
    pub frequencies: Vec<f32>,
    /// The gains of each head's query and key, where the family normalises them.
    pub norms: Option<[Tensor; 2]>,
    pub epsilon: f32,
}

/// A sequence's rows in a batch.
pub struct Span<'a, C> {
    /// Tokens of the cache that count. It may hold more.
    pub past: usize,
    pub length: usize,
    pub cache: &'a mut C,
    /// For each token, the cosines of its position's angles and then their sines: a head's width in all.
    pub turns: &'a [f32],
}

/// What a sequence has read so far.
pub struct Past<A: DecoderArithmetic> {
    tokens: usize,
    layers: Vec<A::Cache>,
}

impl<A: DecoderArithmetic> Past<A> {
    /// With a cache for each layer, that stands for so many tokens.
    pub fn after(tokens: usize, layers: Vec<A::Cache>) -> Self {
        Self { tokens, layers }
    }

    pub fn tokens(&self) -> usize {
        self.tokens
    }

    /// Keeps only the first tokens. The caches drop the rest when they are next extended.
    pub fn rewind(&mut self, tokens: usize) {
        self.tokens = self.tokens.min(tokens);
    }
}

impl<A: DecoderArithmetic> Default for Past<A> {
    fn default() -> Self {
        Self { tokens: 0, layers: Vec::new() }
    }
}

impl<A: DecoderArithmetic> Clone for Past<A> {
    fn clone(&self) -> Self {
        Self { tokens: self.tokens, layers: self.layers.clone() }
    }
}

pub struct Sequence<'a, A: DecoderArithmetic> {
    /// Those that follow the past.
    pub tokens: &'a [u32],
    pub adapters: &'a [Arc<Lora>],
    pub past: &'a mut Past<A>,
}

pub struct Decoder<A: DecoderArithmetic> {
    words: A::Table,
    layers: Vec<Layer<A>>,
    gain: Tensor,
    head: A::Linear,
    epsilon: f32,
}

struct Layer<A: DecoderArithmetic> {
    attention_gain: Tensor,
    qkv: Joined<A>,
    attention: Attention,
    merge: Joined<A>,
    feed_gain: Tensor,
    widen: Joined<A>,
    narrow: Joined<A>,
}

/// Projections of one input.
struct Joined<A: DecoderArithmetic> {
    linear: A::Linear,
    layer: usize,
    /// Each with its first column.
    parts: Vec<(Projection, usize)>,
}

/// Runs of rows that have the same adapters.
type Adapted<'a> = Vec<(Range<usize>, &'a [Arc<Lora>])>;

impl<A: DecoderArithmetic> Decoder<A> {
    pub fn load(weights: &A, config: &DecoderConfig) -> Result<Self> {
        config.check()?;
        let (width, words) = (config.hidden_size, config.vocab_size);
        let head = if config.tie_word_embeddings { "model.embed_tokens" } else { "lm_head" };
        Ok(Self {
            words: weights.table("model.embed_tokens.weight", words, width)?,
            layers: (0..config.num_hidden_layers).map(|at| Layer::load(weights, at, config)).collect::<Result<_>>()?,
            gain: weights.tensor("model.norm.weight", &[width])?,
            head: weights.linear(&[(head.to_owned(), words)], width, false)?,
            epsilon: config.rms_norm_eps,
        })
    }

    /// Reads each sequence's tokens into its past, and gives the final state of the `wanted` rows of the batch.
    pub fn forward(&self, sequences: &mut [Sequence<A>], wanted: &[u32]) -> Result<Tensor> {
        let ids: Vec<u32> = sequences.iter().flat_map(|sequence| sequence.tokens).copied().collect();
        if ids.is_empty() || sequences.iter().any(|sequence| sequence.tokens.is_empty()) {
            bail!("a sequence has no tokens");
        }
        let owners: Vec<_> = sequences.iter().flat_map(|it| it.tokens.iter().map(|_| it.adapters)).collect();
        let Some(wanted_owners) = wanted.iter().map(|&row| owners.get(row as usize).copied()).collect() else {
            bail!("a wanted row is not in the batch");
        };
        let (mut adapted, wanted_adapted) = (runs(owners), runs(wanted_owners));
        let frequencies = &self.layers[0].attention.frequencies;
        let turns: Vec<_> = sequences.iter().map(|it| turns(frequencies, it.past.tokens, it.tokens.len())).collect();

        let mut x = A::look_up(&self.words, &ids)?;
        for (at, layer) in self.layers.iter().enumerate() {
            let qkv = layer.qkv.project(&A::rms_norm(&x, &layer.attention_gain, self.epsilon)?, &adapted)?;
            let spans = sequences.iter_mut().zip(&turns).map(|(Sequence { tokens, past, .. }, turns)| {
                past.layers.resize_with(self.layers.len(), A::Cache::default);
                Span { past: past.tokens, length: tokens.len(), cache: &mut past.layers[at], turns }
            });
            let mut context = A::attend(&qkv, &layer.attention, &mut spans.collect::<Vec<_>>())?;
            // After the last attention no row depends on another, so the unwanted ones need no more work.
            if at + 1 == self.layers.len() {
                sequences.iter_mut().for_each(|sequence| sequence.past.tokens += sequence.tokens.len());
                if wanted.is_empty() {
                    return x.narrow(0, 0, 0);
                }
                let rows = Tensor::new(wanted, x.device())?;
                (context, x) = (context.index_select(&rows, 0)?, x.index_select(&rows, 0)?);
                adapted.clone_from(&wanted_adapted);
            }
            x = A::add(&x, &layer.merge.project(&context, &adapted)?)?;
            let wide = layer.widen.project(&A::rms_norm(&x, &layer.feed_gain, self.epsilon)?, &adapted)?;
            x = A::add(&x, &layer.narrow.project(&A::swiglu(&wide)?, &adapted)?)?;
        }
        A::rms_norm(&x, &self.gain, self.epsilon)
    }

    /// For each final state, a score for every token that could follow.
    pub fn logits(&self, states: &Tensor) -> Result<Tensor> {
        A::project(&self.head, states, &[])
    }
}

fn runs(owners: Vec<&[Arc<Lora>]>) -> Adapted<'_> {
    let is_same = |a: &&[Arc<Lora>], b: &&[Arc<Lora>]| a.iter().map(Arc::as_ptr).eq(b.iter().map(Arc::as_ptr));
    let mut end = 0;
    let runs = owners.chunk_by(is_same).map(|run| {
        end += run.len();
        (end - run.len()..end, run[0])
    });
    runs.collect()
}

fn turns(frequencies: &[f32], first: usize, count: usize) -> Vec<f32> {
    let angles = |position: usize| frequencies.iter().map(move |frequency| position as f32 * frequency);
    (first..first + count).flat_map(|at| angles(at).map(f32::cos).chain(angles(at).map(f32::sin))).collect()
}

impl<A: DecoderArithmetic> Layer<A> {
    fn load(weights: &A, layer: usize, config: &DecoderConfig) -> Result<Self> {
        use Projection::*;
        let gain = |name, width| weights.tensor(&format!("model.layers.{layer}.{name}.weight"), &[width]);
        let joined = |parts| Joined::load(weights, layer, parts, config);
        let head_width = config.head_width();
        let norms = match config.model_type {
            Family::Qwen3 => Some([gain("self_attn.q_norm", head_width)?, gain("self_attn.k_norm", head_width)?]),
            Family::Llama | Family::Qwen2 => None,
        };
        Ok(Self {
            attention_gain: gain("input_layernorm", config.hidden_size)?,
            qkv: joined(&[Query, Key, Value][..])?,
            attention: Attention {
                heads: config.num_attention_heads,
                kv_heads: config.kv_heads(),
                head_width,
                frequencies: config.frequencies()?,
                norms,
                epsilon: config.rms_norm_eps,
            },
            merge: joined(&[Output])?,
            feed_gain: gain("post_attention_layernorm", config.hidden_size)?,
            widen: joined(&[Gate, Up])?,
            narrow: joined(&[Down])?,
        })
    }
}

impl<A: DecoderArithmetic> Joined<A> {
    fn load(weights: &A, layer: usize, projections: &[Projection], config: &DecoderConfig) -> Result<Self> {
        let named: Vec<_> = projections.iter().map(|&part| (part.module(layer), config.widths(part).1)).collect();
        let columns = named.iter().scan(0, |next, (_, outputs)| Some(std::mem::replace(next, *next + outputs)));
        let linear = weights.linear(&named, config.widths(projections[0]).0, config.has_bias(projections[0]))?;
        Ok(Self { linear, layer, parts: projections.iter().copied().zip(columns).collect() })
    }

    fn project(&self, x: &Tensor, adapted: &Adapted) -> Result<Tensor> {
        let mut changes = Vec::new();
        for (rows, adapters) in adapted {
            for lora in *adapters {
                changes.extend(self.parts.iter().filter_map(|&(part, column)| {
                    let pair = lora.pairs.get(&(self.layer, part))?;
                    Some(Change { rows: rows.clone(), column, pair, scale: lora.scale })
                }));
            }
        }
        A::project(&self.linear, x, &changes)
    }
}
