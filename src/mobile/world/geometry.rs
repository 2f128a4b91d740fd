use crate::lanes::{Lanes, Vec2};

/// An obstacle in each lane. Queries take points in the obstacle's frame, as `to_local` returns them.
pub trait ObstacleGeometry<L: Lanes> {
    fn to_local(&self, point: Vec2<L>) -> Vec2<L>;
    fn height(&self) -> L;
    /// The square of the distance to the surface, and 0 inside.
    fn compute_distance_squared(&self, local: Vec2<L>) -> L;
    /// A vector in the world's frame, of any length, that points from the nearest surface to `local`.
    fn compute_outward_vector(&self, local: Vec2<L>) -> Vec2<L>;
    /// The part of the line through `local` along `ray` that is inside the obstacle.
    fn intersect_ray(&self, local: Vec2<L>, ray: &Ray<L>) -> Span<L>;
}

/// Distances along a line, negative behind its origin. For a miss, `exit` is less than `entry`.
pub struct Span<L> {
    pub entry: L,
    pub exit: L,
}

/// A unit direction with its reciprocals, which every unrotated box shares.
#[derive(Clone, Copy)]
pub struct Ray<L> {
    pub direction: Vec2<L>,
    pub reciprocal: Vec2<L>,
}

impl<L: Lanes> Ray<L> {
    #[inline(always)]
    pub fn from_direction(direction: Vec2<L>) -> Self {
        Self {
            direction,
            reciprocal: Vec2 { x: compute_reciprocal(direction.x), y: compute_reciprocal(direction.y) },
        }
    }
}

/// The result is always finite, because a ray along a box's edge would otherwise compute 0 * infinity = NaN.
#[inline(always)]
fn compute_reciprocal<L: Lanes>(value: L) -> L {
    const MIN_MAGNITUDE: f32 = 1e-12;
    value.splat(1.0) / L::select(value.abs().lt_scalar(MIN_MAGNITUDE), value.splat(MIN_MAGNITUDE), value)
}
