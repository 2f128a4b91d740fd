//! Decides what a range sensor's missing readings mean. Many lidars give 0 or NaN both for no echo and for an
//! obstacle inside their minimum range, so one scan alone cannot tell open space from a wall.

use std::f32::consts::TAU;

use super::scan::{self, Beam, RANGE_ERROR};
use super::{Body, Robot};
use crate::lanes::{Vec2, math};

const BIN_COUNT: usize = 360;
const BIN_ANGLE: f32 = TAU / BIN_COUNT as f32;
/// How fast an obstacle may approach by itself, in m/s.
const MAX_OBSTACLE_SPEED: f32 = 1.0;
/// An echo this far outside the blind zone and the footprint may be where a surface enters the blind zone.
const EDGE_WIDTH: f32 = 0.08;
/// How many bins an obstacle may shift between two scans, besides the robot's rotation.
const MAX_PARALLAX_BINS: usize = 30;
const MAX_DROPOUT_BINS: usize = 10;
/// Echoes may all vanish at once if they were beyond this fraction of the maximum range...
const FAR_FRACTION: f32 = 0.75;
/// ...or if no more than this fraction of the beams had an echo.
const SPARSE_FRACTION: f32 = 0.05;
/// A sensor is covered if the fraction of echoes inside the footprint grows by this much...
const COVERED_FRACTION: f32 = 0.15;
/// ...or is above this.
const MAX_SELF_ECHO_FRACTION: f32 = 0.8;

/// The readings of one message, as the driver gave them.
pub struct Scan {
    pub first_angle: f32,
    pub angle_increment: f32,
    pub ranges: Vec<f32>,
    pub min_range: f32,
    pub max_range: f32,
    /// Whether all ranges are one reading of a wide cone, so that echoes from the robot itself cannot be identified.
    pub is_cone: bool,
}

/// In the robot's frame.
#[derive(Clone, Copy)]
pub struct SensorPose {
    pub origin: Vec2<f32>,
    pub yaw: f32,
    pub is_upside_down: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScanFault {
    /// No scan has had an echo yet, so the sensor is not known to work.
    NoEchoYet,
    /// All echoes vanished, and open space does not explain that.
    EchoesLost,
    /// More echoes lie inside the footprint than the robot's own parts explain.
    Covered,
}

/// None outside the field of view, NaN for no reading, and otherwise the minimum range.
type Bins = [Option<f32>; BIN_COUNT];

pub struct ScanFilter {
    body: Body,
    /// The smallest radius and the largest minimum range that the robot file allows.
    footprint_radius: f32,
    max_blind_range: f32,
    /// For each direction, the range of the previous scan's obstacle, whether it was seen or hidden.
    previous_ranges: [f32; BIN_COUNT],
    /// A direction that never had a reading is behind a part of the robot, and hides no obstacle.
    has_had_reading: [bool; BIN_COUNT],
    /// Whether the driver marks open space with infinity, so that a missing reading is never open space.
    reports_infinity: bool,
    min_self_echo_fraction: f32,
    /// What a scan without any reading would mean now. None for open space.
    empty_scan_fault: Option<ScanFault>,
}

impl ScanFilter {
    pub fn new(robot: &Robot) -> Self {
        Self {
            body: robot.build_worst_case_body(),
            footprint_radius: robot.radius.low,
            max_blind_range: robot.proximity.min_range.high,
            previous_ranges: [f32::INFINITY; BIN_COUNT],
            has_had_reading: [false; BIN_COUNT],
            reports_infinity: false,
            min_self_echo_fraction: 1.0,
            empty_scan_fault: Some(ScanFault::NoEchoYet),
        }
    }

    /// The range below which the sensor may see nothing. Some drivers report a minimum range of 0.
    pub fn get_blind_range(&self, scan: &Scan) -> f32 {
        self.max_blind_range.max(scan.min_range)
    }

    /// Forgets hidden obstacles if the sensor cannot show that they have gone.
    pub fn clear_hidden_obstacles(&mut self) {
        if !self.reports_infinity {
            self.previous_ranges.fill(f32::INFINITY);
        }
    }

