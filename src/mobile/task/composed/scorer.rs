use super::{ComposedTask, ScoreWeights};
use crate::episode::{Referee, Verdict};
use crate::lanes::{Lanes, Vec2, math};
use crate::mobile::robot::sensors::Rings;
use crate::mobile::robot::{Body, Pose, WheeledReadings, Wheels};
use crate::mobile::task::ending::Ending;
use crate::mobile::task::{ARRIVAL_DISTANCE, Briefing};
use crate::mobile::world::Scene;

pub const MEASURES: &[&str] = &[
    "collision_rate",
    "final_distance_m",
    "distance_m",
    "zones",
    "speed_m_per_s",
    "clearance_m",
    "smoothness",
];

pub struct ComposedScorer<'a, L: Lanes> {
    scenes: &'a [Scene],
    weights: ScoreWeights,
    rings: Rings<L>,
    ending: Ending<L>,
    body: Body<L>,
    max_clearance: f32,
    waypoints: Vec<TaskWaypoint<L>>,
    reached_count: L,
    step_limit: L,
    step_count: L,
    /// The pose and the wheels' speeds at the previous step.
    previous_motion: Option<(Pose<L>, [L; 2])>,
    /// The sums of distance, speed, clearance and smoothness over the steps so far.
    sums: [L; 4],
}

#[derive(Clone, Copy)]
struct TaskWaypoint<L> {
    position: Vec2<L>,
    radius: L,
    /// The length of the polyline from this waypoint through all later waypoints.
    remaining_distance: L,
}

impl<'a, L: Lanes> ComposedScorer<'a, L> {
    #[inline(always)]
    pub fn new(task: &ComposedTask, briefing: &Briefing<'a, L>) -> Self {
        let (zero, mut targets) = (briefing.zero, Vec::<TaskWaypoint<L>>::new());
        for zone in task.zones.iter().rev() {
            let at = Vec2::gather(zero, briefing.scenes, |scene| scene.localize(zone.at).into());
            let rest = if let Some(next) = targets.first() {
                next.remaining_distance + (next.position - at).length()
            } else {
                zero
            };
            targets.insert(
                0,
                TaskWaypoint { position: at, radius: zero.splat(zone.radius), remaining_distance: rest },
            );
        }
        if task.uses_goal() {
            let at = Vec2::gather(zero, briefing.scenes, |scene| scene.lights[0].at);
            targets.push(TaskWaypoint {
                position: at,
                radius: zero.splat(ARRIVAL_DISTANCE),
                remaining_distance: zero,
            });
        }
        Self {
            scenes: briefing.scenes,
            weights: task.score,
            rings: briefing.rings(),
            ending: Ending::new(zero),
            body: briefing.body,
            max_clearance: briefing.robot.proximity.reach,
            waypoints: targets,
            reached_count: zero,
            step_limit: math::round(zero.splat(task.seconds) / briefing.body.period).clamp_min(1.0),
            step_count: zero,
            previous_motion: None,
            sums: [zero; 4],
        }
    }

    /// The next waypoint in each lane, or the last waypoint once all have been reached.
    #[inline(always)]
    fn get_current_waypoint(&self) -> Option<TaskWaypoint<L>> {
        let mut current = *self.waypoints.first()?;
        for (index, waypoint) in self.waypoints.iter().enumerate().skip(1) {
            let is_active = !self.reached_count.lt_scalar(index as f32);
            current = TaskWaypoint {
                position: Vec2::select(is_active, waypoint.position, current.position),
                radius: L::select(is_active, waypoint.radius, current.radius),
                remaining_distance: L::select(
                    is_active,
                    waypoint.remaining_distance,
                    current.remaining_distance,
                ),
            };
        }
        Some(current)
    }

