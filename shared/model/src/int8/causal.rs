//! Causal attention over keys and values kept in 16 bits.
//!
//! A query's sums run in the same order however its sequence was cut into steps, so its result is the same, bit for bit.

use std::array;
use std::f32::consts::LOG2_E;
use std::ops::Range;

use candle_core::Result;
use rayon::prelude::*;
use rten_simd::ops::{BitOps, Extend, NumOps};
use rten_simd::{Isa, SimdOp, f16};
use rten_vecmath::F32ToF16;

use super::attention::STRIP;
use super::decoding::normalise;
use super::softmax::exponentiate;
use super::vectorised;
use crate::{Attention, Span};

/// Queries at a time. Their twelve sums fit the registers of AVX2 as well.
const TILE: usize = 6;
/// A task is this many tokens' queries of one key-value head.
const TASK_TOKENS: usize = 24;

/// One for each key-value head.
#[derive(Clone, Default)]
pub struct Cache(Vec<Head>);

#[derive(Clone, Default)]
struct Head {
    /// In strips of tokens, each transposed: a row holds one number of each token's key.
    keys: Vec<f16>,
    values: Vec<f16>,
}

/// What is done to a query or a key before they meet.
struct Placing {
    gain: Option<Vec<f32>>,
    epsilon: f32,
}

impl Placing {
    fn new(attention: &Attention, norm: usize) -> Result<Self> {
        let gain = attention.norms.as_ref().map(|gains| gains[norm].to_vec1()).transpose()?;
        Ok(Self { gain, epsilon: attention.epsilon })
    }

    #[inline(always)]
    fn place(&self, head: &mut [f32], turns: &[f32], scale: f32) {
        if let Some(gain) = &self.gain {
            normalise(head, gain, self.epsilon);
        }
        let half = head.len() / 2;
        let ((first, second), (cosines, sines)) = (head.split_at_mut(half), turns.split_at(half));
        for ((a, b), (cosine, sine)) in first.iter_mut().zip(second).zip(cosines.iter().zip(sines)) {
            (*a, *b) = (scale * (*a * cosine - *b * sine), scale * (*b * cosine + *a * sine));
        }
    }
}

pub fn attend(qkv: &[f32], attention: &Attention, spans: &mut [Span<Cache>]) -> Result<Vec<f32>> {
    let &Attention { heads, kv_heads, head_width, .. } = attention;
    let (stride, group) = ((heads + 2 * kv_heads) * head_width, heads / kv_heads * head_width);
    let (queries, keys) = (Placing::new(attention, 0)?, Placing::new(attention, 1)?);
    let (mut tasks, mut start) = (Vec::new(), 0);
    for span in spans {
        let rows = &qkv[start * stride..][..span.length * stride];
        remember(rows, attention, &keys, span);
        let span = &*span;
        for first in (0..span.length).step_by(TASK_TOKENS) {
            let tokens = first..span.length.min(first + TASK_TOKENS);
            let task = |kv_head| Task { rows, attention, placing: &queries, span, kv_head, tokens: tokens.clone() };
            tasks.extend((0..kv_heads).map(|kv_head| (start + first, task(kv_head))));
        }
        start += span.length;
    }
    let run = |at: usize| Turn { task: &tasks[at].1, next: tasks[(at + 1) % tasks.len()].1.head() }.dispatch();
    let mixed: Vec<Vec<f32>> = (0..tasks.len()).into_par_iter().with_max_len(1).map(run).collect();
    let mut context = vec![0.0; start * heads * head_width];
    for ((first, task), mixed) in tasks.iter().zip(mixed) {
        for (row, mixed) in (*first..).zip(mixed.chunks_exact(group)) {
            context[(row * kv_heads + task.kv_head) * group..][..group].copy_from_slice(mixed);
        }
    }
    Ok(context)
}

fn remember(rows: &[f32], attention: &Attention, placing: &Placing, span: &mut Span<Cache>) {
    let &Attention { heads, kv_heads, head_width, .. } = attention;
    let (mut key, mut halves) = (vec![0.0; head_width], Vec::with_capacity(head_width));
    span.cache.0.resize_with(kv_heads, Head::default);
    for (kv_head, Head { keys, values }) in span.cache.0.iter_mut().enumerate() {
        keys.resize((span.past + span.length).next_multiple_of(STRIP) * head_width, f16::from_bits(0));
        values.truncate(span.past * head_width);
        let tokens = rows.chunks_exact(rows.len() / span.length).zip(span.turns.chunks_exact(head_width));
        for (position, (row, turns)) in (span.past..).zip(tokens) {
            key.copy_from_slice(&row[(heads + kv_head) * head_width..][..head_width]);
            vectorised(
                #[inline(always)]
                || placing.place(&mut key, turns, 1.0),
            );
            let strip = &mut keys[position / STRIP * STRIP * head_width..];
            let halves = &mut halves.spare_capacity_mut()[..head_width];
            for (column, number) in strip.chunks_exact_mut(STRIP).zip(F32ToF16::new(&key, halves).dispatch()) {
                column[position % STRIP] = *number;
            }
            let value = &row[(heads + kv_heads + kv_head) * head_width..][..head_width];
            values.extend_from_slice(F32ToF16::new(value, halves).dispatch());
        }
    }
}

