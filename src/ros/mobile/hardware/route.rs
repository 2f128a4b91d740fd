//! The robot's waypoints: the latest goal, or the task's zones.

use std::collections::VecDeque;
use std::time::Duration;

use r2r::geometry_msgs::msg::PoseStamped;

use crate::common::Result;
use crate::lanes::Vec2;
use crate::mobile::robot::Pose;
use crate::mobile::task::Zone;
use crate::ros::controller::StatusResult;
use crate::ros::controller::frames::{self, TransformBuffer};
use crate::ros::controller::progress::ProgressMonitor;
use crate::ros::diagnostics::Status;
use crate::ros::node::{Node, Receiver, qos};

/// A goal is rejected if its stamp is older than this when it arrives.
const MAX_GOAL_AGE: Duration = Duration::from_secs(10);
/// An identical goal that arrives within this interval is an automatic repetition, and not a new attempt.
const MAX_REPETITION_INTERVAL: Duration = Duration::from_secs(3);
/// In metres.
const MIN_PROGRESS: f32 = 0.05;

pub struct Route<'a> {
    node: &'a Node,
    topic: String,
    goals: Receiver<PoseStamped>,
    waypoints: VecDeque<Waypoint>,
    /// Why there are no waypoints.
    idle_status: Status,
    progress: ProgressMonitor,
    /// The latest received goal and its arrival time.
    last_received_goal: Option<(Waypoint, Duration)>,
    has_given_up: bool,
    /// When the goal arrived, or the robot last drove towards it.
    last_activity_time: Duration,
    /// The robot's position in the waypoints' frame and its yaw, in the previous step.
    previous_pose: Option<([f64; 2], f32)>,
    /// A longer motion between two steps is a jump of the localisation.
    max_step_length: f32,
}

#[derive(Clone, PartialEq)]
struct Waypoint {
    /// Empty for the map frame.
    frame: String,
    position: [f64; 2],
    /// None for a goal, which has the parameter `goal_tolerance`.
    radius: Option<f32>,
}

impl<'a> Route<'a> {
    pub fn new(node: &'a Node, max_step_length: f32) -> Result<Self> {
        let topic = node.resolve_name("goal_pose")?;
        Ok(Self {
            node,
            // Not latched: a goal that was published before this node started must not move the robot.
            goals: node.subscribe("goal_pose", qos::reliable(1))?,
            waypoints: VecDeque::new(),
            idle_status: Status::ok(format!("waiting for a goal on {topic}")),
            topic,
            progress: ProgressMonitor::new(MIN_PROGRESS),
            last_received_goal: None,
            has_given_up: false,
            last_activity_time: Duration::ZERO,
            previous_pose: None,
            max_step_length,
        })
    }

    /// Replaces the route. If `zones` is empty, a current goal is kept.
    pub fn follow_zones(&mut self, zones: &[Zone]) {
        let build_waypoint = |&Zone { at: position, radius }| Waypoint {
            frame: String::new(),
            position,
            radius: Some(radius),
        };
        if !(zones.is_empty() && self.has_goal()) {
            self.set_waypoints(zones.iter().map(build_waypoint).collect());
        }
    }

    pub fn drop_goal(&mut self) {
        self.has_given_up = false;
        if self.has_goal() {
            self.end_route(Status::ok, "dropped the goal");
        }
    }

    /// Returns whether there is a new goal. A repetition of the current goal is not new.
    pub fn receive_goal(&mut self) -> bool {
        let clock = self.node.get_clock();
        let timeout = self.node.get_parameters().get_duration("goal_timeout");
        if self.has_goal() && clock.elapsed() - self.last_activity_time > timeout {
            let cause = format!(
                "dropped the goal after being stopped for {} s (`goal_timeout`)",
                timeout.as_secs_f32()
            );
            self.end_route(Status::warning, &cause);
        }
        let Some(PoseStamped { header, pose }) = self.goals.drain().last() else { return false };
        let age = clock.get_age(&header);
        if age > MAX_GOAL_AGE || clock.has_stale_backlog(MAX_GOAL_AGE) {
            // The rejected goal still supersedes the previous goal.
            let cause = format!("rejected a stale goal, which is over {} s old", MAX_GOAL_AGE.as_secs());
            self.end_route(Status::warning, &cause);
            return false;
        }
        let goal =
            Waypoint { frame: header.frame_id, position: [pose.position.x, pose.position.y], radius: None };
        let previous = self.last_received_goal.replace((goal.clone(), clock.elapsed()));
        self.has_given_up &= previous.is_some_and(|(previous_goal, time)| {
            previous_goal == goal && clock.elapsed() - time < MAX_REPETITION_INTERVAL
        });
        let is_new = !self.has_given_up && self.waypoints.front() != Some(&goal);
        if is_new {
            self.set_waypoints([goal].into());
        }
        self.last_activity_time = clock.elapsed();
        is_new
    }

