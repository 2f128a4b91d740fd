//! Finds the interior of a building: the free space that walls surround. It excludes the fans that a lidar
//! maps through doors and windows, and the outside of a floor plan whose door is open.

use super::Grid;
use super::free_space::FreeSpace;
use super::grid::list_border_indices;

/// The slopes of the rays in each quadrant, in 32nds. They are 11.25 degrees apart, so there are 32 rays.
const RAY_SLOPES: [isize; 8] = [-26, -17, -10, -3, 3, 10, 17, 26];
/// A cell is enclosed if this many of the cell's rays hit a wall.
const MIN_ENCLOSED_HITS: u8 = 25;
/// In a room, most enclosed cells have this many hits. Among scattered obstacles few do.
const MIN_ROOM_HITS: u8 = 28;
/// An enclosed patch below this fraction of its region's largest patch is a corner of the outside.
const MIN_PATCH_FRACTION: f32 = 0.1;
const MIN_INTERIOR_AREA: f32 = 1.0;

#[derive(Clone, Copy, Default)]
struct Patch {
    region: usize,
    cell_count: usize,
    room_cell_count: usize,
}

/// For each cell, whether it is interior. A region without surrounding walls has no interior cells.
pub fn find_interior(grid: &Grid, space: &FreeSpace) -> Vec<bool> {
    let hits = count_wall_hits(grid);
    let (labels, label_count) =
        grid.label_components(|cell| space.regions[cell] != 0 && hits[cell] >= MIN_ENCLOSED_HITS);
    let mut patches = vec![Patch::default(); label_count];
    for cell in space.list_start_cells().filter(|&cell| labels[cell] != 0) {
        let patch = &mut patches[labels[cell] as usize];
        patch.region = space.regions[cell] as usize;
        patch.cell_count += 1;
        patch.room_cell_count += usize::from(hits[cell] >= MIN_ROOM_HITS);
    }
    let mut largest_patches = vec![Patch::default(); space.region_count];
    for patch in &patches {
        if patch.cell_count > largest_patches[patch.region].cell_count {
            largest_patches[patch.region] = *patch;
        }
    }
    let is_interior = |patch: &Patch| {
        let largest = largest_patches[patch.region];
        grid.compute_area(largest.cell_count) >= MIN_INTERIOR_AREA
            && 2 * largest.room_cell_count >= largest.cell_count
            && patch.cell_count as f32 >= MIN_PATCH_FRACTION * largest.cell_count as f32
    };
    let interior_labels: Vec<bool> = patches.iter().map(is_interior).collect();
    labels.iter().map(|&label| interior_labels[label as usize]).collect()
}

/// For each cell, how many rays hit an occupied cell before they leave the mapped area.
fn count_wall_hits(grid: &Grid) -> Vec<u8> {
    let Grid { width, height, .. } = *grid;
    let (walls, mapped) = (&grid.occupied, find_mapped_area(grid));
    let mut hits = sweep_rows(walls, &mapped, width);
    let column_hits = sweep_rows(&transpose(walls, width), &transpose(&mapped, width), height);
    hits.iter_mut()
        .zip(transpose(&column_hits, height))
        .for_each(|(count, column_count)| *count += column_count);
    hits
}

/// All cells but the unknown space that reaches the border. Unknown space inside the mapped area is furniture.
fn find_mapped_area(grid: &Grid) -> Vec<bool> {
    let (labels, label_count) = grid.label_components(|cell| !grid.free[cell] && !grid.occupied[cell]);
    let mut is_mapped = vec![true; label_count];
    list_border_indices(grid.width, grid.height).for_each(|cell| is_mapped[labels[cell] as usize] = false);
    labels.iter().map(|&label| label == 0 || is_mapped[label as usize]).collect()
}

/// Counts the hits of the rays within 45 degrees of the vertical. A ray continues as its neighbour's ray
/// in the previous row, so each direction takes one pass.
fn sweep_rows(walls: &[bool], mapped: &[bool], width: usize) -> Vec<u8> {
    let height = walls.len() / width;
    let mut hits = vec![0; walls.len()];
    for (slope, is_upwards) in RAY_SLOPES.into_iter().flat_map(|slope| [(slope, true), (slope, false)]) {
        // Padded with one cell at each end.
        let (mut previous, mut current) = (vec![false; width + 2], vec![false; width + 2]);
        let mut previous_walls = &vec![false; width][..];
        for step in 0..height {
            let start = width * if is_upwards { step } else { height - 1 - step };
            let [from, to] = [step, step + 1].map(|step| (step as isize * slope).div_euclid(32));
            let (row_walls, row_mapped) = (&walls[start..][..width], &mapped[start..][..width]);
            let shifted = &previous[(1 + to - from) as usize..][..width];
            let (row, row_hits) = (&mut current[1..][..width], &mut hits[start..][..width]);
            for x in 0..width {
                // `previous_walls` keeps a diagonal step from passing through a thin diagonal wall.
                row[x] = row_walls[x] | (row_mapped[x] & (previous_walls[x] | shifted[x]));
                row_hits[x] += u8::from(row[x]);
            }
            std::mem::swap(&mut previous, &mut current);
            previous_walls = row_walls;
        }
    }
    hits
}

fn transpose<T: Copy>(cells: &[T], width: usize) -> Vec<T> {
    let mut columns = Vec::with_capacity(cells.len());
    (0..width).for_each(|x| columns.extend(cells[x..].iter().step_by(width)));
    columns
}
