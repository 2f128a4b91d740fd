//! The walls of a map that are near the robot, in each lane.

use std::sync::Arc;

use super::cuboid::Cuboid;
use super::floorplan::{TILE_RADIUS, Wall};
use super::group::ObstacleGroup;
use super::{Floorplan, Obstacle, Scene, Shape};
use crate::lanes::{Lanes, Vec2};

/// Fills a lane that has fewer nearby walls than another lane.
const PLACEHOLDER_WALL: Wall = Wall { center: Vec2 { x: 1e6, y: 1e6 }, half_size: Vec2 { x: 0.0, y: 0.0 } };

pub struct Walls<L> {
    /// Its length is the maximum wall count of any lane.
    pub nearby: ObstacleGroup<L, Cuboid<L>>,
    /// Empty if no lane has a map.
    floorplans: Vec<Option<Arc<Floorplan>>>,
    wall_counts: Vec<usize>,
    /// The centre of the tile whose walls each lane holds.
    tile_center: Vec2<L>,
    placeholder: Cuboid<L>,
}

impl<L: Lanes> Walls<L> {
    #[inline(always)]
    pub fn new(zero: L, scenes: &[Scene]) -> Self {
        let build_placeholder = |scene: &Scene| Obstacle {
            shape: Shape::Box { size: [0.0; 2] },
            position: PLACEHOLDER_WALL.center.into(),
            yaw: scene.floorplan.as_ref().map_or(0.0, |plan| plan.grid.yaw),
            height: 0.0,
            clearance: 0.0,
        };
        let placeholders: Vec<_> = scenes.iter().map(build_placeholder).collect();
        let has_map = scenes.iter().any(|scene| scene.floorplan.is_some());
        Self {
            nearby: ObstacleGroup(Vec::new()),
            floorplans: scenes.iter().filter(|_| has_map).map(|scene| scene.floorplan.clone()).collect(),
            wall_counts: vec![0; scenes.len()],
            tile_center: Vec2::splat(zero, PLACEHOLDER_WALL.center),
            placeholder: Cuboid::new(
                zero,
                &placeholders.iter().map(|placeholder| (placeholder, [0.0; 2])).collect::<Vec<_>>(),
            ),
        }
    }

    /// Replaces the walls of each live lane whose robot has left its tile.
    #[inline(always)]
    pub fn update_tiles(&mut self, center: Vec2<L>, live: L::Mask) {
        if self.floorplans.is_empty() {
            return;
        }
        let offset = center - self.tile_center;
        let has_left = offset.dot(offset).gt_scalar(TILE_RADIUS * TILE_RADIUS);
        let mut max_count = 0;
        for (lane, floorplan) in self.floorplans.iter().enumerate() {
            let Some(floorplan) = floorplan.as_ref().filter(|_| L::test_lane(live, lane)) else { continue };
            if L::test_lane(has_left, lane) {
                let (tile_center, walls) = floorplan.get_tile(center.get_lane(lane));
                self.tile_center.set_lane(lane, tile_center);
                while self.nearby.0.len() < walls.len() {
                    self.nearby.push(center.x, self.placeholder);
                }
                let slot_count = std::mem::replace(&mut self.wall_counts[lane], walls.len()).max(walls.len());
                for (index, obstacle) in self.nearby.0[..slot_count].iter_mut().enumerate() {
                    obstacle.geometry.set_lane(lane, walls.get(index).unwrap_or(&PLACEHOLDER_WALL));
                }
            }
            max_count = max_count.max(self.wall_counts[lane]);
        }
        self.nearby.0.truncate(max_count);
    }
}
