//! The robot file: a round, differential-drive robot, in metres, seconds and radians.

use std::f32::consts::{PI, TAU};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Ring;
use crate::common::yaml::FormatVersion;
use crate::common::{Error, ErrorContext, Result, check};
use crate::controller::{Input, InputGroup, Interface, Symmetries};
use crate::episode::Quantity;
use crate::mobile::world::Start;

const MAX_SENSORS: usize = 1440;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a robot, with keys such as `radius`, `axle` and `max_speed`")]
pub struct Robot {
    #[serde(default)]
    pub format: FormatVersion,
    /// The name in messages and reports. Default: the file's name.
    #[serde(default)]
    pub name: String,
    /// The radius of a disc that is centred on the axle's midpoint and contains the whole robot.
    pub radius: Quantity,
    /// The distance between the wheels.
    pub axle: Quantity,
    /// The speed of a wheel at an output of 1.
    pub max_speed: Quantity,
    /// If omitted, only the wheels' speed limits the turn rate.
    pub max_turn_rate: Option<Quantity>,
    /// The maximum acceleration of each wheel. Default: the tyres' traction limit.
    pub max_acceleration: Option<Quantity>,
    /// The time from a reading until its command reaches the wheels.
    #[serde(default)]
    pub latency: Quantity,
    #[serde(default)]
    pub drive: Drive,
    #[serde(default)]
    pub proximity: ProximityConfig,
    /// The number of inputs in the ring of each light or goal. It must be even.
    #[serde(default = "default_sensor_count")]
    pub light_sensors: usize,
}

fn default_sensor_count() -> usize {
    12
}

/// The motion model of the built-in simulator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Drive {
    /// The robot moves along arcs, and its wheels do not slip.
    #[default]
    Arcs,
    /// The model of ARGoS' foot-bot: straight segments at 10 Hz, with a fixed force limit.
    Argos,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a proximity ring, with keys such as `sensors` and `rate`")]
pub struct ProximityConfig {
    /// The number of inputs, from `prox_0` on, anticlockwise.
    pub sensors: usize,
    pub covers: SensorCoverage,
    /// The angle between adjacent sensors. If omitted, the sensors cover the full circle.
    pub spacing: Option<f32>,
    /// The direction of `prox_0`. If omitted, the ring is symmetric about the heading.
    pub first_angle: Option<f32>,
    pub response: SensorResponse,
    /// An input reads 0 for anything this far from the robot's rim.
    pub reach: f32,
    /// Readings per second. The controller takes one step for each reading.
    pub rate: Quantity,
    /// The minimum range from the sensor. A nearer obstacle reads as this range.
    pub min_range: Quantity,
    /// The maximum range from the sensor. A farther obstacle is not detected.
    pub max_range: Quantity,
    /// The sensor's position relative to the axle's midpoint, and the direction of its angle 0.
    pub mount: Start,
    /// The number of lidar beams in a full revolution, in Gazebo and in `robot_sim`.
    pub beams: usize,
}

impl Default for ProximityConfig {
    fn default() -> Self {
        Self {
            sensors: default_sensor_count(),
            covers: SensorCoverage::default(),
            spacing: None,
            first_angle: None,
            response: SensorResponse::default(),
            reach: 0.6,
            rate: 10.0.into(),
            min_range: 0.0.into(),
            max_range: 12.0.into(),
            mount: Start::default(),
            beams: 360,
        }
    }
}

/// The region that one input covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SensorCoverage {
    /// The nearest obstacle in a sector that extends halfway to each adjacent sensor.
    #[default]
    Sectors,
    /// The nearest obstacle on a single ray.
    Rays,
}

/// How an input decreases with the distance from the robot's rim. The input is 1 at contact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SensorResponse {
    /// The input decreases linearly to 0 at `reach`.
    #[default]
    Linear,
    /// The input decreases exponentially to 0.607 at `reach`, and is 0 beyond that.
    Exponential,
}

impl Robot {
    /// The names of the values of [`crate::episode::Readings::pose`].
    pub const POSE_NAMES: [&str; 3] = ["x", "y", "yaw"];
    pub const OUTPUTS: [&str; 2] = ["left", "right"];
    pub const PROXIMITY: &str = "prox";

