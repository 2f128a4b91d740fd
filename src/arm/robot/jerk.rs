//! The time-optimal, jerk-limited trajectory of one axis.

use crate::lanes::Lanes;

pub const MAX_SPEED: f32 = 0.5;
pub const MAX_ACCELERATION: f32 = 2.0;
pub const MAX_JERK: f32 = 20.0;

/// This many steps determine the speed to within 0.12 mm/s.
const BISECTION_STEPS: u32 = 12;
/// A duration in seconds that is longer than any stop takes.
const STOP_HORIZON: f32 = 10.0;

#[derive(Clone, Copy, Debug)]
pub struct AxisState<L = f32> {
    pub position: L,
    pub speed: L,
    pub acceleration: L,
}

impl<L: Lanes> AxisState<L> {
    #[inline(always)]
    pub fn at_rest(position: L) -> Self {
        Self { position, speed: position.splat(0.0), acceleration: position.splat(0.0) }
    }

    /// The state after `seconds` of a transition to the constant `speed`: the acceleration rises, stays constant, and
    /// falls to 0.
    #[inline(always)]
    pub fn advance_to_speed(mut self, speed: L, seconds: f32) -> Self {
        let speed_error = speed - self.speed;
        let ramp_down_change = self.acceleration * self.acceleration.abs() * (0.5 / MAX_JERK);
        let sign = speed.splat(1.0).copysign(speed_error - ramp_down_change);
        let initial_acceleration = self.acceleration * sign;
        let unlimited_squared = (speed_error * sign * MAX_JERK
            + initial_acceleration * initial_acceleration * 0.5)
            .clamp_min(0.0);
        let peak = unlimited_squared.sqrt().clamp_max(MAX_ACCELERATION);
        let constant_duration = (unlimited_squared - MAX_ACCELERATION * MAX_ACCELERATION).clamp_min(0.0)
            * (1.0 / (MAX_JERK * MAX_ACCELERATION));
        let mut remaining_time = speed.splat(seconds);
        self.integrate_jerk(
            sign * MAX_JERK,
            ((peak - initial_acceleration) * (1.0 / MAX_JERK)).clamp_min(0.0),
            &mut remaining_time,
        );
        self.integrate_jerk(speed.splat(0.0), constant_duration, &mut remaining_time);
        self.integrate_jerk(sign * -MAX_JERK, peak * (1.0 / MAX_JERK), &mut remaining_time);
        // The final speed is set exactly, so that rounding errors do not accumulate.
        let is_steady = remaining_time.gt_scalar(0.0);
        Self {
            position: self.position + speed * remaining_time,
            speed: L::select(is_steady, speed, self.speed),
            acceleration: self.acceleration.zero_unless(!is_steady),
        }
    }

    /// Advances each axis by `seconds` towards a stop at its entry in `positions`. An axis targets the highest speed
    /// from which it can still stop there. The bisections are interleaved, since each is a long dependency chain.
    #[inline(always)]
    pub fn advance_to_positions<const N: usize>(axes: &mut [Self; N], positions: [L; N], seconds: f32) {
        let zero = positions[0].splat(0.0);
        let (mut speeds, mut step_size) = ([zero; N], MAX_SPEED / 2.0);
        for _ in 0..BISECTION_STEPS {
            let mut predicted = *axes;
            for (axis, speed) in predicted.iter_mut().zip(speeds) {
                *axis = axis.advance_to_speed(speed, seconds);
            }
            for ((speed, axis), position) in speeds.iter_mut().zip(predicted).zip(positions) {
                *speed = *speed
                    - zero
                        .splat(step_size)
                        .copysign(axis.advance_to_speed(zero, STOP_HORIZON).position - position);
            }
            step_size /= 2.0;
        }
        for (axis, speed) in axes.iter_mut().zip(speeds) {
            *axis = axis.advance_to_speed(speed, seconds);
        }
    }

    #[inline(always)]
    fn integrate_jerk(&mut self, jerk: L, duration: L, remaining_time: &mut L) {
        let time = duration.min(*remaining_time);
        *remaining_time = *remaining_time - time;
        let acceleration_change = jerk * time;
        self.position = self.position
            + (self.speed + (self.acceleration * 0.5 + acceleration_change * (1.0 / 6.0)) * time) * time;
        self.speed = self.speed + (self.acceleration + acceleration_change * 0.5) * time;
        self.acceleration = self.acceleration + acceleration_change;
    }
}
