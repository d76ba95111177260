//! Weights as a file holds them: in 32 or 16 bits, and not always aligned.

use candle_core::{Result, bail};
use half::f16;
use safetensors::Dtype;
use safetensors::tensor::TensorView;

#[derive(Clone, Copy)]
pub enum Numbers<'a> {
    F32(&'a [[u8; 4]]),
    Bf16(&'a [[u8; 2]]),
    F16(&'a [[u8; 2]]),
}

impl<'a> Numbers<'a> {
    pub fn of(view: &TensorView<'a>) -> Result<Self> {
        let bytes = view.data();
        Ok(match view.dtype() {
            Dtype::F32 => Self::F32(bytes.as_chunks().0),
            Dtype::BF16 => Self::Bf16(bytes.as_chunks().0),
            Dtype::F16 => Self::F16(bytes.as_chunks().0),
            other => bail!("weights are {other:?}, not F32, BF16 or F16"),
        })
    }

    pub fn count(self) -> usize {
        match self {
            Self::F32(numbers) => numbers.len(),
            Self::Bf16(numbers) | Self::F16(numbers) => numbers.len(),
        }
    }

    /// Row `at` of a matrix as wide as `row`.
    #[inline(always)]
    pub fn read_row(self, at: usize, row: &mut [f32]) {
        #[inline(always)]
        fn convert<T: Copy>(numbers: &[T], at: usize, row: &mut [f32], widen: impl Fn(T) -> f32) {
            let numbers = &numbers[at * row.len()..][..row.len()];
            for (x, &number) in row.iter_mut().zip(numbers) {
                *x = widen(number);
            }
        }
        match self {
            Self::F32(numbers) => convert(numbers, at, row, f32::from_le_bytes),
            Self::Bf16(numbers) => {
                convert(numbers, at, row, |x| f32::from_bits(u32::from(u16::from_le_bytes(x)) << 16))
            }
            Self::F16(numbers) => convert(numbers, at, row, |x| f16::from_le_bytes(x).to_f32()),
        }
    }

    pub fn to_vec(self) -> Vec<f32> {
        let mut all = vec![0.0; self.count()];
        self.read_row(0, &mut all);
        all
    }
}
