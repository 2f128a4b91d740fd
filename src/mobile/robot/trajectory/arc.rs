use crate::lanes::{Lanes, Vec2, math};
use crate::mobile::robot::{Twist, Wheels, ramp_speed};

/// A differential drive's motion while each wheel's speed ramps towards a target.
#[derive(Clone, Copy)]
pub struct ArcMotion<L> {
    pub start: Vec2<L>,
    pub start_yaw: L,
    /// The speeds of the left and right wheels.
    pub start_speeds: [L; 2],
    pub target_speeds: [L; 2],
    pub acceleration: L,
    pub duration: L,
    pub wheels: Wheels<L>,
}

impl<L: Lanes> ArcMotion<L> {
    /// The position, yaw and wheel speeds after `seconds`, which must be positive.
    #[inline(always)]
    pub fn integrate(&self, seconds: L) -> (Vec2<L>, L, [L; 2]) {
        let mut speeds = self.start_speeds;
        let left = ramp_speed(&mut speeds[0], self.target_speeds[0], self.acceleration, seconds);
        let right = ramp_speed(&mut speeds[1], self.target_speeds[1], self.acceleration, seconds);
        let Twist { speed, turn_rate } = self.wheels.compute_twist([left, right]);
        let rotation = turn_rate * seconds;
        let chord = speed * seconds * (rotation * rotation * (-1.0 / 24.0) + 1.0);
        let position = self.start + Vec2::from_angle(self.start_yaw + rotation * 0.5) * chord;
        (position, math::wrap_angle(self.start_yaw + rotation), speeds)
    }

    /// The position and yaw after this `fraction` of the duration.
    #[inline(always)]
    pub fn interpolate_pose(&self, fraction: L) -> (Vec2<L>, L) {
        let (position, yaw, _) = self.integrate(self.duration * fraction.clamp_min(1e-9));
        (position, yaw)
    }

    #[inline(always)]
    pub(super) fn extract_lane(&self, lane: usize) -> ArcMotion<f32> {
        ArcMotion {
            start: self.start.get_lane(lane),
            start_yaw: self.start_yaw.get_lane(lane),
            start_speeds: [self.start_speeds[0].get_lane(lane), self.start_speeds[1].get_lane(lane)],
            target_speeds: [self.target_speeds[0].get_lane(lane), self.target_speeds[1].get_lane(lane)],
            acceleration: self.acceleration.get_lane(lane),
            duration: self.duration.get_lane(lane),
            wheels: self.wheels.extract_lane(lane),
        }
    }
}

impl ArcMotion<f32> {
    /// An upper bound on the magnitude of the position's second derivative with respect to the elapsed fraction.
    pub(super) fn bound_acceleration(&self) -> f32 {
        let [start, target] =
            [self.start_speeds, self.target_speeds].map(|speeds| self.wheels.compute_twist(speeds));
        let length = start.speed.abs().max(target.speed.abs()) * self.duration;
        let rotation = start.turn_rate.abs().max(target.turn_rate.abs()) * self.duration;
        let is_ramping = self.start_speeds != self.target_speeds;
        let linear = f32::from(is_ramping) * self.acceleration * self.duration * self.duration;
        let angular = self.wheels.compute_twist([-linear, linear]).turn_rate;
        // The factors cover the higher-order terms of `integrate` for turns of up to 1 rad.
        1.1 * linear + 1.6 * length * rotation + 0.6 * length * angular
    }
}
