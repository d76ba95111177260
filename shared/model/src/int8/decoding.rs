//! The decoder's steps in 8 bits.

use candle_core::{DType, Result, Tensor, bail};
use rayon::prelude::*;
use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::{Silu, SumSquare};

use super::attention::STRIP;
use super::linear::{Kernel, Linear, Model};
use super::{Int8, Table, causal, low_rank, matrix, read, vectorised};
use crate::{Arithmetic, Attention, Change, DecoderArithmetic, Span};

/// A frozen matrix of a decoder.
pub struct Matrix(Linear);

impl Matrix {
    /// `weights` is `(outputs, inputs)`, on the CPU.
    pub fn new(weights: &Tensor) -> Result<Self> {
        let (outputs, inputs) = weights.dims2()?;
        let linear = read(&weights.to_dtype(DType::F32)?.contiguous()?, |weights| {
            let row = |at: usize, row: &mut [f32]| row.copy_from_slice(&weights[at * inputs..][..inputs]);
            rayon::scope(|_| Linear::quantise(Kernel::best(), Model::Decoder, inputs, vec![0.0; outputs], row))
        });
        linear?.map(Self)
    }

    /// A row of outputs for each row of inputs, on every core.
    pub fn apply(&self, x: &[f32]) -> Result<Vec<f32>> {
        rayon::scope(|_| self.0.apply(x))
    }
}

impl DecoderArithmetic for Int8 {
    type Table = Table;
    type Linear = Matrix;
    type Cache = causal::Cache;

    fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        Arithmetic::tensor(self, name, shape)
    }

    fn table(&self, name: &str, rows: usize, width: usize) -> Result<Table> {
        Arithmetic::table(self, name, rows, width)
    }

    fn linear(&self, parts: &[(String, usize)], inputs: usize, has_bias: bool) -> Result<Matrix> {
        self.joined(Model::Decoder, parts, inputs, has_bias).map(Matrix)
    }

    fn look_up(table: &Table, rows: &[u32]) -> Result<Tensor> {
        <Self as Arithmetic>::look_up(table, rows)
    }

    fn project(linear: &Matrix, x: &Tensor, changes: &[Change]) -> Result<Tensor> {
        let inputs = x.dim(1)?;
        read(x, |x| {
            let mut y = linear.0.apply(x)?;
            if !changes.is_empty() {
                low_rank::add(changes, x, inputs, &mut y)?;
            }
            matrix(y, linear.0.outputs())
        })?
    }

    /// candle would hand a large sum to its own threads, which then spin beside ours.
    fn add(x: &Tensor, y: &Tensor) -> Result<Tensor> {
        matrix(read(x, |x| read(y, |y| x.iter().zip(y).map(|(x, y)| x + y).collect()))??, x.dim(1)?)
    }

    fn rms_norm(x: &Tensor, gain: &Tensor, epsilon: f32) -> Result<Tensor> {
        let mut y = read(x, <[f32]>::to_vec)?;
        read(gain, |gain| {
            vectorised(
                #[inline(always)]
                || {
                    for row in y.chunks_exact_mut(gain.len()) {
                        normalise(row, gain, epsilon);
                    }
                },
            );
        })?;
        matrix(y, gain.elem_count())
    }

    fn swiglu(gate_up: &Tensor) -> Result<Tensor> {
        let (mut y, width) = (vec![0.0; gate_up.elem_count() / 2], gate_up.dim(1)? / 2);
        read(gate_up, |x| {
            let rows = y
                .par_chunks_exact_mut(width)
                .zip(x.par_chunks_exact(2 * width))
                .with_min_len(Model::Decoder.task_rows());
            rows.for_each(|(y, gate_up)| Swiglu { gate_up, y }.dispatch());
        })?;
        matrix(y, width)
    }

    fn attend(qkv: &Tensor, attention: &Attention, spans: &mut [Span<causal::Cache>]) -> Result<Tensor> {
        if !attention.head_width.is_multiple_of(STRIP) {
            bail!("a head's width is not a multiple of {STRIP}");
        }
        matrix(read(qkv, |qkv| causal::attend(qkv, attention, spans))??, attention.heads * attention.head_width)
    }
}

#[inline(always)]
pub fn normalise(row: &mut [f32], gain: &[f32], epsilon: f32) {
    let scale = (SumSquare::new(row).dispatch() / row.len() as f32 + epsilon).sqrt().recip();
    for (x, gain) in row.iter_mut().zip(gain) {
        *x *= scale * gain;
    }
}

struct Swiglu<'a> {
    gate_up: &'a [f32],
    y: &'a mut [f32],
}

impl SimdOp for Swiglu<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let (ops, (gate, up)) = (isa.f32(), self.gate_up.split_at(self.y.len()));
        let pairs = gate.chunks_exact(ops.len()).zip(up.chunks_exact(ops.len()));
        for (y, (gate, up)) in self.y.chunks_exact_mut(ops.len()).zip(pairs) {
            ops.store(ops.mul(Silu {}.eval(isa, ops.load(gate)), ops.load(up)), y);
        }
    }
}
