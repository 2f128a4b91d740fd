use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::prelude::*;

use super::Lanes;

/// The widest vector of the instruction set `S`.
#[derive(Clone, Copy)]
pub struct Vector<S: Simd>(pub S::f32s);

macro_rules! operator {
    ($name:ident, $method:ident, $($other:ident: $type:ty => $value:expr),+) => {$(
        impl<S: Simd> $name<$type> for Vector<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $other: $type) -> Self {
                Self(self.0.$method($value))
            }
        }
    )+};
}

operator!(Add, add, other: Self => other.0, other: f32 => other);
operator!(Sub, sub, other: Self => other.0, other: f32 => other);
operator!(Mul, mul, other: Self => other.0, other: f32 => other);
operator!(Div, div, other: Self => other.0);

impl<S: Simd> Neg for Vector<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl<S: Simd> Lanes for Vector<S> {
    const WIDTH: usize = S::f32s::LEN;
    type Mask = S::mask32s;
    type Bits = S::u32s;

    #[inline(always)]
    fn splat(self, value: f32) -> Self {
        Self(S::f32s::splat(self.0.token(), value))
    }

    #[inline(always)]
    fn build_lanes(self, value: impl FnMut(usize) -> f32) -> Self {
        Self(S::f32s::from_fn(self.0.token(), value))
    }

    #[inline(always)]
    fn get_lane(self, index: usize) -> f32 {
        self.0[index]
    }

    #[inline(always)]
    fn set_lane(&mut self, index: usize, value: f32) {
        self.0[index] = value;
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0.abs())
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0.sqrt())
    }

    #[inline(always)]
    fn copysign(self, sign: Self) -> Self {
        Self(self.0.copysign(sign.0))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    #[inline(always)]
    fn lt(self, other: Self) -> Self::Mask {
        self.0.simd_lt(other.0)
    }

    #[inline(always)]
    fn le(self, other: Self) -> Self::Mask {
        self.0.simd_le(other.0)
    }

    #[inline(always)]
    fn eq(self, other: Self) -> Self::Mask {
        self.0.simd_eq(other.0)
    }

    #[inline(always)]
    fn select(mask: Self::Mask, then: Self, otherwise: Self) -> Self {
        Self(mask.select(then.0, otherwise.0))
    }

    #[inline(always)]
    fn any(mask: Self::Mask) -> bool {
        mask.any_true()
    }

    #[inline(always)]
    fn test_lane(mask: Self::Mask, lane: usize) -> bool {
        mask.test(lane)
    }

    #[inline(always)]
    fn run_outlined<R>(self, work: impl FnOnce() -> R) -> R {
        self.0.token().vectorize(work)
    }

    #[inline(always)]
    fn build_bits(self, bits: impl FnMut(usize) -> u32) -> Self::Bits {
        S::u32s::from_fn(self.0.token(), bits)
    }

    #[inline(always)]
    fn to_bits(self) -> Self::Bits {
        self.0.to_bits()
    }

    #[inline(always)]
    fn from_bits(bits: Self::Bits) -> Self {
        Self(S::f32s::from_bits(bits))
    }

    #[inline(always)]
    fn wrapping_add(a: Self::Bits, b: Self::Bits) -> Self::Bits {
        a + b
    }

    #[inline(always)]
    fn from_integer(bits: Self::Bits) -> Self {
        Self(bits.bitcast::<S::i32s>().to_float())
    }
}
