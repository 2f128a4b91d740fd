//! Converts a `LaserScan` or `Range` topics to beams in the robot's frame.

use std::f32::consts::TAU;
use std::time::Duration;

use nalgebra::Vector3;
use r2r::sensor_msgs::msg::{LaserScan, Range};

use crate::common::Result;
use crate::lanes::Vec2;
use crate::mobile::robot::scan::{self, Beam};
use crate::mobile::robot::scan_filter::{Scan, ScanFault, ScanFilter, SensorPose};
use crate::mobile::robot::{Body, Ring, Robot};
use crate::ros::controller::StatusResult;
use crate::ros::controller::cached_subscription::CachedSubscription;
use crate::ros::controller::frames::{self, TransformBuffer};
use crate::ros::diagnostics::Status;
use crate::ros::node::{Node, NodeClock};

pub struct ProximitySensors {
    sensors: Vec<RangeSensor>,
}

struct RangeSensor {
    scans: CachedSubscription<Scan>,
    mounting: Mounting,
    filter: ScanFilter,
    /// This field and the following fields describe the scan of the latest step.
    beams: Vec<Beam>,
    beam_width: f32,
    blind_range: f32,
    fault: Option<ScanFault>,
}

/// The pose that a sensor is assumed to have if it has no transform.
#[derive(Clone, Copy)]
enum Mounting {
    /// The robot file's `mount`, which applies only for scans that name no frame.
    Lidar(SensorPose),
    /// The pose on the rim that matches the sensor's index in `range_topics`.
    Rim(SensorPose),
    Unknown,
}

impl ProximitySensors {
    pub fn new(node: &Node, robot: &Robot, timeout: Duration) -> Result<Self> {
        let (ring, parameters, mut sensors) = (Ring::new(robot), node.get_parameters(), Vec::new());
        let range_topics = parameters.get_text_list("range_topics");
        if range_topics.is_empty() {
            parameters.set_default("scan_topic", "scan");
        }
        let scan_topic = parameters.get_text("scan_topic");
        if !scan_topic.is_empty() {
            let read = |scan: LaserScan| {
                let LaserScan { header, angle_min, angle_increment, ranges, range_min, range_max, .. } = scan;
                (
                    header,
                    Scan {
                        first_angle: angle_min,
                        angle_increment,
                        ranges,
                        min_range: range_min.max(0.0),
                        max_range: range_max,
                        is_cone: false,
                    },
                )
            };
            let scans =
                CachedSubscription::new(node, &scan_topic, "sensor_msgs/msg/LaserScan", timeout, read)?;
            let pose = SensorPose {
                origin: ring.mount,
                yaw: robot.proximity.mount.yaw.midpoint(),
                is_upside_down: false,
            };
            sensors.push(RangeSensor::new(scans, Mounting::Lidar(pose), robot));
        }
        for (index, topic) in range_topics.iter().enumerate() {
            let spacing = ring.spacing;
            let read = move |range: Range| (range.header.clone(), convert_cone(&range, spacing));
            let scans = CachedSubscription::new(node, topic, "sensor_msgs/msg/Range", timeout, read)?;
            let mounting = if range_topics.len() == ring.rim_ranges.len() {
                let yaw = ring.compute_angle(index as f32);
                let origin = ring.mount + Vec2::from_angle(yaw) * ring.rim_ranges[index];
                Mounting::Rim(SensorPose { origin, yaw, is_upside_down: false })
            } else {
                Mounting::Unknown
            };
            sensors.push(RangeSensor::new(scans, mounting, robot));
        }
        Ok(Self { sensors })
    }

    pub fn receive_messages(&mut self, clock: &NodeClock) {
        self.sensors.iter_mut().for_each(|sensor| sensor.scans.receive_messages(clock));
    }

    /// Returns true if every sensor has sent a new message since this function last returned true.
    pub fn take_new_scans(&mut self) -> bool {
        let is_due = self.sensors.iter().all(|sensor| sensor.scans.is_new);
        self.sensors.iter_mut().for_each(|sensor| sensor.scans.is_new &= !is_due);
        is_due
    }

    /// Checks every sensor. For a step, `rotation` is how far the robot may have turned since the previous
    /// step, and the beams are updated.
    pub fn update(
        &mut self,
        frames: &TransformBuffer,
        clock: &NodeClock,
        rotation: Option<f32>,
    ) -> StatusResult<()> {
        // Every filter must receive every scan, so an error does not end the loop.
        self.sensors
            .iter_mut()
            .map(|sensor| sensor.update(frames, clock, rotation))
            .fold(Ok(()), StatusResult::and)
    }

