use std::f32::consts::TAU;

use super::{ProximityConfig, Robot, SensorCoverage};
use crate::lanes::Vec2;

/// Simulators cast rays this much beyond the reach, so that rounding cannot turn a miss into a reading.
const MISS_MARGIN: f32 = 1e-3;

/// The geometry of the proximity ring. Angles are from the heading, and ranges from the sensor.
#[derive(Clone)]
pub struct Ring {
    pub spacing: f32,
    /// The first sensor's direction, in multiples of `spacing`.
    first_offset: f32,
    /// Whether the ring covers the full circle.
    pub is_closed: bool,
    pub mount: Vec2<f32>,
    /// For each sensor, the range at which the robot's rim lies.
    pub rim_ranges: Vec<f32>,
    /// A range at which every sensor reports no obstacle.
    pub no_hit_range: f32,
}

impl Ring {
    pub fn new(Robot { proximity, radius, .. }: &Robot) -> Self {
        let sensor_count = proximity.sensors as f32;
        let partial_spacing = proximity.spacing.filter(|spacing| (spacing * sensor_count - TAU).abs() > 0.01);
        let spacing = partial_spacing.unwrap_or(TAU / sensor_count);
        let symmetric_offset = if partial_spacing.is_none() { 0.5 } else { (1.0 - sensor_count) / 2.0 };
        let first = proximity.first_angle.map_or(symmetric_offset, |angle| angle / spacing);
        let mount = Vec2::from(proximity.mount.at.map(|coordinate| coordinate.midpoint()));
        let mut ring = Self {
            spacing,
            first_offset: first,
            is_closed: partial_spacing.is_none(),
            mount,
            rim_ranges: Vec::new(),
            no_hit_range: 0.0,
        };
        let compute_sensor_rim = |sensor: usize| {
            Self::compute_rim_range(
                radius.midpoint(),
                mount,
                Vec2::from_angle(ring.compute_angle(sensor as f32)),
            )
        };
        ring.rim_ranges = (0..proximity.sensors).map(compute_sensor_rim).collect();
        ring.no_hit_range =
            ring.rim_ranges.iter().copied().fold(0.0, f32::max) + proximity.reach + MISS_MARGIN;
        ring
    }

    /// The range from a mount to the rim of a robot of this radius.
    pub fn compute_rim_range(radius: f32, mount: Vec2<f32>, direction: Vec2<f32>) -> f32 {
        let [radius, along, lateral] = [radius, mount.dot(direction), mount.cross(direction)].map(f64::from);
        ((radius * radius - lateral * lateral).max(0.0).sqrt() - along).max(0.0) as f32
    }

    /// The direction of the sensor with this index. A fractional index gives a direction between two sensors.
    pub fn compute_angle(&self, sensor: f32) -> f32 {
        (sensor + self.first_offset) * self.spacing
    }

    /// The sensor whose sector holds this direction.
    pub fn find_sensor(&self, angle: f32) -> Option<usize> {
        let sensor = ((angle - self.compute_angle(-0.5)).rem_euclid(TAU) / self.spacing) as usize;
        if self.is_closed {
            Some(sensor.min(self.rim_ranges.len() - 1))
        } else {
            (sensor < self.rim_ranges.len()).then_some(sensor)
        }
    }

    /// The rays of the hardware behind this ring: the ring's own rays, or a lidar's beams, spread evenly over the
    /// ring's sectors.
    pub fn build_beam_config(&self, proximity: &ProximityConfig) -> ProximityConfig {
        if proximity.covers == SensorCoverage::Rays {
            return proximity.clone();
        }
        let beams_per_sector = (proximity.beams as f32 * self.spacing / TAU + 0.01).floor().max(1.0);
        let spacing = self.spacing / beams_per_sector;
        ProximityConfig {
            sensors: proximity.sensors * beams_per_sector as usize,
            covers: SensorCoverage::Rays,
            spacing: Some(spacing),
            first_angle: Some(self.compute_angle(-0.5) + spacing / 2.0),
            ..proximity.clone()
        }
    }
}
