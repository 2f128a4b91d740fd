//! The connected regions of a map's free space, and how they lie relative to its walls and to each other.

use super::free_space::FreeSpace;
use super::grid::list_border_indices;
use super::{Grid, enclosure};
use crate::lanes::Vec2;

/// The robot that made the map started within this distance of a valid start.
const MAX_ORIGIN_DISTANCE: f32 = 1.0;
/// A region below both this area and this fraction of the largest region is a gap between furniture.
const MAX_POCKET_AREA: f32 = 2.0;
const MAX_POCKET_FRACTION: f32 = 0.1;
/// Walls around less than this area are a hollow obstacle, and not a building.
const MIN_BUILDING_AREA: f32 = 1.0;
/// A ring below this fraction of the area inside it is a cavity in a wall, and not a track.
const MIN_RING_FRACTION: f32 = 0.03;
/// The robot mapped an open area if it began outside an interior that is below this fraction of its region.
const MIN_INTERIOR_FRACTION: f32 = 1.0 / 3.0;
/// A line this many metres wide along the image's edge, or `MIN_FRAME_CELLS` if that is more, may be a frame.
const MAX_FRAME_WIDTH: f32 = 0.15;
const MIN_FRAME_CELLS: usize = 3;
/// A framed margin follows this fraction of the image's edge. A tightly cropped track follows less.
const MIN_FRAMED_EDGE_FRACTION: f32 = 0.9;
/// A closed structure below this fraction of the free space is in a room whose walls are the image's edge.
const MIN_FRAMED_BUILDING_FRACTION: f32 = 0.25;

/// Counts and bounds cover the cells that a start may be sampled in.
#[derive(Clone, Copy)]
struct Region {
    cell_count: usize,
    interior_cell_count: usize,
    low: [usize; 2],
    high: [usize; 2],
    touches_border: bool,
}

/// Regions are indexed by their labels in [`FreeSpace::regions`].
pub struct Regions<'a> {
    grid: &'a Grid,
    space: &'a FreeSpace,
    regions: Vec<Region>,
    interior: Vec<bool>,
    /// Whether most of the image's border is free, as on a drawing with a white background.
    has_free_border: bool,
}

impl<'a> Regions<'a> {
    pub fn new(grid: &'a Grid, space: &'a FreeSpace) -> Self {
        let interior = enclosure::find_interior(grid, space);
        let empty = Region {
            cell_count: 0,
            interior_cell_count: 0,
            low: [usize::MAX; 2],
            high: [0; 2],
            touches_border: false,
        };
        let mut regions = vec![empty; space.region_count];
        for cell in space.list_start_cells() {
            let (region, [x, y]) = (&mut regions[space.regions[cell] as usize], grid.get_coordinates(cell));
            region.cell_count += 1;
            region.interior_cell_count += usize::from(interior[cell]);
            region.low = [region.low[0].min(x), region.low[1].min(y)];
            region.high = [region.high[0].max(x), region.high[1].max(y)];
            let cells_to_border = x.min(y).min(grid.width - 1 - x).min(grid.height - 1 - y);
            region.touches_border |=
                space.clearances[cell] >= (cells_to_border as f32 + 0.49) * grid.resolution;
        }
        let border = || list_border_indices(grid.width, grid.height);
        let has_free_border = 2 * border().filter(|&cell| grid.free[cell]).count() >= border().count();
        Self { grid, space, regions, interior, has_free_border }
    }

    pub fn get_region(&self, cell: usize) -> usize {
        self.space.regions[cell] as usize
    }

    pub fn compute_area(&self, region: usize) -> f32 {
        self.grid.compute_area(self.regions[region].cell_count)
    }

    pub fn touches_border(&self, region: usize) -> bool {
        self.regions[region].touches_border
    }

    pub fn find_largest(&self, is_eligible: impl Fn(usize) -> bool) -> Option<usize> {
        let regions = (0..self.regions.len()).filter(|&region| self.regions[region].cell_count > 0);
        regions.filter(|&region| is_eligible(region)).max_by_key(|&region| self.regions[region].cell_count)
    }

