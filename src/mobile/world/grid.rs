use crate::lanes::Vec2;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Occupancy {
    Free,
    Unknown,
    Occupied,
}

/// A map's cells. Cell (0, 0) spans 0 to 1 on both of the grid's own axes, and everything outside is solid.
pub struct Grid {
    /// Row by row, from the bottom.
    pub free: Vec<bool>,
    /// A solid cell that is not occupied is unknown.
    pub(super) occupied: Vec<bool>,
    pub width: usize,
    pub height: usize,
    pub resolution: f32,
    pub origin: Vec2<f32>,
    pub yaw: f32,
    /// The point of the map's frame that is (0, 0) in `origin`, in scenes and in the simulators.
    pub frame_offset: [f64; 2],
    pub(super) axis: Vec2<f32>,
}

/// A block of cells, from `low` (inclusive) to `high` (exclusive).
pub(super) struct Block {
    pub low: [isize; 2],
    pub high: [isize; 2],
}

impl Grid {
    pub(super) fn new(
        cells: &[Occupancy],
        width: usize,
        resolution: f32,
        [x, y, yaw]: [f64; 3],
        frame_offset: [f64; 2],
    ) -> Self {
        let [free, occupied] = [Occupancy::Free, Occupancy::Occupied]
            .map(|kind| cells.iter().map(|&cell| cell == kind).collect());
        let (height, origin, yaw) = (cells.len() / width, subtract_offset([x, y], frame_offset), yaw as f32);
        Self {
            free,
            occupied,
            width,
            height,
            resolution,
            origin,
            yaw,
            frame_offset,
            axis: Vec2::from_angle(yaw),
        }
    }

    /// Converts a point from the map's frame to the simulators' frame.
    pub fn localize(&self, point: [f64; 2]) -> Vec2<f32> {
        subtract_offset(point, self.frame_offset)
    }

    /// Converts a point from the simulators' frame to the map's frame.
    pub fn globalize(&self, point: Vec2<f32>) -> [f64; 2] {
        [f64::from(point.x) + self.frame_offset[0], f64::from(point.y) + self.frame_offset[1]]
    }

    pub fn to_world(&self, x: f32, y: f32) -> Vec2<f32> {
        self.origin + (Vec2 { x, y } * self.resolution).rotate_by(self.axis)
    }

    #[inline]
    pub fn to_cells(&self, point: Vec2<f32>) -> Vec2<f32> {
        (point - self.origin).seen_from(self.axis) * (1.0 / self.resolution)
    }

    pub fn get_corners(&self) -> [Vec2<f32>; 4] {
        let (right, top) = (self.width as f32, self.height as f32);
        [(0.0, 0.0), (right, 0.0), (right, top), (0.0, top)].map(|(x, y)| self.to_world(x, y))
    }

    pub(super) fn get_index(&self, x: isize, y: isize) -> Option<usize> {
        ((x as usize) < self.width && (y as usize) < self.height)
            .then(|| y as usize * self.width + x as usize)
    }

    pub(super) fn find_cell(&self, point: Vec2<f32>) -> Option<usize> {
        let Vec2 { x, y } = self.to_cells(point);
        self.get_index(x as isize, y as isize).filter(|_| x >= 0.0 && y >= 0.0)
    }

    /// The column and the row.
    pub(super) fn get_coordinates(&self, cell: usize) -> [usize; 2] {
        [cell % self.width, cell / self.width]
    }

    pub(super) fn compute_area(&self, cell_count: usize) -> f32 {
        cell_count as f32 * self.resolution * self.resolution
    }

    /// Labels the 4-connected components of the member cells from 1, and all other cells 0. Also returns
    /// the number of labels, including 0.
    pub(super) fn label_components(&self, is_member: impl Fn(usize) -> bool) -> (Vec<u32>, usize) {
        let (mut labels, mut label, mut frontier) = (vec![0; self.free.len()], 0, Vec::new());
        for first in 0..labels.len() {
            if labels[first] != 0 || !is_member(first) {
                continue;
            }
            label += 1;
            labels[first] = label;
            frontier.push(self.get_coordinates(first).map(|index| index as isize));
            while let Some([x, y]) = frontier.pop() {
                for next in [[x, y - 1], [x, y + 1], [x - 1, y], [x + 1, y]] {
                    if let Some(cell) =
                        self.get_index(next[0], next[1]).filter(|&cell| labels[cell] == 0 && is_member(cell))
                    {
                        labels[cell] = label;
                        frontier.push(next);
                    }
                }
            }
        }
        (labels, label as usize + 1)
    }

