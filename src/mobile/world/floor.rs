//! The floor of a map: the part of its free space that starts and goals are sampled from.

use std::collections::BTreeSet;

use rand::RngExt;
use rand::seq::IndexedRandom;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::free_space::FreeSpace;
use super::regions::Regions;
use super::{Floorplan, Grid};
use crate::common::seed::Generator;
use crate::common::{Error, Result};
use crate::episode::Quantity;
use crate::lanes::Vec2;

/// An unused region with this fraction of the floor's area makes the choice of floor ambiguous.
const AMBIGUOUS_AREA_FRACTION: f32 = 0.25;
const MIN_LOGGED_AREA: f32 = 0.1;

/// The key `floor`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`floor` must be `all`, or a list of points such as [[2, 1.5]]")]
pub enum FloorChoice {
    Keyword(FloorKeyword),
    /// The regions that contain these points of the map's frame.
    Points(Vec<[f64; 2]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FloorKeyword {
    /// All free space.
    All,
}

/// A position that the world or the task fixes, and that the floor must be connected to.
pub struct Anchor {
    pub description: &'static str,
    pub position: [Quantity; 2],
}

pub struct Floor {
    mask: Vec<bool>,
    /// The cells of `mask` that a start may be sampled in.
    start_cells: Vec<u32>,
    /// Why this part of the map was selected.
    reason: String,
    /// Why another part may have been intended.
    ambiguity: Option<String>,
}

impl Floor {
    pub fn select(
        floorplan: &Floorplan,
        choice: Option<&FloorChoice>,
        anchor: Option<Anchor>,
    ) -> Result<Self> {
        let Floorplan { grid, space, .. } = floorplan;
        match (choice, anchor) {
            (Some(FloorChoice::Keyword(FloorKeyword::All)), _) => {
                Ok(Self::new(space, grid.free.clone(), "as `floor: all` selects".to_owned()))
            }
            (Some(FloorChoice::Points(points)), _) => {
                let find_cell = |&[x, y]: &[f64; 2]| {
                    let cell =
                        grid.find_cell(grid.localize([x, y])).filter(|&cell| space.is_start_cell(cell));
                    cell.ok_or_else(|| {
                        Error::Input(format!("floor: the robot does not fit in the free space at [{x}, {y}]"))
                    })
                };
                let cells = points.iter().map(find_cell).collect::<Result<Vec<_>>>()?;
                let mask = Regions::new(grid, space).build_mask_around(&cells);
                Ok(Self::new(space, mask, "connected to the points of `floor`".to_owned()))
            }
            (None, Some(Anchor { description, position })) => {
                let mask = Regions::new(grid, space).build_mask_around(&find_cells_in_range(grid, position));
                Ok(Self::new(space, mask, format!("connected to {description}")))
            }
            (None, None) => Ok(Self::select_default(grid, space)),
        }
    }

    fn new(space: &FreeSpace, mask: Vec<bool>, reason: String) -> Self {
        let start_cells =
            space.list_start_cells().filter(|&cell| mask[cell]).map(|cell| cell as u32).collect();
        Self { mask, start_cells, reason, ambiguity: None }
    }

    /// Selects the region where mapping began, or else the largest region inside the walls.
    fn select_default(grid: &Grid, space: &FreeSpace) -> Self {
        let regions = Regions::new(grid, space);
        let (has_exterior, margin) = (regions.has_exterior(), regions.find_framed_margin());
        let is_candidate =
            |region: usize| !(has_exterior && regions.touches_border(region)) && Some(region) != margin;
        let origin_cell = regions.find_origin_cell().filter(|&cell| is_candidate(regions.get_region(cell)));
        let (mut region, mut reason) = match origin_cell {
            Some(cell) => (regions.get_region(cell), "connected to (0, 0), where mapping begins"),
            None => {
                (regions.find_largest(is_candidate).expect("a map has a start cell"), "in the largest region")
            }
        };
        // A SLAM map has no free exterior. On a hand-drawn map, (0, 0) may lie in a track's infield.
        if (has_exterior || margin.is_some() || origin_cell.is_none())
            && let Some(ring) =
                regions.find_largest(|ring| is_candidate(ring) && regions.surrounds(ring, region))
        {
            (region, reason) = (ring, "in the region that surrounds an infield or a closed room");
        }
        let origin_cell = origin_cell.filter(|&cell| regions.get_region(cell) == region);
        let mut floor = Self::new(space, regions.build_default_mask(region, origin_cell), reason.to_owned());

        let alternative = regions.find_largest(|other| {
            other != region
                && (is_candidate(other) || origin_cell.is_none())
                && regions.compute_area(other) >= AMBIGUOUS_AREA_FRACTION * regions.compute_area(region)
        });
        floor.ambiguity = alternative.map(|alternative| {
            let [x, y] = regions.find_point(alternative);
            let location = if is_candidate(alternative) { "is not connected to it" } else { "lies outside the walls" };
            format!(
                "A region of {:.1} m² {location}, and is not used. To use that region, add \
                 `floor: [[{x:.3}, {y:.3}]]` to the world or the map's YAML file; `floor: all` uses all free space",
                regions.compute_area(alternative)
            )
        });
        floor
    }

    /// Logs how much of the map the episodes use. Areas count the positions where the robot may start.
    pub fn log_summary(&self, floorplan: &Floorplan, world_name: &str) {
        // The anchor is not in free space, which the caller reports.
        if self.start_cells.is_empty() {
            return;
        }
        let [used, total] = [self.start_cells.len(), floorplan.space.list_start_cells().count()]
            .map(|cell_count| floorplan.grid.compute_area(cell_count));
        let mut summary = format!(
            "world `{world_name}`: episodes use {used:.1} m² of floor {}, of {total:.1} m² where the robot fits",
            self.reason
        );
        let get_region = |cell: usize| floorplan.space.regions[cell];
        let used_regions: BTreeSet<u32> =
            self.start_cells.iter().map(|&cell| get_region(cell as usize)).collect();
        let is_outdoors = |&cell: &usize| !self.mask[cell] && used_regions.contains(&get_region(cell));
        let outdoor_area =
            floorplan.grid.compute_area(floorplan.space.list_start_cells().filter(is_outdoors).count());
        if outdoor_area >= MIN_LOGGED_AREA {
            summary +=
                &format!(". {outdoor_area:.1} m² are reachable, but left out because no walls surround them");
        }
        match &self.ambiguity {
            Some(ambiguity) => tracing::warn!("{summary}. {ambiguity}"),
            None if outdoor_area > used => tracing::warn!("{summary}. `floor: all` uses all free space"),
            None if total - used >= MIN_LOGGED_AREA => {
                tracing::info!("{summary}. The key `floor` selects another part")
            }
            None => tracing::info!("{summary}"),
        }
    }

    pub fn contains(&self, grid: &Grid, point: Vec2<f32>) -> bool {
        grid.find_cell(point).is_some_and(|cell| self.mask[cell])
    }

    /// `None` if the floor is empty, because its anchor is not in free space.
    pub fn sample_position(&self, floorplan: &Floorplan, generator: &mut Generator) -> Option<Vec2<f32>> {
        let Floorplan { grid, space, .. } = floorplan;
        let cell = *self.start_cells.choose(generator)? as usize;
        let [x, y] = [cell % grid.width, cell / grid.width].map(|index| index as f32);
        let point = grid.to_world(x + generator.random::<f32>(), y + generator.random::<f32>());
        Some(if space.has_clearance(grid, point) { point } else { grid.to_world(x + 0.5, y + 0.5) })
    }
}

/// The cells in the bounding box of a range of positions.
fn find_cells_in_range(grid: &Grid, [x, y]: [Quantity; 2]) -> Vec<usize> {
    let corners = [[x.low, y.low], [x.low, y.high], [x.high, y.low], [x.high, y.high]]
        .map(|corner| <[f32; 2]>::from(grid.to_cells(corner.into())));
    let [columns, rows] = [(0, grid.width), (1, grid.height)].map(|(axis, size)| {
        let indices = corners.map(|corner| (corner[axis] as usize).min(size - 1));
        indices.into_iter().fold(usize::MAX, usize::min)..=indices.into_iter().fold(0, usize::max)
    });
    rows.flat_map(|row| columns.clone().map(move |column| row * grid.width + column)).collect()
}