    /// Whether `ring` extends beyond `inner` on all four sides, as a track does around its infield.
    pub fn surrounds(&self, ring: usize, inner: usize) -> bool {
        let (ring, inner) = (&self.regions[ring], &self.regions[inner]);
        let margin = (self.space.radius / self.grid.resolution) as usize;
        ring.cell_count as f32 >= MIN_RING_FRACTION * inner.cell_count as f32
            && (0..2).all(|axis| {
                ring.low[axis] + margin < inner.low[axis] && inner.high[axis] + margin < ring.high[axis]
            })
    }

    /// Whether the regions that touch the border lie outside a building or a track. They do if most
    /// occupied cells belong to structures that enclose other regions.
    pub fn has_exterior(&self) -> bool {
        let border_regions = || self.regions.iter().filter(|region| region.touches_border);
        if !self.has_free_border || border_regions().next().is_none() {
            return false;
        }
        let (labels, label_count) =
            self.grid.label_components(|cell| !self.touches_border(self.get_region(cell)));
        let (mut closed_counts, mut wall_counts) = (vec![0; label_count], vec![0_usize; label_count]);
        for (cell, &label) in labels.iter().enumerate().filter(|&(_, &label)| label != 0) {
            closed_counts[label as usize] += usize::from(self.space.is_start_cell(cell));
            wall_counts[label as usize] += usize::from(self.grid.occupied[cell]);
        }
        let buildings = || {
            (0..label_count)
                .filter(|&label| self.grid.compute_area(closed_counts[label]) >= MIN_BUILDING_AREA)
        };
        // A building with an open door is part of a border region, and may have a closed room.
        let open_count: usize = border_regions().map(|region| region.interior_cell_count).sum();
        buildings().map(|label| closed_counts[label]).sum::<usize>() > open_count
            && 2 * buildings().map(|label| wall_counts[label]).sum::<usize>() >= wall_counts.iter().sum()
    }

    /// The margin of a drawing with a frame: the region that only a thin line separates from the image's edge,
    /// if it surrounds a building that has much of the free space and most of the walls.
    pub fn find_framed_margin(&self) -> Option<usize> {
        let margin = self.find_region_along_edge().filter(|&region| !self.touches_border(region))?;
        let (labels, label_count) = self.grid.label_components(|cell| self.get_region(cell) != margin);
        let (mut free_counts, mut wall_counts) = (vec![0_usize; label_count], vec![0_usize; label_count]);
        for (cell, &label) in labels.iter().enumerate() {
            free_counts[label as usize] += usize::from(self.grid.free[cell]);
            wall_counts[label as usize] += usize::from(self.grid.occupied[cell]);
        }
        let frame_label = labels[0] as usize;
        let structures = || (1..label_count).filter(|&label| label != frame_label);
        let building = structures().max_by_key(|&label| free_counts[label])?;
        let has_start_cell = self.space.list_start_cells().any(|cell| labels[cell] as usize == building);
        let free_fraction = free_counts[building] as f32 / free_counts.iter().sum::<usize>() as f32;
        let has_most_walls = 2 * wall_counts[building] >= structures().map(|label| wall_counts[label]).sum();
        (has_start_cell && free_fraction >= MIN_FRAMED_BUILDING_FRACTION && has_most_walls).then_some(margin)
    }

