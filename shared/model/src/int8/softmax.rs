//! The costly part of a softmax, in base 2 and to five digits, which is more than 8-bit products keep.

use rten_simd::ops::{BitOps, IntOps, NumOps};
use rten_simd::{Isa, Simd};

/// `2^x` for `x` within half of 0, from the lowest power up.
const SERIES: [f32; 5] = [1.0, 0.693_124_2, 0.240_240_99, 0.055_906_426, 0.009_582_853];
/// Below this a power is zero, so that no later product is a slow subnormal number.
const LEAST: f32 = -60.0;

/// Replaces each score by 2 to the power of its distance from the largest, and gives their sum.
///
/// The scores are whole vectors. Those of `f32::MIN` become zero, so such padding changes nothing.
#[inline(always)]
pub fn exponentiate<I: Isa>(isa: I, scores: &mut [f32]) -> f32 {
    let (ops, whole) = (isa.f32(), isa.i32());
    let mut most = ops.splat(f32::MIN);
    for scores in scores.chunks_exact(ops.len()) {
        most = ops.max(most, ops.load(scores));
    }
    let most = ops.splat(most.to_array().into_iter().fold(f32::MIN, |a, b| if b > a { b } else { a }));
    // Adding it leaves the nearest whole number, biased as an exponent is, in the low bits.
    let (rounder, mut sum) = (ops.splat(12_582_912.0 + 127.0), ops.zero());
    for scores in scores.chunks_exact_mut(ops.len()) {
        let x = ops.sub(ops.load(scores), most);
        let rounded = ops.add(x, rounder);
        let (rest, mut power) = (ops.sub(x, ops.sub(rounded, rounder)), ops.splat(SERIES[4]));
        for term in [SERIES[3], SERIES[2], SERIES[1], SERIES[0]] {
            power = ops.mul_add(power, rest, ops.splat(term));
        }
        let power = ops.mul(power, whole.shift_left::<23>(rounded.reinterpret_cast()).reinterpret_cast());
        let power = ops.select(ops.zero(), power, ops.lt(x, ops.splat(LEAST)));
        ops.store(power, scores);
        sum = ops.add(sum, power);
    }
    ops.sum(sum)
}

#[cfg(test)]
mod tests {
    use rten_simd::isa::GenericIsa;

    use super::*;

    #[test]
    fn powers_are_close_and_padding_is_zero() {
        let scores: Vec<f32> = (0..500).map(|at| 30.0 - at as f32 * 0.113).collect();
        let mut powers = [&scores[..], &[f32::MIN; 12]].concat();
        let sum = exponentiate(GenericIsa::new(), &mut powers);
        assert!(scores.iter().zip(&powers).all(|(score, power)| (power / (score - 30.0).exp2() - 1.0).abs() < 1e-5));
        assert!(powers[500..] == [0.0; 12] && (sum - powers.iter().sum::<f32>()).abs() < 1e-3);
    }
}
