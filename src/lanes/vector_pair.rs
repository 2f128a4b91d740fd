use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Shl, Shr, Sub};

use super::Lanes;

/// Two vectors that act as one vector of twice the width. A step is mostly chains of dependent operations,
/// and the processor executes the chains of the two halves in parallel.
#[derive(Clone, Copy)]
pub struct VectorPair<T>(pub T, pub T);

macro_rules! operators {
    ($($name:ident $method:ident),+) => {$(
        impl<T: $name<Output = T>> $name for VectorPair<T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0), self.1.$method(other.1))
            }
        }
    )+};
}

macro_rules! operators_with {
    ($scalar:ty: $($name:ident $method:ident),+) => {$(
        impl<T: $name<$scalar, Output = T>> $name<$scalar> for VectorPair<T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: $scalar) -> Self {
                Self(self.0.$method(other), self.1.$method(other))
            }
        }
    )+};
}

macro_rules! on_halves {
    ($($method:ident($($argument:ident: $type:ty),+) -> $result:ty;)+) => {$(
        #[inline(always)]
        fn $method($($argument: $type),+) -> $result {
            VectorPair(T::$method($($argument.0),+), T::$method($($argument.1),+))
        }
    )+};
}

operators!(Add add, Sub sub, Mul mul, Div div, BitAnd bitand, BitOr bitor, BitXor bitxor);
operators_with!(f32: Add add, Sub sub, Mul mul);
operators_with!(u32: BitAnd bitand, Shl shl, Shr shr);

impl<T: Neg<Output = T>> Neg for VectorPair<T> {
    type Output = Self;

    on_halves! { neg(self: Self) -> Self; }
}

impl<T: Not<Output = T>> Not for VectorPair<T> {
    type Output = Self;

    on_halves! { not(self: Self) -> Self; }
}

impl<T: Lanes> Lanes for VectorPair<T> {
    const WIDTH: usize = 2 * T::WIDTH;
    type Mask = VectorPair<T::Mask>;
    type Bits = VectorPair<T::Bits>;

    on_halves! {
        abs(self: Self) -> Self;
        sqrt(self: Self) -> Self;
        copysign(self: Self, sign: Self) -> Self;
        min(self: Self, other: Self) -> Self;
        max(self: Self, other: Self) -> Self;
        lt(self: Self, other: Self) -> Self::Mask;
        le(self: Self, other: Self) -> Self::Mask;
        eq(self: Self, other: Self) -> Self::Mask;
        select(mask: Self::Mask, then: Self, otherwise: Self) -> Self;
        to_bits(self: Self) -> Self::Bits;
        from_bits(bits: Self::Bits) -> Self;
        wrapping_add(a: Self::Bits, b: Self::Bits) -> Self::Bits;
        from_integer(bits: Self::Bits) -> Self;
    }

    #[inline(always)]
    fn splat(self, value: f32) -> Self {
        Self(self.0.splat(value), self.1.splat(value))
    }

    #[inline(always)]
    fn build_lanes(self, mut value: impl FnMut(usize) -> f32) -> Self {
        Self(self.0.build_lanes(&mut value), self.1.build_lanes(|lane| value(T::WIDTH + lane)))
    }

    #[inline(always)]
    fn build_bits(self, mut bits: impl FnMut(usize) -> u32) -> Self::Bits {
        VectorPair(self.0.build_bits(&mut bits), self.1.build_bits(|lane| bits(T::WIDTH + lane)))
    }

    #[inline(always)]
    fn get_lane(self, index: usize) -> f32 {
        if index < T::WIDTH { self.0 } else { self.1 }.get_lane(index % T::WIDTH)
    }

    #[inline(always)]
    fn set_lane(&mut self, index: usize, value: f32) {
        if index < T::WIDTH { &mut self.0 } else { &mut self.1 }.set_lane(index % T::WIDTH, value);
    }

    #[inline(always)]
    fn any(mask: Self::Mask) -> bool {
        T::any(mask.0 | mask.1)
    }

    #[inline(always)]
    fn test_lane(mask: Self::Mask, lane: usize) -> bool {
        T::test_lane(if lane < T::WIDTH { mask.0 } else { mask.1 }, lane % T::WIDTH)
    }

    #[inline(always)]
    fn run_outlined<R>(self, work: impl FnOnce() -> R) -> R {
        self.0.run_outlined(work)
    }
}