    pub fn check(&self) -> Result<()> {
        self.radius.check("`radius`", 0.03..=2.0)?;
        self.axle.check("`axle`", 0.03..=2.0 * self.radius.high)?;
        self.max_speed.check("`max_speed`", 0.001..=5.0)?;
        self.max_turn_rate.map_or(Ok(()), |limit| limit.check("`max_turn_rate`", 0.01..=50.0))?;
        self.max_acceleration.map_or(Ok(()), |limit| limit.check("`max_acceleration`", 0.01..=100.0))?;
        self.latency.check("`latency`", 0.0..=2.0)?;
        check::in_range("`light_sensors`", self.light_sensors, 2..=MAX_SENSORS)?;
        if !self.light_sensors.is_multiple_of(2) {
            return Err(Error::Input(format!("`light_sensors` is {}, but must be even", self.light_sensors)));
        }
        if self.drive == Drive::Argos
            && (self.max_acceleration.is_some() || self.proximity.rate != 10.0.into())
        {
            return Err(Error::input(
                "`drive: argos` has a fixed `max_acceleration` and a fixed `rate` of 10. Omit `drive` to set them",
            ));
        }
        self.proximity.check(self.radius.midpoint()).add_context("proximity")
    }

    /// The inputs are the proximity ring, a ring for each of `lights`, and `scalar_inputs`. The outputs are the
    /// two wheels.
    pub fn build_interface(&self, lights: &[&str], scalar_inputs: &[&str]) -> Interface {
        let rings = lights.iter().map(|&light| (light, self.light_sensors));
        let rings = [(Self::PROXIMITY, self.proximity.sensors)].into_iter().chain(rings);
        let (mut names, mut symmetries) = (Vec::new(), Symmetries::default());
        for (ring, count) in rings {
            symmetries.rings.push(InputGroup { first: names.len(), count });
            names.extend((0..count).map(|index| format!("{ring}_{index}")));
        }
        names.extend(scalar_inputs.iter().map(|&name| name.to_owned()));
        let inputs = names.into_iter().map(|name| Input { name, low: 0.0, high: 1.0 }).collect();
        Interface { inputs, outputs: Self::OUTPUTS.map(str::to_owned).into(), symmetries }
    }

    /// The maximum distance from the robot's centre at which it detects an obstacle.
    pub fn compute_sensor_range(&self) -> f32 {
        let [x, y] =
            self.proximity.mount.at.map(|coordinate| coordinate.low.abs().max(coordinate.high.abs()));
        ((x * x + y * y).sqrt() + Ring::new(self).no_hit_range).max(self.radius.high + self.proximity.reach)
    }

    /// Returns a copy with an input for each beam of the sensor, and with the sensor's maximum range as `reach`.
    #[must_use]
    pub fn with_raw_beams(&self) -> Self {
        let proximity = ProximityConfig {
            reach: self.proximity.max_range.high,
            ..Ring::new(self).build_beam_config(&self.proximity)
        };
        Self { proximity, ..self.clone() }
    }
}

impl ProximityConfig {
    fn check(&self, radius: f32) -> Result<()> {
        let min_sensors =
            if self.covers == SensorCoverage::Sectors && self.spacing.is_none() { 2 } else { 1 };
        check::in_range("`sensors`", self.sensors, min_sensors..=MAX_SENSORS)?;
        let max_spacing = (TAU / self.sensors as f32 + 1e-3).min(PI);
        self.spacing.map_or(Ok(()), |spacing| {
            check::in_range("`spacing`, in radians,", spacing, 1e-3..=max_spacing)
        })?;
        check::in_range("`first_angle`, in radians,", self.first_angle.unwrap_or(0.0), -TAU..=TAU)?;
        check::in_range("`beams`", self.beams, 8..=MAX_SENSORS)?;
        self.rate.check("`rate`", 0.5..=100.0)?;
        self.max_range.check("`max_range`", radius..=100.0)?;
        self.min_range.check("`min_range`", 0.0..=self.max_range.low)?;
        check::in_range("`reach`", self.reach, 0.001..=100.0)?;
        let [x, y] = self.mount.at;
        x.check("the x of `mount`", -radius..=radius).and(y.check("the y of `mount`", -radius..=radius))?;
        check::in_range(
            "the distance of `mount` from the centre",
            x.midpoint().hypot(y.midpoint()),
            0.0..=radius,
        )?;
        self.mount.yaw.check("the `yaw` of `mount`, in radians,", -TAU..=TAU)
    }
}
