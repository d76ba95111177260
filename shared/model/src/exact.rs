//! Full-precision arithmetic from those candle operations that have gradients; its fused ones have none.

use candle_core::{D, Module, Result, Tensor};
use candle_nn::ops::{layer_norm_slow, softmax};
use candle_nn::{Linear, VarBuilder};

use crate::Arithmetic;

/// Trains when its weights come from a `VarMap`.
pub struct Exact<'a>(pub VarBuilder<'a>);

impl Arithmetic for Exact<'_> {
    type Table = Tensor;
    /// Kept apart, since a joined copy would not follow an optimiser's steps.
    type Linear = Vec<Linear>;

    fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        self.0.get(shape, name)
    }

    fn table(&self, name: &str, rows: usize, width: usize) -> Result<Tensor> {
        self.tensor(name, &[rows, width])
    }

    fn linear(&self, names: &[String], inputs: usize, outputs: usize) -> Result<Vec<Linear>> {
        names.iter().map(|name| candle_nn::linear(inputs, outputs, self.0.pp(name))).collect()
    }

    fn look_up(table: &Tensor, rows: &[u32]) -> Result<Tensor> {
        table.index_select(&Tensor::new(rows, table.device())?, 0)
    }

    fn project(linear: &Vec<Linear>, x: &Tensor) -> Result<Tensor> {
        Tensor::cat(&linear.iter().map(|part| part.forward(x)).collect::<Result<Vec<_>>>()?, 1)
    }

    fn project_gelu(linear: &Vec<Linear>, x: &Tensor) -> Result<Tensor> {
        Self::project(linear, x)?.gelu_erf()
    }

    fn add_norm(x: &Tensor, residual: &Tensor, gain: &Tensor, bias: &Tensor, epsilon: f32) -> Result<Tensor> {
        layer_norm_slow(&(x + residual)?, gain, bias, epsilon)
    }

    fn attend(qkv: &Tensor, lengths: &[usize], heads: usize) -> Result<Tensor> {
        let width = qkv.dim(1)? / 3;
        let (mut contexts, mut start) = (Vec::new(), 0);
        for &length in lengths {
            let text = qkv.narrow(0, start, length)?.reshape((length, 3, heads, width / heads))?;
            let text = text.permute((1, 2, 0, 3))?.contiguous()?;
            let scores = (text.get(0)?.matmul(&text.get(1)?.t()?)? / ((width / heads) as f64).sqrt())?;
            let context = softmax(&scores, D::Minus1)?.matmul(&text.get(2)?)?;
            contexts.push(context.transpose(0, 1)?.reshape((length, width))?);
            start += length;
        }
        Tensor::cat(&contexts, 0)
    }
}