    /// Replaces `beams` with the scan's readings, without the robot's own echoes and with the obstacles that
    /// the blind zone hides. `rotation` is how far the robot may have turned since the previous scan.
    pub fn update(
        &mut self,
        scan: &Scan,
        pose: SensorPose,
        rotation: f32,
        beams: &mut Vec<Beam>,
    ) -> Result<(), ScanFault> {
        beams.clear();
        let increment = if pose.is_upside_down { -scan.angle_increment } else { scan.angle_increment };
        let first_angle = pose.yaw + if pose.is_upside_down { -scan.first_angle } else { scan.first_angle };
        if scan.ranges.is_empty() || !(first_angle + increment).is_finite() {
            return Err(ScanFault::EchoesLost);
        }
        let too_close_range = self.body.min_range.max(scan.min_range);
        let max_self_echo_range = self.footprint_radius + pose.origin.length();
        let half_width = (increment.abs().min(TAU) / BIN_ANGLE / 2.0 - 0.25).max(0.0);
        let (mut bins, mut self_echo_count) = ([None; BIN_COUNT], 0);
        for (index, &measured) in scan.ranges.iter().enumerate() {
            let angle = first_angle + index as f32 * increment;
            let is_self_echo = !scan.is_cone
                && measured > 0.0
                && measured < max_self_echo_range
                && (pose.origin + Vec2::from_angle(angle) * measured).length() < self.footprint_radius;
            self_echo_count += usize::from(is_self_echo);
            let min_range = if measured == f32::NEG_INFINITY { too_close_range } else { scan.min_range };
            let range = scan::interpret_range(measured, min_range, scan.max_range).filter(|_| !is_self_echo);
            if let Some(range) = range {
                beams.push(Beam { origin: pose.origin, angle, range, is_too_close: range <= min_range });
            }
            fill_bins(&mut bins, angle * BIN_ANGLE.recip(), half_width, range.unwrap_or(f32::NAN));
        }
        self.check_echoes(scan, beams, self_echo_count)?;

        let seen_ranges = bins.map(|bin| bin.filter(|range| !range.is_nan()).unwrap_or(f32::INFINITY));
        let (blind_range, mut ranges) = (self.get_blind_range(scan), seen_ranges);
        let context = ScanContext {
            ranges: &seen_ranges,
            blind_range,
            edge_range: blind_range.max(self.body.radius + pose.origin.length()) + EDGE_WIDTH,
            rotation_bins: ((rotation / BIN_ANGLE).round() as usize).min(BIN_COUNT),
        };
        for gap in find_gaps(&bins) {
            for offset in 0..gap.length {
                let bin = (gap.first_bin + offset) % BIN_COUNT;
                let Some(range) = self.infer_range(&gap, offset, &context) else { continue };
                let is_too_close = range <= blind_range;
                let (angle, range) =
                    (bin as f32 * BIN_ANGLE, if is_too_close { too_close_range } else { range });
                beams.push(Beam { origin: pose.origin, angle, range, is_too_close });
                ranges[bin] = if is_too_close { range } else { f32::INFINITY };
            }
        }
        self.previous_ranges = ranges;
        for (has_had_reading, bin) in self.has_had_reading.iter_mut().zip(bins) {
            *has_had_reading |= bin.is_some_and(|range| !range.is_nan());
        }
        Ok(())
    }

    /// Distinguishes open space from a failed or covered sensor, using the last scan that had a reading.
    fn check_echoes(&mut self, scan: &Scan, beams: &[Beam], self_echo_count: usize) -> Result<(), ScanFault> {
        // The robot's own parts hide a constant fraction of the beams.
        let self_echo_fraction = self_echo_count as f32 / scan.ranges.len() as f32;
        if self_echo_fraction > (self.min_self_echo_fraction + COVERED_FRACTION).min(MAX_SELF_ECHO_FRACTION) {
            return Err(ScanFault::Covered);
        }
        if beams.is_empty() && self_echo_count == 0 {
            return self.empty_scan_fault.map_or(Ok(()), Err);
        }
        self.min_self_echo_fraction = self.min_self_echo_fraction.min(self_echo_fraction);
        self.reports_infinity = self.reports_infinity || scan.ranges.contains(&f32::INFINITY);
        let max_range =
            if scan.max_range > 0.0 { scan.max_range.min(self.body.max_range) } else { self.body.max_range };
        let near_echo_count = beams.iter().filter(|beam| beam.range < FAR_FRACTION * max_range).count();
        let may_become_empty = !self.reports_infinity
            && self_echo_count == 0
            && near_echo_count as f32 <= SPARSE_FRACTION * scan.ranges.len() as f32;
        self.empty_scan_fault = (!may_become_empty).then_some(ScanFault::EchoesLost);
        Ok(())
    }

