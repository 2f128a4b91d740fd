//! A lidar that gives no reading both inside its minimum range and beyond its maximum range.

use std::f32::consts::{PI, TAU};

use esmac::common::yaml;
use esmac::lanes::Vec2;
use esmac::mobile::robot::scan::{self, Beam};
use esmac::mobile::robot::scan_filter::{Scan, ScanFault, ScanFilter, SensorPose};
use esmac::mobile::robot::{Ring, Robot};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

const MAX_RANGE: f32 = 3.5;
const STOP_DISTANCE: f32 = 0.02;

struct Lidar {
    robot: Robot,
    filter: ScanFilter,
    beams: Vec<Beam>,
    beam_count: usize,
    blind_range: f32,
    missing_value: f32,
}

impl Lidar {
    /// The driver reports a minimum range of 0, and the robot file gives `stated_blind_range`.
    fn new(blind_range: f32, stated_blind_range: f32) -> Self {
        let proximity = format!(
            "{{rate: 5, min_range: {stated_blind_range}, max_range: {MAX_RANGE}, mount: {{at: [-0.032, 0]}}}}"
        );
        let robot: Robot =
            yaml::parse(&format!("{{radius: 0.105, axle: 0.16, max_speed: 0.22, proximity: {proximity}}}"))
                .unwrap();
        Self {
            filter: ScanFilter::new(&robot),
            robot,
            beams: Vec::new(),
            beam_count: 360,
            blind_range,
            missing_value: 0.0,
        }
    }

    fn scan(&mut self, rotation: f32, find_range: impl Fn(f32) -> f32) -> Result<(), ScanFault> {
        let angle_increment = TAU / self.beam_count as f32;
        let measure = |index| {
            Some(find_range(index as f32 * angle_increment))
                .filter(|range| (self.blind_range..=MAX_RANGE).contains(range))
        };
        let ranges = (0..self.beam_count).map(|index| measure(index).unwrap_or(self.missing_value)).collect();
        let scan = Scan {
            first_angle: 0.0,
            angle_increment,
            ranges,
            min_range: 0.0,
            max_range: MAX_RANGE,
            is_cone: false,
        };
        let pose = SensorPose { origin: Ring::new(&self.robot).mount, yaw: 0.0, is_upside_down: false };
        self.filter.update(&scan, pose, rotation, &mut self.beams)
    }

    fn get_allowed_speed(&self) -> f32 {
        let (body, blind_range) = (self.robot.build_worst_case_body(), self.robot.proximity.min_range.high);
        scan::compute_safe_speed(&self.beams, &body, body.max_speed, STOP_DISTANCE, blind_range)
    }
}

/// The range to a wall whose normal points at `bearing`.
fn cast_at_wall(angle: f32, bearing: f32, distance: f32) -> f32 {
    distance / (angle - bearing).cos().max(0.0)
}

fn cast_at_post(angle: f32, center: Vec2<f32>, radius: f32) -> f32 {
    let Vec2 { x, y } = center.seen_from(Vec2::from_angle(angle));
    if x > 0.0 && y.abs() < radius { x - (radius * radius - y * y).sqrt() } else { f32::INFINITY }
}

#[test]
fn robot_stops_before_wall_enters_blind_zone() {
    let mut generator = Pcg64::seed_from_u64(1);
    for _ in 0..100 {
        let (blind_range, bearing) =
            (generator.random_range(0.05..0.4), generator.random_range(-0.3..0.3_f32));
        let mut lidar = Lidar::new(blind_range, blind_range);
        lidar.beam_count = generator.random_range(200..1000);
        let mut distance = generator.random_range(0.6..1.0);
        for _ in 0..40 {
            lidar.scan(0.0, |angle| cast_at_wall(angle, bearing, distance)).unwrap();
            distance -= lidar.get_allowed_speed() * 0.2 * bearing.cos();
        }
        let stop_range = blind_range.max(0.135 + STOP_DISTANCE);
        assert!(
            (stop_range - 0.002..stop_range + 0.04).contains(&distance),
            "{distance} m, blind to {blind_range} m"
        );
    }
}

#[test]
fn allowed_speed_never_rises_while_obstacle_approaches() {
    let mut generator = Pcg64::seed_from_u64(2);
    for case in 0..200 {
        // The robot file may understate the blind range, as that of another model of the lidar does.
        let mut lidar = Lidar::new(0.16, [0.16, 0.12][case % 2]);
        (lidar.beam_count, lidar.missing_value) =
            (generator.random_range(200..1000), [0.0, f32::NAN][case / 2 % 2]);
        let (step_length, post_radius) =
            (generator.random_range(0.003..0.15), generator.random_range(0.01..0.2));
        let (is_wall, background) = (case % 3 == 0, [2.0, 9.0][case / 4 % 2]);
        let (mut distance, mut previous_speed) = (0.7_f32, f32::INFINITY);
        for _ in 0..(0.6 / step_length) as usize + 3 {
            let center = Vec2 { x: distance + post_radius, y: 0.0 };
            let find_range = |angle| {
                if is_wall {
                    cast_at_wall(angle, 0.0, distance)
                } else {
                    cast_at_post(angle, center, post_radius)
                }
            };
            let speed = lidar
                .scan(0.0, |angle| find_range(angle).min(background))
                .map_or(0.0, |()| lidar.get_allowed_speed());
            assert!(
                speed <= previous_speed + 0.025,
                "case {case}: {speed} m/s at {distance} m, after {previous_speed} m/s"
            );
            (previous_speed, distance) = (speed, (distance - step_length).max(0.14));
        }
        assert_eq!(previous_speed, 0.0, "case {case}");
    }
}

