use super::Obstacle;
use super::geometry::{ObstacleGeometry, Ray, Span};
use crate::lanes::{Lanes, Vec2};

pub struct Cylinder<L> {
    center: Vec2<L>,
    radius: L,
    height: L,
}

impl<L: Lanes> Cylinder<L> {
    /// A cylinder in each lane, with its radius.
    #[inline(always)]
    pub fn new(zero: L, cylinders: &[(&Obstacle<f32>, f32)]) -> Self {
        Self {
            center: Vec2::gather(zero, cylinders, |(obstacle, _)| obstacle.position),
            radius: zero.gather(cylinders, |(_, radius)| *radius),
            height: zero.gather(cylinders, |(obstacle, _)| obstacle.height),
        }
    }
}

impl<L: Lanes> ObstacleGeometry<L> for Cylinder<L> {
    #[inline(always)]
    fn to_local(&self, point: Vec2<L>) -> Vec2<L> {
        point - self.center
    }

    #[inline(always)]
    fn height(&self) -> L {
        self.height
    }

    #[inline(always)]
    fn compute_distance_squared(&self, local: Vec2<L>) -> L {
        let distance = (local.length() - self.radius).clamp_min(0.0);
        distance * distance
    }

    #[inline(always)]
    fn compute_outward_vector(&self, local: Vec2<L>) -> Vec2<L> {
        local
    }

    #[inline(always)]
    fn intersect_ray(&self, local: Vec2<L>, ray: &Ray<L>) -> Span<L> {
        intersect_circle(local, ray.direction, self.radius)
    }
}

/// Where the line through `origin` along the unit vector `direction` is inside a circle centred on (0, 0).
#[inline(always)]
pub fn intersect_circle<L: Lanes>(origin: Vec2<L>, direction: Vec2<L>, radius: L) -> Span<L> {
    let (nearest_distance, lateral_offset) = (-origin.dot(direction), origin.cross(direction));
    let half_chord_squared = (radius - lateral_offset) * (radius + lateral_offset);
    let misses = half_chord_squared.lt_scalar(0.0);
    let half_chord = L::select(misses, lateral_offset.splat(-1.0), half_chord_squared.abs().sqrt());
    Span { entry: nearest_distance - half_chord, exit: nearest_distance + half_chord }
}