    /// Counts the waypoints that the step reaches in order. Returns the lanes that have reached the last waypoint.
    #[inline(always)]
    fn count_arrivals(&mut self, readings: &WheeledReadings<L>, live: L::Mask) -> L::Mask {
        let (mut time, waypoint_count) = (self.reached_count.splat(0.0), self.waypoints.len() as f32);
        let mut searching = live & self.reached_count.lt_scalar(waypoint_count);
        while L::any(searching)
            && let Some(TaskWaypoint { position: at, radius, .. }) = self.get_current_waypoint()
        {
            let arrivals = readings.trajectory.find_arrivals(self.scenes, at, radius, &mut time, searching);
            self.reached_count = self.reached_count + time.splat(1.0).zero_unless(arrivals);
            searching = arrivals & self.reached_count.lt_scalar(waypoint_count);
        }
        self.reached_count.gt_scalar(0.0) & !self.reached_count.lt_scalar(waypoint_count)
    }

    /// The forward speed since the previous step, and the smoothness of the wheels' speeds.
    #[inline(always)]
    fn measure_motion(&mut self, pose: Pose<L>) -> [L; 2] {
        let (previous_pose, previous_speeds) =
            self.previous_motion.unwrap_or((pose, [pose.yaw.splat(0.0); 2]));
        let twist = pose.compute_twist_since(previous_pose, self.body.period);
        let speeds = Wheels::new(&self.body).compute_speeds(twist);
        self.previous_motion = Some((pose, speeds));
        let change = (speeds[0] - previous_speeds[0]).abs() + (speeds[1] - previous_speeds[1]).abs();
        [twist.speed, -change / (self.body.max_speed * 4.0) + 1.0]
    }
}

impl<L: Lanes> Referee<L> for ComposedScorer<'_, L> {
    type Readings = WheeledReadings<L>;

    #[inline(always)]
    fn observe(&mut self, readings: &Self::Readings, inputs: &mut [L]) {
        let (rest, pose) = (self.rings.read_proximity(&readings.ranges, inputs), readings.pose);
        if let Some(waypoint) = self.get_current_waypoint() {
            self.rings.read_goal((waypoint.position - pose.position).seen_from(pose.heading), rest);
        }
    }

    #[inline(always)]
    fn score(&mut self, readings: &Self::Readings, live: L::Mask) -> L::Mask {
        let zero = self.step_count.splat(0.0);
        let (mut remaining_distance, has_arrived) = (zero, self.count_arrivals(readings, live));
        if let Some(waypoint) = self.get_current_waypoint() {
            let distance = (waypoint.position - readings.pose.position).length();
            remaining_distance =
                L::select(has_arrived, distance.min(waypoint.radius), distance + waypoint.remaining_distance);
        }
        let [speed, smoothness] = self.measure_motion(readings.pose);
        let clearance =
            (readings.gap_squared.sqrt() - self.body.radius).clamp_min(0.0).clamp_max(self.max_clearance);
        for (sum, value) in self.sums.iter_mut().zip([remaining_distance, speed, clearance, smoothness]) {
            *sum = *sum + value.zero_unless(live);
        }
        self.step_count = self.step_count + zero.splat(1.0).zero_unless(live);
        self.ending.record_step(readings, remaining_distance, has_arrived, live)
            | self.step_limit.le(self.step_count)
    }

    /// After a collision, the remaining steps count at the final distance and add nothing to the other terms, so
    /// that ending early never improves the score.
    fn verdict(&self, lane: usize) -> Verdict {
        let (last_distance, collided) = self.ending.of(lane);
        let [zones, steps, step_limit] =
            [self.reached_count, self.step_count, self.step_limit].map(|value| value.get_lane(lane));
        let [distance, other_sums @ ..] = self.sums.map(|sum| sum.get_lane(lane));
        let distance = (distance + f32::from(collided) * last_distance * (step_limit - steps)) / step_limit;
        let [speed, clearance, smoothness] =
            other_sums.map(|sum| sum / if collided { step_limit } else { steps });
        let weights = &self.weights;
        let score = weights.distance * distance
            + weights.zones * zones
            + weights.speed * speed
            + weights.clearance * clearance
            + weights.smoothness * smoothness
            + weights.collisions * f32::from(collided);
        Verdict {
            score,
            guidance: score,
            success: !collided && zones == self.waypoints.len() as f32,
            measures: [collided.into(), last_distance, distance, zones, speed, clearance, smoothness][..]
                .into(),
        }
    }
}
