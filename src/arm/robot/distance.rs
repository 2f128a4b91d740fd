//! Distances from a line segment to another segment and to a solid.

use crate::lanes::{Frame, Lanes, Vec3};

/// This many steps locate the nearest point of a segment to within 1/8192 of its length.
const BISECTION_STEPS: u32 = 12;

pub type Segment3<L> = [Vec3<L>; 2];

/// A box, or a cylinder about its z axis, inflated by `margin`. A sphere has only a margin.
#[derive(Clone, Copy)]
pub struct ConvexSolid<L = f32> {
    pub frame: Frame<L>,
    /// A cylinder's x and y are its radius.
    pub half_size: Vec3,
    pub is_cylinder: bool,
    pub margin: f32,
}

impl ConvexSolid {
    #[inline(always)]
    pub fn splat<L: Lanes>(&self, zero: L) -> ConvexSolid<L> {
        let Self { half_size, is_cylinder, margin, .. } = *self;
        ConvexSolid { frame: self.frame.splat(zero), half_size, is_cylinder, margin }
    }
}

impl<L: Lanes> ConvexSolid<L> {
    /// The distance to a convex solid is convex along a segment, so bisection finds its minimum.
    #[inline(always)]
    pub fn compute_distance(&self, [start, end]: Segment3<L>) -> L {
        let (start, direction) = (
            self.frame.inverse_rotate_vector(start - self.frame.at),
            self.frame.inverse_rotate_vector(end - start),
        );
        let (mut fraction, mut step_size) = (start.0[0].splat(0.5), 0.25);
        for _ in 0..BISECTION_STEPS {
            let slope = self.compute_offset(start + direction * fraction).dot(direction);
            fraction =
                fraction - (slope.splat(step_size).copysign(slope)).zero_unless(slope.abs().gt_scalar(0.0));
            step_size /= 2.0;
        }
        self.compute_offset(start + direction * fraction).length() - self.margin
    }

    /// The offset from the solid's nearest point, without the margin, to `point`. Both are in the solid's frame.
    #[inline(always)]
    fn compute_offset(&self, point: Vec3<L>) -> Vec3<L> {
        let (Vec3([x, y, z]), Vec3([half_x, half_y, half_z])) = (point, self.half_size.splat(point.0[0]));
        if self.is_cylinder {
            let scale = (half_x / (x * x + y * y).sqrt().clamp_min(1e-9)).clamp_max(1.0);
            point - Vec3([x * scale, y * scale, z.clamp_symmetric(half_z)])
        } else {
            point - Vec3([x.clamp_symmetric(half_x), y.clamp_symmetric(half_y), z.clamp_symmetric(half_z)])
        }
    }
}

#[inline(always)]
pub fn compute_segment_distance<L: Lanes>([a, a_end]: Segment3<L>, [b, b_end]: Segment3<L>) -> L {
    let (along_a, along_b, offset) = (a_end - a, b_end - b, a - b);
    let (aa, bb, ab) = (along_a.dot(along_a), along_b.dot(along_b), along_a.dot(along_b));
    let (a_offset, b_offset) = (along_a.dot(offset), along_b.dot(offset));
    let on_a = clamp_ratio(ab * b_offset - bb * a_offset, aa * bb - ab * ab);
    let on_b = clamp_ratio(ab * on_a + b_offset, bb);
    (offset + along_a * clamp_ratio(ab * on_b - a_offset, aa) - along_b * on_b).length()
}

#[inline(always)]
fn clamp_ratio<L: Lanes>(numerator: L, denominator: L) -> L {
    (numerator / denominator.clamp_min(1e-12)).clamp_min(0.0).clamp_max(1.0)
}
