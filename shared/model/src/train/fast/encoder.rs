//! An encoder with an adapter, on the decoder's products: over `Fast` it learns, and over `Int8` it serves.

use std::collections::BTreeMap;
use std::f32::consts::{FRAC_1_SQRT_2, TAU};

use candle_core::{Result, Tensor};
use rten_simd::SimdUnaryOp;
use rten_vecmath::{Erf, Exp, Gelu};

use super::attention::Heads;
use super::{dot, step};
use crate::int8::{matrix, read, vectorised};
use crate::train::tree::{Branch, Tree};
use crate::{Arithmetic, Change, DecoderArithmetic, Int8, Pair};

pub struct Tuned<A> {
    pub base: A,
    /// By the name of the matrix that each changes.
    pub pairs: BTreeMap<String, Pair>,
}

impl<A: DecoderArithmetic> Arithmetic for Tuned<A> {
    type Table = A::Table;
    /// Each pair with its first column.
    type Linear = (A::Linear, Vec<(usize, Pair)>);

    fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        self.base.tensor(name, shape)
    }

    fn table(&self, name: &str, rows: usize, width: usize) -> Result<A::Table> {
        self.base.table(name, rows, width)
    }

    fn linear(&self, names: &[String], inputs: usize, outputs: usize) -> Result<Self::Linear> {
        let parts = Vec::from_iter(names.iter().map(|name| (name.clone(), outputs)));
        let pairs =
            names.iter().enumerate().filter_map(|(at, name)| Some((at * outputs, self.pairs.get(name)?.clone())));
        Ok((self.base.linear(&parts, inputs, true)?, pairs.collect()))
    }

    fn look_up(table: &A::Table, rows: &[u32]) -> Result<Tensor> {
        A::look_up(table, rows)
    }

    fn project((linear, pairs): &Self::Linear, x: &Tensor) -> Result<Tensor> {
        let rows = x.dim(0)?;
        let changes = pairs.iter().map(|(column, pair)| Change { rows: 0..rows, column: *column, pair, scale: 1.0 });
        A::project(linear, x, &Vec::from_iter(changes))
    }

    fn project_gelu(linear: &Self::Linear, x: &Tensor) -> Result<Tensor> {
        let x = Self::project(linear, x)?;
        let mut y = read(&x, <[f32]>::to_vec)?;
        Gelu {}.map_mut(&mut y);
        step(&x, matrix(y, x.dim(1)?)?, |x, gradient| {
            let mut of_x = Vec::from_iter(x.iter().map(|x| x * FRAC_1_SQRT_2));
            let mut bell = Vec::from_iter(x.iter().map(|x| (-0.5 * x * x).max(-80.0)));
            Erf {}.map_mut(&mut of_x);
            Exp {}.map_mut(&mut bell);
            let height = TAU.sqrt().recip();
            for ((of_x, bell), (x, gradient)) in of_x.iter_mut().zip(bell).zip(x.iter().zip(gradient)) {
                *of_x = gradient * (0.5 + 0.5 * *of_x + x * bell * height);
            }
            of_x
        })
    }

    fn add_norm(x: &Tensor, residual: &Tensor, gain: &Tensor, bias: &Tensor, epsilon: f32) -> Result<Tensor> {
        let y = Int8::add_norm(x, residual, gain, bias, epsilon)?;
        if !x.track_op() {
            return Ok(y);
        }
        let gain = gain.to_vec1::<f32>()?;
        step(&(x + residual)?, y, move |x, gradient| {
            let (mut of_x, mut x, width) = (gradient.to_vec(), x.to_vec(), gain.len());
            let evenly = vec![1.0 / width as f32; width];
            vectorised(
                #[inline(always)]
                || {
                    for (of_x, x) in of_x.chunks_exact_mut(width).zip(x.chunks_exact_mut(width)) {
                        let mean = dot(x, &evenly);
                        x.iter_mut().for_each(|x| *x -= mean);
                        let scale = (dot(x, x) / width as f32 + epsilon).sqrt().recip();
                        of_x.iter_mut().zip(&gain).for_each(|(of_x, gain)| *of_x *= gain * scale);
                        let (level, along) = (dot(of_x, &evenly), dot(of_x, x) * scale * scale / width as f32);
                        of_x.iter_mut().zip(x).for_each(|(of_x, x)| *of_x -= level + along * *x);
                    }
                },
            );
            of_x
        })
    }

    fn attend(qkv: &Tensor, lengths: &[usize], heads: usize) -> Result<Tensor> {
        let heads = Heads { queries: heads, keys: heads, width: qkv.dim(1)? / 3 / heads, is_causal: false };
        let mut end = 0;
        let branches = lengths.iter().map(|length| {
            end += length;
            Branch { rows: end - length..end, sight: (end - length..end).collect() }
        });
        let tree = Tree { branches: branches.collect(), ..Tree::default() };
        let with_scaled_queries = move |mut qkv: Vec<f32>| {
            let scale = (heads.width as f32).sqrt().recip();
            qkv.chunks_exact_mut(heads.row())
                .for_each(|row| row[..heads.merged()].iter_mut().for_each(|x| *x *= scale));
            qkv
        };
        step(qkv, <Int8 as Arithmetic>::attend(qkv, lengths, heads.queries)?, move |qkv, gradient| {
            with_scaled_queries(heads.backward(&with_scaled_queries(qkv.to_vec()), &tree, gradient))
        })
    }
}
