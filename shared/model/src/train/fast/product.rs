//! Small 32-bit matrix products over parts of larger arrays, with no packing and no copies.

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

/// The widths of `right` and of the result are multiples of this: the widest vector.
pub const LANES: usize = 16;
const TILE: usize = 4;

/// A matrix that starts at `numbers[0]`.
#[derive(Clone, Copy)]
pub struct View<'a> {
    numbers: &'a [f32],
    rows: usize,
    columns: usize,
    row_step: usize,
    column_step: usize,
}

impl<'a> View<'a> {
    pub fn new(numbers: &'a [f32], rows: usize, columns: usize, row_step: usize) -> Self {
        assert!(rows > 0 && columns > 0 && (rows - 1) * row_step + columns <= numbers.len());
        Self { numbers, rows, columns, row_step, column_step: 1 }
    }

    pub fn whole(numbers: &'a [f32], columns: usize) -> Self {
        Self::new(numbers, numbers.len() / columns, columns, columns)
    }

    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, row_step: self.column_step, column_step: self.row_step, ..self }
    }

    /// A copy of the transpose that can stand on the right of a product, and the width to which zeros fill it.
    pub fn turned(self) -> (Vec<f32>, usize) {
        let width = self.rows.next_multiple_of(LANES);
        let mut turned = vec![0.0; self.columns * width];
        // A band of rows at a time, which stays in the cache.
        for first in (0..self.rows).step_by(LANES) {
            for (column, line) in turned.chunks_exact_mut(width).enumerate() {
                for (row, number) in (first..self.rows).zip(&mut line[first..first + LANES]) {
                    *number = self.numbers[row * self.row_step + column * self.column_step];
                }
            }
        }
        (turned, width)
    }
}

/// `sums += left * right`, where the rows of `sums` lie `step` apart.
pub fn add_product(sums: &mut [f32], step: usize, left: View, right: View) {
    assert!(left.columns == right.rows && right.column_step == 1 && right.columns.is_multiple_of(LANES));
    Product { sums, step, left, right }.dispatch();
}

pub fn product(left: View, right: View) -> Vec<f32> {
    let mut sums = vec![0.0; left.rows * right.columns];
    add_product(&mut sums, right.columns, left, right);
    sums
}

struct Product<'a> {
    sums: &'a mut [f32],
    step: usize,
    left: View<'a>,
    right: View<'a>,
}

impl SimdOp for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(mut self, isa: I) {
        let (lanes, width, mut column) = (isa.f32().len(), self.right.columns, 0);
        assert!(width.is_multiple_of(lanes));
        while column < width {
            // Only the widest instruction set has the registers for four vectors a row.
            column += match (width - column) / lanes {
                4.. if lanes == LANES => self.strip::<I, 4>(isa, column),
                2.. => self.strip::<I, 2>(isa, column),
                _ => self.strip::<I, 1>(isa, column),
            };
        }
    }
}

impl Product<'_> {
    /// Gives the number of columns done.
    #[inline(always)]
    fn strip<I: Isa, const VECTORS: usize>(&mut self, isa: I, column: usize) -> usize {
        let tiled = self.left.rows / TILE * TILE;
        for row in (0..tiled).step_by(TILE) {
            self.tile::<I, TILE, VECTORS>(isa, row, column);
        }
        for row in tiled..self.left.rows {
            self.tile::<I, 1, VECTORS>(isa, row, column);
        }
        VECTORS * isa.f32().len()
    }

    #[inline(always)]
    fn tile<I: Isa, const ROWS: usize, const VECTORS: usize>(&mut self, isa: I, first: usize, column: usize) {
        let (ops, left, right) = (isa.f32(), self.left, self.right);
        assert!(first + ROWS <= left.rows && column + VECTORS * ops.len() <= right.columns);
        let (mut sums, mut strip) = ([[ops.zero(); VECTORS]; ROWS], [ops.zero(); VECTORS]);
        for at in 0..left.columns {
            for (vector, numbers) in strip.iter_mut().enumerate() {
                let start = at * right.row_step + column + vector * ops.len();
                // SAFETY: a view's numbers cover its rows and columns, and by the assertions these are among them.
                *numbers = unsafe { ops.load_ptr(right.numbers.as_ptr().add(start)) };
            }
            for (row, sums) in sums.iter_mut().enumerate() {
                let place = (first + row) * left.row_step + at * left.column_step;
                // SAFETY: as above.
                let factor = ops.splat(unsafe { *left.numbers.get_unchecked(place) });
                for (sum, numbers) in sums.iter_mut().zip(strip) {
                    *sum = ops.mul_add(factor, numbers, *sum);
                }
            }
        }
        for (row, sums) in sums.into_iter().enumerate() {
            let line = &mut self.sums[(first + row) * self.step + column..][..VECTORS * ops.len()];
            for (sum, part) in sums.into_iter().zip(line.chunks_exact_mut(ops.len())) {
                ops.store(ops.add(ops.load(part), sum), part);
            }
        }
    }
}
