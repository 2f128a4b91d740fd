use std::ops::{Add, Mul, Neg, Sub};

use serde::{Deserialize, Serialize};

use super::Lanes;

/// A point or a direction in space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Vec3<L = f32>(pub [L; 3]);

/// A position and an orientation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame<L = f32> {
    /// The frame's unit vectors, in the parent frame.
    pub axes: [Vec3<L>; 3],
    /// The frame's position, in the parent frame.
    pub at: Vec3<L>,
}

impl Vec3 {
    pub const AXES: [Self; 3] = [Self([1.0, 0.0, 0.0]), Self([0.0, 1.0, 0.0]), Self([0.0, 0.0, 1.0])];

    /// Copies this vector to every lane.
    #[inline(always)]
    pub fn splat<L: Lanes>(self, zero: L) -> Vec3<L> {
        Vec3([zero.splat(self.0[0]), zero.splat(self.0[1]), zero.splat(self.0[2])])
    }
}

impl<L: Lanes> Vec3<L> {
    #[inline(always)]
    pub fn dot(self, Self([x, y, z]): Self) -> L {
        self.0[0] * x + self.0[1] * y + self.0[2] * z
    }

    #[inline(always)]
    pub fn cross(self, Self([x, y, z]): Self) -> Self {
        let [a, b, c] = self.0;
        Self([b * z - c * y, c * x - a * z, a * y - b * x])
    }

    #[inline(always)]
    pub fn length(self) -> L {
        self.dot(self).sqrt()
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        Self([self.0[0].abs(), self.0[1].abs(), self.0[2].abs()])
    }

    #[inline(always)]
    pub fn scale_by(self, factor: f32) -> Self {
        self * self.0[0].splat(factor)
    }

    /// Returns `self` where `mask` is true, and the other vector elsewhere.
    #[inline(always)]
    pub fn select_or(self, mask: L::Mask, Self([x, y, z]): Self) -> Self {
        Self([L::select(mask, self.0[0], x), L::select(mask, self.0[1], y), L::select(mask, self.0[2], z)])
    }

    #[inline(always)]
    pub fn zero_unless(self, mask: L::Mask) -> Self {
        self.select_or(mask, Vec3::default().splat(self.0[0]))
    }

    #[inline(always)]
    pub fn get_lane(self, index: usize) -> Vec3 {
        Vec3([self.0[0].get_lane(index), self.0[1].get_lane(index), self.0[2].get_lane(index)])
    }

    #[inline(always)]
    pub fn gather<T>(zero: L, items: &[T], value: impl Fn(&T) -> Vec3) -> Self {
        let mut vector = [zero; 3];
        for (axis, component) in vector.iter_mut().enumerate() {
            *component = zero.gather(items, |item| value(item).0[axis]);
        }
        Self(vector)
    }
}

impl Frame {
    pub const IDENTITY: Self = Self { axes: Vec3::AXES, at: Vec3([0.0; 3]) };

    #[inline(always)]
    pub fn splat<L: Lanes>(&self, zero: L) -> Frame<L> {
        Frame {
            axes: [self.axes[0].splat(zero), self.axes[1].splat(zero), self.axes[2].splat(zero)],
            at: self.at.splat(zero),
        }
    }
}

impl<L: Lanes> Frame<L> {
    /// Returns a frame at `position` with the world's axes.
    #[inline(always)]
    pub fn from_position(position: Vec3<L>) -> Self {
        Self { at: position, ..Frame::IDENTITY.splat(position.0[0]) }
    }

    /// Rotates a vector from this frame's axes to the parent frame's axes.
    #[inline(always)]
    pub fn rotate_vector(&self, Vec3([x, y, z]): Vec3<L>) -> Vec3<L> {
        self.axes[0] * x + self.axes[1] * y + self.axes[2] * z
    }

    #[inline(always)]
    pub fn inverse_rotate_vector(&self, vector: Vec3<L>) -> Vec3<L> {
        Vec3([self.axes[0].dot(vector), self.axes[1].dot(vector), self.axes[2].dot(vector)])
    }

    #[inline(always)]
    pub fn transform_point(&self, local: Vec3<L>) -> Vec3<L> {
        self.at + self.rotate_vector(local)
    }

    /// Transforms the frame `local` from this frame to the parent frame.
    #[inline(always)]
    pub fn compose(&self, local: &Self) -> Self {
        Self {
            axes: [
                self.rotate_vector(local.axes[0]),
                self.rotate_vector(local.axes[1]),
                self.rotate_vector(local.axes[2]),
            ],
            at: self.transform_point(local.at),
        }
    }

    /// Transforms the frame `other` from the parent frame to this frame.
    #[inline(always)]
    pub fn inverse_compose(&self, other: &Self) -> Self {
        let axes = [
            self.inverse_rotate_vector(other.axes[0]),
            self.inverse_rotate_vector(other.axes[1]),
            self.inverse_rotate_vector(other.axes[2]),
        ];
        Self { axes, at: self.inverse_rotate_vector(other.at - self.at) }
    }

    #[inline(always)]
    pub fn select_or(&self, mask: L::Mask, otherwise: &Self) -> Self {
        let ([a, b, c], [x, y, z]) = (self.axes, otherwise.axes);
        Self {
            axes: [a.select_or(mask, x), b.select_or(mask, y), c.select_or(mask, z)],
            at: self.at.select_or(mask, otherwise.at),
        }
    }

    /// Returns the axis of the rotation from this frame to `other`, times the sine of the rotation's angle.
    #[inline(always)]
    pub fn compute_rotation_to(&self, other: &Self) -> Vec3<L> {
        let ([a, b, c], [x, y, z]) = (self.axes, other.axes);
        (a.cross(x) + b.cross(y) + c.cross(z)).scale_by(0.5)
    }
}

impl<L: Lanes> Add for Vec3<L> {
    type Output = Self;

    #[inline(always)]
    fn add(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] + x, self.0[1] + y, self.0[2] + z])
    }
}

impl<L: Lanes> Sub for Vec3<L> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] - x, self.0[1] - y, self.0[2] - z])
    }
}

impl<L: Lanes> Mul<L> for Vec3<L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: L) -> Self {
        Self([self.0[0] * factor, self.0[1] * factor, self.0[2] * factor])
    }
}

impl<L: Lanes> Neg for Vec3<L> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self([-self.0[0], -self.0[1], -self.0[2]])
    }
}
