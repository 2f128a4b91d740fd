use super::{AccelerationLimit, ArmCommand, ArmWorkcell, Joints, MAX_JOINTS, SafetyLimits};
use crate::lanes::{Lanes, math};

const TIME_CONSTANT: f32 = 0.03;

/// The joints' servos: each follows its setpoint with a first-order lag, within the joint's limits.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Servos {
    /// The number of physics steps per command, and the duration of each step.
    pub substep_count: u32,
    pub substep_seconds: f32,
    /// The fractions of the position error, and of the setpoint's change, that one substep corrects.
    gains: [f32; 2],
    pub limits: [SafetyLimits; MAX_JOINTS],
    /// The maximum speed change that each joint's torque allows in a substep.
    max_speed_changes: Joints,
    acceleration_limits: [Option<AccelerationLimit>; MAX_JOINTS],
}

impl Servos {
    pub fn new(workcell: &ArmWorkcell, period: f32, seconds: f32) -> Self {
        let joints = &workcell.chain.joints;
        let create_limits = |index| joints.get(index).map(|joint| SafetyLimits::new(joint, seconds));
        let decay = 1.0 - math::exp(-seconds / TIME_CONSTANT);
        Self {
            substep_count: (period / seconds).round() as u32,
            substep_seconds: seconds,
            gains: [decay, 1.0 - decay * TIME_CONSTANT / seconds],
            limits: std::array::from_fn(|index| create_limits(index).unwrap_or_default()),
            max_speed_changes: workcell.max_accelerations.map(|acceleration| acceleration * seconds),
            acceleration_limits: std::array::from_fn(|index| joints.get(index)?.acceleration_limit),
        }
    }

    /// Updates `speeds` from the previous substep's joint speeds to this substep's.
    #[inline(always)]
    pub fn update_speeds<L: Lanes>(
        &self,
        command: &ArmCommand<L>,
        substep: u32,
        angles: &Joints<L>,
        speeds: &mut Joints<L>,
    ) {
        let per_second = 1.0 / self.substep_seconds;
        for (index, limits) in self.limits.iter().enumerate() {
            let (angle, speed) = (angles[index], speeds[index]);
            let setpoint_change =
                (command.to[index] - command.from[index]) * (1.0 / self.substep_count as f32);
            let error = command.from[index] + setpoint_change * substep as f32 - angle;
            let requested_speed = (error * self.gains[0] + setpoint_change * self.gains[1]) * per_second;
            let change =
                (requested_speed - speed).clamp_symmetric(angle.splat(self.max_speed_changes[index]));
            let mut next_speed = (speed + change).clamp_symmetric(angle.splat(limits.max_speed));
            let [lowest, highest] = limits.compute_speed_bounds(angle);
            next_speed = next_speed.max(lowest).min(highest);
            if let Some(limit) = &self.acceleration_limits[index] {
                // The joint must be able to stop relative to the setpoint without overshoot.
                let setpoint_speed = setpoint_change * per_second;
                let braking_speed = limit.compute_braking_speed(error.abs(), self.substep_seconds);
                next_speed = next_speed
                    .min(setpoint_speed.clamp_min(0.0) + braking_speed)
                    .max(setpoint_speed.clamp_max(0.0) - braking_speed);
                next_speed = limit.limit_speed(
                    speed,
                    limit.brake_for_range(next_speed, angle, limits.range, self.substep_seconds),
                    self.substep_seconds,
                );
            }
            speeds[index] = next_speed;
        }
    }
}
