//! The arithmetic that serves: 8-bit matrix products and fused steps on the CPU, chosen at run time.
//!
//! Every step treats a row by itself or within its own text, so a result never depends on the rest of the batch.

mod attention;
mod causal;
pub(crate) mod cores;
mod decoding;
mod linear;
mod low_rank;
pub(crate) mod numbers;
#[cfg(target_arch = "x86_64")]
mod panels;
mod rotation;
mod softmax;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use candle_core::safetensors::MmapedSafetensors;
use candle_core::{Device, Result, Storage, Tensor, bail};
use rayon::prelude::*;
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::{Gelu, Sum, SumSquareSub};

use crate::Arithmetic;
pub use decoding::Matrix;
use linear::{Kernel, Linear, Model};
use numbers::Numbers;

/// Mapped files of weights. Matrices are quantised as they load; tables stay in the file.
pub struct Int8 {
    file: Arc<MmapedSafetensors>,
    kernel: Kernel,
}

pub struct Table {
    file: Arc<MmapedSafetensors>,
    name: String,
    width: usize,
}

impl Int8 {
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_shards(&[path.to_owned()])
    }

    pub fn open_shards(paths: &[PathBuf]) -> Result<Self> {
        // SAFETY: a model file is put in place by renaming, and never written to afterwards.
        let file = unsafe { MmapedSafetensors::multi(paths)? };
        Ok(Self { file: Arc::new(file), kernel: Kernel::best() })
    }

    /// The kernel that this CPU gets.
    pub fn kernel_name() -> String {
        Kernel::best().name()
    }

    /// 8, or 7 on a processor whose products would overflow.
    pub fn weight_bits() -> u8 {
        Kernel::best().weight_bits()
    }

    fn numbers(&self, name: &str, shape: &[usize]) -> Result<Numbers<'_>> {
        let view = self.file.get(name)?;
        if view.shape() != shape {
            bail!("{name} is {:?}, not {shape:?}", view.shape());
        }
        Numbers::of(&view)
    }

    fn joined(&self, model: Model, parts: &[(String, usize)], inputs: usize, has_bias: bool) -> Result<Linear> {
        let (mut rows, mut biases) = (Vec::new(), Vec::new());
        for &(ref name, outputs) in parts {
            let weights = self.numbers(&format!("{name}.weight"), &[outputs, inputs])?;
            rows.extend((0..outputs).map(|row| (weights, row)));
            if has_bias {
                biases.extend(self.numbers(&format!("{name}.bias"), &[outputs])?.to_vec());
            }
        }
        biases.resize(rows.len(), 0.0);
        Linear::quantise(
            self.kernel,
            model,
            inputs,
            biases,
            #[inline(always)]
            |at, row| rows[at].0.read_row(rows[at].1, row),
        )
    }
}

impl Arithmetic for Int8 {
    type Table = Table;
    type Linear = Linear;

    fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        Tensor::from_vec(self.numbers(name, shape)?.to_vec(), shape, &Device::Cpu)
    }

    fn table(&self, name: &str, rows: usize, width: usize) -> Result<Table> {
        self.numbers(name, &[rows, width])?;
        Ok(Table { file: self.file.clone(), name: name.to_owned(), width })
    }

    fn linear(&self, names: &[String], inputs: usize, outputs: usize) -> Result<Linear> {
        let parts: Vec<_> = names.iter().map(|name| (name.clone(), outputs)).collect();
        self.joined(Model::Encoder, &parts, inputs, true)
    }

    fn look_up(table: &Table, rows: &[u32]) -> Result<Tensor> {
        let (numbers, mut found) = (Numbers::of(&table.file.get(&table.name)?)?, vec![0.0; rows.len() * table.width]);
        for (&row, found) in rows.iter().zip(found.chunks_exact_mut(table.width)) {
            if row as usize >= numbers.count() / table.width {
                bail!("{} has too few rows for the tokenizer", table.name);
            }
            numbers.read_row(row as usize, found);
        }
        matrix(found, table.width)
    }

    fn project(linear: &Linear, x: &Tensor) -> Result<Tensor> {
        matrix(read(x, |x| linear.apply(x))??, linear.outputs())
    }

    fn project_gelu(linear: &Linear, x: &Tensor) -> Result<Tensor> {
        let mut y = read(x, |x| linear.apply(x))??;
        y.par_chunks_mut(linear.outputs())
            .with_min_len(Model::Encoder.task_rows())
            .for_each(|row| Gelu {}.map_mut(row));
        matrix(y, linear.outputs())
    }

    fn add_norm(x: &Tensor, residual: &Tensor, gain: &Tensor, bias: &Tensor, epsilon: f32) -> Result<Tensor> {
        let (gain, bias) = (gain.to_vec1::<f32>()?, bias.to_vec1::<f32>()?);
        let mut y: Vec<f32> = read(x, |x| read(residual, |r| x.iter().zip(r).map(|(x, r)| x + r).collect()))??;
        vectorised(
            #[inline(always)]
            || {
                for row in y.chunks_mut(gain.len()) {
                    let mean = Sum::new(row).dispatch() / row.len() as f32;
                    let variance = SumSquareSub::new(row, mean).dispatch() / row.len() as f32;
                    let scale = (variance + epsilon).sqrt().recip();
                    for ((x, gain), bias) in row.iter_mut().zip(&gain).zip(&bias) {
                        *x = (*x - mean) * scale * gain + bias;
                    }
                }
            },
        );
        matrix(y, gain.len())
    }

    fn attend(qkv: &Tensor, lengths: &[usize], heads: usize) -> Result<Tensor> {
        let width = qkv.dim(1)? / 3;
        if !(width / heads).is_multiple_of(attention::STRIP) {
            bail!("a head's width is not a multiple of {}", attention::STRIP);
        }
        matrix(read(qkv, |qkv| attention::attend(qkv, lengths, heads, width))?, width)
    }
}

pub(crate) fn matrix(values: Vec<f32>, width: usize) -> Result<Tensor> {
    let rows = values.len() / width;
    Tensor::from_vec(values, (rows, width), &Device::Cpu)
}

/// Lends a tensor's numbers without copying them.
pub(crate) fn read<T>(tensor: &Tensor, reader: impl FnOnce(&[f32]) -> T) -> Result<T> {
    let (storage, layout) = tensor.storage_and_layout();
    match (&*storage, layout.contiguous_offsets()) {
        (Storage::Cpu(storage), Some((start, end))) => Ok(reader(&storage.as_slice()?[start..end])),
        _ => bail!("8-bit arithmetic needs contiguous tensors on the CPU"),
    }
}

/// Runs plain loops compiled for the widest vectors of this CPU. `work` must be `#[inline(always)]`.
pub(crate) fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    struct Work<F>(F);
    impl<T, F: FnOnce() -> T> SimdOp for Work<F> {
        type Output = T;

        #[inline(always)]
        fn eval<I: Isa>(self, _: I) -> T {
            self.0()
        }
    }
    Work(work).dispatch()
}
