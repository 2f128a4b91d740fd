use super::cuboid::Cuboid;
use super::cylinder::Cylinder;
use super::geometry::{ObstacleGeometry, Ray};
use super::group::{LineOfSight, ObstacleGroup, Sector};
use super::walls::Walls;
use super::{Light, Obstacle, Scene, Shape};
use crate::lanes::{Lanes, Vec2};

/// Fills the lanes whose scene has fewer obstacles than another lane's scene.
const PLACEHOLDER_OBSTACLE: Obstacle<f32> = Obstacle {
    shape: Shape::Cylinder { radius: 0.0 },
    position: [1e6; 2],
    yaw: 0.0,
    height: 0.0,
    clearance: 0.0,
};

/// The obstacles of a scene in each lane, as seen from one point in each lane.
pub struct Layout<L> {
    cuboids: ObstacleGroup<L, Cuboid<L>>,
    cylinders: ObstacleGroup<L, Cylinder<L>>,
    walls: Walls<L>,
    viewpoint: Vec2<L>,
}

impl Layout<f32> {
    /// Whether a disc overlaps the obstacle.
    pub fn overlaps_disc(obstacle: &Obstacle<f32>, center: Vec2<f32>, radius: f32) -> bool {
        let gap_squared =
            |solid: &dyn ObstacleGeometry<f32>| solid.compute_distance_squared(solid.to_local(center));
        radius * radius
            > match obstacle.shape {
                Shape::Box { size } => gap_squared(&Cuboid::new(0.0, &[(obstacle, size)])),
                Shape::Cylinder { radius } => gap_squared(&Cylinder::new(0.0, &[(obstacle, radius)])),
            }
    }
}

impl<L: Lanes> Layout<L> {
    /// Call `move_to` before any query.
    #[inline(always)]
    pub fn new(zero: L, scenes: &[Scene]) -> Self {
        let (mut cuboids, mut cylinders) = (ObstacleGroup(Vec::new()), ObstacleGroup(Vec::new()));
        let get_size = |shape| if let Shape::Box { size } = shape { Some(size) } else { None };
        for lanes in transpose_obstacles(scenes, get_size) {
            cuboids.push(zero, Cuboid::new(zero, &lanes));
        }
        let get_radius = |shape| if let Shape::Cylinder { radius } = shape { Some(radius) } else { None };
        for lanes in transpose_obstacles(scenes, get_radius) {
            cylinders.push(zero, Cylinder::new(zero, &lanes));
        }
        Self { cuboids, cylinders, walls: Walls::new(zero, scenes), viewpoint: Vec2 { x: zero, y: zero } }
    }

    /// Loads the walls near the robot's `center`, which may be anywhere, and calls [`Self::set_viewpoint`].
    #[inline(always)]
    pub fn move_to(&mut self, center: Vec2<L>, live: L::Mask) -> L {
        self.walls.update_tiles(center, live);
        self.set_viewpoint(center)
    }

    /// Moves the viewpoint within the robot, and returns the square of its distance to the nearest
    /// obstacle. Walls of a map count only within the robot's sensor range.
    #[inline(always)]
    pub fn set_viewpoint(&mut self, point: Vec2<L>) -> L {
        self.viewpoint = point;
        self.cuboids
            .set_viewpoint(point)
            .min(self.cylinders.set_viewpoint(point))
            .min(self.walls.nearby.set_viewpoint(point))
    }

    /// The unit vector from the nearest obstacle to the viewpoint, and 0 inside a box.
    #[inline(always)]
    pub fn compute_outward_normal(&self) -> Vec2<L> {
        let zero = self.viewpoint.x.splat(0.0);
        let mut nearest = (zero.splat(f32::MAX), Vec2 { x: zero, y: zero });
        self.cuboids.find_nearest(&mut nearest);
        self.cylinders.find_nearest(&mut nearest);
        self.walls.nearby.find_nearest(&mut nearest);
        nearest.1.normalize_or_zero()
    }

    /// The distance to the first surface past `min_range`, forwards and backwards along each line. A surface at
    /// `max_range` or farther gives `max_range`. Opposite rays share one intersection test.
    #[inline(always)]
    pub fn cast_rays<const N: usize>(
        &self,
        lines: &[Ray<L>; N],
        min_range: f32,
        max_range: f32,
        live: L::Mask,
    ) -> [[L; N]; 2] {
        let mut hits = [[self.viewpoint.x.splat(max_range); N]; 2];
        self.cuboids.cast_rays(lines, min_range, max_range, live, &mut hits);
        self.cylinders.cast_rays(lines, min_range, max_range, live, &mut hits);
        self.walls.nearby.cast_rays(lines, min_range, max_range, live, &mut hits);
        hits
    }

    /// Lowers each sector's range to that of any obstacle whose nearest point lies in it. Every
    /// obstacle is convex, so with the rays along its two edges this gives the minimum range in a sector.
    #[inline(always)]
    pub fn find_nearest_in_sectors(
        &self,
        sectors: &mut [Sector<L>],
        min_cosine: f32,
        max_range: f32,
        live: L::Mask,
    ) {
        self.cuboids.find_nearest_in_sectors(sectors, min_cosine, max_range, live);
        self.cylinders.find_nearest_in_sectors(sectors, min_cosine, max_range, live);
        self.walls.nearby.find_nearest_in_sectors(sectors, min_cosine, max_range, live);
    }

    /// Whether the straight line from the viewpoint, on the floor, to the light enters an obstacle.
    /// A map gives no heights, so its walls cast no shadow.
    #[inline(always)]
    pub fn occludes(&self, light: &Light<L>, live: L::Mask) -> L::Mask {
        let offset = Vec2 { x: light.at[0], y: light.at[1] } - self.viewpoint;
        let distance = offset.length();
        let line = LineOfSight { offset, distance, inverse_slope: distance / light.height.clamp_min(1e-6) };
        self.cuboids.occludes(&line, live) | self.cylinders.occludes(&line, live)
    }
}

/// The first obstacle of one shape from every scene, then the second, and so on.
fn transpose_obstacles<D: Default>(
    scenes: &[Scene],
    get_dimensions: impl Fn(Shape<f32>) -> Option<D> + Copy,
) -> impl Iterator<Item = Vec<(&Obstacle<f32>, D)>> {
    let mut lanes: Vec<_> = scenes
        .iter()
        .map(|scene| {
            scene
                .obstacles
                .iter()
                .filter_map(move |obstacle| Some((obstacle, get_dimensions(obstacle.shape)?)))
        })
        .collect();
    std::iter::from_fn(move || {
        let mut has_obstacle = false;
        let take_next = |lane| {
            let obstacle = Iterator::next(lane).inspect(|_| has_obstacle = true);
            obstacle.unwrap_or_else(|| (&PLACEHOLDER_OBSTACLE, D::default()))
        };
        let row = lanes.iter_mut().map(take_next).collect();
        has_obstacle.then_some(row)
    })
}
