//! A linear layer in 8 bits: weights with a scale per output, activations with a scale and an offset per row.

use candle_core::{Error, Result, bail};
use rayon::prelude::*;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_simd::SimdOp;
use rten_tensor::Matrix;
use rten_vecmath::MinMax;

#[cfg(target_arch = "x86_64")]
use super::panels::{Instructions, Panels};
use super::rotation::{self, Rotation};
use super::vectorised;

type Gemm = GemmExecutor<u8, i8, i32>;

#[derive(Clone, Copy)]
pub enum Kernel {
    #[cfg(target_arch = "x86_64")]
    Panels(Instructions),
    /// `rten-gemm`, which has kernels for Arm.
    Portable,
}

impl Kernel {
    pub fn best() -> Self {
        Self::available().next().unwrap_or(Self::Portable)
    }

    /// The fastest first.
    fn available() -> impl Iterator<Item = Self> {
        let kernels = std::iter::once(Self::Portable);
        #[cfg(target_arch = "x86_64")]
        let kernels = Instructions::available().map(Self::Panels).chain(kernels);
        kernels
    }

    pub fn name(self) -> String {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Panels(instructions) => instructions.name.to_owned(),
            Self::Portable => Gemm::new().kernel_name().to_owned(),
        }
    }

    pub fn weight_bits(self) -> u8 {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Panels(instructions) => instructions.weight_bits,
            Self::Portable if Gemm::new().may_saturate() => 7,
            Self::Portable => 8,
        }
    }

    fn largest_weight(self) -> f32 {
        f32::from((1_u8 << (self.weight_bits() - 1)) - 1)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Model {
    Encoder,
    /// Its inputs are rotated against outliers.
    Decoder,
}

impl Model {
    fn rotation(self, width: usize) -> Option<Rotation> {
        (self == Self::Decoder).then(|| Rotation::new(width))
    }
}

pub struct Linear {
    model: Model,
    inputs: usize,
    weights: Packed,
    columns: Columns,
}

enum Packed {
    #[cfg(target_arch = "x86_64")]
    Panels(Panels),
    Portable(PackedBMatrix<i8>),
}

/// What turns each output's integer product back into a number.
pub struct Columns {
    pub scales: Vec<f32>,
    /// Of the output's weights, as quantised.
    pub sums: Vec<f32>,
    pub biases: Vec<f32>,
}

/// Activations: each is its row's `offset + scale * level`.
pub struct Rows {
    pub levels: Vec<u8>,
    pub scales: Vec<f32>,
    pub offsets: Vec<f32>,
}

impl Linear {
    /// There is an output for each bias, and `read_row` gives its weights.
    pub fn quantise(
        kernel: Kernel,
        model: Model,
        inputs: usize,
        biases: Vec<f32>,
        read_row: impl Fn(usize, &mut [f32]) + Sync,
    ) -> Result<Self> {
        let (largest, outputs) = (kernel.largest_weight(), biases.len());
        if [inputs, outputs].iter().any(|&width| width == 0 || !width.is_multiple_of(rotation::BLOCK)) {
            bail!("the widths {inputs} and {outputs} are not multiples of {}", rotation::BLOCK);
        }
        let mut levels = vec![0; inputs * outputs];
        let rows = levels.par_chunks_mut(inputs).enumerate().with_min_len(model.task_rows());
        let quantise = |(row, rotation): &mut (Vec<f32>, Option<Rotation>), (at, levels): (usize, &mut [i8])| {
            vectorised(
                #[inline(always)]
                || {
                    read_row(at, row);
                    let row = rotation.as_mut().map_or(&row[..], |rotation| rotation.of(row));
                    let (min, max) = MinMax::new(row).dispatch();
                    let scale = (max.max(-min) / largest).max(f32::MIN_POSITIVE);
                    let inverse = scale.recip();
                    for (level, weight) in levels.iter_mut().zip(row) {
                        *level = nearest_byte(weight * inverse) as i8;
                    }
                    (scale, scale * levels.iter().map(|&level| i32::from(level)).sum::<i32>() as f32)
                },
            )
        };
        let (scales, sums) = rows.map_init(|| (vec![0.0; inputs], model.rotation(inputs)), quantise).unzip();
        let weights = match kernel {
            #[cfg(target_arch = "x86_64")]
            Kernel::Panels(instructions) => Packed::Panels(Panels::pack(instructions, &levels, inputs)),
            Kernel::Portable => {
                let by_output = Matrix::from_data([outputs, inputs], levels.as_slice());
                Packed::Portable(Gemm::new().prepack_b(by_output.transposed()))
            }
        };
        Ok(Self { model, inputs, weights, columns: Columns { scales, sums, biases } })
    }

    pub fn outputs(&self) -> usize {
        self.columns.biases.len()
    }

    pub fn apply(&self, x: &[f32]) -> Result<Vec<f32>> {
        let rows = Rows::quantise(self.model, x, self.inputs);
        match &self.weights {
            #[cfg(target_arch = "x86_64")]
            Packed::Panels(panels) => Ok(panels.multiply(&rows, &self.columns, self.model.cores())),
            Packed::Portable(weights) => self.multiply(&rows, weights),
        }
    }

    fn multiply(&self, rows: &Rows, weights: &PackedBMatrix<i8>) -> Result<Vec<f32>> {
        let levels = GemmInputA::Unpacked(Matrix::from_data([rows.scales.len(), self.inputs], rows.levels.as_slice()));
        let mut products = vec![0; rows.scales.len() * self.outputs()];
        Gemm::new()
            .gemm(&mut products, levels, GemmInputB::Packed(weights), GemmOptions::default())
            .map_err(Error::msg)?;
        let (Columns { scales, sums, biases }, mut y) = (&self.columns, Vec::with_capacity(products.len()));
        for ((products, row_scale), offset) in products.chunks(self.outputs()).zip(&rows.scales).zip(&rows.offsets) {
            let columns = products.iter().zip(scales).zip(sums).zip(biases);
            y.extend(columns.map(|(((&p, scale), sum), bias)| p as f32 * scale * row_scale + offset * sum + bias));
        }
        Ok(y)
    }
}

impl Rows {
    fn quantise(model: Model, x: &[f32], width: usize) -> Self {
        let mut levels = vec![0; x.len()];
        let rows = x.par_chunks(width).zip(levels.par_chunks_mut(width)).with_min_len(model.task_rows());
        let quantise = |rotation: &mut Option<Rotation>, (row, levels): (&[f32], &mut [u8])| {
            let row = rotation.as_mut().map_or(row, |rotation| rotation.of(row));
            vectorised(
                #[inline(always)]
                || {
                    let (min, max) = MinMax::new(row).dispatch();
                    let scale = ((max - min) / 255.0).max(f32::MIN_POSITIVE);
                    let inverse = scale.recip();
                    for (level, x) in levels.iter_mut().zip(row) {
                        *level = nearest_byte((x - min) * inverse);
                    }
                    (scale, min)
                },
            )
        };
        let (scales, offsets) = rows.map_init(|| model.rotation(width), quantise).unzip();
        Self { levels, scales, offsets }
    }
}

/// Adding 1.5 * 2^23 leaves the rounded number in the low bits. Unlike a saturating cast, this vectorises.
#[inline(always)]
fn nearest_byte(x: f32) -> u8 {
    (x + 12_582_912.0).to_bits() as u8
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wave(count: usize, step: f32) -> Vec<f32> {
        (0..count).map(|i| (i as f32 * step).sin()).collect()
    }

    fn dot(x: &[f32], w: &[f32]) -> f32 {
        x.iter().zip(w).map(|(x, w)| x * w).sum()
    }

    /// The product of the numbers as they are rounded, without a kernel.
    fn rounded_dot(kernel: Kernel, model: Model, x: &[f32], w: &[f32]) -> f32 {
        let Rows { levels, scales, offsets } = Rows::quantise(model, x, x.len());
        let x: Vec<_> = levels.iter().map(|&level| offsets[0] + scales[0] * f32::from(level)).collect();
        let w = model.rotation(w.len()).map_or(w.to_vec(), |mut rotation| rotation.of(w).to_vec());
        let step = w.iter().fold(0.0, |most, w| w.abs().max(most)) / kernel.largest_weight();
        dot(&x, &w.iter().map(|w| (w * step.recip()).round_ties_even() * step).collect::<Vec<_>>())
    }

    #[test]
    fn each_kernel_is_close_to_the_exact_product_for_any_number_of_rows() {
        let (inputs, outputs) = (192, 128);
        let (weights, biases) = (wave(inputs * outputs, 0.73), wave(outputs, 1.9));
        let row = |at: usize, row: &mut [f32]| row.copy_from_slice(&weights[at * inputs..][..inputs]);
        for (kernel, model) in Kernel::available().flat_map(|it| [(it, Model::Encoder), (it, Model::Decoder)]) {
            let linear = Linear::quantise(kernel, model, inputs, biases.clone(), row).unwrap();
            // Rotation gathers a wave into a few large weights, so rounding to 7 bits shows: it alone costs 0.58.
            let rotated = if kernel.weight_bits() == 7 { 0.65 } else { 0.5 };
            let bound = if model == Model::Encoder { 0.25 } else { rotated };
            for rows in 1..=13 {
                let mut x = wave(rows * inputs, 2.3);
                // A constant row has no range to scale by.
                x[..inputs].fill(0.5);
                let y = linear.apply(&x).unwrap();
                assert_eq!(y.len(), rows * outputs);
                for (i, y) in y.iter().enumerate() {
                    let (x, w) = (&x[i / outputs * inputs..][..inputs], &weights[i % outputs * inputs..][..inputs]);
                    for (product, bound) in [(dot(x, w), bound), (rounded_dot(kernel, model, x, w), 0.002)] {
                        let expected = product + biases[i % outputs];
                        assert!((y - expected).abs() < bound, "{}: {y} is not {expected}", kernel.name());
                    }
                }
            }
        }
    }
}
