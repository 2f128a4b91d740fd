//! The positions on a map where a circular robot fits, and their connected regions.

use super::Grid;
use crate::lanes::Vec2;

/// The minimum clearance around the robot at a sampled start or goal, in metres.
pub const MIN_CLEARANCE: f32 = 0.05;
/// Distances are measured this far past the robot's radius.
const HORIZON: f32 = 0.5;
/// A squared distance in half cells must fit in 16 bits, and so must the sum of two such distances.
const MAX_HORIZON_CELLS: usize = 90;

pub struct FreeSpace {
    pub(super) radius: f32,
    /// For each cell, the distance from its centre to the nearest solid, up to a horizon.
    pub(super) clearances: Vec<f32>,
    /// Two cells have the same label if a path may connect them. The label 0 marks cells where the robot cannot be.
    pub(super) regions: Vec<u32>,
    /// The count includes region 0.
    pub(super) region_count: usize,
}

impl FreeSpace {
    /// The smallest cell size at which clearances can be computed for a robot of this `radius`.
    pub fn compute_finest_resolution(radius: f32) -> f32 {
        (radius + 2.0 * MIN_CLEARANCE) / MAX_HORIZON_CELLS as f32
    }

    pub fn new(grid: &Grid, radius: f32) -> Self {
        let horizon = (((radius + HORIZON) / grid.resolution).ceil() as usize).min(MAX_HORIZON_CELLS);
        let clearances = compute_clearances(grid, horizon);
        // A passage's middle may lie half a cell from any centre.
        let (regions, region_count) = grid
            .label_components(|cell| grid.free[cell] && clearances[cell] >= radius - grid.resolution / 2.0);
        Self { radius, clearances, regions, region_count }
    }

    /// The distance to the nearest solid, up to a horizon, interpolated between the cells' centres.
    #[inline(always)]
    pub fn interpolate_clearance(&self, grid: &Grid, point: Vec2<f32>) -> f32 {
        let position = grid.to_cells(point) + Vec2 { x: 0.5, y: 0.5 };
        let (x, y) = (position.x as i32, position.y as i32);
        let (x_fraction, y_fraction) = (position.x - x as f32, position.y - y as f32);
        // Within half a cell of the edge.
        if x < 1 || y < 1 || x as usize >= grid.width || y as usize >= grid.height {
            return 0.0;
        }
        let interpolate_row = |y: i32| {
            let pair = &self.clearances[y as usize * grid.width + x as usize - 1..][..2];
            pair[0] + (pair[1] - pair[0]) * x_fraction
        };
        interpolate_row(y - 1) + (interpolate_row(y) - interpolate_row(y - 1)) * y_fraction
    }

    /// Returns false only if there is certainly no path between `from` and `to`.
    pub fn may_connect(&self, grid: &Grid, from: Vec2<f32>, to: Vec2<f32>) -> bool {
        let get_region = |point| grid.find_cell(point).map_or(0, |cell| self.regions[cell]);
        get_region(to) != 0 && get_region(from) == get_region(to)
    }

    pub fn has_clearance(&self, grid: &Grid, point: Vec2<f32>) -> bool {
        self.interpolate_clearance(grid, point) >= self.radius + MIN_CLEARANCE
    }

    pub fn is_empty(&self) -> bool {
        self.list_start_cells().next().is_none()
    }

    /// Whether the robot has enough clearance to start at the cell's centre.
    pub(super) fn is_start_cell(&self, cell: usize) -> bool {
        self.clearances[cell] >= self.radius + MIN_CLEARANCE
    }

    pub(super) fn list_start_cells(&self) -> impl Iterator<Item = usize> {
        (0..self.clearances.len()).filter(|&cell| self.is_start_cell(cell))
    }
}

/// A distance transform in two passes, to the edges of the solid cells.
fn compute_clearances(grid: &Grid, horizon: usize) -> Vec<f32> {
    let Grid { width, height, .. } = *grid;
    let to_half_cells_squared = |cells: usize| (2 * cells).saturating_sub(1).pow(2) as u16;
    let mut column_distances = vec![horizon as u8; width * height];
    for is_upwards in [true, false] {
        let mut cells_since_solid = vec![0_u8; width];
        for row in (0..height).map(|row| if is_upwards { row } else { height - 1 - row }) {
            let cells = grid.free[row * width..].iter().zip(&mut column_distances[row * width..]);
            for (cells_since_solid, (&is_free, minimum)) in cells_since_solid.iter_mut().zip(cells) {
                *cells_since_solid = cells_since_solid.saturating_add(1) * u8::from(is_free);
                *minimum = (*minimum).min(*cells_since_solid);
            }
        }
    }

    let mut clearances = Vec::with_capacity(width * height);
    let mut padded = vec![0; width + 2 * horizon];
    for row in column_distances.chunks(width) {
        padded[horizon..]
            .iter_mut()
            .zip(row)
            .for_each(|(squared, &cells)| *squared = to_half_cells_squared(cells.into()));
        let mut minimum = vec![u16::MAX; width];
        for shift in 0..=2 * horizon {
            let x_squared = to_half_cells_squared(shift.abs_diff(horizon));
            minimum
                .iter_mut()
                .zip(&padded[shift..])
                .for_each(|(minimum, y_squared)| *minimum = (*minimum).min(y_squared + x_squared));
        }
        clearances.extend(minimum.iter().map(|&squared| f32::from(squared).sqrt() * (grid.resolution / 2.0)));
    }
    clearances
}