    /// The range of the obstacle that a bin without a reading hides, if there is one. A range of 0 means
    /// anywhere in the blind zone.
    fn infer_range(&self, gap: &ScanGap, offset: usize, context: &ScanContext) -> Option<f32> {
        let ScanContext { ranges, blind_range, edge_range, rotation_bins } = *context;
        let (bin, before, after) = ((gap.first_bin + offset) % BIN_COUNT, gap.range_before, gap.range_after);
        if before.max(after) <= edge_range && gap.length + 1 < BIN_COUNT / 2 {
            // A surface enters the blind zone at one end of the gap and leaves it at the other end. A narrow gap
            // is a dropout, and a gap that was always there is a shadow, so the surface is taken to be flat.
            let [to_before, to_after, across] = [offset + 1, gap.length - offset, gap.length + 1]
                .map(|count| Vec2::from_angle(count as f32 * BIN_ANGLE).y);
            let range =
                before * after * across / (before * to_before + after * to_after).max(f32::MIN_POSITIVE);
            return Some(if gap.length > MAX_DROPOUT_BINS && self.has_had_reading[bin] {
                0.0
            } else {
                range
            });
        }

        let previous_range = find_min_range(&self.previous_ranges, bin, rotation_bins);
        let step_length = self.body.max_speed * self.body.period + RANGE_ERROR;
        let max_range_change = step_length + MAX_OBSTACLE_SPEED * self.body.period + RANGE_ERROR;
        // An echo at the edge of the blind zone is the visible part of an obstacle whose end has entered the zone.
        let has_entered = before.min(after) <= blind_range + step_length;
        // That end may cover new directions, where it shows as a gap in a background that is well within range.
        let hides_background = has_entered
            && gap.length > MAX_DROPOUT_BINS
            && before.max(after) < FAR_FRACTION * self.body.max_range;
        if !self.has_had_reading[bin]
            || !(hides_background || previous_range <= blind_range + max_range_change)
        {
            return None;
        }
        let is_visible_beside = || {
            find_min_range(ranges, bin, 2 * rotation_bins + MAX_PARALLAX_BINS) <= previous_range + step_length
        };
        // An obstacle that recedes looks narrower, so the bins at its ends lose their echoes.
        let has_receded = || {
            iterate_nearby_bins(bin, MAX_PARALLAX_BINS).any(|other| {
                let other_range = self.previous_ranges[other];
                other_range <= previous_range + step_length && ranges[other] <= other_range + max_range_change
            })
        };
        (has_entered || !(is_visible_beside() || rotation_bins == 0 && has_receded())).then_some(0.0)
    }
}

/// The values that all bins of one scan share.
struct ScanContext<'a> {
    /// Infinite where there is no echo.
    ranges: &'a [f32; BIN_COUNT],
    blind_range: f32,
    edge_range: f32,
    rotation_bins: usize,
}

fn iterate_nearby_bins(bin: usize, radius: usize) -> impl Iterator<Item = usize> {
    let radius = radius.min(BIN_COUNT / 2);
    (bin + BIN_COUNT - radius..=bin + BIN_COUNT + radius).map(|bin| bin % BIN_COUNT)
}

fn find_min_range(ranges: &[f32; BIN_COUNT], bin: usize, radius: usize) -> f32 {
    iterate_nearby_bins(bin, radius).map(|bin| ranges[bin]).fold(f32::INFINITY, f32::min)
}

/// `center` and `half_width` are in bins.
fn fill_bins(bins: &mut Bins, center: f32, half_width: f32, range: f32) {
    let [first, last] = [-1.0, 1.0].map(|side| math::round(center + side * half_width) as i32);
    for bin in first..last.saturating_add(1) {
        let bin = &mut bins[bin.rem_euclid(BIN_COUNT as i32) as usize];
        *bin = Some(bin.map_or(range, |other| other.min(range)));
    }
}

/// Consecutive bins without a reading.
struct ScanGap {
    first_bin: usize,
    length: usize,
    /// The ranges in the two bins beside the gap. Infinite if there is no reading there.
    range_before: f32,
    range_after: f32,
}

fn find_gaps(bins: &Bins) -> Vec<ScanGap> {
    let is_missing = |bin: usize| bins[bin % BIN_COUNT].is_some_and(f32::is_nan);
    if (0..BIN_COUNT).all(is_missing) {
        return vec![ScanGap {
            first_bin: 0,
            length: BIN_COUNT,
            range_before: f32::INFINITY,
            range_after: f32::INFINITY,
        }];
    }
    let get_range = |bin: usize| bins[bin % BIN_COUNT].unwrap_or(f32::INFINITY);
    let build_gap = |first_bin: usize| {
        let length = (first_bin..).take_while(|&bin| is_missing(bin)).count();
        ScanGap {
            first_bin,
            length,
            range_before: get_range(first_bin - 1),
            range_after: get_range(first_bin + length),
        }
    };
    (1..=BIN_COUNT).filter(|&bin| is_missing(bin) && !is_missing(bin - 1)).map(build_gap).collect()
}
