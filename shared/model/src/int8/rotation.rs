//! The Hadamard transform of each block of 64 numbers.
//!
//! A decoder's activations have a few numbers far larger than the rest, and those would set the step of 8-bit
//! rounding. The transform spreads each over its block. Done to weights and activations alike, it leaves their product
//! as it was.

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

pub const BLOCK: usize = 64;

/// Room to rotate a row in. Neither pass works in place, since reading what was just written in part is slow.
pub struct Rotation {
    halfway: Vec<f32>,
    rotated: Vec<f32>,
}

impl Rotation {
    pub fn new(width: usize) -> Self {
        assert!(width.is_multiple_of(BLOCK));
        Self { halfway: vec![0.0; width], rotated: vec![0.0; width] }
    }

    /// A block's numbers lie a 64th of the row apart, so every step adds and subtracts whole runs.
    pub fn of(&mut self, row: &[f32]) -> &[f32] {
        Passes(self, row).dispatch();
        &self.rotated
    }
}

struct Passes<'a>(&'a mut Rotation, &'a [f32]);

impl SimdOp for Passes<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Self(Rotation { halfway, rotated }, row) = self;
        let eighth = row.len() / 8;
        for (from, to) in row.chunks_exact(eighth).zip(halfway.chunks_exact_mut(eighth)) {
            mix_eighths(isa, from, to, 1.0);
        }
        mix_eighths(isa, halfway, rotated, 0.125);
    }
}

/// Three of the six steps.
#[inline(always)]
fn mix_eighths<I: Isa>(isa: I, from: &[f32], to: &mut [f32], factor: f32) {
    let (ops, run) = (isa.f32(), from.len() / 8);
    assert_eq!(from.len(), to.len());
    for at in (0..run).step_by(ops.len()) {
        let (mask, mut x) = (ops.first_n_mask(ops.len().min(run - at)), [ops.zero(); 8]);
        for (part, x) in x.iter_mut().enumerate() {
            // SAFETY: the mask ends where the run does.
            *x = unsafe { ops.load_ptr_mask(from.as_ptr().add(part * run + at), mask) };
        }
        for [a, b] in [[0, 1], [2, 3], [4, 5], [6, 7], [0, 2], [1, 3], [4, 6], [5, 7], [0, 4], [1, 5], [2, 6], [3, 7]] {
            (x[a], x[b]) = (ops.add(x[a], x[b]), ops.sub(x[a], x[b]));
        }
        for (part, x) in x.into_iter().enumerate() {
            // SAFETY: as above.
            unsafe { ops.store_ptr_mask(ops.mul(x, ops.splat(factor)), to.as_mut_ptr().add(part * run + at), mask) };
        }
    }
}
