//! The number type that the hot code is generic over: one `f32`, or a SIMD vector of them.
//!
//! Each lane holds one episode. Every operation here is correctly rounded and none mixes lanes, so
//! an episode gives the same bits at every width and on every processor. There is no fused
//! multiply-add, because not every processor has one.
//!
//! Every function that is generic over [`Lanes`] and reachable from [`Kernel::run`] must be
//! `#[inline(always)]`, and must keep vector operations out of closures. Code that is not inlined is compiled
//! without the processor's features: it is still correct, but ten times slower.
//!
//! `*value = L::select(mask, other, *value)` compiles to a masked store, which on AVX2 is slow on AMD
//! processors. In a hot loop, use [`Lanes::assign_where`], or select an operand instead.

mod dispatch;
pub mod math;
mod random;
mod scalar;
mod simd;
pub mod symmetric;
mod vec2;
mod vec3;
mod vector_pair;

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Shl, Shr, Sub};

pub use dispatch::{InstructionSet, Kernel, MAX_WIDTH};
pub use random::RandomLanes;
pub use vec2::Vec2;
pub use vec3::{Frame, Vec3};

/// Runs `$work` through [`Lanes::run_outlined`]. `$any` is any value of the lanes' type.
macro_rules! outlined {
    ($any:expr, $work:expr) => {{
        let any = $any;
        any.run_outlined(
            #[inline(always)]
            || $work,
        )
    }};
}
pub(crate) use outlined;

pub trait Lanes:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + Add<f32, Output = Self>
    + Sub<f32, Output = Self>
    + Mul<f32, Output = Self>
{
    const WIDTH: usize;

    /// A `bool` in each lane.
    type Mask: Copy + BitAnd<Output = Self::Mask> + BitOr<Output = Self::Mask> + Not<Output = Self::Mask>;

    /// A `u32` in each lane.
    type Bits: Copy
        + BitXor<Output = Self::Bits>
        + BitAnd<u32, Output = Self::Bits>
        + Shl<u32, Output = Self::Bits>
        + Shr<u32, Output = Self::Bits>;

    /// Returns `value` in every lane. `self` only proves that this processor supports the vector type.
    fn splat(self, value: f32) -> Self;
    fn build_lanes(self, value: impl FnMut(usize) -> f32) -> Self;
    fn get_lane(self, index: usize) -> f32;
    fn set_lane(&mut self, index: usize, value: f32);

    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    /// Processors handle NaN differently, so do not pass NaN to `min` or `max`.
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;

    fn lt(self, other: Self) -> Self::Mask;
    fn le(self, other: Self) -> Self::Mask;
    fn eq(self, other: Self) -> Self::Mask;
    fn select(mask: Self::Mask, then: Self, otherwise: Self) -> Self;
    fn any(mask: Self::Mask) -> bool;
    fn test_lane(mask: Self::Mask, lane: usize) -> bool;

    /// Runs an `#[inline(always)]` closure as a separate function, with this processor's features. A large
    /// step is then compiled once for each width, and not again for each task.
    fn run_outlined<R>(self, work: impl FnOnce() -> R) -> R;

    fn build_bits(self, bits: impl FnMut(usize) -> u32) -> Self::Bits;
    fn to_bits(self) -> Self::Bits;
    fn from_bits(bits: Self::Bits) -> Self;
    fn wrapping_add(a: Self::Bits, b: Self::Bits) -> Self::Bits;
    /// Converts an integer below 2^24 to a float.
    fn from_integer(bits: Self::Bits) -> Self;

    /// `value` in every lane of a mask.
    #[inline(always)]
    fn splat_mask(self, value: bool) -> Self::Mask {
        self.splat(0.0).lt(self.splat(f32::from(u8::from(value))))
    }

    #[inline(always)]
    fn lt_scalar(self, limit: f32) -> Self::Mask {
        self.lt(self.splat(limit))
    }

    #[inline(always)]
    fn gt_scalar(self, limit: f32) -> Self::Mask {
        self.splat(limit).lt(self)
    }

    #[inline(always)]
    fn clamp_min(self, limit: f32) -> Self {
        self.max(self.splat(limit))
    }

    #[inline(always)]
    fn clamp_max(self, limit: f32) -> Self {
        self.min(self.splat(limit))
    }

    /// Clamps to the range from `-limit` to `limit`.
    #[inline(always)]
    fn clamp_symmetric(self, limit: Self) -> Self {
        self.min(limit).max(-limit)
    }

    /// Returns `self` where `mask` is true, and 0 elsewhere.
    #[inline(always)]
    fn zero_unless(self, mask: Self::Mask) -> Self {
        Self::select(mask, self, self.splat(0.0))
    }

    /// Assigns `value` where `mask` is true, without a masked store. It converts -0 to 0.
    #[inline(always)]
    fn assign_where(&mut self, mask: Self::Mask, value: Self) {
        *self = self.zero_unless(!mask) + value.zero_unless(mask);
    }

    /// Loads one item into each lane. Unused lanes repeat the last item, so that they compute on valid values.
    #[inline(always)]
    fn gather<T>(self, items: &[T], value: impl Fn(&T) -> f32) -> Self {
        self.build_lanes(|lane| value(&items[lane.min(items.len() - 1)]))
    }
}
