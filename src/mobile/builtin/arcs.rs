//! A differential drive whose wheels do not slip, and change speed at a limited rate.

use super::contact::ContactDetector;
use crate::lanes::Lanes;
use crate::mobile::robot::trajectory::{ArcMotion, MotionSegment};
use crate::mobile::robot::{Body, Pose, Robot, Twist, WheeledReadings, Wheels};
use crate::mobile::world::{Layout, Scene};

/// The maximum rotation of one arc, in radians, at which its chord is still accurate.
const MAX_ARC_ROTATION: f32 = 0.6;
/// The longest arc, in robot radii. Short arcs keep the broad phase of the contact detection tight.
const MAX_ARC_RADII: f32 = 0.5;

pub struct ArcDrive<'a, L> {
    /// The number of arcs in a control step.
    arc_count: u32,
    arc_duration: L,
    acceleration: L,
    speeds: [L; 2],
    detector: ContactDetector<'a, L>,
}

impl<'a, L: Lanes> ArcDrive<'a, L> {
    #[inline(always)]
    pub fn at_rest(robot: &Robot, body: &Body<L>, scenes: &'a [Scene]) -> Self {
        // The arc count uses the limits of the ranges, so that no lane depends on another lane's sampled body.
        let turn_rate = 2.0 * robot.max_speed.high / robot.axle.low;
        let turn_rate = robot.max_turn_rate.map_or(turn_rate, |limit| limit.high.min(turn_rate));
        let arcs_per_second =
            (turn_rate / MAX_ARC_ROTATION).max(robot.max_speed.high / (robot.radius.low * MAX_ARC_RADII));
        let arc_count = (arcs_per_second / robot.proximity.rate.low).ceil();
        let arc_duration = body.period * (1.0 / arc_count);
        Self {
            arc_count: arc_count as u32,
            arc_duration,
            acceleration: body.max_acceleration,
            speeds: [body.period.splat(0.0); 2],
            detector: ContactDetector::new(robot, body, scenes, arc_duration),
        }
    }

    /// Moves for one control step. A robot stops at its first contact, and stays there.
    #[inline(always)]
    pub fn advance(
        &mut self,
        readings: &mut WheeledReadings<L>,
        layout: &mut Layout<L>,
        wheels: &Wheels<L>,
        command: Twist<L>,
        live: L::Mask,
    ) {
        let WheeledReadings { pose, collided, gap_squared, trajectory, .. } = readings;
        trajectory.contact_time = trajectory.contact_time.zero_unless(!*collided);
        for index in 0..self.arc_count {
            let arc = ArcMotion {
                start: pose.position,
                start_yaw: pose.yaw,
                start_speeds: self.speeds,
                target_speeds: wheels.compute_speeds(command),
                acceleration: self.acceleration,
                duration: self.arc_duration,
                wheels: *wheels,
            };
            let (position, yaw, speeds) = arc.integrate(self.arc_duration);
            self.speeds = speeds;
            *pose = Pose::select(*collided, *pose, Pose::new(position, yaw));
            let gaps_squared = [*gap_squared, layout.move_to(pose.position, live)];
            *gap_squared = gaps_squared[1];
            let motion = trajectory.push_motion(MotionSegment::Arc(arc));
            if let Some(fractions) = self.detector.find_contacts(motion, gaps_squared, live & !*collided) {
                let contacts = fractions.lt_scalar(f32::MAX);
                let (position, yaw) = arc.interpolate_pose(fractions.clamp_max(1.0));
                *pose = Pose::select(contacts, Pose::new(position, yaw), *pose);
                *gap_squared = layout.move_to(pose.position, live);
                *collided = *collided | contacts;
                trajectory.contact_time =
                    L::select(contacts, fractions + index as f32, trajectory.contact_time);
            }
        }
    }
}
