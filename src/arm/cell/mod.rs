//! An arm's work cell: a table at z = 0, a cube, and a block with a hole through it.

mod scale;

use rand::RngExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::common::check::{self, each_in_range};
use crate::common::seed::{Generator, Seed};
use crate::common::{Error, Result};
use crate::episode::Quantity;
use crate::lanes::Vec3;

pub const TARGET_COUNT: usize = 10;

/// Declares each key once, for both [`Cell`] and [`CellLayout`].
macro_rules! define_cell_keys {
    ($($(#[$doc:meta])* $key:ident: $type:ty,)+) => {
        /// Values are in metres, seconds and kilograms, and positions are relative to the arm's base. A pair of
        /// numbers is a minimum and a maximum. An omitted key gets a default that fits the arm.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields, expecting = "a cell, with keys such as `cube` and `latency`")]
        pub struct Cell {
            $(
                $(#[$doc])*
                #[serde(skip_serializing_if = "Option::is_none")]
                pub $key: Option<$type>,
            )+
        }

        /// A [`Cell`] with a value for every key.
        #[derive(Clone, Copy, Debug, PartialEq, Serialize)]
        pub struct CellLayout {
            $($(#[$doc])* pub $key: $type,)+
        }

        impl Cell {
            fn merge(&self, defaults: &CellLayout) -> CellLayout {
                CellLayout { $($key: self.$key.unwrap_or(defaults.$key),)+ }
            }
        }

        impl From<CellLayout> for Cell {
            fn from(layout: CellLayout) -> Self {
                Self { $($key: Some(layout.$key),)+ }
            }
        }
    };
}

define_cell_keys! {
    /// The cube's side length.
    cube: f32,
    cube_mass: f32,
    /// The side length of the square block, which is as high as the cube.
    block: f32,
    /// The side length of the block's square hole.
    hole: f32,
    friction: f32,
    /// Where the cube and the block may lie, in x and y.
    area: [[f32; 2]; 2],
    /// The minimum distance between the centres of the cube and the block, in x or in y.
    apart: f32,
    /// Where the cup starts, pointing down.
    start: [f32; 3],
    /// Where the targets of `reach` lie, in x, y and z.
    targets: [[f32; 2]; 3],
    /// Where the cup may go: the range of `ik-position`, and the limit on hardware.
    workspace: [[f32; 2]; 3],
    /// The maximum error in the perceived positions of the cube and the goal, along each axis. It is sampled once per
    /// episode.
    pose_noise: f32,
    /// The time from a reading until its command reaches the joints.
    latency: Quantity,
}

/// The cell of the built-in arm.
impl Default for CellLayout {
    fn default() -> Self {
        Self {
            cube: 0.05,
            cube_mass: 0.1,
            block: 0.15,
            hole: 0.054,
            friction: 0.3,
            area: [[0.45, 0.7], [-0.3, 0.3]],
            apart: 0.15,
            start: [0.55, 0.0, 0.35],
            targets: [[0.45, 0.7], [-0.15, 0.15], [0.2, 0.45]],
            workspace: [[0.35, 0.8], [-0.4, 0.4], [0.0, 0.6]],
            pose_noise: 0.0,
            latency: Quantity::default(),
        }
    }
}

/// The values that are sampled from a cell for one episode.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    /// The centres of the cube on the table and of the hole. A seated cube has the same centre as the hole.
    pub cube: Vec3,
    pub hole: Vec3,
    pub targets: [Vec3; TARGET_COUNT],
    /// The errors in the perceived positions of the cube and the goal.
    pub position_errors: [Vec3; 2],
    pub latency: f32,
}

impl Cell {
    /// Takes the omitted keys from `defaults`. A default `workspace` grows to contain the other regions.
    pub fn fill_defaults(&self, defaults: &CellLayout) -> CellLayout {
        let mut defaults = *defaults;
        // The objects' sizes depend on each other, so they are scaled either all together or not at all.
        if [self.cube, self.block, self.hole, self.apart].iter().any(Option::is_some) {
            let CellLayout { cube, cube_mass, block, hole, apart, .. } = CellLayout::default();
            defaults = CellLayout { cube, cube_mass, block, hole, apart, ..defaults };
        }
        let mut layout = self.merge(&defaults);
        for (axis, [low, high]) in
            layout.workspace.iter_mut().enumerate().filter(|_| self.workspace.is_none())
        {
            let ranges = layout.area.get(axis).into_iter().chain([&layout.targets[axis]]);
            for &value in ranges.flatten().chain([&layout.start[axis]]) {
                (*low, *high) = (low.min(value), high.max(value));
            }
        }
        layout
    }

    /// Whether the cell has every key, with the built-in regions. Runs and champions of version 0.2.0 record such a
    /// cell for any arm, and they must load even if their arm cannot reach all of the cell.
    pub fn is_recorded_default(&self) -> bool {
        let CellLayout { area, targets, workspace, .. } = CellLayout::default();
        *self == CellLayout { area, targets, workspace, ..self.merge(&CellLayout::default()) }.into()
    }
}

impl CellLayout {
    /// Checks each key's range, and the objects' sizes against each other.
    pub fn check_values(&self) -> Result<()> {
        each_in_range!(self, 0.01..=0.5, cube);
        each_in_range!(self, self.cube..=1.0, hole);
        each_in_range!(self, self.hole + 0.01..=2.0, block);
        each_in_range!(self, 0.001..=50.0, cube_mass);
        each_in_range!(self, 0.0..=2.0, friction);
        each_in_range!(self, 0.0..=0.1, pose_noise);
        self.latency.check("`latency`", 0.0..=1.0)?;
        self.start
            .iter()
            .try_for_each(|&value| check::in_range("a coordinate of `start`", value, -10.0..=10.0))?;
        for (key, ranges) in
            [("`area`", &self.area[..]), ("`targets`", &self.targets), ("`workspace`", &self.workspace)]
        {
            ranges.iter().try_for_each(|&[low, high]| Quantity { low, high }.check(key, -10.0..=10.0))?;
        }
        check::in_range("`apart`", self.apart, f32::midpoint(self.block, self.cube)..=10.0)
    }

    /// Checks the start and the regions against each other and against the objects' sizes.
    pub fn check_positions(&self) -> Result<()> {
        for (&coordinate, [low, high]) in self.start.iter().zip(self.workspace) {
            check::in_range("to lie in `workspace`, a coordinate of `start`", coordinate, low..=high)?;
        }
        check::in_range("the z of `start`", self.start[2], 2.0 * self.cube + 0.01..=10.0)?;
        let max_width = self.area.iter().map(|[low, high]| high - low).fold(0.0, f32::max);
        if self.apart > 0.9 * max_width {
            return Err(Error::Input(format!(
                "`area` is too small for centres that are {} m `apart`",
                self.apart
            )));
        }
        Ok(())
    }

    pub fn sample_placement(&self, episode_seed: Seed) -> Placement {
        let generator = &mut episode_seed.named("cell").generator();
        let sample_range =
            |[low, high]: [f32; 2], generator: &mut Generator| low + (high - low) * generator.random::<f32>();
        let mut sample_table_position = || {
            Vec3([
                sample_range(self.area[0], generator),
                sample_range(self.area[1], generator),
                self.cube / 2.0,
            ])
        };
        let is_separated =
            |(cube, hole): &(Vec3, Vec3)| (*cube - *hole).abs().0.iter().any(|&gap| gap >= self.apart);
        let (cube, hole) = std::iter::repeat_with(|| (sample_table_position(), sample_table_position()))
            .find(is_separated)
            .expect("the sample iterator is infinite");
        let mut sample_point =
            |ranges: [[f32; 2]; 3]| Vec3(ranges.map(|range| sample_range(range, generator)));
        Placement {
            cube,
            hole,
            targets: std::array::from_fn(|_| sample_point(self.targets)),
            position_errors: std::array::from_fn(|_| sample_point([[-self.pose_noise, self.pose_noise]; 3])),
            latency: self.latency.sample(generator),
        }
    }

    /// The block's four sides, which overlap at the corners. Each side is an offset from the hole's centre and a half
    /// size.
    pub fn compute_block_sides(&self) -> [(Vec3, Vec3); 4] {
        let (offset, half_thickness, half_length, half_height) = (
            (self.block + self.hole) / 4.0,
            (self.block - self.hole) / 4.0,
            self.block / 2.0,
            self.cube / 2.0,
        );
        [
            (Vec3([offset, 0.0, 0.0]), Vec3([half_thickness, half_length, half_height])),
            (Vec3([-offset, 0.0, 0.0]), Vec3([half_thickness, half_length, half_height])),
            (Vec3([0.0, offset, 0.0]), Vec3([half_length, half_thickness, half_height])),
            (Vec3([0.0, -offset, 0.0]), Vec3([half_length, half_thickness, half_height])),
        ]
    }
}
