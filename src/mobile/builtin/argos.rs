//! ARGoS' differential drive.

use super::contact::ContactDetector;
use crate::lanes::{Lanes, Vec2, math};
use crate::mobile::robot::trajectory::{ArgosMotion, MotionSegment};
use crate::mobile::robot::{Body, Pose, Robot, Twist, WheeledReadings};
use crate::mobile::world::{Layout, Scene};

const SUBSTEP_DURATION: f32 = ArgosMotion::<f32>::SUBSTEP_DURATION;
const SUBSTEP_COUNT: u32 = ArgosMotion::<f32>::SUBSTEP_COUNT;

pub struct ArgosDrive<'a, L> {
    velocity: Vec2<L>,
    turn_rate: L,
    radius: L,
    detector: ContactDetector<'a, L>,
}

impl<'a, L: Lanes> ArgosDrive<'a, L> {
    #[inline(always)]
    pub fn at_rest(robot: &Robot, body: &Body<L>, scenes: &'a [Scene]) -> Self {
        let zero = body.radius.splat(0.0);
        Self {
            velocity: Vec2 { x: zero, y: zero },
            turn_rate: zero,
            radius: body.radius,
            detector: ContactDetector::new(robot, body, scenes, body.period),
        }
    }

    /// Moves for one control step. The target velocity keeps the direction that the robot faced at the start,
    /// so a path is made of straight segments and not of arcs.
    #[inline(always)]
    pub fn advance(
        &mut self,
        readings: &mut WheeledReadings<L>,
        layout: &mut Layout<L>,
        Twist { speed, turn_rate }: Twist<L>,
        live: L::Mask,
    ) {
        let WheeledReadings { pose, collided, gap_squared, trajectory, .. } = readings;
        let argos = ArgosMotion::new(pose.position, self.velocity, pose.heading * speed);
        let displacement = argos.compute_displacement(SUBSTEP_COUNT);
        // The first substep still runs on the previous command.
        let rotation = (self.turn_rate + turn_rate * (SUBSTEP_COUNT - 1) as f32) * SUBSTEP_DURATION;
        *pose = Pose::new(pose.position + displacement, math::wrap_angle(pose.yaw + rotation));
        (self.velocity, self.turn_rate) = (argos.compute_end_velocity(), turn_rate);

        let gaps_squared = [*gap_squared, layout.move_to(pose.position, live)];
        (*gap_squared, *collided) = (gaps_squared[1], speed.splat_mask(false));
        let motion = trajectory.push_motion(MotionSegment::Argos(argos));
        if let Some(fractions) = self.detector.find_contacts(motion, gaps_squared, live) {
            (*collided, trajectory.contact_time) = (fractions.lt_scalar(f32::MAX), fractions);
            // Sliding needs the normal at the motion's end, which is only valid on the near side of the
            // obstacle. In any other case the robot stops at the contact.
            let radius_squared = self.radius * self.radius;
            let slides = gap_squared.lt(radius_squared) & displacement.dot(displacement).lt(radius_squared);
            let slide_end = pose.position
                + self.compute_slide(&argos, layout.compute_outward_normal(), gap_squared.sqrt());
            let end = Vec2::select(slides, slide_end, argos.interpolate_position(fractions.clamp_max(1.0)));
            pose.position = Vec2::select(*collided, end, pose.position);
            *gap_squared = layout.move_to(pose.position, live);
        }
    }

    /// The body slides along an obstacle from the first substep in which they overlap. Returns the offset from
    /// the end of `motion`, where the obstacle has this `normal` and the distance `gap`.
    #[inline(always)]
    fn compute_slide(&self, motion: &ArgosMotion<L>, normal: Vec2<L>, gap: L) -> Vec2<L> {
        let total_displacement = motion.compute_displacement(SUBSTEP_COUNT);
        let mut overshoot = gap.splat(0.0);
        for substeps in (1..SUBSTEP_COUNT).rev() {
            let remaining = (motion.compute_displacement(substeps) - total_displacement).dot(normal);
            let overlaps = (gap + remaining).lt(self.radius);
            overshoot = L::select(overlaps, remaining.max(overshoot), overshoot);
        }
        normal * overshoot
    }
}