struct Task<'a> {
    /// The span's.
    rows: &'a [f32],
    attention: &'a Attention,
    placing: &'a Placing,
    span: &'a Span<'a, Cache>,
    kv_head: usize,
    tokens: Range<usize>,
}

impl Task<'_> {
    fn head(&self) -> &Head {
        &self.span.cache.0[self.kv_head]
    }
}

/// Memory is kept busy throughout: values are fetched while keys are read, and then the next task's keys.
struct Turn<'a> {
    task: &'a Task<'a>,
    next: &'a Head,
}

impl SimdOp for Turn<'_> {
    type Output = Vec<f32>;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> Vec<f32> {
        let Self { task, next } = self;
        let &Attention { heads, kv_heads, head_width, .. } = task.attention;
        let (group, stride) = (heads / kv_heads, task.rows.len() / task.span.length);
        let (mut queries, mut seen) = (Vec::with_capacity(task.tokens.len() * group * head_width), Vec::new());
        for token in task.tokens.clone() {
            let start = queries.len();
            queries.extend_from_slice(
                &task.rows[token * stride + task.kv_head * group * head_width..][..group * head_width],
            );
            for query in queries[start..].chunks_exact_mut(head_width) {
                let turns = &task.span.turns[token * head_width..][..head_width];
                task.placing.place(query, turns, LOG2_E / (head_width as f32).sqrt());
                seen.push(task.span.past + token + 1);
            }
        }
        let head = task.head();
        let mut scores = vec![0.0; TILE.min(seen.len()) * (task.span.past + task.tokens.end).next_multiple_of(STRIP)];
        for (queries, seen) in queries.chunks_mut(TILE * head_width).zip(seen.chunks(TILE)) {
            match seen.len() {
                1 => head.mix::<I, 1>(isa, queries, seen, &mut scores, next),
                2 => head.mix::<I, 2>(isa, queries, seen, &mut scores, next),
                3 => head.mix::<I, 3>(isa, queries, seen, &mut scores, next),
                4 => head.mix::<I, 4>(isa, queries, seen, &mut scores, next),
                5 => head.mix::<I, 5>(isa, queries, seen, &mut scores, next),
                _ => head.mix::<I, TILE>(isa, queries, seen, &mut scores, next),
            }
        }
        queries
    }
}

impl Head {
    /// Replaces each query by its blend of the values. `seen` is how many tokens each may see, and never falls.
    #[inline(always)]
    fn mix<I: Isa, const ROWS: usize>(
        &self,
        isa: I,
        queries: &mut [f32],
        seen: &[usize],
        scores: &mut [f32],
        next: &Self,
    ) {
        let (width, most, lanes) = (queries.len() / ROWS, seen[ROWS - 1], isa.f16().len());
        let padded = most.next_multiple_of(STRIP);
        for key in (0..padded).step_by(lanes) {
            let (at, left) = (key / STRIP * STRIP * width, array::from_fn(|row| &queries[row * width..][..width]));
            let ahead = self.values.as_ptr().wrapping_add(at);
            multiply::<I, ROWS>(
                isa,
                left,
                (&self.keys[at + key % STRIP..], STRIP),
                (&mut scores[key..], padded),
                ahead,
            );
        }
        let mut sums = [0.0; ROWS];
        for ((scores, &seen), sum) in scores.chunks_exact_mut(padded).zip(seen).zip(&mut sums) {
            scores[seen..].fill(f32::MIN);
            *sum = exponentiate(isa, scores);
        }
        for column in (0..width).step_by(lanes) {
            let ahead = next.keys.as_ptr().wrapping_add(column);
            let left = array::from_fn(|row| &scores[row * padded..][..most]);
            multiply::<I, ROWS>(isa, left, (&self.values[column..], width), (&mut queries[column..], width), ahead);
        }
        for (blend, share) in queries.chunks_exact_mut(width).zip(sums.map(f32::recip)) {
            for x in blend {
                *x *= share;
            }
        }
    }
}

/// `product = left * right`, for as many columns as one vector of 16-bit numbers holds. As much is fetched `ahead`.
#[inline(always)]
fn multiply<I: Isa, const ROWS: usize>(
    isa: I,
    left: [&[f32]; ROWS],
    (right, right_stride): (&[f16], usize),
    (product, product_stride): (&mut [f32], usize),
    ahead: *const f16,
) {
    let (ops, halves, depth) = (isa.f32(), isa.f16(), left[0].len());
    assert!(left.iter().all(|row| row.len() == depth) && right.len() >= (depth - 1) * right_stride + halves.len());
    let mut sums = [[ops.zero(); 2]; ROWS];
    for at in 0..depth {
        halves.prefetch(ahead.wrapping_add(at * right_stride));
        // SAFETY: by the assertion, `right` has a vector in each of `depth` rows.
        let strip = unsafe { halves.load_ptr(right.as_ptr().add(at * right_stride)) };
        let (low, high) = (halves.extend_low(strip), halves.extend_high(strip));
        for (sums, row) in sums.iter_mut().zip(left) {
            // SAFETY: each row has `depth` numbers.
            let factor = ops.splat(unsafe { *row.get_unchecked(at) });
            *sums = [ops.mul_add(factor, low, sums[0]), ops.mul_add(factor, high, sums[1])];
        }
    }
    for (row, sums) in sums.into_iter().enumerate() {
        ops.store(sums[0], &mut product[row * product_stride..]);
        ops.store(sums[1], &mut product[row * product_stride + ops.len()..]);
    }
}
