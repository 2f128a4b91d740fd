//! Contacts of the cup and the held cube with the table, the block and the loose cube. All are boxes, and two boxes
//! overlap unless one of 15 axes separates them.

use crate::arm::robot::{ArmReadings, ArmWorkcell, CUP_WIDTH, GRIP_HEIGHT};
use crate::lanes::{Frame, Lanes, Vec3, outlined};

/// The gap that remains after a contact is resolved.
const CONTACT_GAP: f32 = 2e-5;
/// An overlap up to this depth is a rounding error.
const ROUNDING_TOLERANCE: f32 = 1e-6;
/// The maximum depth of an overlap.
const MAX_PENETRATION: f32 = 1e-4;
/// Two edges count as parallel if the sine of their angle is below this value.
const PARALLEL_THRESHOLD: f32 = 0.02;
const FACE_AXIS_COUNT: usize = 6;
/// Three contacts are enough for a corner of the hole.
const MAX_CONTACTS: usize = 3;

/// The poses of the centres of the cup and the held cube.
pub type ToolPoses<L> = [Frame<L>; 2];

#[derive(Clone, Copy)]
struct Hit<L: Lanes> {
    is_found: L::Mask,
    /// The time of impact, as a fraction of the substep.
    time: L,
    normal: Vec3<L>,
    depth: L,
}

/// An axis-aligned box: its centre and its half size.
type AlignedBox<L> = (Vec3<L>, Vec3);

#[inline(always)]
pub fn compute_tool_poses<L: Lanes>(workcell: &ArmWorkcell, readings: &ArmReadings<L>) -> ToolPoses<L> {
    let cup = readings.cup;
    [Frame { at: cup.at - cup.axes[2].scale_by(workcell.chain.cup_length / 2.0), ..cup }, readings.cube]
}

/// Returns the translation that moves the tool out of every solid, on the side from which it entered, and the lanes
/// that have a contact. Friction reduces the sliding motion.
#[inline(always)]
pub fn resolve_penetration<L: Lanes>(
    workcell: &ArmWorkcell,
    readings: &ArmReadings<L>,
    before: &ToolPoses<L>,
    active: L::Mask,
) -> (Vec3<L>, L::Mask) {
    let after = compute_tool_poses(workcell, readings);
    let motion = (after[1].at - before[1].at).select_or(readings.is_held, after[0].at - before[0].at);
    let (mut shift, mut touches) = (motion.zero_unless(active & !active), active & !active);
    for _ in 0..MAX_CONTACTS {
        let shifted =
            [Frame { at: after[0].at + shift, ..after[0] }, Frame { at: after[1].at + shift, ..after[1] }];
        let Hit { is_found, normal, depth, .. } =
            find_first_hit(workcell, readings, [before, &shifted], ROUNDING_TOLERANCE, active);
        if !L::any(is_found) {
            break;
        }
        let slide = motion + shift - normal * (motion + shift).dot(normal);
        let friction_fraction =
            (depth * workcell.cell.friction / slide.length().clamp_min(1e-9)).clamp_max(1.0);
        shift =
            (shift + normal * (depth + CONTACT_GAP) - slide * friction_fraction).select_or(is_found, shift);
        touches = touches | is_found;
    }
    (shift, touches)
}

#[inline(always)]
pub fn is_penetrating<L: Lanes>(
    workcell: &ArmWorkcell,
    readings: &ArmReadings<L>,
    active: L::Mask,
) -> L::Mask {
    let tool = compute_tool_poses(workcell, readings);
    find_first_hit(workcell, readings, [&tool, &tool], MAX_PENETRATION, active).is_found
}

/// Whether the tool may have touched a solid or come within gripping range since it was at `before`, on a path within
/// `deviation` of the straight line.
#[inline(always)]
pub fn is_near_solid<L: Lanes>(
    workcell: &ArmWorkcell,
    readings: &ArmReadings<L>,
    before: &ToolPoses<L>,
    deviation: L,
) -> L::Mask {
    let (after, cell, mut is_near) =
        (compute_tool_poses(workcell, readings), &workcell.cell, deviation.splat_mask(false));
    let gripping_range = compute_half_sizes(workcell)[1] + Vec3([GRIP_HEIGHT; 3]);
    let solids = [
        (readings.block, Vec3([cell.block, cell.block, cell.cube]).scale_by(0.5)),
        (readings.get_loose_cube(), gripping_range),
    ];
    for (part, half_size) in compute_half_sizes(workcell).into_iter().enumerate() {
        let (half_path, mut swept) =
            ((after[part].at - before[part].at).scale_by(0.5), compute_bounds(&after[part], half_size));
        for ((swept, start), half_path) in
            swept.0.iter_mut().zip(compute_bounds(&before[part], half_size).0).zip(half_path.0)
        {
            *swept = swept.max(start) + half_path.abs() + deviation;
        }
        let middle = Frame::from_position(before[part].at + half_path);
        let overlaps = middle.at.0[2].lt(swept.0[2])
            | test_bounds_overlap(&middle, swept, solids[0], 0.0)
            | test_bounds_overlap(&middle, swept, solids[1], 0.0);
        is_near = is_near | if part == 0 { overlaps } else { overlaps & readings.is_held };
    }
    is_near
}

