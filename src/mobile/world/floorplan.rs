//! A map prepared for one robot, so that no query's cost depends on the map's size.

use std::sync::OnceLock;

use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use super::free_space::FreeSpace;
use super::grid::Block;
use super::group::CULLING_MARGIN;
use super::path::{self, PathWaypoint};
use super::{Grid, MapFile, Obstacle, Shape};
use crate::common::{Error, Result, check};
use crate::lanes::Vec2;

const TILE_SIZE: f32 = 0.25;
/// A tile's list of walls is valid within this distance of the tile's centre, which includes the corners.
pub const TILE_RADIUS: f32 = 0.2;
/// The height for displaying or exporting a wall, since a map has no heights.
const WALL_HEIGHT: f32 = 0.3;

/// A solid box, with the same yaw as its map.
#[derive(Clone, Copy)]
pub struct Wall {
    pub center: Vec2<f32>,
    pub half_size: Vec2<f32>,
}

pub struct Floorplan {
    pub grid: Grid,
    pub(super) space: FreeSpace,
    /// The range of the robot's sensors, from its centre.
    sensor_range: f32,
    walls: Vec<Wall>,
    /// The walls' indices, by their position in cell coordinates.
    wall_tree: RTree<GeomWithData<Rectangle<[f32; 2]>, usize>>,
    waypoint_tree: RTree<GeomWithData<[f32; 2], Vec2<f32>>>,
    /// The walls within sensor range of each tile, computed when a robot first enters the tile.
    tiles: Vec<OnceLock<Box<[Wall]>>>,
    tile_counts: [usize; 2],
}

impl Floorplan {
    pub fn new(map: &MapFile, radius: f32, sensor_range: f32) -> Result<Self> {
        let grid = map.build_grid()?;
        let label = format_args!("for a robot of radius {radius} m, `resolution`");
        check::in_range(label, grid.resolution, FreeSpace::compute_finest_resolution(radius)..=10.0)?;
        let sides = [grid.width, grid.height].map(|cells| cells as f32 * grid.resolution);
        let space = FreeSpace::new(&grid, radius);
        if space.is_empty() {
            return Err(Error::Input(format!(
                "no free space fits a robot of radius {radius} m. Check `negate`, `free_thresh` and `resolution`"
            )));
        }

        let to_floats =
            |Block { low, high }| [low, high].map(|corner| corner.map(|coordinate| coordinate as f32));
        let blocks: Vec<[[f32; 2]; 2]> = grid.find_surface_blocks().into_iter().map(to_floats).collect();
        let build_wall = |&[low, high]: &[[f32; 2]; 2]| Wall {
            center: grid.to_world(f32::midpoint(low[0], high[0]), f32::midpoint(low[1], high[1])),
            half_size: (Vec2::from(high) - low.into()) * (grid.resolution / 2.0),
        };
        let build_entry = |(index, &[low, high]): (_, &[_; 2])| {
            GeomWithData::new(Rectangle::from_corners(low, high), index)
        };
        let waypoints = list_waypoints(&grid, radius).filter(|waypoint| {
            path::is_waypoint_free(space.interpolate_clearance(&grid, waypoint.position), radius)
        });
        let tile_counts = sides.map(|side| (side / TILE_SIZE) as usize + 1);
        Ok(Self {
            walls: blocks.iter().map(build_wall).collect(),
            wall_tree: RTree::bulk_load(blocks.iter().enumerate().map(build_entry).collect()),
            waypoint_tree: RTree::bulk_load(
                waypoints
                    .map(|waypoint| GeomWithData::new(waypoint.position.into(), waypoint.outward))
                    .collect(),
            ),
            tiles: (0..tile_counts[0] * tile_counts[1]).map(|_| OnceLock::new()).collect(),
            tile_counts,
            grid,
            space,
            sensor_range,
        })
    }

