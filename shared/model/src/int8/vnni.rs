//! The 8-bit matrix product on AVX-512 VNNI, scaled back to numbers while it is still in registers.

use std::arch::x86_64::*;
use std::ops::Range;

use rayon::prelude::*;

use super::linear::{Columns, Rows};

/// Outputs in a panel: four vectors of sixteen.
const PANEL: usize = 64;
/// Rows at a time. Their 24 sums, four vectors of weights and one of levels just fit the registers.
const TILE: usize = 6;
/// How many bytes ahead a lone tile asks for its weights.
const LEAD: usize = 1024;

/// Proof that this CPU has the instructions.
#[derive(Clone, Copy)]
pub struct Supported(());

impl Supported {
    pub fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vnni")).then_some(Self(()))
    }
}

/// Four consecutive weights of each of sixteen outputs.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Step([[i8; 4]; 16]);

/// Weights in the order in which the kernel reads them.
pub struct Panels {
    /// In four planes, one for each vector of a panel: memory serves four streams faster than one.
    steps: Vec<Step>,
    inputs: usize,
}

/// Results, of which each thread writes its own panels.
#[derive(Clone, Copy)]
struct Results(*mut f32);

// SAFETY: no two threads are given the same panel.
unsafe impl Sync for Results {}

impl Panels {
    /// `levels` holds `inputs` weights for each output, and whole panels of outputs.
    pub fn pack(_: Supported, levels: &[i8], inputs: usize) -> Self {
        let (fours, depth) = (levels.as_chunks::<4>().0, inputs / 4);
        let mut steps = Vec::with_capacity(fours.len() / 16);
        for plane in 0..4 {
            for outputs in fours.chunks_exact(16 * depth).skip(plane).step_by(4) {
                steps.extend((0..depth).map(|step| Step(std::array::from_fn(|output| outputs[output * depth + step]))));
            }
        }
        Self { steps, inputs }
    }

    pub fn multiply(&self, rows: &Rows, columns: &Columns, cores: usize) -> Vec<f32> {
        let (count, outputs) = (rows.scales.len(), columns.scales.len());
        assert_eq!(outputs * self.inputs, self.steps.len() * size_of::<Step>());
        let (mut y, panels) = (Vec::with_capacity(count * outputs), outputs / PANEL);
        let (results, shares) = (&Results(y.as_mut_ptr()), cores.min(panels));
        (0..shares).into_par_iter().for_each(|share| {
            let panels = share * panels / shares..(share + 1) * panels / shares;
            // SAFETY: panels are made only with the proof that the CPU has these instructions. `y` has room for
            // every row, and the shares do not overlap.
            unsafe { self.multiply_panels(rows, columns, panels, *results) };
        });
        // SAFETY: the tiles have covered every row of every panel.
        unsafe { y.set_len(count * outputs) };
        y
    }

    unsafe fn multiply_panels(&self, rows: &Rows, columns: &Columns, panels: Range<usize>, y: Results) {
        let count = rows.scales.len();
        // Tiles of like height, since a low one cannot keep the multipliers busy.
        let tiles = count.div_ceil(TILE);
        for panel in panels {
            for at in 0..tiles {
                let (row, end) = (at * count / tiles, (at + 1) * count / tiles);
                let tile = match end - row {
                    1 => Self::tile::<1>,
                    2 => Self::tile::<2>,
                    3 => Self::tile::<3>,
                    4 => Self::tile::<4>,
                    5 => Self::tile::<5>,
                    _ => Self::tile::<TILE>,
                };
                // Between them the tiles fetch the next panel, so that memory and arithmetic work at once.
                let (bytes, pace) = (16 * self.inputs, size_of::<Step>().div_ceil(tiles));
                let ahead = if tiles == 1 { panel * bytes + LEAD } else { (panel + 1) * bytes + at * bytes / tiles };
                // SAFETY: as the caller promises.
                unsafe { tile(self, rows, columns, row, panel, (ahead, pace), y) };
            }
        }
    }

    /// Each step also asks for `pace` bytes of each plane, starting `ahead` bytes in.
    #[target_feature(enable = "avx512f,avx512vnni")]
    unsafe fn tile<const ROWS: usize>(
        &self,
        rows: &Rows,
        columns: &Columns,
        first_row: usize,
        panel: usize,
        (ahead, pace): (usize, usize),
        y: Results,
    ) {
        let mut ahead = self.steps.as_ptr().cast::<i8>().wrapping_add(ahead);
        let depth = self.inputs / 4;
        let levels = rows.levels[first_row * self.inputs..][..ROWS * self.inputs].as_ptr().cast::<i32>();
        let mut products = [[_mm512_setzero_si512(); 4]; ROWS];
        let plane = self.steps.len() / 4;
        let planes =
            [0, 1, 2, 3].map(|at| self.steps[at * plane + panel * depth..][..depth].as_ptr().cast::<__m512i>());
        for at in 0..depth {
            let mut weights = [_mm512_setzero_si512(); 4];
            for (vector, weights) in weights.iter_mut().enumerate() {
                _mm_prefetch::<_MM_HINT_T1>(ahead.wrapping_add(vector * plane * size_of::<Step>()));
                // SAFETY: each plane has `depth` steps of this panel, each with a vector's size and alignment.
                *weights = unsafe { planes[vector].add(at).read() };
            }
            ahead = ahead.wrapping_add(pace);
            for (row, products) in products.iter_mut().enumerate() {
                // SAFETY: `levels` spans `ROWS` rows of `depth` fours.
                let four = _mm512_set1_epi32(unsafe { levels.add(row * depth + at).read_unaligned() });
                for (product, weights) in products.iter_mut().zip(weights) {
                    *product = _mm512_dpbusd_epi32(*product, four, weights);
                }
            }
        }

        let (outputs, first) = (columns.scales.len(), panel * PANEL);
        let [scales, sums, biases] =
            [&columns.scales, &columns.sums, &columns.biases].map(|all| all[first..][..PANEL].as_ptr());
        for (row, products) in (first_row..).zip(products) {
            let (row_scale, offset) = (_mm512_set1_ps(rows.scales[row]), _mm512_set1_ps(rows.offsets[row]));
            let y = y.0.wrapping_add(row * outputs + first);
            for (at, product) in (0..PANEL).step_by(16).zip(products) {
                // SAFETY: each of the four pointers spans a panel.
                unsafe {
                    let base = _mm512_fmadd_ps(offset, _mm512_loadu_ps(sums.add(at)), _mm512_loadu_ps(biases.add(at)));
                    let scaled = _mm512_mul_ps(_mm512_cvtepi32_ps(product), _mm512_loadu_ps(scales.add(at)));
                    _mm512_storeu_ps(y.add(at), _mm512_fmadd_ps(scaled, row_scale, base));
                }
            }
        }
    }
}
