//! Obstacles of one shape, and each query's loop over them.

use super::geometry::{ObstacleGeometry, Ray, Span};
use crate::lanes::{Lanes, Vec2};

/// An obstacle is skipped if it is out of range in every lane. This margin keeps rounding from skipping a hit,
/// which would make an episode depend on the episodes in other lanes.
pub const CULLING_MARGIN: f32 = 0.01;

/// An angular sector around the viewpoint, and the minimum distance found in the sector so far.
#[derive(Clone, Copy)]
pub struct Sector<L> {
    /// The unit vector along the sector's bisector.
    pub direction: Vec2<L>,
    pub range: L,
}

/// The straight line from the viewpoint to a light.
pub struct LineOfSight<L> {
    pub offset: Vec2<L>,
    pub distance: L,
    pub inverse_slope: L,
}

pub struct ObstacleGroup<L, S>(pub Vec<RelativeObstacle<L, S>>);

/// An obstacle, and the viewpoint's position in that obstacle's frame.
pub struct RelativeObstacle<L, S> {
    pub geometry: S,
    local: Vec2<L>,
    distance_squared: L,
}

impl<L: Lanes, S: ObstacleGeometry<L>> RelativeObstacle<L, S> {
    #[inline(always)]
    fn is_within(&self, distance: L, live: L::Mask) -> bool {
        let limit = distance + CULLING_MARGIN;
        L::any(self.distance_squared.lt(limit * limit) & live)
    }
}

impl<L: Lanes, S: ObstacleGeometry<L>> ObstacleGroup<L, S> {
    #[inline(always)]
    pub fn push(&mut self, zero: L, geometry: S) {
        self.0.push(RelativeObstacle { geometry, local: Vec2 { x: zero, y: zero }, distance_squared: zero });
    }

    #[inline(always)]
    pub fn set_viewpoint(&mut self, point: Vec2<L>) -> L {
        let mut min_squared = point.x.splat(f32::MAX);
        for obstacle in &mut self.0 {
            obstacle.local = obstacle.geometry.to_local(point);
            obstacle.distance_squared = obstacle.geometry.compute_distance_squared(obstacle.local);
            min_squared = min_squared.min(obstacle.distance_squared);
        }
        min_squared
    }

    #[inline(always)]
    pub fn find_nearest(&self, (min_squared, outward): &mut (L, Vec2<L>)) {
        for obstacle in &self.0 {
            *outward = Vec2::select(
                obstacle.distance_squared.lt(*min_squared),
                obstacle.geometry.compute_outward_vector(obstacle.local),
                *outward,
            );
            *min_squared = min_squared.min(obstacle.distance_squared);
        }
    }

    #[inline(always)]
    pub fn cast_rays<const N: usize>(
        &self,
        lines: &[Ray<L>; N],
        min_range: f32,
        max_range: f32,
        live: L::Mask,
        hits: &mut [[L; N]; 2],
    ) {
        let [ahead, behind] = hits;
        for obstacle in &self.0 {
            if !obstacle.is_within(obstacle.distance_squared.splat(max_range), live) {
                continue;
            }
            for (line, ray) in lines.iter().enumerate() {
                let Span { entry, exit } = obstacle.geometry.intersect_ray(obstacle.local, ray);
                let crosses = entry.le(exit);
                let miss = entry.splat(max_range);
                ahead[line] = ahead[line].min(L::select(crosses & entry.gt_scalar(min_range), entry, miss));
                behind[line] = behind[line].min(L::select(crosses & exit.lt_scalar(-min_range), -exit, miss));
            }
        }
    }

    #[inline(always)]
    pub fn find_nearest_in_sectors(
        &self,
        sectors: &mut [Sector<L>],
        min_cosine: f32,
        max_range: f32,
        live: L::Mask,
    ) {
        for obstacle in &self.0 {
            if !obstacle.is_within(obstacle.distance_squared.splat(max_range), live) {
                continue;
            }
            let (outward, distance) =
                (obstacle.geometry.compute_outward_vector(obstacle.local), obstacle.distance_squared.sqrt());
            let max_projection = outward.length() * -min_cosine;
            for Sector { direction: facing, range } in sectors.iter_mut() {
                *range = range.min(L::select(
                    outward.dot(*facing).le(max_projection),
                    distance,
                    distance.splat(max_range),
                ));
            }
        }
    }

    #[inline(always)]
    pub fn occludes(&self, line: &LineOfSight<L>, live: L::Mask) -> L::Mask {
        let mut is_occluded = line.distance.splat_mask(false);
        let ray = Ray::from_direction(line.offset.normalize_or_zero());
        for obstacle in &self.0 {
            let shadow_length = (obstacle.geometry.height() * line.inverse_slope).min(line.distance);
            if obstacle.is_within(shadow_length, live) {
                let Span { entry, exit } = obstacle.geometry.intersect_ray(obstacle.local, &ray);
                is_occluded = is_occluded | (entry.le(exit) & entry.gt_scalar(0.0) & entry.le(shadow_length));
            }
        }
        is_occluded
    }
}
