//! An arm's joints under ros2_control: reads `JointState`, and commands a forward position controller.

use std::f32::consts::TAU;
use std::time::Duration;

use r2r::Publisher;
use r2r::sensor_msgs::msg::JointState;
use r2r::std_msgs::msg::Float64MultiArray;

use super::joint_order::JointOrder;
use crate::arm::robot::{ArmCommand, ArmWorkcell, Joints, MAX_JOINTS};
use crate::common::Result;
use crate::ros::arm::JOINT_COMMAND_TOPIC;
use crate::ros::controller::StatusResult;
use crate::ros::controller::cached_subscription::CachedSubscription;
use crate::ros::diagnostics::Status;
use crate::ros::node::{self, LINGER_TIME, Node, qos};

const MIN_COMMAND_INTERVAL: Duration = Duration::from_millis(2);
/// The maximum time by which a working servo lags behind its commands.
const MAX_LAG_SECONDS: f32 = 0.1;
/// A change of an angle by more radians than this is motion, and not the encoder's noise.
const MIN_MOTION: f32 = 0.002;

pub struct JointInterface<'a> {
    node: &'a Node,
    names: Vec<String>,
    continuous_joints: Vec<usize>,
    states: CachedSubscription<Joints>,
    commands: Publisher<Float64MultiArray>,
    /// The fully qualified command topic.
    topic: String,
    order: JointOrder<'a>,
    /// The angle by which each joint may lag behind its command, given the joint's recent speed.
    allowed_lags: Joints,
    /// None while the arm holds still.
    motion: Option<ActiveMotion>,
    /// The latest angles, or why they cannot be used. A continuous joint's angle is unwrapped.
    angles: StatusResult<Joints>,
    /// The next reading is unwrapped to be near these angles.
    reference_angles: Joints,
    /// The multiples of 2π between the driver's angles and the unwrapped angles when the arm was last stopped.
    wrap_offsets: Joints,
}

struct ActiveMotion {
    command: Joints,
    command_time: Duration,
    /// The angles when a joint last moved, or when the motion began.
    last_moved_angles: Joints,
    /// The command when `last_moved_angles` was recorded.
    last_followed_command: Joints,
    has_moved: bool,
}

impl<'a> JointInterface<'a> {
    pub fn new(node: &'a Node, workcell: &ArmWorkcell) -> Result<Self> {
        let joints = &workcell.chain.joints;
        let names: Vec<String> = joints.iter().map(|joint| joint.name.clone()).collect();
        // Other robots and grippers publish on the same topic.
        let expected_names = names.clone();
        let read_state = move |state: JointState| {
            let mut angles = [0.0; MAX_JOINTS];
            for (angle, name) in angles.iter_mut().zip(&expected_names) {
                *angle = *state.position.get(state.name.iter().position(|other| other == name)?)? as f32;
            }
            Some((state.header, angles))
        };
        let (timeout, topic) =
            (node.get_parameters().get_duration("timeout"), node.resolve_name(JOINT_COMMAND_TOPIC)?);
        Ok(Self {
            node,
            continuous_joints: (0..joints.len()).filter(|&joint| joints[joint].is_continuous).collect(),
            states: CachedSubscription::new_filtered(
                node,
                "joint_states",
                "sensor_msgs/msg/JointState",
                timeout,
                read_state,
            )?,
            commands: node.create_publisher(JOINT_COMMAND_TOPIC, qos::reliable(1))?,
            order: JointOrder::new(node, topic.clone(), names.clone())?,
            topic,
            names,
            allowed_lags: [0.0; MAX_JOINTS],
            motion: None,
            angles: Err(Status::ok("starting")),
            reference_angles: workcell.home,
            wrap_offsets: [0.0; MAX_JOINTS],
        })
    }

    /// The arm must be holding still. The next angles are unwrapped to be near `start_angles`.
    pub fn reset(&mut self, start_angles: Joints) {
        self.reference_angles = start_angles;
        self.states.discard_latest();
        self.order.restart_query();
    }

    /// Until `has_started` is true, the angles are unwrapped to be near the start pose.
    pub fn receive_messages(&mut self, has_started: bool) {
        self.order.update(node::count_subscribers(&self.commands));
        self.states.receive_messages(self.node.get_clock());
        self.angles = self.read_angles();
        let Ok(angles) = self.angles else { return };
        if has_started {
            self.reference_angles = angles;
        }
        if let Some(motion) = &mut self.motion
            && find_max_difference(&angles, &motion.last_moved_angles) > MIN_MOTION
        {
            (motion.last_moved_angles, motion.last_followed_command, motion.has_moved) =
                (angles, motion.command, true);
        }
    }

