//! Tiles on AVX-512 VNNI.

use std::arch::x86_64::*;

use super::{Columns, Instructions, PANEL, Panels, Results, Rows, Step};

pub(super) fn detect() -> Option<Instructions> {
    (is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vnni")).then_some(Instructions {
        name: "AVX-512 VNNI",
        weight_bits: 8,
        // The 24 sums of six rows, four vectors of weights and one of levels just fit the registers.
        tiles: &[tile::<1>, tile::<2>, tile::<3>, tile::<4>, tile::<5>, tile::<6>],
    })
}

#[target_feature(enable = "avx512f,avx512vnni")]
unsafe fn tile<const ROWS: usize>(
    panels: &Panels,
    rows: &Rows,
    columns: &Columns,
    first_row: usize,
    panel: usize,
    (ahead, pace): (usize, usize),
    y: Results,
) {
    let mut ahead = panels.steps.as_ptr().cast::<i8>().wrapping_add(ahead);
    let depth = panels.inputs / 4;
    let levels = rows.levels[first_row * panels.inputs..][..ROWS * panels.inputs].as_ptr().cast::<i32>();
    let mut products = [[_mm512_setzero_si512(); 4]; ROWS];
    let plane = panels.steps.len() / 4;
    let planes = [0, 1, 2, 3].map(|at| panels.steps[at * plane + panel * depth..][..depth].as_ptr().cast::<__m512i>());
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