    pub fn iterate_beams(&self) -> impl Iterator<Item = Beam> {
        self.sensors.iter().flat_map(|sensor| sensor.beams.iter().copied())
    }

    pub fn limit_speed(&self, body: &Body, speed: f32, stop_distance: f32) -> f32 {
        let limit = |speed, sensor: &RangeSensor| {
            scan::compute_safe_speed(&sensor.beams, body, speed, stop_distance, sensor.blind_range)
        };
        self.sensors.iter().fold(speed, limit)
    }

    /// Whether a sensor detects an obstacle between the robot and `point`, which is in the robot's frame.
    pub fn is_occluded(&self, point: Vec2<f32>) -> bool {
        self.sensors
            .iter()
            .any(|sensor| sensor.beams.iter().any(|beam| beam.occludes(point, sensor.beam_width)))
    }

    pub fn clear_hidden_obstacles(&mut self) {
        self.sensors.iter_mut().for_each(|sensor| sensor.filter.clear_hidden_obstacles());
    }

    pub fn collect_diagnostics(&self, node: &Node) -> impl Iterator<Item = Status> {
        self.sensors.iter().filter_map(|sensor| sensor.scans.diagnose(node))
    }
}

impl RangeSensor {
    fn new(scans: CachedSubscription<Scan>, mounting: Mounting, robot: &Robot) -> Self {
        let filter = ScanFilter::new(robot);
        Self { scans, mounting, filter, beams: Vec::new(), beam_width: 0.0, blind_range: 0.0, fault: None }
    }

    fn update(
        &mut self,
        frames: &TransformBuffer,
        clock: &NodeClock,
        rotation: Option<f32>,
    ) -> StatusResult<()> {
        let (frame, scan) = self.scans.get_latest(clock)?;
        let pose = self.find_pose(frame, frames, clock)?;
        if let Some(rotation) = rotation {
            (self.beam_width, self.blind_range) =
                (scan.angle_increment.abs(), self.filter.get_blind_range(scan));
            self.fault = self.filter.update(scan, pose, rotation, &mut self.beams).err();
        }
        let cause = match self.fault {
            None => return Ok(()),
            Some(ScanFault::Covered) => {
                let topic = &self.scans.topic;
                return Err(Status::error(format!(
                    "the sensor of {topic} is covered: too many echoes lie inside the robot's `radius`"
                )));
            }
            Some(ScanFault::NoEchoYet) => "The sensor must report one echo to show that it works",
            Some(ScanFault::EchoesLost) => {
                "Open space does not explain that, so the sensor is covered or has failed"
            }
        };
        Err(Status::error(format!("{} has no reading: all are 0 or NaN. {cause}", self.scans.topic)))
    }

    fn find_pose(
        &self,
        frame: &str,
        frames: &TransformBuffer,
        clock: &NodeClock,
    ) -> StatusResult<SensorPose> {
        let base = frames.get_base_frame();
        let transform = match self.mounting {
            Mounting::Lidar(pose) if frame.is_empty() => return Ok(pose),
            // No range sensor sits at the robot's own origin.
            Mounting::Rim(pose) if frames.is_in_subtree(base, frame) => return Ok(pose),
            Mounting::Rim(pose) => match frames.find_transform(frame, base, clock)? {
                Some(transform) => transform,
                None => return Ok(pose),
            },
            Mounting::Lidar(_) | Mounting::Unknown => {
                frames.require_transform(frame, base, clock).map_err(|status| {
                    status.with_detail(&format!("that transform locates the sensor of {}", self.scans.topic))
                })?
            }
        };
        Ok(SensorPose {
            origin: Vec2 { x: transform.translation.x as f32, y: transform.translation.y as f32 },
            yaw: frames::compute_yaw(&transform),
            is_upside_down: (transform.rotation * Vector3::z()).z < 0.0,
        })
    }
}

/// A wide cone's echo may come from any sector whose centre the cone covers, so each of those gets the range.
fn convert_cone(range: &Range, spacing: f32) -> Scan {
    let side_count = (range.field_of_view.min(TAU) / 2.0 / spacing) as usize;
    Scan {
        first_angle: -(side_count as f32) * spacing,
        angle_increment: spacing,
        ranges: vec![range.range; 2 * side_count + 1],
        min_range: range.min_range.max(0.0),
        max_range: range.max_range,
        is_cone: true,
    }
}
