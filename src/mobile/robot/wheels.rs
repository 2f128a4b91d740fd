//! Converts a controller's outputs to wheel speeds.

use super::{Body, Robot};
use crate::episode::Delay;
use crate::lanes::Lanes;

/// A velocity command, as a real robot receives it on `cmd_vel`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Twist<L = f32> {
    pub speed: L,
    pub turn_rate: L,
}

#[derive(Clone, Copy)]
pub struct Wheels<L> {
    max_speed: L,
    max_turn_rate: L,
    half_axle: L,
    inverse_axle: L,
}

impl<L: Lanes> Wheels<L> {
    #[inline(always)]
    pub fn new(&Body { max_speed, max_turn_rate, axle, .. }: &Body<L>) -> Self {
        Self { max_speed, max_turn_rate, half_axle: axle * 0.5, inverse_axle: axle.splat(1.0) / axle }
    }

    #[inline(always)]
    pub fn extract_lane(&self, lane: usize) -> Wheels<f32> {
        Wheels {
            max_speed: self.max_speed.get_lane(lane),
            max_turn_rate: self.max_turn_rate.get_lane(lane),
            half_axle: self.half_axle.get_lane(lane),
            inverse_axle: self.inverse_axle.get_lane(lane),
        }
    }

    #[inline(always)]
    pub fn compute_command(&self, outputs: &[L]) -> Twist<L> {
        self.clamp_twist(self.compute_twist([outputs[0] * self.max_speed, outputs[1] * self.max_speed]))
    }

    #[inline(always)]
    pub fn clamp_twist(&self, Twist { speed, turn_rate }: Twist<L>) -> Twist<L> {
        Twist {
            speed: speed.clamp_symmetric(self.max_speed),
            turn_rate: turn_rate.clamp_symmetric(self.max_turn_rate),
        }
    }

    /// The twist that results from the ground speeds of the left and right wheels.
    #[inline(always)]
    pub fn compute_twist(&self, [left, right]: [L; 2]) -> Twist<L> {
        Twist { speed: (left + right) * 0.5, turn_rate: (right - left) * self.inverse_axle }
    }

    #[inline(always)]
    pub fn compute_speeds(&self, Twist { speed, turn_rate }: Twist<L>) -> [L; 2] {
        [speed - turn_rate * self.half_axle, speed + turn_rate * self.half_axle]
    }
}

/// Moves `speed` towards `target` at `acceleration` for `seconds`, and returns the mean speed over that time.
#[inline(always)]
pub fn ramp_speed<L: Lanes>(speed: &mut L, target: L, acceleration: L, seconds: L) -> L {
    let max_change = acceleration * seconds;
    let change = (target - *speed).clamp_symmetric(max_change);
    *speed = *speed + change;
    *speed - change * change.abs() / (max_change * 2.0)
}

impl<L: Lanes> Delay<L> {
    #[inline(always)]
    pub fn for_wheels(robot: &Robot, body: &Body<L>) -> Self {
        let max_delay_steps = robot.latency.high * robot.proximity.rate.high;
        Self::new(body.latency / body.period, max_delay_steps, &[body.latency.splat(0.0); 2])
    }

    #[inline(always)]
    pub fn delay_twist(&mut self, command: Twist<L>) -> Twist<L> {
        let mut values = [command.speed, command.turn_rate];
        self.delay_command(&mut values);
        Twist { speed: values[0], turn_rate: values[1] }
    }
}
