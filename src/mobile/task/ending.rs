//! The end-of-episode state and the verdict that all wheeled tasks share.

use crate::episode::Verdict;
use crate::lanes::{Lanes, Vec2};
use crate::mobile::robot::WheeledReadings;
use crate::mobile::world::Scene;

/// The names of the measures of [`Ending::verdict`].
pub const MEASURES: &[&str] = &["collision_rate", "final_distance_m"];

/// How a wheeled robot's episode ends: whether by a collision, and how far from its goal.
pub struct Ending<L: Lanes> {
    distance: L,
    position: Vec2<L>,
    collided: L::Mask,
}

impl<L: Lanes> Ending<L> {
    #[inline(always)]
    pub fn new(zero: L) -> Self {
        Self { distance: zero, position: Vec2 { x: zero, y: zero }, collided: zero.splat_mask(false) }
    }

    /// Records a step, and returns the lanes whose episode ends in that step.
    #[inline(always)]
    pub fn watch(&mut self, readings: &WheeledReadings<L>, distance: L, live: L::Mask) -> L::Mask {
        self.record_step(readings, distance, distance.splat_mask(false), live)
    }

    /// As [`Self::watch`], for a task that ends on arrival. `arrivals` are the lanes that
    /// [`crate::mobile::robot::trajectory::Trajectory::find_arrivals`] gave. Their episodes ended before any
    /// collision later in the step.
    #[inline(always)]
    pub fn record_step(
        &mut self,
        readings: &WheeledReadings<L>,
        distance: L,
        arrivals: L::Mask,
        live: L::Mask,
    ) -> L::Mask {
        self.distance.assign_where(live, distance);
        self.position.x.assign_where(live, readings.pose.position.x);
        self.position.y.assign_where(live, readings.pose.position.y);
        self.collided = self.collided | (readings.collided & live & !arrivals);
        readings.collided | arrivals
    }

    /// Whether the episode ended within `tolerance` of a light of its `scene`, with a line of sight to it.
    pub fn is_at_light(&self, lane: usize, scene: &Scene, light: usize, tolerance: f32) -> bool {
        let (position, target) = (self.position.get_lane(lane), Vec2::from(scene.lights[light].at));
        (target - position).length() < tolerance && scene.find_occluder(position, target).is_none()
    }

    /// Returns the final distance in `lane`, and whether the robot collided.
    pub fn of(&self, lane: usize) -> (f32, bool) {
        (self.distance.get_lane(lane), L::test_lane(self.collided, lane))
    }

    /// `extra_guidance` is the sum of any other guidance terms, such as a reward for approaching where the score
    /// is flat.
    pub fn verdict(
        &self,
        lane: usize,
        score: f32,
        success: bool,
        terms: Terms,
        extra_guidance: f32,
    ) -> Verdict {
        let (distance, collided) = self.of(lane);
        let guidance = score + terms.success * f32::from(success) - terms.collision * f32::from(collided)
            + extra_guidance;
        Verdict { score, guidance, success, measures: [collided.into(), distance][..].into() }
    }
}

/// The guidance's bonus for success and its penalty for a collision.
#[derive(Clone, Copy)]
pub struct Terms {
    pub success: f32,
    pub collision: f32,
}