    fn read_angles(&mut self) -> StatusResult<Joints> {
        let latest = self.states.get_latest(self.node.get_clock());
        let (_, &(mut angles)) = latest.map_err(|status| {
            status.with_detail(&format!("the required joints are {}", self.names.join(", ")))
        })?;
        if !angles.iter().all(|angle| angle.is_finite()) {
            return Err(Status::error(format!("{} has an angle that is not a number", self.states.topic)));
        }
        for &joint in &self.continuous_joints {
            let offset = ((angles[joint] - self.reference_angles[joint]) / TAU).round() * TAU;
            angles[joint] -= offset;
            // A command must not jump by 2π when the driver's angle wraps during a motion.
            if self.motion.is_none() {
                self.wrap_offsets[joint] = offset;
            }
        }
        Ok(angles)
    }

    pub fn get_angles(&self) -> StatusResult<Joints> {
        self.angles.clone()
    }

    /// Fails unless the position controller has subscribed and its joint order is known.
    pub fn check_controller(&self) -> StatusResult<()> {
        self.order.get_order().map(drop)
    }

    /// Whether the arm has been seen to move since its current motion began.
    pub fn has_followed_commands(&self) -> bool {
        self.motion.as_ref().is_some_and(|motion| motion.has_moved)
    }

    /// Records how fast the joints are about to move.
    pub fn expect_motion(&mut self, ArmCommand { from, to, .. }: &ArmCommand, seconds: f32, latency: f32) {
        let decay = crate::lanes::math::exp(-seconds / (MAX_LAG_SECONDS + latency));
        for (joint, lag) in self.allowed_lags.iter_mut().enumerate() {
            *lag =
                (*lag * decay).max((to[joint] - from[joint]).abs() / seconds * (MAX_LAG_SECONDS + latency));
        }
    }

    /// Describes the fault if a joint is farther from its command than its speed explains.
    pub fn find_tracking_fault(&self, angles: &Joints) -> Option<String> {
        let (motion, tolerance) =
            (self.motion.as_ref()?, self.node.get_parameters().get_float("tracking_tolerance"));
        let is_lagging = |&joint: &usize| {
            (motion.command[joint] - angles[joint]).abs() > tolerance + self.allowed_lags[joint]
        };
        let joint = (0..self.names.len()).find(is_lagging)?;
        // ros2_control offers no lifecycle service, and an inactive controller still subscribes.
        let ignores_commands = !motion.has_moved
            || find_max_difference(&motion.command, &motion.last_followed_command) > tolerance;
        Some(match ignores_commands {
            true => format!(
                "the arm does not follow its commands at all: the controller behind {} is inactive, or the drives \
                 are off (see `ros2 control list_controllers`)",
                self.topic
            ),
            false => format!("joint `{}` does not follow its commands", self.names[joint]),
        })
    }

    pub fn send_command(&mut self, command: Joints) -> Result<()> {
        let command_time = self.node.get_clock().elapsed();
        match &mut self.motion {
            Some(motion) if command_time < motion.command_time + MIN_COMMAND_INTERVAL => return Ok(()),
            Some(motion) => (motion.command, motion.command_time) = (command, command_time),
            None => {
                let last_moved_angles = self.angles.clone().unwrap_or(command);
                self.motion = Some(ActiveMotion {
                    command,
                    command_time,
                    last_moved_angles,
                    last_followed_command: command,
                    has_moved: false,
                });
            }
        }
        self.publish_command(command)
    }

    /// Holds the measured angles. If they are stale, repeats the last command so that the arm does not move back.
    pub fn hold_position(&mut self) -> Result<()> {
        self.motion
            .take()
            .map_or(Ok(()), |motion| self.publish_command(self.angles.clone().unwrap_or(motion.command)))
    }

    /// Publishes nothing while the joint order is unknown, so the last command stays in effect.
    fn publish_command(&self, angles: Joints) -> Result<()> {
        let Ok(order) = self.order.get_order() else { return Ok(()) };
        let data = order
            .iter()
            .map(|&joint| f64::from(angles[joint]) + f64::from(self.wrap_offsets[joint]))
            .collect();
        Ok(self.commands.publish(&Float64MultiArray { data, ..Default::default() })?)
    }

    pub fn diagnose(&self) -> Option<Status> {
        self.states.diagnose(self.node)
    }
}

fn find_max_difference(first: &Joints, second: &Joints) -> f32 {
    first.iter().zip(second).map(|(first, second)| (first - second).abs()).fold(0.0, f32::max)
}

impl Drop for JointInterface<'_> {
    fn drop(&mut self) {
        if self.motion.is_some() && self.hold_position().is_ok() {
            std::thread::sleep(LINGER_TIME);
        }
    }
}
