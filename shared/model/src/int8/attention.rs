//! Self-attention in one pass: a few queries at a time, so that their scores stay in the nearest cache.

use std::array;
use std::f32::consts::LOG2_E;
use std::ops::Range;

use rayon::prelude::*;
use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::linear::Model;
use super::softmax::exponentiate;

/// Widths are multiples of this: two of the widest vectors.
pub const STRIP: usize = 32;
const QUERIES: usize = 4;

/// Each core takes some of the heads.
pub fn attend(qkv: &[f32], lengths: &[usize], heads: usize, width: usize) -> Vec<f32> {
    let (shares, head_width, tokens) = (Model::Encoder.cores().min(heads), width / heads, qkv.len() / (3 * width));
    let columns = |share: usize| share * heads / shares * head_width..(share + 1) * heads / shares * head_width;
    let attend = |share| Attention { qkv, lengths, columns: columns(share), head_width, width }.dispatch();
    let (parts, mut context): (Vec<_>, _) =
        ((0..shares).into_par_iter().map(attend).collect(), Vec::with_capacity(tokens * width));
    for token in 0..tokens {
        for part in &parts {
            context.extend_from_slice(&part[token * part.len() / tokens..(token + 1) * part.len() / tokens]);
        }
    }
    context
}

struct Attention<'a> {
    qkv: &'a [f32],
    lengths: &'a [usize],
    /// Those of whole heads.
    columns: Range<usize>,
    head_width: usize,
    width: usize,
}

impl SimdOp for Attention<'_> {
    type Output = Vec<f32>;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> Vec<f32> {
        let Self { qkv, lengths, columns, head_width, width } = self;
        let stride = 3 * width;
        let scale = LOG2_E / (head_width as f32).sqrt();
        let (mut context, mut start) = (vec![0.0; qkv.len() / stride * columns.len()], 0);
        let (mut values, mut mixed) = (Vec::new(), vec![0.0; QUERIES * head_width]);
        for &length in lengths {
            let text = &qkv[start * stride..][..length * stride];
            let padded = length.next_multiple_of(STRIP);
            let (mut keys, mut scores) = (vec![0.0; head_width * padded], vec![0.0; QUERIES * padded]);
            for head in columns.clone().step_by(head_width) {
                values.clear();
                for (token, row) in text.chunks_exact(stride).enumerate() {
                    for (column, key) in keys.chunks_exact_mut(padded).zip(&row[width + head..][..head_width]) {
                        column[token] = key * scale;
                    }
                    values.extend_from_slice(&row[2 * width + head..][..head_width]);
                }
                for first in (0..length).step_by(QUERIES) {
                    // Past the end, the last query is repeated and its result dropped.
                    let queries =
                        array::from_fn(|i| &text[(first + i).min(length - 1) * stride + head..][..head_width]);
                    multiply(isa, queries, &keys, &mut scores);
                    let mut sums = [0.0; QUERIES];
                    for (scores, sum) in scores.chunks_exact_mut(padded).zip(&mut sums) {
                        scores[length..].fill(f32::MIN);
                        *sum = exponentiate(isa, scores);
                    }
                    multiply(isa, array::from_fn(|i| &scores[i * padded..][..length]), &values, &mut mixed);
                    for ((token, mixed), sum) in (first..length).zip(mixed.chunks_exact(head_width)).zip(sums) {
                        let (share, at) = (sum.recip(), (start + token) * columns.len() + head - columns.start);
                        for (context, mixed) in context[at..].iter_mut().zip(mixed) {
                            *context = mixed * share;
                        }
                    }
                }
            }
            start += length;
        }
        context
    }
}

/// `product = left * right`, where `right` and `product` are row-major and of one width.
#[inline(always)]
fn multiply<I: Isa>(isa: I, left: [&[f32]; QUERIES], right: &[f32], product: &mut [f32]) {
    let (ops, width, depth) = (isa.f32(), product.len() / QUERIES, left[0].len());
    assert!(width.is_multiple_of(2 * ops.len()) && right.len() == depth * width);
    assert!(left.iter().all(|row| row.len() == depth));
    for column in (0..width).step_by(2 * ops.len()) {
        let mut sums = [[ops.zero(); 2]; QUERIES];
        for at in 0..depth {
            // SAFETY: by the assertions, both vectors lie within row `at` of `right`.
            let strip = unsafe {
                let strip = right.as_ptr().add(at * width + column);
                [ops.load_ptr(strip), ops.load_ptr(strip.add(ops.len()))]
            };
            for (sums, row) in sums.iter_mut().zip(left) {
                // SAFETY: each row has `depth` numbers.
                let factor = ops.splat(unsafe { *row.get_unchecked(at) });
                *sums = [ops.mul_add(factor, strip[0], sums[0]), ops.mul_add(factor, strip[1], sums[1])];
            }
        }
        for (row, sums) in sums.into_iter().enumerate() {
            ops.store(sums[0], &mut product[row * width + column..]);
            ops.store(sums[1], &mut product[row * width + column + ops.len()..]);
        }
    }
}
