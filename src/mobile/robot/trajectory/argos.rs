use crate::lanes::{Lanes, Vec2, math};

/// A control step is `SUBSTEP_COUNT` physics steps of `SUBSTEP_DURATION` seconds.
const SUBSTEP_DURATION: f32 = 0.01;
const SUBSTEP_COUNT: u32 = 10;
const DRIVE_FORCE: f32 = 15.0;
/// The mass of the foot-bot's base and gripper, in kg.
const MASS: f32 = 1.68;
/// The maximum change of the velocity in a substep.
const SPEED_STEP: f32 = DRIVE_FORCE * SUBSTEP_DURATION / MASS;

/// One control step of ARGoS' drive, with its substeps summed in closed form. The velocity gains `SPEED_STEP`
/// along `direction` in each substep, until it has gained `speed_change`.
#[derive(Clone, Copy)]
pub struct ArgosMotion<L> {
    start: Vec2<L>,
    start_velocity: Vec2<L>,
    direction: Vec2<L>,
    speed_change: L,
}

impl<L: Lanes> ArgosMotion<L> {
    pub const SUBSTEP_DURATION: f32 = SUBSTEP_DURATION;
    pub const SUBSTEP_COUNT: u32 = SUBSTEP_COUNT;

    #[inline(always)]
    pub fn new(start: Vec2<L>, start_velocity: Vec2<L>, target_velocity: Vec2<L>) -> Self {
        let change = target_velocity - start_velocity;
        Self { start, start_velocity, direction: change.normalize_or_zero(), speed_change: change.length() }
    }

    #[inline(always)]
    pub fn compute_end_velocity(&self) -> Vec2<L> {
        self.start_velocity + self.direction * self.speed_change.clamp_max(SPEED_STEP * SUBSTEP_COUNT as f32)
    }

    /// The displacement after one or more `substeps`, each of which moves before it accelerates.
    #[inline(always)]
    pub fn compute_displacement(&self, substeps: u32) -> Vec2<L> {
        let previous_substeps = self.speed_change.splat((substeps - 1) as f32);
        // Rounding down, except at a whole number, where both neighbours give the same sum.
        let ramp_substeps = math::round(self.speed_change * (1.0 / SPEED_STEP) - 0.5).min(previous_substeps);
        let speed_gain_sum = ramp_substeps * (ramp_substeps + 1.0) * (SPEED_STEP / 2.0)
            + (previous_substeps - ramp_substeps) * self.speed_change;
        self.start_velocity * speed_gain_sum.splat(substeps as f32 * SUBSTEP_DURATION)
            + self.direction * (speed_gain_sum * SUBSTEP_DURATION)
    }

    /// The position after this `fraction` of the control step.
    #[inline(always)]
    pub fn interpolate_position(&self, fraction: L) -> Vec2<L> {
        let zero = fraction.splat(0.0);
        let (mut position, mut previous) = (self.start, Vec2 { x: zero, y: zero });
        for index in 0..SUBSTEP_COUNT {
            let next = self.compute_displacement(index + 1);
            let substep_fraction =
                (fraction * SUBSTEP_COUNT as f32 - index as f32).clamp_min(0.0).clamp_max(1.0);
            (position, previous) = (position + (next - previous) * substep_fraction, next);
        }
        position
    }

    #[inline(always)]
    pub(super) fn extract_lane(&self, lane: usize) -> ArgosMotion<f32> {
        ArgosMotion {
            start: self.start.get_lane(lane),
            start_velocity: self.start_velocity.get_lane(lane),
            direction: self.direction.get_lane(lane),
            speed_change: self.speed_change.get_lane(lane),
        }
    }
}

impl ArgosMotion<f32> {
    /// The position after this many `substeps`.
    pub(super) fn compute_position(&self, substeps: u32) -> Vec2<f32> {
        if substeps == 0 { self.start } else { self.start + self.compute_displacement(substeps) }
    }

    /// An upper bound on the magnitude of the position's second difference with respect to the elapsed fraction.
    pub(super) fn bound_acceleration(&self) -> f32 {
        self.speed_change.min(SPEED_STEP) * SUBSTEP_DURATION * (SUBSTEP_COUNT * SUBSTEP_COUNT) as f32
    }
}
