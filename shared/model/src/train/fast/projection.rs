//! A frozen matrix with adapters on it, as one step in the graph.

use std::sync::Arc;

use candle_core::{CpuStorage, CustomOp2, Device, Layout, Result, Shape, Tensor, bail};
use rten_simd::SimdOp;
use rten_vecmath::MinMax;

use super::Computed;
use super::product::{LANES, View, add_product, product};
use crate::int8::read;
use crate::{Change, DecoderArithmetic, Int8, Matrix, Pair};

pub struct Frozen {
    pub forward: Matrix,
    pub backward: Arc<Backward>,
}

pub enum Backward {
    Transpose(Matrix),
    /// The head's rows, and their number. A gradient of scores is a few peaks among thousands of numbers near zero.
    /// In 8 bits those would all be rounded the same way, and their errors would add up to more than the peaks.
    Head(<Int8 as DecoderArithmetic>::Table, usize),
}

/// Words whose gradient is a smaller share than this of their row's largest are left out.
const FAINTEST: f32 = 1e-4;

impl Backward {
    fn apply(&self, gradient: &[f32]) -> Result<Vec<f32>> {
        match self {
            Self::Transpose(transpose) => transpose.apply(gradient),
            Self::Head(table, words) => {
                let rows = gradient.chunks_exact(*words).map(|scores| {
                    let (words, shares) = peaks(scores);
                    let rows = Int8::look_up(table, &words)?;
                    let width = rows.dim(1)?;
                    read(&rows, |rows| product(View::whole(&shares, words.len()), View::whole(rows, width)))
                });
                Ok(rows.collect::<Result<Vec<_>>>()?.concat())
            }
        }
    }
}

/// Of a softmax's gradient, which sums to zero. So that these do too, the rivals take on the share of those left out.
fn peaks(gradient: &[f32]) -> (Vec<u32>, Vec<f32>) {
    let (least, most) = MinMax::new(gradient).dispatch();
    let floor = (FAINTEST * most.max(-least)).min(most).max(f32::MIN_POSITIVE);
    // The first word is always there, so that no product is empty.
    let kept = (0..).zip(gradient).filter(|&(word, part)| word == 0 || part.abs() >= floor);
    let (words, mut parts): (Vec<u32>, Vec<f32>) = kept.unzip();
    let rivals: f32 = parts.iter().filter(|&&part| part > 0.0).sum();
    parts.iter_mut().filter(|part| **part > 0.0).for_each(|part| *part = -least.min(0.0) * (*part / rivals));
    (words, parts)
}

struct Projected {
    y: Computed,
    backward: Arc<Backward>,
    /// Each with its first column and its scale.
    pairs: Vec<(Pair, usize, f32)>,
}

impl Frozen {
    pub fn project(&self, x: &Tensor, changes: &[Change]) -> Result<Tensor> {
        let y = Int8::project(&self.forward, x, changes)?;
        let learning = changes.iter().map(|change| change.pair).filter(|pair| pair.up.track_op());
        let halves = learning.flat_map(|pair| [&pair.down, &pair.up]).map(Tensor::flatten_all);
        let halves = halves.collect::<Result<Vec<_>>>()?;
        if halves.is_empty() && !x.track_op() {
            return Ok(y);
        }
        if changes
            .iter()
            .any(|change| change.rows.len() != x.dims()[0] || !change.pair.up.dims()[1].is_multiple_of(LANES))
        {
            bail!("in training, an adapter covers every row, and widths are multiples of {LANES}");
        }
        // An operation has a fixed number of arguments, so the variables go in, and their gradients out, end to end.
        let variables = if halves.is_empty() { Tensor::new(0f32, &Device::Cpu)? } else { Tensor::cat(&halves, 0)? };
        let pairs = changes.iter().map(|change| (change.pair.clone(), change.column, change.scale)).collect();
        x.apply_op2(&variables, Projected { y: Computed::from(y), backward: self.backward.clone(), pairs })
    }
}

impl CustomOp2 for Projected {
    fn name(&self) -> &'static str {
        "adapted projection"
    }

    fn cpu_fwd(&self, _: &CpuStorage, _: &Layout, _: &CpuStorage, _: &Layout) -> Result<(CpuStorage, Shape)> {
        self.y.take()
    }

    fn bwd(&self, x: &Tensor, _: &Tensor, y: &Tensor, gradient: &Tensor) -> Result<(Option<Tensor>, Option<Tensor>)> {
        let (inputs, outputs, is_wanted) = (x.dim(1)?, y.dim(1)?, x.track_op());
        let both = |x: &[f32], gradient: &[f32]| -> Result<_> {
            let mut of_x = is_wanted.then(|| self.backward.apply(gradient)).transpose()?;
            let mut of_variables = Vec::new();
            for (pair, column, scale) in &self.pairs {
                let of_y = View::new(&gradient[*column..], x.len() / inputs, pair.up.dim(1)?, outputs);
                through(pair, *scale, View::whole(x, inputs), of_y, of_x.as_deref_mut(), &mut of_variables)?;
            }
            Ok((of_x, of_variables))
        };
        let (of_x, of_variables) = read(&gradient.contiguous()?, |gradient| read(x, |x| both(x, gradient)))???;
        let count = of_variables.len();
        Ok((
            of_x.map(|of_x| Tensor::from_vec(of_x, x.shape(), &Device::Cpu)).transpose()?,
            (count > 0).then(|| Tensor::from_vec(of_variables, count, &Device::Cpu)).transpose()?,
        ))
    }
}

/// Adds one pair's part to the gradient of `x`, and if the pair is learning, appends the gradients of its halves.
fn through(
    pair: &Pair,
    scale: f32,
    x: View,
    of_y: View,
    of_x: Option<&mut [f32]>,
    of_variables: &mut Vec<f32>,
) -> Result<()> {
    let ((rank, inputs), outputs) = (pair.down.dims2()?, pair.up.dim(1)?);
    let padded = rank.next_multiple_of(LANES);
    let narrowed = |wide: View, half: &Tensor, width| {
        let (turned, _) = read(half, |half| View::whole(half, width).turned())?;
        let mut narrow = product(wide, View::whole(&turned, padded));
        narrow.iter_mut().for_each(|number| *number *= scale);
        Result::Ok(narrow)
    };
    let of_narrow = narrowed(of_y, &pair.up, outputs)?;
    let rows = of_narrow.len() / padded;
    let of_narrow = View::new(&of_narrow, rows, rank, padded);
    if let Some(of_x) = of_x {
        read(&pair.down, |down| add_product(of_x, inputs, of_narrow, View::whole(down, inputs)))?;
    }
    if pair.up.track_op() {
        let narrow = narrowed(x, &pair.down, inputs)?;
        of_variables.extend(product(of_narrow.transposed(), x));
        of_variables.extend(product(View::new(&narrow, rows, rank, padded).transposed(), of_y));
    }
    Ok(())
}
