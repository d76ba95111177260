//! The arithmetic that trains on a CPU. Forward it is the one that serves, in 8 bits; each step has its own backward.
//!
//! The base matrices are frozen, so only their inputs get a gradient, by an 8-bit product with the transpose.

mod attention;
mod encoder;
mod product;
mod projection;

use std::sync::{Arc, Mutex, PoisonError};

use candle_core::{CpuStorage, CustomOp1, Error, Layout, Result, Shape, Tensor, bail};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{Sigmoid, Softmax};

use super::tree::{Target, Tree};
use crate::int8::{matrix, read, vectorised};
use crate::{Attention, Change, DecoderArithmetic, Int8, Matrix, Span};
use attention::Heads;
pub use encoder::Tuned;
use product::{LANES, View};
use projection::{Backward, Frozen};

pub struct Fast(pub Int8);

impl DecoderArithmetic for Fast {
    type Table = <Int8 as DecoderArithmetic>::Table;
    type Linear = Frozen;
    /// The sequences of a batch are the branches of this tree, and nothing is kept of them.
    type Cache = Option<Arc<Tree>>;

    fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        self.0.tensor(name, shape)
    }

    fn table(&self, name: &str, rows: usize, width: usize) -> Result<Self::Table> {
        self.0.table(name, rows, width)
    }

    fn linear(&self, parts: &[(String, usize)], inputs: usize, has_bias: bool) -> Result<Frozen> {
        let backward = match parts {
            [(head, words)] if ["lm_head", "model.embed_tokens"].contains(&head.as_str()) => {
                Backward::Head(self.table(&format!("{head}.weight"), *words, inputs)?, *words)
            }
            _ => {
                let part =
                    |(name, outputs): &(String, usize)| self.tensor(&format!("{name}.weight"), &[*outputs, inputs]);
                let weights = Tensor::cat(&parts.iter().map(part).collect::<Result<Vec<_>>>()?, 0)?;
                let (turned, outputs) = read(&weights, |weights| View::whole(weights, inputs).turned())?;
                Backward::Transpose(Matrix::new(&matrix(turned, outputs)?)?)
            }
        };
        Ok(Frozen { forward: self.0.linear(parts, inputs, has_bias)?, backward: Arc::new(backward) })
    }

    fn look_up(table: &Self::Table, rows: &[u32]) -> Result<Tensor> {
        Int8::look_up(table, rows)
    }

    fn project(linear: &Frozen, x: &Tensor, changes: &[Change]) -> Result<Tensor> {
        linear.project(x, changes)
    }

    fn rms_norm(x: &Tensor, gain: &Tensor, epsilon: f32) -> Result<Tensor> {
        let (y, gain) = (Int8::rms_norm(x, gain, epsilon)?, gain.to_vec1::<f32>()?);
        step(x, y, move |x, gradient| {
            let (mut of_x, width) = (gradient.to_vec(), gain.len());
            vectorised(
                #[inline(always)]
                || {
                    for (of_x, x) in of_x.chunks_exact_mut(width).zip(x.chunks_exact(width)) {
                        let scale = (dot(x, x) / width as f32 + epsilon).sqrt().recip();
                        of_x.iter_mut().zip(&gain).for_each(|(of_x, gain)| *of_x *= gain * scale);
                        let along = dot(of_x, x) * scale * scale / width as f32;
                        of_x.iter_mut().zip(x).for_each(|(of_x, x)| *of_x -= along * x);
                    }
                },
            );
            of_x
        })
    }

    fn swiglu(gate_up: &Tensor) -> Result<Tensor> {
        let width = gate_up.dim(1)? / 2;
        step(gate_up, Int8::swiglu(gate_up)?, move |x, gradient| {
            let mut of_x = x.to_vec();
            vectorised(
                #[inline(always)]
                || {
                    let rows = x.chunks_exact(2 * width).zip(gradient.chunks_exact(width));
                    for (of_x, (x, gradient)) in of_x.chunks_exact_mut(2 * width).zip(rows) {
                        let (openings, ups) = of_x.split_at_mut(width);
                        Sigmoid {}.map_mut(openings);
                        for ((opening, up), (gate, gradient)) in
                            openings.iter_mut().zip(ups).zip(x.iter().zip(gradient))
                        {
                            let passed = gradient * *opening;
                            (*opening, *up) = (passed * *up * (1.0 + gate * (1.0 - *opening)), passed * gate);
                        }
                    }
                },
            );
            of_x
        })
    }

    fn attend(qkv: &Tensor, attention: &Attention, spans: &mut [Span<Self::Cache>]) -> Result<Tensor> {
        let heads =
            Heads { queries: attention.heads, keys: attention.kv_heads, width: attention.head_width, is_causal: true };
        let Some(tree) = spans.first().and_then(|span| span.cache.clone()) else { bail!("the batch is not a tree") };
        if !heads.width.is_multiple_of(LANES) {
            bail!("a head's width is not a multiple of {LANES}");
        }
        let qkv = with_normalised_heads(qkv, attention)?;
        let angles = spans.iter().map(|span| span.turns).collect::<Vec<_>>().concat();
        let mut rotated = read(&qkv, <[f32]>::to_vec)?;
        heads.rotate(&mut rotated, &angles, 1.0);
        let mixed = matrix(heads.attend(&rotated, &tree), heads.merged())?;
        step(&qkv, mixed, move |_, gradient| {
            let mut of_qkv = heads.backward(&rotated, &tree, gradient);
            heads.rotate(&mut of_qkv, &angles, -1.0);
            of_qkv
        })
    }
}

