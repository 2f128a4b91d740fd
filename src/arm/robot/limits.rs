//! The limits on a joint's motion that its URDF adds to its range, speed and effort.

use serde::{Deserialize, Serialize};

use super::{CONTROL_PERIOD, Joint, Joints, MAX_JOINTS};
use crate::lanes::Lanes;

/// From the `acceleration`, `deceleration` and `jerk` of a `<limit>`, in rad/s².
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct AccelerationLimit {
    /// The first of those attributes that the URDF gives, for messages.
    #[serde(skip)]
    pub attribute: &'static str,
    pub acceleration: f32,
    pub deceleration: f32,
}

impl AccelerationLimit {
    /// The speed nearest to `requested` that a joint can reach from `speed` in `seconds`.
    #[inline(always)]
    pub fn limit_speed<L: Lanes>(&self, speed: L, requested: L, seconds: f32) -> L {
        let sign = speed.splat(1.0).copysign(speed);
        let lowest = (speed.abs() - self.deceleration * seconds).clamp_min(-self.acceleration * seconds);
        (requested * sign).max(lowest).min(speed.abs() + self.acceleration * seconds) * sign
    }

    /// The highest speed for the next `seconds` after which a joint can still stop within `distance`.
    #[inline(always)]
    pub fn compute_braking_speed<L: Lanes>(&self, distance: L, seconds: f32) -> L {
        // The root of v * seconds + v² / (2 * deceleration) = distance, in a form that does not cancel.
        let distance = distance.clamp_min(0.0);
        distance * 2.0 / ((distance * (2.0 / self.deceleration) + seconds * seconds).sqrt() + seconds)
    }

    /// Slows `speed` so that the joint can stop within its range.
    #[inline(always)]
    pub fn brake_for_range<L: Lanes>(&self, speed: L, angle: L, [low, high]: [f32; 2], seconds: f32) -> L {
        speed
            .min(self.compute_braking_speed(-angle + high, seconds))
            .max(-self.compute_braking_speed(angle - low, seconds))
    }
}

/// Limits the setpoints' `changes` in one control step, given the `previous` changes. If the joints must stop at a
/// goal, `distances` are their remaining distances. With `is_coordinated`, all joints slow down together.
#[inline(always)]
pub fn limit_setpoint_changes<L: Lanes>(
    joints: &[Joint],
    setpoints: &Joints<L>,
    previous: &Joints<L>,
    distances: Option<&Joints<L>>,
    is_coordinated: bool,
    changes: &mut Joints<L>,
) {
    let zero = changes[0].splat(0.0);
    let mut limited = *changes;
    for (index, joint) in joints.iter().enumerate() {
        if let (Some(limit), Some(distances)) = (&joint.acceleration_limit, distances) {
            limited[index] = changes[index].clamp_symmetric(
                limit.compute_braking_speed(distances[index].abs(), CONTROL_PERIOD) * CONTROL_PERIOD,
            );
        }
    }
    apply_limits(&[zero; MAX_JOINTS], &limited, is_coordinated, changes);
    limited = *changes;
    for (index, joint) in joints.iter().enumerate() {
        if let Some(limit) = &joint.acceleration_limit {
            let requested = limit.brake_for_range(
                changes[index] * (1.0 / CONTROL_PERIOD),
                setpoints[index],
                [joint.low, joint.high],
                CONTROL_PERIOD,
            );
            limited[index] =
                limit.limit_speed(previous[index] * (1.0 / CONTROL_PERIOD), requested, CONTROL_PERIOD)
                    * CONTROL_PERIOD;
        }
    }
    apply_limits(previous, &limited, is_coordinated, changes);
}

/// Replaces `values` with `limited`. If `is_coordinated`, scales all `values` about `origin` instead, until each is
/// within its limit.
#[inline(always)]
fn apply_limits<L: Lanes>(
    origin: &Joints<L>,
    limited: &Joints<L>,
    is_coordinated: bool,
    values: &mut Joints<L>,
) {
    if !is_coordinated {
        *values = *limited;
        return;
    }
    let mut scale = values[0].splat(1.0);
    for index in 0..MAX_JOINTS {
        scale = scale.min(
            ((limited[index] - origin[index]).abs() + 1e-8) / ((values[index] - origin[index]).abs() + 1e-8),
        );
    }
    for (value, &origin) in values.iter_mut().zip(origin) {
        *value = origin + (*value - origin) * scale;
    }
}

/// A joint's range and maximum speed, and the gains with which its `<safety_controller>` enforces them.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct SafetyLimits {
    pub range: [f32; 2],
    pub max_speed: f32,
    /// The highest speed towards a limit, per radian of distance from it.
    approach_rate: f32,
    velocity_gain: Option<f32>,
}

impl SafetyLimits {
    /// For physics steps of `seconds`.
    #[inline(always)]
    pub fn new(joint: &Joint, seconds: f32) -> Self {
        Self {
            range: [joint.low, joint.high],
            max_speed: joint.max_speed,
            approach_rate: joint.position_gain.min(1.0 / seconds),
            velocity_gain: Some(joint.velocity_gain).filter(|gain| gain.is_finite()),
        }
    }

    /// The lowest and the highest speed that the range allows at `angle`.
    #[inline(always)]
    pub fn compute_speed_bounds<L: Lanes>(&self, angle: L) -> [L; 2] {
        [(angle - self.range[0]) * -self.approach_rate, (angle - self.range[1]) * -self.approach_rate]
    }

    /// Reduces a torque command as the joint nears its highest allowed speed.
    #[inline(always)]
    pub fn limit_torque<L: Lanes>(&self, torque: L, angle: L, speed: L) -> L {
        let Some(gain) = self.velocity_gain else { return torque };
        let [lowest, highest] = self.compute_speed_bounds(angle);
        torque
            .min((highest.clamp_max(self.max_speed) - speed) * gain)
            .max((lowest.clamp_min(-self.max_speed) - speed) * gain)
    }
}
