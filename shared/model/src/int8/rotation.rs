//! The Hadamard transform of each block of 64 numbers.
//!
//! A decoder's activations have a few numbers far larger than the rest, and those would set the step of 8-bit
//! rounding. The transform spreads each over its block. Done to weights and activations alike, it leaves their product
//! as it was.

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

pub const BLOCK: usize = 64;

/// A block's numbers lie a 64th of the row apart, so every step adds and subtracts whole runs.
pub fn rotate(row: &mut [f32]) {
    Rotation(row).dispatch();
}

struct Rotation<'a>(&'a mut [f32]);

impl SimdOp for Rotation<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        assert!(self.0.len().is_multiple_of(BLOCK));
        let run = self.0.len() / BLOCK;
        mix_eights(isa, self.0, 8 * run, 1.0);
        for part in self.0.chunks_exact_mut(8 * run) {
            mix_eights(isa, part, run, 0.125);
        }
    }
}

/// Three of the six steps, over eight runs.
#[inline(always)]
fn mix_eights<I: Isa>(isa: I, runs: &mut [f32], run: usize, factor: f32) {
    let ops = isa.f32();
    assert_eq!(runs.len(), 8 * run);
    for at in (0..run).step_by(ops.len()) {
        let (mask, mut x) = (ops.first_n_mask(ops.len().min(run - at)), [ops.zero(); 8]);
        for (part, x) in x.iter_mut().enumerate() {
            // SAFETY: the mask ends where the run does.
            *x = unsafe { ops.load_ptr_mask(runs.as_ptr().add(part * run + at), mask) };
        }
        for [a, b] in [[0, 1], [2, 3], [4, 5], [6, 7], [0, 2], [1, 3], [4, 6], [5, 7], [0, 4], [1, 5], [2, 6], [3, 7]] {
            (x[a], x[b]) = (ops.add(x[a], x[b]), ops.sub(x[a], x[b]));
        }
        for (part, x) in x.into_iter().enumerate() {
            // SAFETY: as above.
            unsafe { ops.store_ptr_mask(ops.mul(x, ops.splat(factor)), runs.as_mut_ptr().add(part * run + at), mask) };
        }
    }
}