    /// The offset of the next waypoint, in the robot's frame.
    pub fn find_offset(&self, frames: &TransformBuffer) -> StatusResult<Vec2<f32>> {
        let (waypoint, (position, yaw)) = self.locate_robot(frames)?;
        Ok(find_waypoint_offset(&waypoint.build_relative_pose(position, yaw)))
    }

    /// Removes the waypoints that the robot has reached since the previous step, and fails if none is left.
    /// `is_occluded` says whether an obstacle lies between the robot and a point in the robot's frame.
    pub fn remove_reached_waypoints(
        &mut self,
        frames: &TransformBuffer,
        is_occluded: impl Fn(Vec2<f32>) -> bool,
    ) -> StatusResult<()> {
        let (_, (position, yaw)) = self.locate_robot(frames)?;
        let previous_pose = self
            .previous_pose
            .replace((position, yaw))
            .filter(|([x, y], _)| (position[0] - x).hypot(position[1] - y) <= self.max_step_length.into());
        let (previous_position, previous_yaw) = previous_pose.unwrap_or((position, yaw));
        while let Some(waypoint) = self.waypoints.front() {
            let (start, end) = (
                waypoint.build_relative_pose(previous_position, previous_yaw),
                waypoint.build_relative_pose(position, yaw),
            );
            let radius =
                waypoint.radius.unwrap_or_else(|| self.node.get_parameters().get_float("goal_tolerance"));
            if !start.passes_within(end, [0.0; 2].into(), radius) || is_occluded(find_waypoint_offset(&end)) {
                return Ok(());
            }
            self.waypoints.pop_front();
            self.progress.restart();
        }
        self.end_route(Status::ok, "arrived");
        Err(self.idle_status.clone())
    }

    /// Records that the robot drove for `seconds` at full speed, and is `distance` from the next waypoint.
    pub fn record_driving(&mut self, distance: f32, seconds: f32) {
        self.last_activity_time = self.node.get_clock().elapsed();
        let timeout = self.node.get_parameters().get_float("progress_timeout");
        if self.progress.record_step(distance, seconds) > timeout {
            let cause = format!(
                "gave up {distance:.2} m from the goal, after {timeout} s without progress (`progress_timeout`)"
            );
            self.end_route(Status::error, &cause);
            self.has_given_up = true;
        }
    }

    fn has_goal(&self) -> bool {
        self.waypoints.front().is_some_and(|waypoint| waypoint.radius.is_none())
    }

    fn set_waypoints(&mut self, waypoints: VecDeque<Waypoint>) {
        (self.waypoints, self.previous_pose) = (waypoints, None);
        self.progress.restart();
    }

    fn end_route(&mut self, build_status: fn(String) -> Status, cause: &str) {
        self.waypoints.clear();
        self.idle_status = build_status(format!("{cause}, and waiting for a goal on {}", self.topic));
    }

    /// The next waypoint, and the robot's position and yaw in that waypoint's frame.
    fn locate_robot(&self, frames: &TransformBuffer) -> StatusResult<(&Waypoint, ([f64; 2], f32))> {
        let waypoint = self.waypoints.front().ok_or_else(|| self.idle_status.clone())?;
        let frame = if waypoint.frame.is_empty() { frames.get_map_frame() } else { &waypoint.frame };
        if frames.is_in_subtree(frame, frames.get_base_frame()) {
            return Err(Status::error(format!("the goal is in `{frame}`, which moves with the robot")));
        }
        let transform = frames.require_transform(frames.get_base_frame(), frame, self.node.get_clock())?;
        let (position, yaw) =
            ([transform.translation.x, transform.translation.y], frames::compute_yaw(&transform));
        if !waypoint.build_relative_pose(position, yaw).position.length().is_finite() {
            return Err(Status::error("the goal is not a number"));
        }
        Ok((waypoint, (position, yaw)))
    }
}

impl Waypoint {
    /// The robot's pose with this waypoint as the origin, so that `f32` is precise in a UTM frame too.
    fn build_relative_pose(&self, [x, y]: [f64; 2], yaw: f32) -> Pose<f32> {
        Pose::new(Vec2 { x: (x - self.position[0]) as f32, y: (y - self.position[1]) as f32 }, yaw)
    }
}

/// The origin, in the frame of a robot at `relative_pose`.
fn find_waypoint_offset(relative_pose: &Pose<f32>) -> Vec2<f32> {
    (Vec2::from([0.0; 2]) - relative_pose.position).seen_from(relative_pose.heading)
}
