//! The decoder's steps in those candle operations that have gradients, on any device.

use candle_core::{D, Module, Result, Tensor};
use candle_nn::Linear;
use candle_nn::ops::{rms_norm_slow, softmax};
use candle_nn::rotary_emb::rope_slow;

use super::{Attention, Change, DecoderArithmetic, Span};
use crate::{Arithmetic, Exact};

impl DecoderArithmetic for Exact<'_> {
    type Table = Tensor;
    type Linear = Vec<Linear>;
    /// Keys and values, each `(heads, tokens, width)`.
    type Cache = Option<(Tensor, Tensor)>;

    fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        Arithmetic::tensor(self, name, shape)
    }

    fn table(&self, name: &str, rows: usize, width: usize) -> Result<Tensor> {
        Arithmetic::table(self, name, rows, width)
    }

    fn linear(&self, parts: &[(String, usize)], inputs: usize, has_bias: bool) -> Result<Vec<Linear>> {
        parts.iter().map(|(name, outputs)| candle_nn::linear_b(inputs, *outputs, has_bias, self.0.pp(name))).collect()
    }

    fn look_up(table: &Tensor, rows: &[u32]) -> Result<Tensor> {
        <Self as Arithmetic>::look_up(table, rows)
    }

    fn project(linear: &Vec<Linear>, x: &Tensor, changes: &[Change]) -> Result<Tensor> {
        let (mut parts, mut first) = (Vec::new(), 0);
        for part in linear {
            let mut y = part.forward(x)?;
            for Change { rows, pair, scale, .. } in changes.iter().filter(|change| change.column == first) {
                let narrow = (x.narrow(0, rows.start, rows.len())?.matmul(&pair.down.t()?)? * f64::from(*scale))?;
                y = (y + narrow.matmul(&pair.up)?.pad_with_zeros(0, rows.start, x.dim(0)? - rows.end)?)?;
            }
            first += y.dim(1)?;
            parts.push(y);
        }
        Tensor::cat(&parts, 1)
    }

    fn rms_norm(x: &Tensor, gain: &Tensor, epsilon: f32) -> Result<Tensor> {
        rms_norm_slow(x, gain, epsilon)
    }

    fn swiglu(gate_up: &Tensor) -> Result<Tensor> {
        let half = gate_up.dim(1)? / 2;
        gate_up.narrow(1, 0, half)?.silu()? * gate_up.narrow(1, half, half)?
    }

    fn attend(qkv: &Tensor, attention: &Attention, spans: &mut [Span<Self::Cache>]) -> Result<Tensor> {
        let (mut contexts, mut start) = (Vec::new(), 0);
        for span in spans {
            contexts.push(attend_within(&qkv.narrow(0, start, span.length)?, attention, span)?);
            start += span.length;
        }
        Tensor::cat(&contexts, 0)
    }
}

fn attend_within(qkv: &Tensor, attention: &Attention, span: &mut Span<Option<(Tensor, Tensor)>>) -> Result<Tensor> {
    let &Attention { heads, kv_heads, head_width, epsilon, .. } = attention;
    let (past, length, seen, half) = (span.past, span.length, span.past + span.length, head_width / 2);
    let by_head = qkv.reshape((length, heads + 2 * kv_heads, head_width))?.transpose(0, 1)?.contiguous()?;
    let turns = Tensor::from_slice(span.turns, (length, head_width), qkv.device())?;
    let (cosines, sines) = (turns.narrow(1, 0, half)?, turns.narrow(1, half, half)?);
    let placed = |x: Tensor, norm: usize| {
        let x = attention.norms.as_ref().map_or(Ok(x.clone()), |gains| rms_norm_slow(&x, &gains[norm], epsilon))?;
        rope_slow(&x.unsqueeze(0)?, &cosines, &sines)?.squeeze(0)?.contiguous()
    };
    let queries = placed(by_head.narrow(0, 0, heads)?, 0)?;
    let mut keys = placed(by_head.narrow(0, heads, kv_heads)?, 1)?;
    let mut values = by_head.narrow(0, heads + kv_heads, kv_heads)?;
    if let Some((past_keys, past_values)) = &*span.cache {
        let after = |old: &Tensor, new| Tensor::cat(&[old.narrow(1, 0, past)?, new], 1);
        (keys, values) = (after(past_keys, keys)?, after(past_values, values)?);
    }

    let mask = (past..seen).flat_map(|query| (0..seen).map(move |key| if key > query { f32::MIN } else { 0.0 }));
    let mask = Tensor::from_iter(mask, qkv.device())?.reshape((length, seen))?;
    // The queries that share a key are rows of one product, so no key is repeated.
    let scores = (queries.reshape((kv_heads, (), head_width))?.matmul(&keys.t()?)? / (head_width as f64).sqrt())?;
    let weights = softmax(&scores.reshape((heads, length, seen))?.broadcast_add(&mask)?, D::Minus1)?;
    let context = weights.reshape((kv_heads, (), seen))?.matmul(&values)?;
    *span.cache = Some((keys, values));
    context.reshape((heads, length, head_width))?.transpose(0, 1)?.reshape((length, heads * head_width))
}
