//! Get to a goal anywhere on a map, soon and without touching anything.

use super::ending::{Ending, Terms};
use super::{Briefing, Guide, Rules, WheeledTask};
use crate::episode::{Referee, Verdict};
use crate::lanes::{Lanes, Vec2};
use crate::mobile::robot::sensors::Rings;
use crate::mobile::robot::{Pose, WheeledReadings};
use crate::mobile::world::Scene;

pub const ARRIVAL_DISTANCE: f32 = 0.3;
/// The time limit, as a multiple of the time that the shortest path takes at full speed.
const TIME_LIMIT_FACTOR: f32 = 3.0;
/// Only whole steps are taken, so a robot that covers the path in a step or less would lose most of its time.
const MIN_STEP_LIMIT: f32 = 2.0;
/// The maximum penalty for a collision, relative to not moving. With a larger penalty, evolution would favour
/// controllers that do not move.
const COLLISION_PENALTY: f32 = 0.5;
/// The guidance penalty for a clearance of 0. It decreases linearly to 0 at `SAFE_CLEARANCE`.
const LOW_CLEARANCE_PENALTY: f32 = 0.5;
const SAFE_CLEARANCE: f32 = 0.1;
/// The guidance penalty for reversing in every step. Without it, half of all champions would drive backwards.
const REVERSING_PENALTY: f32 = 0.3;
const GUIDANCE_TERMS: Terms = Terms { success: 1.0, collision: 0.0 };

pub struct GoToGoal;

impl WheeledTask for GoToGoal {
    const ENDS_EARLY: bool = true;

    fn rules(&self) -> Rules {
        Rules {
            name: "go-to-goal",
            description: "Get to a goal anywhere on a map, soon and without touching anything.",
            guide: Guide::Goal,
            steps: u32::MAX,
            ..Rules::USUAL
        }
    }

    #[inline(always)]
    fn referee<L: Lanes>(&self, briefing: &Briefing<L>) -> impl Referee<L, Readings = WheeledReadings<L>> {
        let Briefing { zero, body, scenes, .. } = *briefing;
        let start = Vec2::gather(zero, scenes, |scene| scene.start.at);
        let goal_offset = Vec2::gather(zero, scenes, |scene| scene.lights[0].at) - start;
        let step_limit = zero.gather(scenes, |scene| scene.path_length) * TIME_LIMIT_FACTOR
            / (body.max_speed * body.period);
        GoToGoalScorer {
            scenes,
            rings: briefing.rings(),
            ending: Ending::new(zero),
            radius: body.radius,
            initial_distance: goal_offset.length().clamp_min(ARRIVAL_DISTANCE),
            step_limit: step_limit.clamp_min(MIN_STEP_LIMIT),
            has_arrived: zero.splat_mask(false),
            step_count: zero,
            last_position: start,
            reverse_step_count: zero,
            min_gap_squared: zero.splat(f32::MAX),
        }
    }
}

struct GoToGoalScorer<'a, L: Lanes> {
    scenes: &'a [Scene],
    rings: Rings<L>,
    ending: Ending<L>,
    radius: L,
    initial_distance: L,
    step_limit: L,
    has_arrived: L::Mask,
    step_count: L,
    min_gap_squared: L,
    last_position: Vec2<L>,
    reverse_step_count: L,
}

impl<L: Lanes> Referee<L> for GoToGoalScorer<'_, L> {
    type Readings = WheeledReadings<L>;

    #[inline(always)]
    fn observe(&mut self, readings: &Self::Readings, inputs: &mut [L]) {
        let rest = self.rings.read_proximity(&readings.ranges, inputs);
        self.rings.read_goal(readings.way_to(0).seen_from(readings.pose.heading), rest);
    }

    #[inline(always)]
    fn score(&mut self, readings: &Self::Readings, live: L::Mask) -> L::Mask {
        let distance = readings.way_to(0).length();
        self.step_count = L::select(live, self.step_count + 1.0, self.step_count);
        let (goal, tolerance) = (readings.get_light_position(0), distance.splat(ARRIVAL_DISTANCE));
        let arrivals =
            readings.trajectory.find_arrivals(self.scenes, goal, tolerance, &mut distance.splat(0.0), live);
        self.has_arrived = self.has_arrived | arrivals;
        // A contact after the arrival is not part of the episode.
        let counts_gap = live & !(arrivals & readings.collided);
        self.min_gap_squared =
            L::select(counts_gap, self.min_gap_squared.min(readings.gap_squared), self.min_gap_squared);
        let Pose { position, heading, .. } = readings.pose;
        let is_reversing =
            (position - std::mem::replace(&mut self.last_position, position)).dot(heading).lt_scalar(0.0);
        self.reverse_step_count =
            L::select(live & is_reversing, self.reverse_step_count + 1.0, self.reverse_step_count);
        let distance = L::select(arrivals, distance.min(tolerance), distance);
        self.ending.record_step(readings, distance, arrivals, live) | self.step_limit.lt(self.step_count)
    }

    fn verdict(&self, lane: usize) -> Verdict {
        let (distance, collided) = self.ending.of(lane);
        let progress = (1.0 - distance / self.initial_distance.get_lane(lane)).max(-1.0);
        let success = L::test_lane(self.has_arrived, lane);
        let score = match (success, collided) {
            (true, _) => 2.0 - (self.step_count.get_lane(lane) - 1.0) / self.step_limit.get_lane(lane),
            (_, true) => progress.min(0.0) - COLLISION_PENALTY * (1.0 - progress.max(0.0)),
            _ => progress,
        };
        let clearance = self.min_gap_squared.get_lane(lane).sqrt() - self.radius.get_lane(lane);
        let reverse_fraction = self.reverse_step_count.get_lane(lane) / self.step_count.get_lane(lane);
        let penalty = LOW_CLEARANCE_PENALTY * (1.0 - clearance / SAFE_CLEARANCE).clamp(0.0, 1.0)
            + REVERSING_PENALTY * reverse_fraction;
        self.ending.verdict(lane, score, success, GUIDANCE_TERMS, -penalty)
    }
}
