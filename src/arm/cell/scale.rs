//! Variants of the default cell, for arms that cannot reach all of it.

use super::CellLayout;

const DISTANCE_SCALES: [f32; 19] =
    [1.0, 0.9, 0.8, 0.7, 0.6, 0.55, 0.5, 0.45, 0.4, 0.35, 0.3, 0.25, 0.2, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0];
const HEIGHT_SCALES: [f32; 4] = [1.0, 0.7, 0.45, 0.25];
const WIDTH_SCALES: [f32; 2] = [1.0, 0.5];

#[derive(Clone, Copy, PartialEq)]
struct CellScale {
    /// The factor on the cell's distance from the base. Below 1 it scales the whole cell.
    distance: f32,
    /// Further factors on its vertical and its horizontal size.
    height: f32,
    width: f32,
    /// The rotation about the base's z axis, for an arm that does not face along x.
    quarter_turns: u8,
}

impl CellScale {
    const IDENTITY: Self = Self { distance: 1.0, height: 1.0, width: 1.0, quarter_turns: 0 };
}

impl CellLayout {
    /// In the order of preference: the built-in cell first, and a larger cell before a smaller one.
    pub fn list_default_variants() -> impl Iterator<Item = Self> {
        let mut scales = Vec::new();
        for distance in DISTANCE_SCALES {
            for height in HEIGHT_SCALES {
                scales.extend(WIDTH_SCALES.map(|width| CellScale {
                    distance,
                    height,
                    width,
                    quarter_turns: 0,
                }));
            }
        }
        let compute_size = |scale: &CellScale| scale.distance.min(1.0) * scale.height * scale.width;
        scales.sort_by(|first_scale, second_scale| {
            compute_size(second_scale).total_cmp(&compute_size(first_scale))
        });
        let rotate_all = move |quarter_turns| {
            scales.clone().into_iter().map(move |scale| CellScale { quarter_turns, ..scale })
        };
        [0, 2, 1, 3]
            .into_iter()
            .flat_map(rotate_all)
            .map(Self::scale_default)
            .filter(|layout| layout.check_positions().is_ok())
    }

    fn scale_default(scale: CellScale) -> Self {
        let builtin = Self::default();
        if scale == CellScale::IDENTITY {
            return builtin;
        }
        let size = scale.distance.min(1.0);
        let (width, height, center) =
            (size * scale.width, size * scale.height, f32::midpoint(builtin.area[0][0], builtin.area[0][1]));
        let transform_point = |[x, y, z]: [f32; 3]| {
            let point = [center * scale.distance + (x - center) * width, y * width, z * height];
            (0..scale.quarter_turns).fold(point, |[x, y, z], _| [-y, x, z]).map(round_to_millimeters)
        };
        let transform_region = |region: [[f32; 2]; 3]| {
            let [first, second] = [0, 1].map(|end| transform_point(region.map(|range| range[end])));
            [0, 1, 2].map(|axis| [first[axis].min(second[axis]), first[axis].max(second[axis])])
        };
        let [area_x, area_y, _] = transform_region([builtin.area[0], builtin.area[1], [0.0; 2]]);
        let start = transform_point(builtin.start);
        // The objects keep their size while the cube fits four times under the start, and the block twice in the area.
        let max_cube = (start[2] / 4.0).min((builtin.area[1][1] - builtin.area[1][0]) * width / 6.0);
        let cube = round_to_millimeters(max_cube.clamp(0.01, builtin.cube));
        let ratio = cube / builtin.cube;
        Self {
            cube,
            cube_mass: round_to_millimeters(builtin.cube_mass * ratio * ratio * ratio).max(0.001),
            block: round_to_millimeters(builtin.block * ratio),
            hole: round_to_millimeters(cube + builtin.hole - builtin.cube),
            apart: round_to_millimeters(builtin.apart * ratio),
            area: [area_x, area_y],
            start,
            targets: transform_region(builtin.targets),
            workspace: transform_region(builtin.workspace),
            ..builtin
        }
    }

    /// Scales `targets` about the position at which a held cube starts.
    #[must_use]
    pub fn shrink_targets(&self, factor: f32) -> Self {
        let [x, y, z] = self.start;
        let center = [x, y, z - self.cube / 2.0];
        let shrink = |axis: usize| {
            self.targets[axis].map(|end| round_to_millimeters(center[axis] + (end - center[axis]) * factor))
        };
        Self { targets: std::array::from_fn(shrink), ..*self }
    }
}

fn round_to_millimeters(length: f32) -> f32 {
    (length * 1000.0).round() / 1000.0 + 0.0
}