fn with_normalised_heads(qkv: &Tensor, attention: &Attention) -> Result<Tensor> {
    let &Attention { heads, kv_heads, head_width, epsilon, .. } = attention;
    let Some([query_gain, key_gain]) = &attention.norms else { return Ok(qkv.clone()) };
    let part = |first: usize, count: usize| qkv.narrow(1, first * head_width, count * head_width)?.contiguous();
    let normalised =
        |part: Tensor, gain| Fast::rms_norm(&part.reshape(((), head_width))?, gain, epsilon)?.reshape(part.shape());
    let (queries, keys) = (normalised(part(0, heads)?, query_gain)?, normalised(part(heads, kv_heads)?, key_gain)?);
    Tensor::cat(&[queries, keys, part(heads + kv_heads, kv_heads)?], 1)
}

/// The weighted sum of the targets' negative log chances. `logits` has a row for each.
pub fn cross_entropy(logits: &Tensor, targets: &[Target]) -> Result<Tensor> {
    let (mut of_logits, mut loss) = (read(logits, <[f32]>::to_vec)?, 0.0);
    for (row, target) in of_logits.chunks_exact_mut(logits.dim(1)?).zip(targets) {
        Softmax::new_mut(row).dispatch();
        let Some(chance) = row.get_mut(target.token as usize) else {
            bail!("the model has too few words for its tokenizer")
        };
        // Unlike `max`, this hands on a chance that is not a number.
        loss -= target.weight * (*chance + f32::MIN_POSITIVE).ln();
        *chance -= 1.0;
        row.iter_mut().for_each(|part| *part *= target.weight);
    }
    step(logits, Tensor::new(loss, logits.device())?, move |_, gradient| {
        of_logits.iter().map(|part| part * gradient[0]).collect()
    })
}

/// Enters `y` in candle's graph as made from `x`. `backward` turns `x` and the gradient of `y` into that of `x`.
fn step(
    x: &Tensor,
    y: Tensor,
    backward: impl Fn(&[f32], &[f32]) -> Vec<f32> + Send + Sync + 'static,
) -> Result<Tensor> {
    if x.track_op() { x.apply_op1(Step { y: Computed::from(y), backward }) } else { Ok(y) }
}

struct Step<B> {
    y: Computed,
    backward: B,
}

impl<B: Fn(&[f32], &[f32]) -> Vec<f32>> CustomOp1 for Step<B> {
    fn name(&self) -> &'static str {
        "fused step"
    }

    fn cpu_fwd(&self, _: &CpuStorage, _: &Layout) -> Result<(CpuStorage, Shape)> {
        self.y.take()
    }

    fn bwd(&self, x: &Tensor, _: &Tensor, gradient: &Tensor) -> Result<Option<Tensor>> {
        let of_x = read(&gradient.contiguous()?, |gradient| read(x, |x| (self.backward)(x, gradient)))??;
        Tensor::from_vec(of_x, x.shape(), x.device()).map(Some)
    }
}

/// A result that waits for candle to ask for it, and is not kept twice.
struct Computed(Mutex<Option<Tensor>>);

impl Computed {
    fn from(y: Tensor) -> Self {
        Self(Mutex::new(Some(y)))
    }

    fn take(&self) -> Result<(CpuStorage, Shape)> {
        let y = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        let y = y.ok_or_else(|| Error::msg("a step was run twice"))?;
        Ok((CpuStorage::F32(read(&y, <[f32]>::to_vec)?), y.shape().clone()))
    }
}

/// Of whole vectors, summed lane by lane so that it vectorises.
#[inline(always)]
fn dot(one: &[f32], other: &[f32]) -> f32 {
    let mut sums = [0.0; LANES];
    for (one, other) in one.as_chunks::<LANES>().0.iter().zip(other.as_chunks::<LANES>().0) {
        (0..LANES).for_each(|lane| sums[lane] += one[lane] * other[lane]);
    }
    sums.iter().sum()
}
