//! The shortest path of a circular robot. It runs straight between waypoints, which are the vertices of a
//! polygon just outside the circle that the robot's centre keeps from each corner or cylinder.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f32::consts::TAU;

use super::{Floorplan, Layout, Obstacle, Scene, Shape};
use crate::lanes::Vec2;

/// A path passes a corner with this clearance, in metres.
const CORNER_CLEARANCE: f32 = 0.012;
/// A path is still valid where the robot overlaps an obstacle by this many metres.
const TOLERANCE: f32 = 0.004;
/// The minimum step along a line that grazes a wall, in robot radii. Such a step cuts a corner by 2% of the radius.
const MIN_STEP: f32 = 0.4;
const WAYPOINTS_PER_BOX: usize = 8;
const WAYPOINTS_PER_CYLINDER: usize = 16;
/// A shortest path is nearly tangent to the obstacle at a waypoint. This is the sine of the maximum angle.
const MAX_TANGENT_SINE: f32 = 0.45;
/// Most paths are nearly straight, and then only the few waypoints near that line matter.
const DETOUR_LIMITS: [f32; 3] = [0.25, 1.2, f32::INFINITY];

#[derive(Clone, Copy)]
pub struct PathWaypoint {
    pub position: Vec2<f32>,
    /// The unit vector away from the obstacle. It is 0 at a path's ends.
    pub outward: Vec2<f32>,
}

impl PathWaypoint {
    /// Vertex number `index` of a regular polygon of `count` sides around a circle.
    fn from_polygon_vertex(center: Vec2<f32>, radius: f32, yaw: f32, index: usize, count: usize) -> Self {
        let half_angle = TAU / 2.0 / count as f32;
        let outward = Vec2::from_angle(yaw + (2 * index + 1) as f32 * half_angle);
        Self {
            position: center + outward * ((radius + CORNER_CLEARANCE) / Vec2::from_angle(half_angle).x),
            outward,
        }
    }

    fn is_tangent(&self, offset: Vec2<f32>, length: f32) -> bool {
        offset.dot(self.outward).abs() <= MAX_TANGENT_SINE * length
    }
}

/// The two waypoints around a right-angled corner, which faces this `quadrant` of a frame rotated by `yaw`.
pub fn build_corner_waypoints(
    corner: Vec2<f32>,
    quadrant: usize,
    yaw: f32,
    radius: f32,
) -> [PathWaypoint; 2] {
    [0, 1].map(|half| {
        PathWaypoint::from_polygon_vertex(corner, radius, yaw, 2 * quadrant + half, WAYPOINTS_PER_BOX)
    })
}

pub fn is_waypoint_free(clearance: f32, radius: f32) -> bool {
    clearance >= radius
}

pub struct Pathfinder<'a> {
    floorplan: Option<&'a Floorplan>,
    obstacles: &'a [Obstacle<f32>],
    layout: Layout<f32>,
    radius: f32,
    /// The number of distances computed so far, to an obstacle, a map or a waypoint.
    pub query_count: usize,
}

impl<'a> Pathfinder<'a> {
    pub fn new(scene: &'a Scene, radius: f32) -> Self {
        let layout = Layout::new(0.0, std::slice::from_ref(scene));
        Self {
            floorplan: scene.floorplan.as_deref(),
            obstacles: &scene.obstacles,
            layout,
            radius,
            query_count: 0,
        }
    }

    /// Returns `None` if there is no path of at most `max_length`.
    pub fn find_path_length(&mut self, from: Vec2<f32>, to: Vec2<f32>, max_length: f32) -> Option<f32> {
        let straight_length = (to - from).length();
        if straight_length > max_length || self.measure_clearance(to) < self.radius - TOLERANCE {
            return None;
        }
        if self.is_clear(from, to) {
            return Some(straight_length);
        }
        let compute_length_via =
            |waypoint: &PathWaypoint| (waypoint.position - from).length() + (waypoint.position - to).length();
        let obstacle_waypoints =
            self.find_obstacle_waypoints(|waypoint| compute_length_via(waypoint) <= max_length);
        for detour in DETOUR_LIMITS {
            let bound = max_length.min(straight_length + detour);
            let map_waypoints = self
                .floorplan
                .into_iter()
                .flat_map(|plan| plan.find_waypoints_near((from + to) * 0.5, bound / 2.0));
            let is_near = |waypoint: &PathWaypoint| compute_length_via(waypoint) <= bound;
            let ends = [from, to].map(|position| PathWaypoint { position, outward: [0.0; 2].into() });
            let waypoints = ends
                .into_iter()
                .chain(map_waypoints.chain(obstacle_waypoints.iter().copied()).filter(is_near));
            let length = self.search_graph(&waypoints.collect::<Vec<_>>(), bound);
            if length.is_some() || bound == max_length {
                return length;
            }
        }
        None
    }

