//! Fits a cell's omitted keys to the arm, and checks that the arm can reach the positions in the given keys.

use super::collision::CollisionModel;
use super::reach::{HomePose, ReachSolver, find_overload};
use super::{Chain, ControlMode, Posture};
use crate::arm::cell::{Cell, CellLayout};
use crate::common::{Error, ErrorContext, Result};
use crate::lanes::Vec3;

/// The factors by which default `targets` shrink towards the start, in the order of preference.
const TARGET_SCALES: [f32; 6] = [1.0, 0.9, 0.75, 0.6, 0.4, 0.25];

pub fn fit_cell(chain: &Chain, cell: &Cell, mode: ControlMode) -> Result<(CellLayout, HomePose)> {
    let builtin_layout = cell.fill_defaults(&CellLayout::default());
    builtin_layout.check_values().add_context("cell")?;
    let mut fitter = CellFitter { chain, mode, homes: Vec::new(), models: Vec::new() };
    let mut position_error = None;
    for defaults in CellLayout::list_default_variants() {
        let layout = cell.fill_defaults(&defaults);
        if let Err(error) = layout.check_values().and(layout.check_positions()).add_context("cell") {
            // If the arm can use these defaults, the given keys cause the error.
            if matches!(fitter.try_layout(&Cell::default(), &defaults), Ok(Some(_))) {
                return Err(error);
            }
            position_error = position_error.or(Some(error));
        } else if let Some((layout, home)) = fitter.try_layout(cell, &layout)? {
            if layout != builtin_layout {
                let CellLayout { cube, area, start, targets, .. } = layout;
                tracing::info!(
                    "Fitted the cell to the arm: start {start:?}, area {area:?}, targets {targets:?}, cube {cube}. {}",
                    describe_base(chain)
                );
            }
            return Ok((layout, home));
        }
    }
    Err(position_error.unwrap_or_else(|| {
        Error::Input(format!(
            "it cannot hold its cup pointing down throughout the default cell, at any scale. It has {} joints, from \
             `{}` to the tool link `{}`, and needs at least 5, with enough range between their limits and soft \
             limits. Give a YAML robot file with another `tool`, or with a smaller cup and links, as in \
             `{{urdf: FILE, cup_length: 0.02, link_radius: 0.02}}`, or set `cell.start`, `cell.area` and \
             `cell.targets`. {}. If the arm's foot is elsewhere, mount the first joint on a fixed link named \
             `base_link` at the foot",
            chain.joints.len(),
            chain.joints[0].name,
            chain.tool_link,
            describe_base(chain)
        ))
    }))
}

/// States the cell's frame, because an offset in the URDF can put the whole cell out of reach.
fn describe_base(chain: &Chain) -> String {
    let Vec3([x, y, z]) = chain.joints[0].origin.at;
    format!(
        "The table and the cell are measured from the base link `{}`, and the first joint is {z:.3} m above it, at \
         x = {x:.3} and y = {y:.3}",
        chain.base_link
    )
}

struct CellFitter<'a> {
    chain: &'a Chain,
    mode: ControlMode,
    /// Caches keyed by the start position and the cube's side length, which many layouts share.
    homes: Vec<([f32; 4], Option<HomePose>)>,
    models: Vec<(f32, CollisionModel)>,
}

