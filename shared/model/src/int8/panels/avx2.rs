//! Tiles on AVX2.

use std::arch::x86_64::*;

use super::{Columns, Instructions, PANEL, Panels, Results, Rows, Step};

pub(super) fn detect() -> Option<Instructions> {
    (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")).then_some(Instructions {
        name: "AVX2",
        // Pairs of products are added in 16 bits, which full-range weights would overflow.
        weight_bits: 7,
        // Sixteen registers hold ten sums beside the operands, so only a low tile takes several planes at once.
        tiles: &[tile::<1, 4>, tile::<2, 2>, tile::<3, 1>, tile::<4, 1>, tile::<5, 1>],
    })
}

#[target_feature(enable = "avx2,fma")]
unsafe fn tile<const ROWS: usize, const PLANES: usize>(
    panels: &Panels,
    rows: &Rows,
    columns: &Columns,
    first_row: usize,
    panel: usize,
    (ahead, pace): (usize, usize),
    y: Results,
) {
    let (depth, plane, outputs) = (panels.inputs / 4, panels.steps.len() / 4, columns.scales.len());
    let levels = rows.levels[first_row * panels.inputs..][..ROWS * panels.inputs].as_ptr().cast::<i32>();
    for first_plane in (0..4).step_by(PLANES) {
        let mut ahead = panels.steps[first_plane * plane..].as_ptr().cast::<i8>().wrapping_add(ahead);
        let planes: [_; PLANES] = std::array::from_fn(|at| {
            panels.steps[(first_plane + at) * plane + panel * depth..][..depth].as_ptr().cast::<[__m256i; 2]>()
        });
        let mut products = [[[_mm256_setzero_si256(); 2]; PLANES]; ROWS];
        for at in 0..depth {
            for (which, steps) in planes.iter().enumerate() {
                _mm_prefetch::<_MM_HINT_T1>(ahead.wrapping_add(which * plane * size_of::<Step>()));
                // SAFETY: each plane has `depth` steps of this panel, each with two vectors' size and alignment.
                let weights = unsafe { steps.add(at).read() };
                for (row, products) in products.iter_mut().enumerate() {
                    // SAFETY: `levels` spans `ROWS` rows of `depth` fours.
                    let four = _mm256_set1_epi32(unsafe { levels.add(row * depth + at).read_unaligned() });
                    for (product, weights) in products[which].iter_mut().zip(weights) {
                        let sums = _mm256_madd_epi16(_mm256_maddubs_epi16(four, weights), _mm256_set1_epi16(1));
                        *product = _mm256_add_epi32(*product, sums);
                    }
                }
            }
            ahead = ahead.wrapping_add(pace);
        }

        let first = panel * PANEL + first_plane * 16;
        let [scales, sums, biases] =
            [&columns.scales, &columns.sums, &columns.biases].map(|all| all[first..][..16 * PLANES].as_ptr());
        for (row, products) in (first_row..).zip(products) {
            let (row_scale, offset) = (_mm256_set1_ps(rows.scales[row]), _mm256_set1_ps(rows.offsets[row]));
            let y = y.0.wrapping_add(row * outputs + first);
            for (at, &product) in (0..).step_by(8).zip(products.as_flattened()) {
                // SAFETY: each of the four pointers spans the outputs of these planes.
                unsafe {
                    let base = _mm256_fmadd_ps(offset, _mm256_loadu_ps(sums.add(at)), _mm256_loadu_ps(biases.add(at)));
                    let scaled = _mm256_mul_ps(_mm256_cvtepi32_ps(product), _mm256_loadu_ps(scales.add(at)));
                    _mm256_storeu_ps(y.add(at), _mm256_fmadd_ps(scaled, row_scale, base));
                }
            }
        }
    }
}