    /// A* from the first waypoint to the second. An edge is checked for collisions only when it leaves the queue.
    fn search_graph(&mut self, waypoints: &[PathWaypoint], bound: f32) -> Option<f32> {
        let heuristics: Vec<f32> =
            waypoints.iter().map(|waypoint| (waypoints[1].position - waypoint.position).length()).collect();
        let mut reached = vec![false; waypoints.len()];
        // The bits of positive numbers are ordered as the numbers are.
        let mut queue = BinaryHeap::from([Reverse((heuristics[0].to_bits(), 0, 0))]);
        while let Some(Reverse((estimate, current, previous))) = queue.pop() {
            if reached[current] || !self.is_clear(waypoints[previous].position, waypoints[current].position) {
                continue;
            }
            let traveled = f32::from_bits(estimate) - heuristics[current];
            if current == 1 {
                return Some(traveled);
            }
            reached[current] = true;
            self.query_count += waypoints.len();
            for (next, waypoint) in waypoints.iter().enumerate().filter(|(next, _)| !reached[*next]) {
                let offset = waypoint.position - waypoints[current].position;
                let length = offset.length();
                let estimate = traveled + length + heuristics[next];
                // `&` avoids branches, which would be mispredicted half of the time.
                if (estimate <= bound)
                    & waypoint.is_tangent(offset, length)
                    & waypoints[current].is_tangent(offset, length)
                {
                    queue.push(Reverse((estimate.to_bits(), next, current)));
                }
            }
        }
        None
    }

    fn find_obstacle_waypoints(&mut self, is_in_range: impl Fn(&PathWaypoint) -> bool) -> Vec<PathWaypoint> {
        let mut waypoints = Vec::new();
        for &Obstacle { shape, position, yaw, .. } in self.obstacles {
            match shape {
                Shape::Box { size: [length, width] } => {
                    let corners = [[length, width], [-length, width], [-length, -width], [length, -width]];
                    for (quadrant, corner) in corners.into_iter().enumerate() {
                        let corner =
                            (Vec2::from(corner) * 0.5).rotate_by(Vec2::from_angle(yaw)) + position.into();
                        waypoints.extend(build_corner_waypoints(corner, quadrant, yaw, self.radius));
                    }
                }
                Shape::Cylinder { radius } => waypoints.extend((0..WAYPOINTS_PER_CYLINDER).map(|index| {
                    PathWaypoint::from_polygon_vertex(
                        position.into(),
                        radius + self.radius,
                        0.0,
                        index,
                        WAYPOINTS_PER_CYLINDER,
                    )
                })),
            }
        }
        waypoints.retain(|waypoint| {
            is_in_range(waypoint) && is_waypoint_free(self.measure_clearance(waypoint.position), self.radius)
        });
        waypoints
    }

    /// Steps inwards from both ends, each time as far as the clearance allows. The two ends have no
    /// data dependency on each other, which makes the check twice as fast.
    fn is_clear(&mut self, from: Vec2<f32>, to: Vec2<f32>) -> bool {
        let (direction, mut ends) = ((to - from).normalize_or_zero(), [0.0, (to - from).length()]);
        loop {
            let margins =
                ends.map(|distance| self.measure_clearance(from + direction * distance) - self.radius);
            if margins[0].min(margins[1]) < -TOLERANCE {
                return false;
            }
            let steps = margins.map(|margin| margin.max(MIN_STEP * self.radius));
            // Two minimum steps that meet would leave a gap of twice the minimum step unchecked.
            let middle = f32::midpoint(ends[0], ends[1]);
            ends = [ends[0] + steps[0], ends[1] - steps[1]];
            if ends[0] > ends[1] {
                return self.measure_clearance(from + direction * middle) - self.radius >= -TOLERANCE;
            }
        }
    }

    #[inline(always)]
    fn measure_clearance(&mut self, point: Vec2<f32>) -> f32 {
        self.query_count += self.obstacles.len() + 1;
        let map_clearance =
            self.floorplan.map_or(f32::MAX, |plan| plan.space.interpolate_clearance(&plan.grid, point));
        if self.obstacles.is_empty() {
            map_clearance
        } else {
            map_clearance.min(self.layout.set_viewpoint(point).sqrt())
        }
    }
}
