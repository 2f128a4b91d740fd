use super::collision::CellObjects;
use super::{ArmWorkcell, Joints};
use crate::arm::cell::Placement;
use crate::episode::Readings;
use crate::lanes::{Frame, Lanes, Vec3};

/// The cup grips within these vertical and lateral distances of the centre of the cube's top face.
pub const GRIP_HEIGHT: f32 = 0.005;
const GRIP_RADIUS: f32 = 0.015;
/// The gap between the cup and a cube that is held from the start.
const HELD_GAP: f32 = 0.001;
pub const MAX_IMPACT_SPEED: f32 = 0.25;
/// The position of an absent object, such as the block in a task that has no block.
const ABSENT_POSITION: Vec3 = Vec3([100.0, 100.0, 0.0]);

/// The state of an arm, as a simulator or a real cell reports it.
pub struct ArmReadings<L: Lanes> {
    pub joint_count: usize,
    pub angles: Joints<L>,
    pub cup: Frame<L>,
    /// The pose of the cube's centre.
    pub cube: Frame<L>,
    /// The centre of the hole.
    pub block: Vec3<L>,
    pub is_held: L::Mask,
    /// Whether the tool has hit a solid faster than `MAX_IMPACT_SPEED`, or a link has touched anything.
    pub has_failed: L::Mask,
    /// The accumulated angle by which contacts have blocked the servos, in radians, summed over all joints.
    pub strain: L,
}

impl<L: Lanes> ArmReadings<L> {
    /// The readings at the start of each lane's episode.
    #[inline(always)]
    pub fn build_initial(
        zero: L,
        workcell: &ArmWorkcell,
        placements: &[Placement],
        is_held: bool,
        has_block: bool,
    ) -> Self {
        let mut angles = [zero; super::MAX_JOINTS];
        for (angle, &home) in angles.iter_mut().zip(&workcell.home) {
            *angle = zero.splat(home);
        }
        let under_cup = workcell.start.at - Vec3([0.0, 0.0, HELD_GAP + workcell.cell.cube / 2.0]);
        Self {
            joint_count: workcell.chain.joints.len(),
            angles,
            cup: super::Posture::new(&workcell.chain, &workcell.home).cup.splat(zero),
            cube: Frame::from_position(Vec3::gather(zero, placements, |placement| {
                if is_held { under_cup } else { placement.cube }
            })),
            block: Vec3::gather(
                zero,
                placements,
                |placement| if has_block { placement.hole } else { ABSENT_POSITION },
            ),
            is_held: zero.splat_mask(is_held),
            has_failed: zero.splat_mask(false),
            strain: zero,
        }
    }

    /// The cube's centre while it is on the table, and otherwise far away.
    #[inline(always)]
    pub fn get_loose_cube(&self) -> Vec3<L> {
        ABSENT_POSITION.splat(self.angles[0]).select_or(self.is_held, self.cube.at)
    }

    #[inline(always)]
    pub(super) fn get_objects(&self) -> CellObjects<L> {
        CellObjects {
            block: self.block,
            loose_cube: self.get_loose_cube(),
            is_held: self.is_held,
            cube: self.cube,
        }
    }

    /// The offset from the cup to the centre of the cube's top face. `side` is the cube's side length.
    #[inline(always)]
    pub fn compute_cube_offset(&self, side: f32) -> Vec3<L> {
        self.cube.at + self.cube.axes[2].scale_by(side / 2.0) - self.cup.at
    }

    #[inline(always)]
    pub fn can_grip(&self, side: f32) -> L::Mask {
        let [x, y, z] = self.cube.inverse_rotate_vector(self.compute_cube_offset(side)).0;
        !z.abs().gt_scalar(GRIP_HEIGHT) & !(x * x + y * y).gt_scalar(GRIP_RADIUS * GRIP_RADIUS)
    }

    /// The position of the held cube, or else of the cup's tip.
    #[inline(always)]
    pub fn get_tool_position(&self) -> Vec3<L> {
        self.cube.at.select_or(self.is_held, self.cup.at)
    }
}

impl<L: Lanes> Readings<L> for ArmReadings<L> {
    fn pose(&self) -> impl IntoIterator<Item = L> {
        self.angles[..self.joint_count].iter().copied().chain(self.cup.at.0).chain(self.cube.at.0)
    }
}

/// Whether the cup or the held cube touches a solid, and its velocity, in one physics step.
#[derive(Clone, Copy)]
pub struct ContactState<L: Lanes> {
    pub is_touching: L::Mask,
    pub velocity: Vec3<L>,
}

impl<L: Lanes> ContactState<L> {
    #[inline(always)]
    pub fn at_rest(zero: L) -> Self {
        Self { is_touching: zero.splat_mask(false), velocity: Vec3([zero; 3]) }
    }

    /// Whether the tool hit a solid too fast, either from free motion or while sliding along another solid.
    #[inline(always)]
    pub fn is_hard_impact(&self, previous: &Self) -> L::Mask {
        let was_fast = previous.velocity.length().gt_scalar(MAX_IMPACT_SPEED);
        self.is_touching
            & was_fast
            & (!previous.is_touching
                | (self.velocity - previous.velocity).length().gt_scalar(MAX_IMPACT_SPEED))
    }
}