impl CellFitter<'_> {
    /// `layout` is `cell` with defaults filled in. Returns `None` if a default is out of reach, and an error if other
    /// defaults would not help.
    fn try_layout(&mut self, cell: &Cell, layout: &CellLayout) -> Result<Option<(CellLayout, HomePose)>> {
        let (chain, area_points) = (self.chain, list_area_points(layout));
        if cell.area.is_none() && !area_points.iter().all(|&point| is_within_length(chain, point)) {
            return Ok(None);
        }
        let model = get_or_insert(&mut self.models, layout.cube, || CollisionModel::new(chain, layout, None));
        let solver = ReachSolver::new(chain, layout, model);
        let is_preferred = cell.start.is_some() || layout.start == CellLayout::default().start;
        let find_home =
            || if is_preferred || solver.is_start_reachable() { solver.find_home() } else { None };
        let [x, y, z] = layout.start;
        let home = match *get_or_insert(&mut self.homes, [x, y, z, layout.cube], find_home) {
            Some(home) => home,
            None if cell.start.is_none() => return Ok(None),
            None => {
                return Err(Error::Input(format!(
                    "it cannot hold its cup at {:?}, pointing down. Change `cell.start`, or leave it out for a \
                     default that fits the arm. {}",
                    layout.start,
                    describe_base(chain)
                )));
            }
        };
        let home_posture = Posture::new(chain, &home.angles);
        if let Some(overload) = find_overload(chain, &home_posture, layout) {
            return Err(Error::Input(overload));
        }
        if let Some(index) = solver.find_touched_obstacle(&home_posture) {
            return Err(Error::Input(format!(
                "with its cup at {:?}, it touches the <collision> of link `{}`. Change `cell.start`, or move that link",
                layout.start, chain.obstacles[index].link_name
            )));
        }

        let given_regions = [
            cell.area.map(|_| ("area", area_points.clone(), true)),
            cell.targets.map(|_| ("targets", list_target_points(layout), self.mode.is_ik())),
        ];
        for (key, points, points_down) in given_regions.into_iter().flatten() {
            let find_cause = |point: Vec3| {
                let cause = match solver
                    .follow_line(&home, point)
                    .or_else(|| solver.find_pose(&home, point, points_down))
                {
                    Some(posture) => find_overload(chain, &posture, layout)?,
                    None => format!(
                        "it cannot hold its cup there{}",
                        if points_down { ", pointing down" } else { "" }
                    ),
                };
                let [x, y, z] = point.0;
                Some(format!("`cell.{key}` is out of reach at [{x:.3}, {y:.3}, {z:.3}]: {cause}"))
            };
            if let Some(cause) = points.into_iter().find_map(find_cause) {
                let message = format!(
                    "{cause}. Change `cell.{key}`, or leave it out for a default that fits the arm. {}",
                    describe_base(chain)
                );
                if !cell.is_recorded_default() {
                    return Err(Error::Input(message));
                }
                tracing::warn!("{message}");
            }
        }

        let is_reachable = |point: &Vec3| {
            solver
                .follow_line(&home, *point)
                .is_some_and(|posture| find_overload(chain, &posture, layout).is_none())
        };
        if cell.area.is_none() && !area_points.iter().all(is_reachable) {
            return Ok(None);
        }
        if cell.targets.is_some() {
            return Ok(Some((*layout, home)));
        }
        let mut layouts = TARGET_SCALES.iter().map(|&scale| layout.shrink_targets(scale));
        Ok(layouts
            .find(|layout| list_target_points(layout).iter().all(is_reachable))
            .map(|layout| (layout, home)))
    }
}

fn get_or_insert<K: PartialEq, V>(cache: &mut Vec<(K, V)>, key: K, create: impl FnOnce() -> V) -> &V {
    let index = cache.iter().position(|(other, _)| *other == key).unwrap_or_else(|| {
        cache.push((key, create()));
        cache.len() - 1
    });
    &cache[index].1
}

/// A quick necessary condition: the links are long enough for the last joint's position.
fn is_within_length(chain: &Chain, point: Vec3) -> bool {
    let length: f32 = chain.joints[1..].iter().map(|joint| joint.origin.at.length()).sum();
    let Vec3([x, y, _]) = point - chain.joints[0].origin.at;
    let Vec3([tool_x, tool_y, _]) = chain.cup.inverse_rotate_vector(chain.cup.at);
    (x * x + y * y).sqrt() <= length + (tool_x * tool_x + tool_y * tool_y).sqrt()
}

/// The positions of the cup that grip or seat the cube, and that lift it above the block.
fn list_area_points(layout: &CellLayout) -> Vec<Vec3> {
    list_extreme_points([layout.area[0], layout.area[1], [layout.cube, 2.0 * layout.cube + 0.005]])
}

/// The positions of the cup that hold the cube's centre on a target.
fn list_target_points(layout: &CellLayout) -> Vec<Vec3> {
    let [x, y, z] = layout.targets;
    list_extreme_points([x, y, z.map(|height| height + layout.cube / 2.0)])
}

/// A box's corners, and the points of its bottom and top that are nearest to the base.
fn list_extreme_points([x, y, heights]: [[f32; 2]; 3]) -> Vec<Vec3> {
    let nearest = [x, y].map(|[low, high]| 0.0_f32.clamp(low, high));
    let columns = [[x[1], y[1]], [x[1], y[0]], [x[0], y[1]], [x[0], y[0]], nearest];
    columns.into_iter().flat_map(|[x, y]| heights.map(|z| Vec3([x, y, z]))).collect()
}
