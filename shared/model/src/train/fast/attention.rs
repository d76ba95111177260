//! Attention with rotary positions over a [`Tree`], forward and backward. Backward computes the scores again.

use std::ops::Range;

use rten_simd::SimdOp;
use rten_vecmath::Softmax;

use super::dot;
use super::product::{LANES, View, add_product, product};
use crate::int8::vectorised;
use crate::train::tree::{Branch, Tree};

/// Queries at a time. They skip the keys that lie after all of them.
const BLOCK: usize = 32;

#[derive(Clone, Copy)]
pub struct Heads {
    pub queries: usize,
    pub keys: usize,
    pub width: usize,
    /// Whether a token sees only those before it.
    pub is_causal: bool,
}

/// What one key head holds for a branch: a row for each token in its sight.
struct Context {
    keys: Vec<f32>,
    values: Vec<f32>,
    turned_keys: Vec<f32>,
    padded: usize,
}

/// Some queries of one head, with the number of keys that the last of them sees.
struct Block {
    rows: Range<usize>,
    column: usize,
    seen: usize,
}

impl Heads {
    /// Of a row of queries, keys and values.
    pub fn row(self) -> usize {
        (self.queries + 2 * self.keys) * self.width
    }

    pub fn merged(self) -> usize {
        self.queries * self.width
    }

    /// Turns queries and keys by their rows' angles; with a `direction` of -1, back. It also scales the queries.
    pub fn rotate(self, qkv: &mut [f32], angles: &[f32], direction: f32) {
        let (half, scale) = (self.width / 2, (self.width as f32).sqrt().recip());
        vectorised(
            #[inline(always)]
            || {
                for (row, angles) in qkv.chunks_exact_mut(self.row()).zip(angles.chunks_exact(self.width)) {
                    let (cosines, sines) = angles.split_at(half);
                    for (at, head) in row.chunks_exact_mut(self.width).take(self.queries + self.keys).enumerate() {
                        let (scale, (low, high)) =
                            (if at < self.queries { scale } else { 1.0 }, head.split_at_mut(half));
                        for ((low, high), (cos, sin)) in low.iter_mut().zip(high).zip(cosines.iter().zip(sines)) {
                            let (cos, sin) = (cos * scale, sin * scale * direction);
                            (*low, *high) = (*low * cos - *high * sin, *high * cos + *low * sin);
                        }
                    }
                }
            },
        );
    }

    /// `qkv` is rotated.
    pub fn attend(self, qkv: &[f32], tree: &Tree) -> Vec<f32> {
        let mut mixed = vec![0.0; tree.tokens.len() * self.merged()];
        for (branch, head) in self.groups(tree) {
            let context = self.context(qkv, branch, head);
            for block in self.blocks(branch, head) {
                let (shares, width) = self.shares(qkv, &context, &block);
                add_product(
                    &mut mixed[block.rows.start * self.merged() + block.column..],
                    self.merged(),
                    View::new(&shares, block.rows.len(), block.seen, width),
                    self.first(&context.values, block.seen),
                );
            }
        }
        mixed
    }

    /// The gradient of the rotated `qkv`, from that of what [`Self::attend`] gave.
    pub fn backward(self, qkv: &[f32], tree: &Tree, gradient: &[f32]) -> Vec<f32> {
        let mut of_qkv = vec![0.0; qkv.len()];
        for (branch, head) in self.groups(tree) {
            let context = self.context(qkv, branch, head);
            let (turned_values, _) = View::whole(&context.values, self.width).turned();
            let (mut of_keys, mut of_values) = (vec![0.0; context.keys.len()], vec![0.0; context.keys.len()]);
            for block in self.blocks(branch, head) {
                let (shares, width) = self.shares(qkv, &context, &block);
                let of_mixed = self.part(gradient, self.merged(), &block);
                let mut of_scores = product(of_mixed, View::new(&turned_values, self.width, width, context.padded));
                for (of_scores, shares) in of_scores.chunks_exact_mut(width).zip(shares.chunks_exact(width)) {
                    let mean = dot(of_scores, shares);
                    of_scores
                        .iter_mut()
                        .zip(shares)
                        .for_each(|(of_score, share)| *of_score = share * (*of_score - mean));
                }
                let [shares, of_scores] =
                    [&shares, &of_scores].map(|all| View::new(all, block.rows.len(), block.seen, width));
                let of_queries = &mut of_qkv[block.rows.start * self.row() + block.column..];
                add_product(of_queries, self.row(), of_scores, self.first(&context.keys, block.seen));
                add_product(&mut of_keys, self.width, of_scores.transposed(), self.part(qkv, self.row(), &block));
                add_product(&mut of_values, self.width, shares.transposed(), of_mixed);
            }
            for (found, column) in [of_keys, of_values].iter().zip(self.columns(head)) {
                for (row, found) in branch.sight.iter().zip(found.chunks_exact(self.width)) {
                    of_qkv[row * self.row() + column..].iter_mut().zip(found).for_each(|(sum, part)| *sum += part);
                }
            }
        }
        of_qkv
    }

    fn groups(self, tree: &Tree) -> impl Iterator<Item = (&Branch, usize)> {
        tree.branches.iter().flat_map(move |branch| (0..self.keys).map(move |head| (branch, head)))
    }

    /// Where a key head's keys and values start in a row.
    fn columns(self, head: usize) -> [usize; 2] {
        [self.queries + head, self.queries + self.keys + head].map(|at| at * self.width)
    }

    fn context(self, qkv: &[f32], branch: &Branch, head: usize) -> Context {
        let [keys, values] = self.columns(head).map(|column| {
            let rows = branch.sight.iter().map(|row| &qkv[row * self.row() + column..][..self.width]);
            rows.collect::<Vec<_>>().concat()
        });
        let (turned_keys, padded) = View::whole(&keys, self.width).turned();
        Context { keys, values, turned_keys, padded }
    }

    /// Of the query heads that share this key head.
    fn blocks(self, branch: &Branch, head: usize) -> impl Iterator<Item = Block> {
        let sharing = self.queries / self.keys;
        (head * sharing..(head + 1) * sharing).flat_map(move |query| {
            branch.rows.clone().step_by(BLOCK).map(move |start| {
                let end = branch.rows.end.min(start + BLOCK);
                let unseen = if self.is_causal { branch.rows.end - end } else { 0 };
                Block { rows: start..end, column: query * self.width, seen: branch.sight.len() - unseen }
            })
        })
    }

    /// How each query divides its attention, and the width of those rows.
    fn shares(self, qkv: &[f32], context: &Context, block: &Block) -> (Vec<f32>, usize) {
        let width = block.seen.next_multiple_of(LANES);
        let keys = View::new(&context.turned_keys, self.width, width, context.padded);
        let mut scores = product(self.part(qkv, self.row(), block), keys);
        for (later, scores) in scores.chunks_exact_mut(width).rev().enumerate() {
            let (seen, unseen) = scores.split_at_mut(block.seen - if self.is_causal { later } else { 0 });
            Softmax::new_mut(seen).dispatch();
            unseen.fill(0.0);
        }
        (scores, width)
    }

    fn part<'a>(self, all: &'a [f32], step: usize, block: &Block) -> View<'a> {
        View::new(&all[block.rows.start * step + block.column..], block.rows.len(), self.width, step)
    }

    fn first(self, rows: &[f32], count: usize) -> View<'_> {
        View::new(rows, count, self.width, self.width)
    }
}