#[test]
fn hidden_post_follows_rotation_and_clears_when_it_leaves() {
    let mut lidar = Lidar::new(0.16, 0.16);
    let mut scan_post = |bearing: f32, distance, rotation| {
        lidar
            .scan(rotation, |angle| cast_at_post(angle, Vec2::from_angle(bearing) * distance, 0.02).min(2.0))
            .unwrap();
        lidar.get_allowed_speed()
    };
    scan_post(0.0, 1.0, 0.0);
    scan_post(PI, 0.2, 0.0);
    assert_eq!(scan_post(PI, 0.165, 0.0), 0.22);
    for step in (0..8).rev() {
        scan_post(step as f32 * PI / 8.0, 0.165, PI / 8.0);
    }
    assert_eq!([scan_post(0.0, 0.165, 0.0), scan_post(0.0, 0.5, 0.0)], [0.0, 0.22]);
}

#[test]
fn dropouts_on_nearby_wall_do_not_stop_robot() {
    let (mut lidar, generator) = (Lidar::new(0.16, 0.16), std::cell::RefCell::new(Pcg64::seed_from_u64(3)));
    for _ in 0..100 {
        let is_dropped = || generator.borrow_mut().random_bool(0.1);
        lidar
            .scan(0.1, |angle| if is_dropped() { 0.0 } else { cast_at_wall(angle, PI / 2.0, 0.2).min(2.0) })
            .unwrap();
        assert_eq!(lidar.get_allowed_speed(), 0.22);
    }
}

#[test]
fn permanent_shadow_of_own_post_hides_no_obstacle() {
    for (blind_range, post_range) in [(0.16, 0.0), (0.0, 0.08)] {
        let mut lidar = Lidar::new(blind_range, 0.16);
        for step in 0..12 {
            let find_range = |angle| cast_at_wall(angle, step as f32 * 0.3, 0.25).min(2.0);
            lidar
                .scan(0.3, |angle| if (0.3..0.5).contains(&angle) { post_range } else { find_range(angle) })
                .unwrap();
            assert!(lidar.beams.iter().all(|beam| !beam.is_too_close));
        }
        assert_eq!(lidar.get_allowed_speed(), 0.22);
    }
}

#[test]
fn empty_scan_is_open_space_only_after_echoes_have_receded() {
    let mut lidar = Lidar::new(0.16, 0.16);
    let results = [9.0, 3.4, 9.0, 9.0, 1.0, 9.0, 9.0, 1.0].map(|range| lidar.scan(0.0, |_| range).err());
    let (unproven, lost) = (Some(ScanFault::NoEchoYet), Some(ScanFault::EchoesLost));
    assert_eq!(results, [unproven, None, None, None, None, lost, lost, None]);
}

#[test]
fn end_of_panel_that_enters_blind_zone_is_too_close() {
    for stated_blind_range in [0.16, 0.12] {
        let mut lidar = Lidar::new(0.16, stated_blind_range);
        for step in 0..14 {
            // The robot passes 0.12 m beside a panel that begins at `panel_start` ahead of it.
            let panel_start = 0.6 - step as f32 * 0.044;
            let find_range = |angle: f32| {
                let range = cast_at_wall(angle, PI / 2.0, 0.12);
                if range * angle.cos() >= panel_start { range.min(2.0) } else { 2.0 }
            };
            lidar.scan(0.0, find_range).unwrap();
            let hidden_count = (0..360).filter(|&bin| find_range(bin as f32 * TAU / 360.0) < 0.16).count();
            let marked_count = lidar.beams.iter().filter(|beam| beam.is_too_close).count();
            assert!(marked_count + 10 >= hidden_count, "{hidden_count} hidden beams in step {step}");
        }
    }
}

#[test]
fn post_that_recedes_into_open_space_leaves_no_obstacle() {
    let mut generator = Pcg64::seed_from_u64(4);
    for case in 0..100 {
        let mut lidar = Lidar::new(0.16, 0.16);
        let (closest_distance, step_length) =
            (generator.random_range(0.14..0.4), generator.random_range(0.02..0.2));
        let approach = (0..12).rev().map(|step| closest_distance + step as f32 * 0.05);
        for distance in approach.chain((1..40).map(|step| closest_distance + step as f32 * step_length)) {
            let center = Vec2 { x: distance + 0.06, y: 0.0 };
            lidar
                .scan(0.0, |angle| cast_at_post(angle, center, 0.06).min(cast_at_wall(angle, PI, 2.0)))
                .unwrap();
        }
        assert_eq!(
            lidar.get_allowed_speed(),
            0.22,
            "case {case}: {step_length} m a step from {closest_distance} m"
        );
    }
}

#[test]
fn sensor_cover_is_not_masked_as_robot_body() {
    let mut lidar = Lidar::new(0.05, 0.05);
    let results = [TAU, 0.3, 2.0, 0.3]
        .map(|width| lidar.scan(0.0, |angle| if angle <= width { 0.06 } else { 2.0 }).err());
    assert_eq!(results, [Some(ScanFault::Covered), None, Some(ScanFault::Covered), None]);
}