/// Slides the loose cube ahead of a cup that touches it from the side, until the block stops the cube. Returns the
/// lanes in which the cup pushes the cube.
#[inline(always)]
pub fn push_cube<L: Lanes>(
    workcell: &ArmWorkcell,
    readings: &mut ArmReadings<L>,
    before: &ToolPoses<L>,
    active: L::Mask,
) -> L::Mask {
    let (cup, cube) =
        (compute_tool_poses(workcell, readings)[0], (readings.cube.at, Vec3([workcell.cell.cube / 2.0; 3])));
    let mut hit = Hit::none(cup.at);
    let half_size = compute_half_sizes(workcell)[0];
    let is_near = test_bounds_overlap(&cup, compute_bounds(&cup, half_size), cube, ROUNDING_TOLERANCE)
        & active
        & !readings.is_held;
    if !L::any(is_near) {
        return is_near;
    }
    hit.test_box([&before[0], &cup], half_size, cube, ROUNDING_TOLERANCE, is_near);
    let [x, y, z] = hit.normal.0;
    let is_pushed = hit.is_found & z.abs().lt_scalar(0.5);
    let (distance, contact_distance) = (
        (hit.depth + CONTACT_GAP) / (x * x + y * y).clamp_min(0.5),
        f32::midpoint(workcell.cell.block, workcell.cell.cube),
    );
    for (axis, normal) in [x, y].into_iter().enumerate() {
        let offset = (readings.cube.at - readings.block).0;
        let mut next = readings.cube.at.0[axis] - normal * distance;
        let is_stopped = offset[1 - axis].abs().lt_scalar(contact_distance)
            & (next - readings.block.0[axis]).abs().lt_scalar(contact_distance + CONTACT_GAP);
        next = L::select(
            is_stopped,
            readings.block.0[axis] + next.splat(contact_distance + CONTACT_GAP).copysign(offset[axis]),
            next,
        );
        readings.cube.at.0[axis] = L::select(is_pushed, next, readings.cube.at.0[axis]);
    }
    is_pushed
}

#[inline(always)]
fn compute_half_sizes(workcell: &ArmWorkcell) -> [Vec3; 2] {
    [
        Vec3([CUP_WIDTH, CUP_WIDTH, workcell.chain.cup_length]).scale_by(0.5),
        Vec3([workcell.cell.cube / 2.0; 3]),
    ]
}

/// Finds the earliest of the overlaps that are deeper than `tolerance` after a substep.
#[inline(always)]
fn find_first_hit<L: Lanes>(
    workcell: &ArmWorkcell,
    readings: &ArmReadings<L>,
    [before, after]: [&ToolPoses<L>; 2],
    tolerance: f32,
    active: L::Mask,
) -> Hit<L> {
    let zero = readings.angles[0].splat(0.0);
    outlined!(zero, {
        let (mut hit, up) = (Hit::none(readings.block), Vec3::AXES[2].splat(zero));
        let mut solids = [(readings.get_loose_cube(), compute_half_sizes(workcell)[1]); 5];
        for (solid, (offset, half_size)) in solids.iter_mut().zip(workcell.cell.compute_block_sides()) {
            *solid = (readings.block + offset.splat(zero), half_size);
        }
        for (part, half_size) in compute_half_sizes(workcell).into_iter().enumerate() {
            let (poses, active) =
                ([&before[part], &after[part]], if part == 0 { active } else { active & readings.is_held });
            let bounds = compute_bounds(poses[1], half_size);
            let height_before = poses[0].at.0[2] - compute_extent(poses[0], half_size, up);
            let height = poses[1].at.0[2] - bounds.0[2];
            hit.keep_earlier(Hit {
                is_found: active & height.lt_scalar(-tolerance),
                time: compute_impact_time(height_before, height),
                normal: up,
                depth: -height,
            });
            for &solid in &solids {
                let is_near = active & test_bounds_overlap(poses[1], bounds, solid, tolerance);
                if L::any(is_near) {
                    hit.test_box(poses, half_size, solid, tolerance, is_near);
                }
            }
        }
        hit
    })
}

impl<L: Lanes> Hit<L> {
    #[inline(always)]
    fn none(template: Vec3<L>) -> Self {
        let zero = template.0[0].splat(0.0);
        Self { is_found: zero.splat_mask(false), time: zero, normal: Vec3([zero; 3]), depth: zero }
    }

