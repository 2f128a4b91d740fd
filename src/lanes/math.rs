//! Elementary functions from correctly rounded operations alone, each within 2e-6.

use std::f32::consts::{FRAC_PI_2, LN_2, LOG2_E, PI, TAU};

use super::Lanes;

/// Adding this constant shifts a number's fraction out of the mantissa and leaves the integer in its low bits.
const ROUNDING_OFFSET: f32 = 12_582_912.0;

/// The nearest integer, for magnitudes below 2^22.
#[inline(always)]
pub fn round<L: Lanes>(x: L) -> L {
    x + ROUNDING_OFFSET - ROUNDING_OFFSET
}

/// Coefficients start at the constant term.
#[inline(always)]
fn evaluate_polynomial<L: Lanes, const N: usize>(x: L, coefficients: [f32; N]) -> L {
    let mut sum = x.splat(coefficients[N - 1]);
    for power in (0..N - 1).rev() {
        sum = sum * x + coefficients[power];
    }
    sum
}

/// e^x for x from -0.5 to 0.5.
#[inline(always)]
pub fn exp_near_zero<L: Lanes>(x: L) -> L {
    evaluate_polynomial(x, [1.0, 1.0, 1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0])
}

/// e^x for x up to 0. It saturates at e^-40.
#[inline(always)]
pub fn exp<L: Lanes>(x: L) -> L {
    let x = x.clamp_min(-40.0);
    let shifted = x * LOG2_E + ROUNDING_OFFSET;
    let power_of_two = L::from_bits(L::wrapping_add(shifted.to_bits() << 23, x.splat(1.0).to_bits()));
    exp_near_zero(x - (shifted - ROUNDING_OFFSET) * LN_2) * power_of_two
}

#[inline(always)]
pub fn tanh<L: Lanes>(x: L) -> L {
    let decay = exp(x.abs() * -2.0);
    ((x.splat(1.0) - decay) / (decay + 1.0)).copysign(x)
}

/// Wraps `angle` to the range from -pi to pi.
#[inline(always)]
pub fn wrap_angle<L: Lanes>(angle: L) -> L {
    angle - round(angle * (1.0 / TAU)) * TAU
}

#[inline(always)]
pub fn sin_cos<L: Lanes>(angle: L) -> (L, L) {
    let angle = wrap_angle(angle);
    // Reflects the angle about the y axis into the half-plane where the series converge quickly.
    let is_reflected = angle.abs().gt_scalar(FRAC_PI_2);
    let x = L::select(is_reflected, angle.splat(PI).copysign(angle) - angle, angle);
    let sin_coefficients =
        [1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0, -1.0 / 39_916_800.0];
    let cos_coefficients =
        [1.0, -0.5, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0, -1.0 / 3_628_800.0, 1.0 / 479_001_600.0];
    let cos = evaluate_polynomial(x * x, cos_coefficients);
    (x * evaluate_polynomial(x * x, sin_coefficients), L::select(is_reflected, -cos, cos))
}

/// The angle of (x, y) from -pi to pi, and 0 at the origin.
#[inline(always)]
pub fn atan2<L: Lanes>(y: L, x: L) -> L {
    // A least-squares fit of atan(t) / t in t^2, for t from 0 to 1.
    let coefficients =
        [0.999_996_6, -0.333_183, 0.198_132, -0.132_474_67, 0.079_810_17, -0.033_725_016, 0.006_842_313];
    let (abs_x, abs_y) = (x.abs(), y.abs());
    let ratio = abs_x.min(abs_y) / abs_x.max(abs_y).clamp_min(f32::MIN_POSITIVE);
    let octant_angle = ratio * evaluate_polynomial(ratio * ratio, coefficients);
    let quadrant_angle = L::select(abs_x.lt(abs_y), x.splat(FRAC_PI_2) - octant_angle, octant_angle);
    L::select(x.lt_scalar(0.0), x.splat(PI) - quadrant_angle, quadrant_angle).copysign(y)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close(from: f32, to: f32, approximation: impl Fn(f32) -> f32, exact: impl Fn(f64) -> f64) {
        for step in 0..=20_000 {
            let x = from + (to - from) * step as f32 / 20_000.0;
            let error = (f64::from(approximation(x)) - exact(x.into())).abs();
            assert!(error < 2e-6, "off by {error} at {x}");
        }
    }

    #[test]
    fn exponentials_match_the_standard_library() {
        assert_close(-0.5, 0.5, exp_near_zero, f64::exp);
        assert_close(-200.0, 0.0, exp, f64::exp);
        assert_close(-30.0, 30.0, tanh, f64::tanh);
    }

    #[test]
    fn tanh_saturates_and_keeps_zero() {
        assert_eq!([tanh(-1e30_f32), tanh(0.0), tanh(f32::INFINITY)], [-1.0, 0.0, 1.0]);
    }

    #[test]
    fn angles_match_the_standard_library() {
        assert_close(-10.0, 10.0, |x| sin_cos(x).0, f64::sin);
        assert_close(-10.0, 10.0, |x| sin_cos(x).1, f64::cos);
        assert_close(-3.1, 3.1, |x| atan2(2.0 * x.sin(), 2.0 * x.cos()), |x| x);
        assert_eq!((sin_cos(0.0_f32), atan2(0.0_f32, 0.0)), ((0.0, 1.0), 0.0));
    }
}
