use std::ops::{Add, Mul, Sub};

use super::{Lanes, math};

/// A point or a direction in the plane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vec2<L> {
    pub x: L,
    pub y: L,
}

impl From<[f32; 2]> for Vec2<f32> {
    fn from([x, y]: [f32; 2]) -> Self {
        Self { x, y }
    }
}

impl From<Vec2<f32>> for [f32; 2] {
    fn from(Vec2 { x, y }: Vec2<f32>) -> Self {
        [x, y]
    }
}

impl<L: Lanes> Vec2<L> {
    #[inline(always)]
    pub fn splat(zero: L, Vec2 { x, y }: Vec2<f32>) -> Self {
        Self { x: zero.splat(x), y: zero.splat(y) }
    }

    #[inline(always)]
    pub fn get_lane(self, index: usize) -> Vec2<f32> {
        Vec2 { x: self.x.get_lane(index), y: self.y.get_lane(index) }
    }

    #[inline(always)]
    pub fn set_lane(&mut self, index: usize, value: Vec2<f32>) {
        self.x.set_lane(index, value.x);
        self.y.set_lane(index, value.y);
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> L {
        self.x * other.x + self.y * other.y
    }

    /// The result is positive where `other` points to the left of `self`.
    #[inline(always)]
    pub fn cross(self, other: Self) -> L {
        self.x * other.y - self.y * other.x
    }

    #[inline(always)]
    pub fn length(self) -> L {
        self.dot(self).sqrt()
    }

    /// Returns the unit vector along `self`, or the zero vector if `self` is zero.
    #[inline(always)]
    pub fn normalize_or_zero(self) -> Self {
        self * (self.x.splat(1.0) / self.length().clamp_min(1e-12))
    }

    /// The unit vector at `angle` from the x axis.
    #[inline(always)]
    pub fn from_angle(angle: L) -> Self {
        let (y, x) = math::sin_cos(angle);
        Self { x, y }
    }

    /// This vector in the frame whose x axis is the unit vector `axis`.
    #[inline(always)]
    pub fn seen_from(self, axis: Self) -> Self {
        Self { x: axis.dot(self), y: axis.cross(self) }
    }

    /// Rotates this vector anticlockwise by the angle of the unit vector `axis`.
    #[inline(always)]
    pub fn rotate_by(self, axis: Self) -> Self {
        self.seen_from(Self { x: axis.x, y: -axis.y })
    }

    #[inline(always)]
    pub fn select(mask: L::Mask, then: Self, otherwise: Self) -> Self {
        Self { x: L::select(mask, then.x, otherwise.x), y: L::select(mask, then.y, otherwise.y) }
    }

    #[inline(always)]
    pub fn gather<T>(zero: L, items: &[T], value: impl Fn(&T) -> [f32; 2]) -> Self {
        Self { x: zero.gather(items, |item| value(item)[0]), y: zero.gather(items, |item| value(item)[1]) }
    }
}

impl<L: Lanes> Add for Vec2<L> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

impl<L: Lanes> Sub for Vec2<L> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y }
    }
}

impl<L: Lanes> Mul<L> for Vec2<L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: L) -> Self {
        Self { x: self.x * factor, y: self.y * factor }
    }
}