    #[inline(always)]
    fn keep_earlier(&mut self, other: Self) {
        self.replace_where(other.is_found & (!self.is_found | other.time.lt(self.time)), other);
    }

    #[inline(always)]
    fn replace_where(&mut self, mask: L::Mask, other: Self) {
        *self = Self {
            is_found: self.is_found | mask,
            time: L::select(mask, other.time, self.time),
            normal: other.normal.select_or(mask, self.normal),
            depth: L::select(mask, other.depth, self.depth),
        };
    }

    /// The contact normal is the axis that was the last to separate the boxes. The axis of least penetration would
    /// push a cube that lands on the rim sideways into the hole.
    #[inline(always)]
    fn test_box(
        &mut self,
        [before, after]: [&Frame<L>; 2],
        half_size: Vec3,
        solid: AlignedBox<L>,
        tolerance: f32,
        active: L::Mask,
    ) {
        let (mut overlaps, mut last) = (active, Self::none(solid.0));
        // If the edges are nearly parallel to the solid's edges, the face normals are enough.
        let [x, y, z] = after.axes;
        let is_rotated =
            active & (x.0[1].abs().max(y.0[2].abs()).max(z.0[0].abs())).gt_scalar(PARALLEL_THRESHOLD);
        for axis in 0..if L::any(is_rotated) { 15 } else { FACE_AXIS_COUNT } {
            let is_tested = if axis < FACE_AXIS_COUNT { active } else { is_rotated };
            let (gap, normal) = compute_separation(after, half_size, solid, axis);
            overlaps = overlaps & (gap.lt_scalar(-tolerance) | !is_tested);
            if !L::any(overlaps) {
                return;
            }
            let time = compute_impact_time(compute_separation(before, half_size, solid, axis).0, gap);
            last.replace_where(
                is_tested & (!last.is_found | last.time.lt(time)),
                Self { is_found: overlaps, time, normal, depth: -gap },
            );
        }
        self.keep_earlier(Self { is_found: overlaps, ..last });
    }
}

/// The fraction of the substep at which a gap closed. If the boxes already overlapped, the result is the negative gap
/// `before`.
#[inline(always)]
fn compute_impact_time<L: Lanes>(before: L, after: L) -> L {
    let fraction = L::select(before.gt_scalar(0.0), before / (before - after).clamp_min(1e-9), before);
    L::select(after.gt_scalar(DEGENERATE_GAP), fraction, after)
}

/// The gap along an axis that two parallel edges leave undefined.
const DEGENERATE_GAP: f32 = -1e3;

/// The gap between two boxes along one of the 15 axes, and that axis, pointing away from the solid.
#[inline(always)]
fn compute_separation<L: Lanes>(
    pose: &Frame<L>,
    half_size: Vec3,
    (center, solid_half_size): AlignedBox<L>,
    index: usize,
) -> (L, Vec3<L>) {
    let zero = center.0[0].splat(0.0);
    let (axis, is_defined) = match index {
        0..3 => (Vec3::AXES[index].splat(zero), zero.splat_mask(true)),
        3..6 => (pose.axes[index - 3], zero.splat_mask(true)),
        _ => {
            let cross_product = Vec3::AXES[index % 3].splat(zero).cross(pose.axes[index / 3 - 2]);
            let length = cross_product.length();
            (
                cross_product * (zero.splat(1.0) / length.clamp_min(PARALLEL_THRESHOLD)),
                length.gt_scalar(PARALLEL_THRESHOLD),
            )
        }
    };
    let projection = (pose.at - center).dot(axis);
    let gap = projection.abs()
        - compute_extent(pose, half_size, axis)
        - axis.abs().dot(solid_half_size.splat(zero));
    (L::select(is_defined, gap, zero.splat(DEGENERATE_GAP)), axis * zero.splat(1.0).copysign(projection))
}

/// The half size of the axis-aligned bounding box of a rotated box.
#[inline(always)]
fn compute_bounds<L: Lanes>(Frame { axes: [x, y, z], .. }: &Frame<L>, Vec3(half_size): Vec3) -> Vec3<L> {
    x.abs().scale_by(half_size[0]) + y.abs().scale_by(half_size[1]) + z.abs().scale_by(half_size[2])
}

#[inline(always)]
fn test_bounds_overlap<L: Lanes>(
    pose: &Frame<L>,
    bounds: Vec3<L>,
    (center, half_size): AlignedBox<L>,
    tolerance: f32,
) -> L::Mask {
    let [x, y, z] = ((pose.at - center).abs() - bounds - half_size.splat(center.0[0])).0;
    x.max(y).max(z).lt_scalar(-tolerance)
}

/// How far a box extends from its centre along `axis`.
#[inline(always)]
fn compute_extent<L: Lanes>(pose: &Frame<L>, half_size: Vec3, axis: Vec3<L>) -> L {
    pose.inverse_rotate_vector(axis).abs().dot(half_size.splat(axis.0[0]))
}