    /// The centre of the tile that contains `point`, and the walls within sensor range of that tile.
    pub(super) fn get_tile(&self, point: Vec2<f32>) -> (Vec2<f32>, &[Wall]) {
        let cells_per_tile = TILE_SIZE / self.grid.resolution;
        let position: [f32; 2] = (self.grid.to_cells(point) * (1.0 / cells_per_tile)).into();
        let [x, y] = [0, 1].map(|axis| (position[axis] as usize).min(self.tile_counts[axis] - 1));
        let center = self.grid.to_world((x as f32 + 0.5) * cells_per_tile, (y as f32 + 0.5) * cells_per_tile);
        let find_walls = || {
            let indices =
                self.find_wall_indices_near(center, self.sensor_range + TILE_RADIUS + CULLING_MARGIN);
            indices.map(|index| self.walls[index]).collect()
        };
        (center, self.tiles[y * self.tile_counts[0] + x].get_or_init(find_walls))
    }

    /// The indices are sorted by distance, nearest first.
    pub fn find_wall_indices_near(&self, point: Vec2<f32>, distance: f32) -> impl Iterator<Item = usize> {
        let cell_distance = distance / self.grid.resolution;
        self.wall_tree
            .nearest_neighbor_iter_with_distance_2(self.grid.to_cells(point).into())
            .take_while(move |(_, distance_squared)| *distance_squared <= cell_distance * cell_distance)
            .map(|(wall, _)| wall.data)
    }

    /// The walls that intersect the bounding box of two points, inflated by `margin` metres.
    pub(super) fn find_walls_along(
        &self,
        endpoints: [Vec2<f32>; 2],
        margin: f32,
    ) -> impl Iterator<Item = Obstacle<f32>> {
        let [start, end] = endpoints.map(|point| self.grid.to_cells(point));
        let margin = (margin + CULLING_MARGIN) / self.grid.resolution;
        let envelope = AABB::from_corners(
            [start.x.min(end.x) - margin, start.y.min(end.y) - margin],
            [start.x.max(end.x) + margin, start.y.max(end.y) + margin],
        );
        self.wall_tree.locate_in_envelope_intersecting(envelope).map(|wall| self.get_wall(wall.data))
    }

    pub fn get_wall(&self, index: usize) -> Obstacle<f32> {
        let Wall { center, half_size } = self.walls[index];
        let shape = Shape::Box { size: (half_size * 2.0).into() };
        Obstacle { shape, position: center.into(), yaw: self.grid.yaw, height: WALL_HEIGHT, clearance: 0.0 }
    }

    pub fn walls(&self) -> impl Iterator<Item = Obstacle<f32>> {
        (0..self.walls.len()).map(|index| self.get_wall(index))
    }

    pub(super) fn find_waypoints_near(
        &self,
        point: Vec2<f32>,
        distance: f32,
    ) -> impl Iterator<Item = PathWaypoint> {
        let entries = self.waypoint_tree.locate_within_distance(point.into(), distance * distance);
        entries.map(|waypoint| PathWaypoint { position: (*waypoint.geom()).into(), outward: waypoint.data })
    }
}

/// The waypoints around each convex corner of the solid cells.
fn list_waypoints(grid: &Grid, radius: f32) -> impl Iterator<Item = PathWaypoint> {
    let vertices = (1..grid.height as isize).flat_map(|y| (1..grid.width as isize).map(move |x| (x, y)));
    let convex_corners = vertices.filter_map(|(x, y)| {
        // In the order of the quadrants that each cell's corner faces.
        let free = [(x - 1, y - 1), (x, y - 1), (x, y), (x - 1, y)].map(|(x, y)| grid.is_free(x, y));
        let is_convex = free.iter().filter(|&&is_free| is_free).count() == 3;
        is_convex
            .then(|| (grid.to_world(x as f32, y as f32), free.iter().take_while(|&&is_free| is_free).count()))
    });
    convex_corners
        .flat_map(move |(corner, quadrant)| path::build_corner_waypoints(corner, quadrant, grid.yaw, radius))
}
