//! Finds the first contact of a round robot along a motion, in each lane.

use crate::lanes::Lanes;
use crate::mobile::robot::trajectory::{MAX_LENGTH_RATIO, MotionCurve, MotionSegment};
use crate::mobile::robot::{Body, Robot};
use crate::mobile::world::Scene;

/// Covers the rounding of positions, in metres.
const BROAD_PHASE_MARGIN: f32 = 1e-3;

pub struct ContactDetector<'a, L> {
    scenes: &'a [Scene],
    radius: L,
    /// A motion touches nothing if the squared gaps at both of its ends are at least this.
    safe_gap_squared: L,
    /// A gap is known only up to the robot's sensor range, because a layout omits a map's more distant walls.
    max_gap_squared: f32,
}

impl<'a, L: Lanes> ContactDetector<'a, L> {
    /// Creates a detector for motions of `duration` seconds.
    #[inline(always)]
    pub fn new(robot: &Robot, body: &Body<L>, scenes: &'a [Scene], duration: L) -> Self {
        let safe_gap =
            body.radius + body.max_speed * duration * (MAX_LENGTH_RATIO / 2.0) + BROAD_PHASE_MARGIN;
        let min_sensor_range = robot.radius.high + robot.proximity.reach;
        Self {
            scenes,
            radius: body.radius,
            safe_gap_squared: safe_gap * safe_gap,
            max_gap_squared: min_sensor_range * min_sensor_range,
        }
    }

    /// The fraction of `motion` after which the robot first touches an obstacle, and `f32::MAX` in the lanes
    /// without a contact. It is `None` if none of the `lanes` has a contact. `gaps_squared` are the squared distances
    /// from the motion's start and end to the nearest obstacle.
    #[inline(always)]
    pub fn find_contacts(
        &self,
        motion: &MotionSegment<L>,
        gaps_squared: [L; 2],
        lanes: L::Mask,
    ) -> Option<L> {
        let gap_squared = gaps_squared[0].min(gaps_squared[1]).clamp_max(self.max_gap_squared);
        let candidates = lanes & gap_squared.lt(self.safe_gap_squared);
        if !L::any(candidates) {
            return None;
        }
        // The end of the motion is the latest possible contact where the robot overlaps an obstacle there.
        let overlaps = lanes & gaps_squared[1].lt(self.radius * self.radius);
        let mut fractions = L::select(overlaps, self.radius.splat(1.0), self.radius.splat(f32::MAX));
        for (lane, scene) in self.scenes.iter().enumerate() {
            if L::test_lane(candidates, lane)
                && let Some(fraction) =
                    find_contact(motion, lane, scene, self.radius.get_lane(lane), gap_squared.get_lane(lane))
            {
                fractions.set_lane(lane, fraction);
            }
        }
        if L::any(fractions.lt_scalar(f32::MAX)) { Some(fractions) } else { None }
    }
}

#[cold]
#[inline(never)]
fn find_contact<L: Lanes>(
    motion: &MotionSegment<L>,
    lane: usize,
    scene: &Scene,
    radius: f32,
    end_gap_squared: f32,
) -> Option<f32> {
    let curve = MotionCurve::new(motion.extract_lane(lane));
    if curve.is_clear(radius, end_gap_squared) { None } else { curve.find_contact(scene, radius) }
}
