//! The arithmetic that serves: 8-bit matrix products and fused steps on the CPU, chosen at run time.
//!
//! Every step treats a row by itself or within its own text, so a result never depends on the rest of the batch.

mod attention;
mod linear;
#[cfg(target_arch = "x86_64")]
mod vnni;

use std::path::Path;
use std::sync::Arc;

use candle_core::safetensors::MmapedSafetensors;
use candle_core::{DType, Device, Result, Storage, Tensor, bail};
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::{Gelu, Sum, SumSquareSub};

use crate::Arithmetic;
use linear::{Kernel, Linear};

/// A mapped file of 32-bit weights. Matrices are quantised as they load; tables stay in the file.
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
        // SAFETY: a model file is put in place by renaming, and never written to afterwards.
        let file = unsafe { MmapedSafetensors::new(path)? };
        Ok(Self { file: Arc::new(file), kernel: Kernel::best() })
    }

    /// The kernel that this CPU gets.
    pub fn kernel_name() -> String {
        Kernel::best().name()
    }

    fn bytes(&self, name: &str, shape: &[usize]) -> Result<&[u8]> {
        let view = self.file.get(name)?;
        if view.shape() != shape || DType::try_from(view.dtype())? != DType::F32 {
            bail!("{name} is {:?} {:?}, not F32 {shape:?}", view.dtype(), view.shape());
        }
        Ok(view.data())
    }
}

impl Arithmetic for Int8 {
    type Table = Table;
    type Linear = Linear;

    fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        Tensor::from_vec(floats(self.bytes(name, shape)?).collect(), shape, &Device::Cpu)
    }

    fn table(&self, name: &str, rows: usize, width: usize) -> Result<Table> {
        self.bytes(name, &[rows, width])?;
        Ok(Table { file: self.file.clone(), name: name.to_owned(), width })
    }

    fn linear(&self, names: &[String], inputs: usize, outputs: usize) -> Result<Linear> {
        if inputs == 0 || !inputs.is_multiple_of(64) || !outputs.is_multiple_of(64) {
            bail!("the widths {inputs} and {outputs} are not multiples of 64");
        }
        let (mut rows, mut biases) = (Vec::new(), Vec::new());
        for name in names {
            rows.extend(self.bytes(&format!("{name}.weight"), &[outputs, inputs])?.chunks(4 * inputs));
            biases.extend(floats(self.bytes(&format!("{name}.bias"), &[outputs])?));
        }
        Ok(Linear::quantise(self.kernel, inputs, &rows, biases))
    }

    fn look_up(table: &Table, rows: &[u32]) -> Result<Tensor> {
        let (bytes, mut found) = (table.file.get(&table.name)?.data(), Vec::with_capacity(rows.len() * table.width));
        for &row in rows {
            let Some(row) = bytes.chunks(4 * table.width).nth(row as usize) else {
                bail!("{} has too few rows for the tokenizer", table.name);
            };
            found.extend(floats(row));
        }
        matrix(found, table.width)
    }

    fn project(linear: &Linear, x: &Tensor) -> Result<Tensor> {
        matrix(read(x, |x| linear.apply(x))??, linear.outputs())
    }

    fn project_gelu(linear: &Linear, x: &Tensor) -> Result<Tensor> {
        let mut y = read(x, |x| linear.apply(x))??;
        Gelu {}.map_mut(&mut y);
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
        matrix(read(qkv, |qkv| attention::Attention { qkv, lengths, heads, width }.dispatch())?, width)
    }
}

/// Safetensors does not promise that its numbers are aligned.
fn floats(bytes: &[u8]) -> impl Iterator<Item = f32> {
    bytes.as_chunks().0.iter().map(|&number| f32::from_le_bytes(number))
}

fn matrix(values: Vec<f32>, width: usize) -> Result<Tensor> {
    let rows = values.len() / width;
    Tensor::from_vec(values, (rows, width), &Device::Cpu)
}

/// Lends a tensor's numbers without copying them.
fn read<T>(tensor: &Tensor, reader: impl FnOnce(&[f32]) -> T) -> Result<T> {
    let (storage, layout) = tensor.storage_and_layout();
    match (&*storage, layout.contiguous_offsets()) {
        (Storage::Cpu(storage), Some((start, end))) => Ok(reader(&storage.as_slice()?[start..end])),
        _ => bail!("8-bit arithmetic needs contiguous tensors on the CPU"),
    }
}

/// Runs plain loops compiled for the widest vectors of this CPU. `work` must be `#[inline(always)]`.
fn vectorised<T>(work: impl FnOnce() -> T) -> T {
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
