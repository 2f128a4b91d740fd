//! Converts the beams of real or Gazebo sensors to the ranges of the proximity ring.

use super::{Body, Ring, Robot};
use crate::lanes::{Vec2, math};

/// A lidar's error at short range, in metres.
pub(super) const RANGE_ERROR: f32 = 0.02;
/// One degree, which is also the spacing of the beams that represent hidden obstacles.
const MIN_BEAM_WIDTH: f32 = 0.0175;

/// Interprets a measurement according to REP 117: a range, infinity for no obstacle, or `None` for no reading.
/// Many drivers report 0 for no reading. An obstacle that is too close gets the range `min_range`.
pub fn interpret_range(measured: f32, min_range: f32, max_range: f32) -> Option<f32> {
    match measured {
        f32::NEG_INFINITY => Some(min_range.max(0.0)),
        // If a driver leaves its limits at 0, its measurements must not all count as free space.
        _ if measured > max_range && max_range > 0.0 => Some(f32::INFINITY),
        _ => (measured > 0.0).then_some(measured.max(min_range)),
    }
}

/// One reading of a range sensor, in the robot's frame.
#[derive(Clone, Copy, Debug)]
pub struct Beam {
    pub origin: Vec2<f32>,
    pub angle: f32,
    /// The range is infinite if the beam hit no obstacle.
    pub range: f32,
    /// Whether the obstacle may be at any distance below `range`.
    pub is_too_close: bool,
}

impl Beam {
    /// Returns `None` if the beam hit no obstacle.
    pub fn compute_endpoint(&self) -> Option<Vec2<f32>> {
        self.range.is_finite().then(|| self.origin + Vec2::from_angle(self.angle) * self.range)
    }

    /// Whether the beam, which is `width` radians wide, ends before `point`.
    pub fn occludes(&self, point: Vec2<f32>, width: f32) -> bool {
        let offset = point - self.origin;
        (self.is_too_close || self.range < offset.length())
            && math::wrap_angle(math::atan2(offset.y, offset.x) - self.angle).abs()
                <= width.max(MIN_BEAM_WIDTH) / 2.0 + 1e-4
    }

    /// How far the robot can move forwards or backwards before this beam's obstacle is `stop_distance` from the
    /// robot's rim or enters the sensor's blind zone.
    fn find_free_distance(
        &self,
        radius: f32,
        is_forwards: bool,
        stop_distance: f32,
        blind_range: f32,
    ) -> f32 {
        let direction = Vec2::from_angle(self.angle);
        let range = if self.is_too_close {
            self.range.min(Ring::compute_rim_range(radius, self.origin, direction))
        } else {
            self.range
        };
        let from_sensor = direction * if is_forwards { range } else { -range };
        let from_center = from_sensor + self.origin * if is_forwards { 1.0 } else { -1.0 };
        if !(from_center.x > 0.0 && from_center.y.abs() < radius) {
            return f32::INFINITY;
        }
        let measure_disc_distance =
            |point: Vec2<f32>, radius: f32| point.x - (radius * radius - point.y * point.y).sqrt();
        // `min` ignores the NaN of a point that passes beside the blind zone.
        (measure_disc_distance(from_center, radius) - stop_distance)
            .min(measure_disc_distance(from_sensor, blind_range + RANGE_ERROR))
    }
}

/// Limits `speed` so that the robot can take a step and then stop `stop_distance` from any obstacle in its path,
/// with that obstacle still outside `blind_range`.
pub fn compute_safe_speed(
    beams: &[Beam],
    body: &Body,
    speed: f32,
    stop_distance: f32,
    blind_range: f32,
) -> f32 {
    let reaction_time = body.period + body.latency;
    let stopping_distance = speed.abs() * reaction_time + speed * speed / (2.0 * body.max_acceleration);
    let horizon = stopping_distance + stop_distance + body.radius + blind_range + RANGE_ERROR;
    let free_distance = beams
        .iter()
        .filter(|beam| beam.is_too_close || beam.range <= horizon + beam.origin.x.abs() + beam.origin.y.abs())
        .map(|beam| beam.find_free_distance(body.radius, speed > 0.0, stop_distance, blind_range))
        .fold(f32::INFINITY, f32::min);
    let reaction_speed_change = body.max_acceleration * reaction_time;
    let max_speed =
        (reaction_speed_change * reaction_speed_change + 2.0 * body.max_acceleration * free_distance).sqrt()
            - reaction_speed_change;
    if free_distance > 0.0 { speed.clamp(-max_speed.abs(), max_speed.abs()) } else { 0.0 }
}

impl Robot {
    /// The body with the longest stopping distance within the robot file's ranges.
    pub fn build_worst_case_body(&self) -> Body {
        let nominal = self.build_nominal_body();
        Body {
            radius: self.radius.high,
            period: 1.0 / self.proximity.rate.low,
            latency: self.latency.high,
            max_acceleration: self.max_acceleration.map_or(nominal.max_acceleration, |limit| limit.low),
            ..nominal
        }
    }
}

impl Ring {
    /// Sets each sensor's range to the minimum in its sector, or to NaN if the sector has no beam. Beams are
    /// assigned by angle, so their number and order do not matter.
    pub fn bin_beams(&self, beams: impl IntoIterator<Item = Beam>, ranges: &mut [f32]) {
        ranges.fill(f32::NAN);
        for beam in beams {
            let (angle, range) =
                match Some(&beam).filter(|beam| beam.origin != self.mount).and_then(Beam::compute_endpoint) {
                    Some(end) => {
                        let offset = end - self.mount;
                        (math::atan2(offset.y, offset.x), offset.length())
                    }
                    None => (beam.angle, beam.range),
                };
            if let Some(sensor) = self.find_sensor(angle) {
                ranges[sensor] = ranges[sensor].min(range);
            }
        }
    }
}
