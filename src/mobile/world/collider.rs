//! Exact queries of line segments against the obstacles of one scene.
//!
//! These are scalar. Lane code calls them only for the few lanes that a cheap bound cannot rule out.

use super::cuboid::Cuboid;
use super::cylinder::intersect_circle;
use super::geometry::Span;
use super::{Obstacle, Scene, Shape};
use crate::lanes::Vec2;

/// Obstacles are inflated by this many metres for a line of sight, so that rounding cannot open a gap between
/// two obstacles that touch.
const OCCLUSION_MARGIN: f32 = 1e-4;
/// A line of sight ends this many metres before its target, so that a target on a surface is visible.
const TARGET_MARGIN: f32 = 1e-3;
/// Locates the edge of an occluded interval to 1/65536 of the segment's length.
const BISECTION_COUNT: usize = 16;

#[derive(Clone, Copy)]
pub struct Segment2 {
    pub start: Vec2<f32>,
    /// A unit vector, even if `length` is 0.
    direction: Vec2<f32>,
    pub length: f32,
}

impl Segment2 {
    pub fn new(start: Vec2<f32>, end: Vec2<f32>) -> Self {
        let length = (end - start).length();
        let direction = if length > 1e-9 { (end - start) * (1.0 / length) } else { Vec2 { x: 1.0, y: 0.0 } };
        Self { start, direction, length }
    }

    /// The point at `distance` metres from the start.
    pub fn get_point(&self, distance: f32) -> Vec2<f32> {
        self.start + self.direction * distance
    }

    /// The first and last distance from the start at which the segment is inside the disc.
    pub fn intersect_disc(&self, center: Vec2<f32>, radius: f32) -> Option<[f32; 2]> {
        self.clip_span(&intersect_circle(self.start - center, self.direction, radius))
    }

    fn clip_span(&self, span: &Span<f32>) -> Option<[f32; 2]> {
        let (first, last) = (span.entry.max(0.0), span.exit.min(self.length));
        (first <= last).then_some([first, last])
    }
}

/// An obstacle as a box with rounded corners. A cylinder is a box of size 0.
#[derive(Clone, Copy)]
pub struct Collider {
    cuboid: Cuboid<f32>,
    corner_radius: f32,
}

impl Collider {
    pub fn new(obstacle: &Obstacle<f32>) -> Self {
        let (size, corner_radius) = match obstacle.shape {
            Shape::Box { size } => (size, 0.0),
            Shape::Cylinder { radius } => ([0.0; 2], radius),
        };
        Self { cuboid: Cuboid::new(0.0, &[(obstacle, size)]), corner_radius }
    }

    /// The distance from `point` to the surface, and 0 inside.
    pub fn measure_distance(&self, point: Vec2<f32>) -> f32 {
        (self.cuboid.measure_distance(point) - self.corner_radius).max(0.0)
    }

    /// How far a disc of this `radius` moves along `segment` until it first touches the obstacle.
    pub fn sweep_disc(&self, segment: &Segment2, radius: f32) -> Option<f32> {
        let span =
            self.cuboid.intersect_inflated(segment.start, segment.direction, radius + self.corner_radius);
        segment.clip_span(&span).map(|[first, _]| first)
    }

    /// Whether the obstacle lies between `viewpoint` and `target`. The occluded viewpoints are a convex set.
    pub fn occludes(&self, viewpoint: Vec2<f32>, target: Vec2<f32>) -> bool {
        let line = Segment2::new(viewpoint, target);
        self.sweep_disc(&line, OCCLUSION_MARGIN).is_some_and(|hit| hit < line.length - TARGET_MARGIN)
    }
}

impl Scene {
    /// Every obstacle and wall within `margin` of `segment`, and possibly some that are farther away.
    pub fn find_colliders(&self, segment: Segment2, margin: f32) -> impl Iterator<Item = Collider> {
        let (midpoint, max_distance) =
            (segment.get_point(segment.length / 2.0), segment.length / 2.0 + margin);
        let endpoints = [segment.start, segment.get_point(segment.length)];
        let walls = self.floorplan.iter().flat_map(move |plan| plan.find_walls_along(endpoints, margin));
        let obstacles = self.obstacles.iter().map(Collider::new);
        obstacles
            .filter(move |collider| collider.measure_distance(midpoint) <= max_distance)
            .chain(walls.map(|wall| Collider::new(&wall)))
    }

    /// An obstacle of any height, or a wall, that lies between `viewpoint` and `target` in the plane.
    pub fn find_occluder(&self, viewpoint: Vec2<f32>, target: Vec2<f32>) -> Option<Collider> {
        self.find_colliders(Segment2::new(viewpoint, target), TARGET_MARGIN)
            .find(|collider| collider.occludes(viewpoint, target))
    }

    /// The minimum distance along `segment`, from `first` to `last`, with a line of sight to `target`.
    pub fn find_first_visible(
        &self,
        segment: &Segment2,
        [mut first, last]: [f32; 2],
        target: Vec2<f32>,
    ) -> Option<f32> {
        while let Some(occluder) = self.find_occluder(segment.get_point(first), target) {
            // One obstacle occludes one interval of the segment, so bisection finds that interval's end.
            let is_occluded = |distance| occluder.occludes(segment.get_point(distance), target);
            if is_occluded(last) {
                return None;
            }
            let mut visible = last;
            for _ in 0..BISECTION_COUNT {
                let middle = first.midpoint(visible);
                *(if is_occluded(middle) { &mut first } else { &mut visible }) = middle;
            }
            first = visible;
        }
        Some(first)
    }
}
