//! Adding adapters' changes to a projection, in 32 bits.

use std::array;

use candle_core::{Result, bail};
use rayon::prelude::*;
use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::attention::STRIP;
use super::read;
use crate::Change;

/// Rows, and ranks, at a time. Past the end the last is repeated, so a row's result is the same wherever it lies.
const TILE: usize = 4;
const TASK_ROWS: usize = 16;

pub fn add(changes: &[Change], x: &[f32], inputs: usize, y: &mut [f32]) -> Result<()> {
    let stride = y.len() / (x.len() / inputs);
    y.par_chunks_mut(TASK_ROWS * stride).enumerate().try_for_each(|(task, y)| {
        let first = task * TASK_ROWS;
        for &Change { ref rows, column, pair, scale } in changes {
            let rows = rows.start.max(first)..rows.end.min(first + TASK_ROWS);
            if rows.is_empty() {
                continue;
            }
            let (rank, outputs) = pair.up.dims2()?;
            if pair.down.dims() != [rank, inputs] || column + outputs > stride || !outputs.is_multiple_of(STRIP) {
                bail!("an adapter does not fit the model");
            }
            let (x, y) = (&x[rows.start * inputs..rows.end * inputs], &mut y[(rows.start - first) * stride + column..]);
            read(&pair.down, |down| read(&pair.up, |up| LowRank { x, down, up, rank, scale, y, stride }.dispatch()))??;
        }
        Ok(())
    })
}

struct LowRank<'a> {
    x: &'a [f32],
    down: &'a [f32],
    up: &'a [f32],
    rank: usize,
    scale: f32,
    y: &'a mut [f32],
    stride: usize,
}

impl SimdOp for LowRank<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Self { x, down, up, rank, scale, y, stride } = self;
        let (ops, inputs, outputs) = (isa.f32(), down.len() / rank, up.len() / rank);
        assert!(inputs.is_multiple_of(ops.len()) && outputs.is_multiple_of(2 * ops.len()));
        let (count, mut narrow) = (x.len() / inputs, vec![[0.0; TILE]; rank.next_multiple_of(TILE)]);
        for first in (0..count).step_by(TILE) {
            let rows: [_; TILE] = array::from_fn(|i| &x[(first + i).min(count - 1) * inputs..][..inputs]);
            for (tile, narrow) in narrow.chunks_exact_mut(TILE).enumerate() {
                let downs: [_; TILE] = array::from_fn(|i| &down[(tile * TILE + i).min(rank - 1) * inputs..][..inputs]);
                let mut sums = [[ops.zero(); TILE]; TILE];
                for at in (0..inputs).step_by(ops.len()) {
                    for (sums, down) in sums.iter_mut().zip(downs) {
                        for (sum, row) in sums.iter_mut().zip(rows) {
                            // SAFETY: both have `inputs` numbers, which are whole vectors.
                            let (a, b) =
                                unsafe { (ops.load_ptr(row.as_ptr().add(at)), ops.load_ptr(down.as_ptr().add(at))) };
                            *sum = ops.mul_add(a, b, *sum);
                        }
                    }
                }
                for (narrow, sums) in narrow.iter_mut().zip(sums) {
                    for (narrow, sum) in narrow.iter_mut().zip(sums) {
                        *narrow = scale * ops.sum(sum);
                    }
                }
            }
            for column in (0..outputs).step_by(2 * ops.len()) {
                let mut sums = [[ops.zero(); 2]; TILE];
                for (at, factors) in narrow[..rank].iter().enumerate() {
                    let strip = ops.load_many::<2>(&up[at * outputs + column..]);
                    for (sums, &factor) in sums.iter_mut().zip(factors) {
                        let factor = ops.splat(factor);
                        *sums = [ops.mul_add(factor, strip[0], sums[0]), ops.mul_add(factor, strip[1], sums[1])];
                    }
                }
                for (row, sums) in (first..count).zip(sums) {
                    for (y, sum) in y[row * stride + column..].chunks_exact_mut(ops.len()).zip(sums) {
                        ops.store(ops.add(ops.load(y), sum), y);
                    }
                }
            }
        }
    }
}