    /// The region that begins within a frame's width of nearly all of the image's edge.
    fn find_region_along_edge(&self) -> Option<usize> {
        let Grid { width, height, resolution, .. } = *self.grid;
        let frame_cells = ((MAX_FRAME_WIDTH / resolution).round() as usize).max(MIN_FRAME_CELLS);
        let depth = frame_cells + (self.space.radius / resolution).ceil() as usize + 1;
        let [right, top] = [width, height].map(|size| size as isize - 1);
        // Each cell of the edge, with the inward direction.
        let rows = (0..=right).flat_map(|x| [([x, 0], [0, 1]), ([x, top], [0, -1])]);
        let columns = (0..=top).flat_map(|y| [([0, y], [1, 0]), ([right, y], [-1, 0])]);
        let mut edge_counts = vec![0_usize; self.regions.len()];
        for ([x, y], [step_x, step_y]) in rows.chain(columns) {
            let cells = (0..depth as isize)
                .filter_map(|step| self.grid.get_index(x + step * step_x, y + step * step_y));
            edge_counts[cells.map(|cell| self.get_region(cell)).find(|&region| region != 0).unwrap_or(0)] +=
                1;
        }
        // No region is found within `depth` of a corner.
        let edge_length = (2 * (width + height)).saturating_sub(8 * depth).max(1);
        self.find_largest(|region| {
            edge_counts[region] as f32 >= MIN_FRAMED_EDGE_FRACTION * edge_length as f32
        })
    }

    /// The valid start nearest to (0, 0) of the map's frame, where SLAM puts the robot's first pose.
    /// `None` if that point is outside the image or on its edge, as for the `origin` [0, 0, 0].
    pub fn find_origin_cell(&self) -> Option<usize> {
        let origin = self.grid.localize([0.0; 2]);
        let [x, y] = self.grid.get_coordinates(self.grid.find_cell(origin)?);
        if x == 0 || y == 0 || x == self.grid.width - 1 || y == self.grid.height - 1 {
            return None;
        }
        let largest_area = self.compute_area(self.find_largest(|_| true)?);
        let min_area = MAX_POCKET_AREA.min(MAX_POCKET_FRACTION * largest_area);
        let compute_distance = |cell: usize| (self.get_center(cell) - origin).length();
        let is_eligible = |&cell: &usize| {
            compute_distance(cell) <= MAX_ORIGIN_DISTANCE
                && self.compute_area(self.get_region(cell)) >= min_area
        };
        let cells = self.space.list_start_cells().filter(is_eligible);
        cells.min_by(|&first, &second| compute_distance(first).total_cmp(&compute_distance(second)))
    }

    fn get_center(&self, cell: usize) -> Vec2<f32> {
        let [x, y] = self.grid.get_coordinates(cell);
        self.grid.to_world(x as f32 + 0.5, y as f32 + 0.5)
    }

    /// A point of the map's frame that selects a non-empty `region` under the key `floor`.
    pub fn find_point(&self, region: usize) -> [f64; 2] {
        let cells = self.space.list_start_cells().filter(|&cell| self.get_region(cell) == region);
        let clearances = &self.space.clearances;
        let cell = cells.max_by(|&first, &second| clearances[first].total_cmp(&clearances[second]));
        self.grid.globalize(self.get_center(cell.expect("the region is not empty")))
    }

    /// The interior of `region`, or all of it if the interior is not where the robot drives.
    pub fn build_default_mask(&self, region: usize, origin_cell: Option<usize>) -> Vec<bool> {
        let Region { cell_count, interior_cell_count, touches_border, .. } = self.regions[region];
        let is_open_area = origin_cell.is_some_and(|cell| !self.interior[cell])
            && (interior_cell_count as f32) < MIN_INTERIOR_FRACTION * cell_count as f32
            && !(touches_border && self.has_free_border);
        let is_interior_only = interior_cell_count > 0 && !is_open_area;
        let is_floor = |cell| self.get_region(cell) == region && (self.interior[cell] || !is_interior_only);
        (0..self.interior.len()).map(is_floor).collect()
    }

    /// The regions that contain `cells`. If a region's `cells` are mostly interior, only its interior is included.
    pub fn build_mask_around(&self, cells: &[usize]) -> Vec<bool> {
        let mut counts = vec![[0_usize; 2]; self.regions.len()];
        for &cell in cells.iter().filter(|&&cell| self.get_region(cell) != 0) {
            counts[self.get_region(cell)][usize::from(self.interior[cell])] += 1;
        }
        let is_floor = |cell| {
            let [outside_count, interior_count] = counts[self.get_region(cell)];
            outside_count + interior_count > 0 && (self.interior[cell] || outside_count >= interior_count)
        };
        (0..self.interior.len()).map(is_floor).collect()
    }
}
