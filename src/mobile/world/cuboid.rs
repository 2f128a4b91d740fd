use super::Obstacle;
use super::cylinder::intersect_circle;
use super::floorplan::Wall;
use super::geometry::{ObstacleGeometry, Ray, Span};
use crate::lanes::{Lanes, Vec2};

#[derive(Clone, Copy)]
pub struct Cuboid<L> {
    center: Vec2<L>,
    half_size: Vec2<L>,
    height: L,
    /// The box's x axis, or `None` if no lane's box is rotated. A rotation by 0 changes no
    /// result, so `None` is only an optimisation.
    axis: Option<Vec2<L>>,
}

impl<L: Lanes> Cuboid<L> {
    /// A box in each lane, with its size.
    #[inline(always)]
    pub fn new(zero: L, boxes: &[(&Obstacle<f32>, [f32; 2])]) -> Self {
        let is_rotated = boxes.iter().any(|(obstacle, _)| obstacle.yaw != 0.0);
        Self {
            center: Vec2::gather(zero, boxes, |(obstacle, _)| obstacle.position),
            half_size: Vec2::gather(zero, boxes, |(_, size)| *size) * zero.splat(0.5),
            height: zero.gather(boxes, |(obstacle, _)| obstacle.height),
            axis: if is_rotated {
                Some(Vec2::from_angle(zero.gather(boxes, |(obstacle, _)| obstacle.yaw)))
            } else {
                None
            },
        }
    }

    /// Sets the position and size of the box in `lane` to those of `wall`.
    #[inline(always)]
    pub fn set_lane(&mut self, lane: usize, wall: &Wall) {
        self.center.set_lane(lane, wall.center);
        self.half_size.set_lane(lane, wall.half_size);
    }

    /// How far `local` lies beyond the sides, along each of the box's axes.
    #[inline(always)]
    fn compute_outside_offset(&self, local: Vec2<L>) -> Vec2<L> {
        Vec2 {
            x: (local.x.abs() - self.half_size.x).clamp_min(0.0),
            y: (local.y.abs() - self.half_size.y).clamp_min(0.0),
        }
    }
}

impl Cuboid<f32> {
    /// The distance from `point`, in the world, to the surface, and 0 inside.
    pub fn measure_distance(&self, point: Vec2<f32>) -> f32 {
        self.compute_distance_squared(self.to_local(point)).sqrt()
    }

    /// Where the line through `origin`, in the world, along `direction` is within `margin` of the box.
    pub fn intersect_inflated(&self, origin: Vec2<f32>, direction: Vec2<f32>, margin: f32) -> Span<f32> {
        let (local, Vec2 { x, y }) = (self.to_local(origin), self.half_size);
        let ray = Ray::from_direction(self.axis.map_or(direction, |axis| direction.seen_from(axis)));
        // The inflated box is convex, and is the union of two boxes and a disc at each corner.
        let boxes = [[x + margin, y], [x, y + margin]]
            .map(|half_size| intersect_box(local, half_size.into(), ray.reciprocal));
        let discs = [[x, y], [-x, y], [x, -y], [-x, -y]]
            .map(|corner| intersect_circle(local - corner.into(), ray.direction, margin));
        let hits = boxes.into_iter().chain(discs).filter(|span| span.entry <= span.exit);
        hits.fold(Span { entry: f32::MAX, exit: f32::MIN }, |union, span| Span {
            entry: Lanes::min(union.entry, span.entry),
            exit: Lanes::max(union.exit, span.exit),
        })
    }
}

impl<L: Lanes> ObstacleGeometry<L> for Cuboid<L> {
    #[inline(always)]
    fn to_local(&self, point: Vec2<L>) -> Vec2<L> {
        match self.axis {
            Some(axis) => (point - self.center).seen_from(axis),
            None => point - self.center,
        }
    }

    #[inline(always)]
    fn height(&self) -> L {
        self.height
    }

    #[inline(always)]
    fn compute_distance_squared(&self, local: Vec2<L>) -> L {
        let overhang = self.compute_outside_offset(local);
        overhang.dot(overhang)
    }

    #[inline(always)]
    fn compute_outward_vector(&self, local: Vec2<L>) -> Vec2<L> {
        let overhang = self.compute_outside_offset(local);
        let outward = Vec2 { x: overhang.x.copysign(local.x), y: overhang.y.copysign(local.y) };
        match self.axis {
            Some(axis) => outward.rotate_by(axis),
            None => outward,
        }
    }

    #[inline(always)]
    fn intersect_ray(&self, local: Vec2<L>, ray: &Ray<L>) -> Span<L> {
        let reciprocal = match self.axis {
            Some(axis) => Ray::from_direction(ray.direction.seen_from(axis)).reciprocal,
            None => ray.reciprocal,
        };
        intersect_box(local, self.half_size, reciprocal)
    }
}

#[inline(always)]
fn intersect_box<L: Lanes>(origin: Vec2<L>, half_size: Vec2<L>, reciprocal: Vec2<L>) -> Span<L> {
    let x = intersect_slab(origin.x, half_size.x, reciprocal.x);
    let y = intersect_slab(origin.y, half_size.y, reciprocal.y);
    Span { entry: x.entry.max(y.entry), exit: x.exit.min(y.exit) }
}

#[inline(always)]
fn intersect_slab<L: Lanes>(origin: L, half_width: L, reciprocal: L) -> Span<L> {
    let (low, high) = ((-half_width - origin) * reciprocal, (half_width - origin) * reciprocal);
    Span { entry: low.min(high), exit: low.max(high) }
}
