//! The topics that a real robot and its localisation would publish.

use std::time::Duration;

use r2r::Publisher;
use r2r::geometry_msgs::msg::PoseStamped;
use r2r::nav_msgs::msg::Odometry;
use r2r::sensor_msgs::msg::LaserScan;
use r2r::std_msgs::msg::{Float32, Float32MultiArray};
use r2r::tf2_msgs::msg::TFMessage;

use super::markers::shift_pose;
use crate::common::Result;
use crate::controller::{InputGroup, Interface};
use crate::mobile::robot::{self, Body, Ring, Robot, WheeledReadings};
use crate::mobile::task::{Guide, MobileTask};
use crate::mobile::world::Scene;
use crate::ros::markers::{BASE_FRAME, MAP_FRAME, build_pose};
use crate::ros::mobile::velocity;
use crate::ros::node::{Node, build_header, qos};
use crate::ros::robot_sim::transforms::{build_transform, publish_static};

const ODOM_FRAME: &str = "odom";
const SENSOR_FRAME: &str = "base_scan";

pub struct SensorPublishers {
    tf: Publisher<TFMessage>,
    _tf_static: Publisher<TFMessage>,
    odometry: Publisher<Odometry>,
    scans: Publisher<LaserScan>,
    scan_template: LaserScan,
    rings: Vec<(InputGroup, Publisher<Float32MultiArray>)>,
    scalar_inputs: Vec<(usize, Publisher<Float32>)>,
    goals: Publisher<PoseStamped>,
    goal: Option<[f32; 2]>,
    frame_offset: [f64; 2],
    /// How many subscribers the goal was last sent to.
    goal_subscriber_count: usize,
    last_pose: Option<robot::Pose<f32>>,
}

impl SensorPublishers {
    pub fn new(node: &Node, robot: &Robot, interface: &Interface) -> Result<Self> {
        let ring = Ring::new(robot);
        let sensor_yaw = robot.proximity.mount.yaw.midpoint();
        let tf_static = publish_static(
            node,
            &[
                (MAP_FRAME, ODOM_FRAME, [0.0; 2], 0.0),
                (BASE_FRAME, SENSOR_FRAME, ring.mount.into(), sensor_yaw),
            ],
        )?;

        let (mut rings, mut singles) = (Vec::new(), Vec::new());
        for group in interface.list_groups().into_iter().skip(1) {
            match group.count {
                1 => singles.push((
                    group.first,
                    node.create_publisher(interface.get_group_name(group), qos::reliable(1))?,
                )),
                _ => rings
                    .push((group, node.create_publisher(interface.get_group_name(group), qos::reliable(1))?)),
            }
        }
        Ok(Self {
            tf: node.create_publisher("tf", qos::reliable(100))?,
            _tf_static: tf_static,
            odometry: node.create_publisher("odom", qos::reliable(10))?,
            scans: node.create_publisher("scan", qos::reliable(5))?,
            scan_template: LaserScan {
                angle_min: ring.compute_angle(0.0) - sensor_yaw,
                angle_max: ring.compute_angle((ring.rim_ranges.len() - 1) as f32) - sensor_yaw,
                angle_increment: ring.spacing,
                ..LaserScan::default()
            },
            rings,
            scalar_inputs: singles,
            goals: node.create_publisher("goal_pose", qos::reliable(1))?,
            goal: None,
            frame_offset: [0.0; 2],
            goal_subscriber_count: 0,
            last_pose: None,
        })
    }

    pub fn start_episode(&mut self, task: &MobileTask, scene: &Scene, frame_offset: [f64; 2]) {
        self.frame_offset = frame_offset;
        let goal = scene.lights.first().filter(|_| task.get_rules().guide != Guide::Sensors);
        (self.goal, self.goal_subscriber_count, self.last_pose) = (goal.map(|light| light.at), 0, None);
    }

    /// The scan is published last, because it triggers the controller's step.
    pub fn publish_readings(
        &mut self,
        time: Duration,
        readings: &WheeledReadings<f32>,
        inputs: &[f32],
        body: &Body,
    ) -> Result<()> {
        self.publish_pose(time, readings.pose, body.period)?;
        for (group, publisher) in &self.rings {
            publisher.publish(&Float32MultiArray {
                data: group.slice_inputs(inputs).to_vec(),
                ..Default::default()
            })?;
        }
        for (input, publisher) in &self.scalar_inputs {
            publisher.publish(&Float32 { data: inputs[*input] })?;
        }
        let subscriber_count = self.goals.get_inter_process_subscription_count()?;
        if let Some(goal) = self.goal.filter(|_| {
            subscriber_count > std::mem::replace(&mut self.goal_subscriber_count, subscriber_count)
        }) {
            let mut goal =
                PoseStamped { header: build_header(time, MAP_FRAME), pose: build_pose(goal, 0.0, 0.0) };
            shift_pose(&mut goal.pose, self.frame_offset);
            self.goals.publish(&goal)?;
        }
        let apply_rep_117 = |&range: &f32| match range {
            _ if range <= body.min_range => f32::NEG_INFINITY,
            _ if range >= body.max_range => f32::INFINITY,
            _ => range,
        };
        Ok(self.scans.publish(&LaserScan {
            header: build_header(time, SENSOR_FRAME),
            scan_time: body.period,
            range_min: body.min_range,
            range_max: body.max_range,
            ranges: readings.ranges.iter().map(apply_rep_117).collect(),
            ..self.scan_template.clone()
        })?)
    }

    fn publish_pose(&mut self, time: Duration, robot_pose: robot::Pose<f32>, period: f32) -> Result<()> {
        let mut odometry = Odometry {
            header: build_header(time, ODOM_FRAME),
            child_frame_id: BASE_FRAME.to_owned(),
            ..Default::default()
        };
        odometry.pose.pose = build_pose(robot_pose.position.into(), 0.0, robot_pose.yaw);
        shift_pose(&mut odometry.pose.pose, self.frame_offset);
        odometry.twist.twist = velocity::write_twist(
            robot_pose.compute_twist_since(self.last_pose.replace(robot_pose).unwrap_or(robot_pose), period),
        );
        self.tf.publish(&TFMessage {
            transforms: vec![build_transform(time, ODOM_FRAME, BASE_FRAME, odometry.pose.pose.clone())],
        })?;
        Ok(self.odometry.publish(&odometry)?)
    }
}