    pub fn is_free(&self, x: isize, y: isize) -> bool {
        self.get_index(x, y).is_some_and(|index| self.free[index])
    }

    /// The number of edges between a free cell and a solid cell.
    pub(super) fn count_boundary_edges(&self) -> usize {
        let count_changes = |cells: &[bool], stride: usize| {
            cells.iter().zip(&cells[stride..]).filter(|(first, second)| first != second).count()
        };
        count_changes(&self.free, self.width)
            + self.free.chunks(self.width).map(|row| count_changes(row, 1)).sum::<usize>()
    }

    /// A small set of solid blocks that covers every solid cell adjacent to a free cell.
    pub(super) fn find_surface_blocks(&self) -> Vec<Block> {
        let (width, height) = (self.width as isize, self.height as isize);
        let mut covered = vec![false; (self.width + 2) * (self.height + 2)];
        let get_index = |x: isize, y: isize| ((y + 1) * (width + 2) + x + 1) as usize;
        let mut blocks = Vec::new();
        for (x, y) in (-1..=height).flat_map(|y| (-1..=width).map(move |x| (x, y))) {
            if !self.is_surface(x, y) || covered[get_index(x, y)] {
                continue;
            }
            let [wide, tall] = [0, 1].map(|axis| self.grow_block([x, y], axis));
            let count_uncovered = |block: &Block| {
                block
                    .list_cells()
                    .filter(|&(x, y)| !covered[get_index(x, y)] && self.is_surface(x, y))
                    .count()
            };
            let block = self.trim_block(
                if count_uncovered(&tall) > count_uncovered(&wide) { &tall } else { &wide },
                [x, y],
            );
            block.list_cells().for_each(|(x, y)| covered[get_index(x, y)] = true);
            blocks.push(block);
        }
        blocks
    }

    /// The bounding box of the surface cells in `block`. `cell` must be one of those cells.
    fn trim_block(&self, block: &Block, cell: [isize; 2]) -> Block {
        let include_cell = |Block { low, high }, (x, y): (isize, isize)| Block {
            low: [low[0].min(x), low[1].min(y)],
            high: [high[0].max(x + 1), high[1].max(y + 1)],
        };
        block
            .list_cells()
            .filter(|&(x, y)| self.is_surface(x, y))
            .fold(Block { low: cell, high: cell }, include_cell)
    }

    fn is_surface(&self, x: isize, y: isize) -> bool {
        !self.is_free(x, y)
            && (self.is_free(x - 1, y)
                || self.is_free(x + 1, y)
                || self.is_free(x, y - 1)
                || self.is_free(x, y + 1))
    }

    /// The solid block around a cell, extended along `first_axis` and then along the other axis.
    fn grow_block(&self, cell: [isize; 2], first_axis: usize) -> Block {
        /// Bounds the work in wide unknown space.
        const MAX_CELLS_PER_DIRECTION: [usize; 2] = [256, 16];
        let mut block = Block { low: cell, high: cell.map(|coordinate| coordinate + 1) };
        let limits = [self.width as isize, self.height as isize];
        for (axis, max_cells) in [first_axis, 1 - first_axis].into_iter().zip(MAX_CELLS_PER_DIRECTION) {
            let is_solid = |block: &Block, position: isize| {
                let mut slice = Block { ..*block };
                (slice.low[axis], slice.high[axis]) = (position, position + 1);
                (-1..=limits[axis]).contains(&position)
                    && slice.list_cells().all(|(x, y)| !self.is_free(x, y))
            };
            let above = (block.high[axis]..)
                .take(max_cells)
                .take_while(|&position| is_solid(&block, position))
                .count();
            let below =
                (1..=max_cells as isize).take_while(|step| is_solid(&block, cell[axis] - step)).count();
            block.high[axis] += above as isize;
            block.low[axis] -= below as isize;
        }
        block
    }
}

fn subtract_offset(point: [f64; 2], offset: [f64; 2]) -> Vec2<f32> {
    [0, 1].map(|axis| (point[axis] - offset[axis]) as f32).into()
}

/// The indices of the outermost cells of a grid that is stored row by row.
pub(super) fn list_border_indices(width: usize, height: usize) -> impl Iterator<Item = usize> {
    let rows = (0..width).flat_map(move |x| [x, (height - 1) * width + x]);
    rows.chain((0..height).flat_map(move |y| [y * width, y * width + width - 1]))
}

impl Block {
    fn list_cells(&self) -> impl Iterator<Item = (isize, isize)> {
        (self.low[1]..self.high[1]).flat_map(|y| (self.low[0]..self.high[0]).map(move |x| (x, y)))
    }
}
