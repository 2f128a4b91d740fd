//! Robots from files: their sensors, their motion, and the conversion of lidar beams to inputs.

use std::f32::consts::{FRAC_PI_2, PI};

use esmac::common::seed::Seed;
use esmac::episode::Simulation;
use esmac::lanes::Vec2;
use esmac::mobile::builtin::BuiltinWheeled;
use esmac::mobile::robot::scan::{self, Beam};
use esmac::mobile::robot::{Ring, Robot};
use esmac::mobile::world::Scene;
use proptest::prelude::*;

use crate::support::{
    Sandbox, build_proptest_config, format_constant_controller, load_robot, parse_steps, parse_world,
    run_episodes, sample_scene,
};

const OPEN_WORLD: &str = "lights: [{at: [50, 0]}]";

fn format_robot(keys: &str) -> String {
    format!("{{radius: 0.1, axle: 0.16, max_speed: 0.2, {keys}}}")
}

fn read_ranges(robot: &Robot, scene: &Scene) -> Vec<f32> {
    BuiltinWheeled::new(0.0, robot, &[robot.build_nominal_body()], std::slice::from_ref(scene))
        .readings()
        .ranges
        .clone()
}

fn trace_poses(robot: &str, left: f32, right: f32) -> Vec<[f32; 3]> {
    parse_steps(
        &run_episodes(
            "phototaxis",
            robot,
            parse_world(OPEN_WORLD),
            &format_constant_controller(left, right),
            1,
        )[0],
    )
    .iter()
    .map(|step| step.pose)
    .collect()
}

proptest! {
    #![proptest_config(build_proptest_config())]

    #[test]
    fn thin_cylinder_range_is_measured_from_lidar_position(bearing in -PI..PI) {
        let leg = Vec2::from_angle(bearing) * 0.4 + [-0.032, 0.0].into();
        let scene =
            sample_scene(parse_world(&format!("obstacles: [{{cylinder: 0.005, at: [{}, {}]}}]", leg.x, leg.y)), 0.1, 0);
        let sector = (bearing.rem_euclid(2.0 * PI) / (PI / 6.0)) as usize;
        prop_assert!((read_ranges(&load_robot("turtlebot3-burger"), &scene)[sector] - 0.395).abs() < 1e-4);
    }

    #[test]
    fn sector_range_is_minimum_of_its_beams(seed: u64, sensors in 2_usize..20, span in 2.0_f32..9.0) {
        let anywhere = "at: [{uniform: [-1, 1]}, {uniform: [-1, 1]}]";
        let text = format!("obstacles: [{{box: [0.9, 0.2], yaw: {{uniform: [-3, 3]}}, {anywhere}}}, {{box: [0.3, 0.3], {anywhere}}}, {{cylinder: 0.2, {anywhere}}}]");
        let spacing = if span < 6.0 { format!("spacing: {}", span / sensors as f32) } else { String::new() };
        let robot = load_robot(&format_robot(&format!("proximity: {{sensors: {sensors}, beams: 1440, mount: {{at: [0.05, -0.02]}}, {spacing}}}")));
        let (scene, lidar, ring) =
            (sample_scene(parse_world(&text), 0.15, seed), robot.with_raw_beams(), Ring::new(&robot));
        let angles = Ring::new(&lidar);
        let beam = |(index, range)| Beam { origin: ring.mount, angle: angles.compute_angle(index as f32), range, is_too_close: false };
        let mut binned = vec![0.0; sensors];
        ring.bin_beams(read_ranges(&lidar, &scene).into_iter().enumerate().map(beam), &mut binned);
        let errors: Vec<f32> =
            read_ranges(&robot, &scene).iter().zip(binned).map(|(exact, beams)| beams.min(ring.no_hit_range) - exact).collect();
        // Beams miss a corner that only just reaches into a sector.
        prop_assert!(errors.iter().all(|&error| error > -1e-4) && errors.iter().filter(|&&error| error > 0.02).count() <= 1, "{errors:?}");
    }
}

#[test]
fn proximity_input_is_linear_from_rim_within_sensor_limits() {
    let front = |wall: f32, keys: &str| {
        let world =
            parse_world(&format!("obstacles: [{{box: [0.2, 0.01], at: [{}, 0]}}]\n{OPEN_WORLD}", wall + 0.1));
        let robot = format_robot(&format!("proximity: {{first_angle: 0, reach: 1, {keys}}}"));
        (parse_steps(&run_episodes("phototaxis", &robot, world, &format_constant_controller(0.0, 0.0), 1)[0])
            [0]
        .inputs[0]
            * 1000.0)
            .round()
    };
    assert_eq!(
        [front(0.35, ""), front(0.35, "mount: {at: [-0.05, 0]}"), front(1.2, "")],
        [750.0, 750.0, 0.0]
    );
    assert_eq!([front(0.15, "min_range: 0.3"), front(0.35, "max_range: 0.3")], [800.0, 0.0]);
}

#[test]
fn wheels_drive_a_circle_within_the_limits_of_turning_and_acceleration() {
    let circle = trace_poses(&format_robot("max_acceleration: 100"), 0.0, 9.0);
    assert!(circle.iter().all(|[x, y, _]| (x.hypot(y - 0.08) - 0.08).abs() < 1e-3));
    let turn = |poses: &[[f32; 3]]| poses[3][2] - poses[2][2];
    assert!((turn(&trace_poses(&format_robot(""), -9.0, 9.0)) - 0.25).abs() < 1e-4);
    assert!(
        (turn(&trace_poses(&format_robot("max_turn_rate: 1, proximity: {rate: 5}"), -9.0, 9.0)) - 0.2).abs()
            < 1e-4
    );
    let slow = trace_poses(&format_robot("max_acceleration: 0.1"), 9.0, 9.0);
    assert!((slow[10][0] - 0.05).abs() < 1e-5 && (slow[30][0] - 0.4).abs() < 1e-5);
}

#[test]
fn latency_delays_every_command() {
    let driven = |latency: f32| {
        trace_poses(&format_robot(&format!("latency: {latency}, max_acceleration: 100")), 9.0, 9.0)
    };
    assert_eq!(driven(0.25)[2][0], 0.0);
    assert!((driven(0.0)[20][0] - driven(0.25)[20][0] - 0.25 * 0.2).abs() < 1e-3);
}

#[test]
fn fast_robot_with_slow_sensor_does_not_tunnel_through_thin_wall() {
    let fast = "{radius: 0.1, axle: 0.16, max_speed: 3, proximity: {rate: 1}}";
    let walled = parse_world(&format!("obstacles: [{{box: [0.01, 9], at: [4, 0]}}]\n{OPEN_WORLD}"));
    let outcome = &run_episodes("phototaxis", fast, walled, &format_constant_controller(9.0, 9.0), 1)[0];
    assert!(outcome.verdict.measures[0] == 1.0 && parse_steps(outcome).last().unwrap().pose[0] < 4.0);
}

#[test]
fn each_episode_samples_robot_body() {
    let robot = load_robot(
        "{radius: {uniform: [0.1, 0.2]}, axle: 0.16, max_speed: 0.2, proximity: {rate: {uniform: [4, 8]}}}",
    );
    let bodies: Vec<_> = (0..1000).map(|episode| robot.sample_body(Seed(episode))).collect();
    assert!(
        bodies.iter().all(|body| (0.1..=0.2).contains(&body.radius) && (0.125..=0.25).contains(&body.period))
    );
    assert!(
        (200..300)
            .contains(&bodies.iter().filter(|body| body.radius < 0.15 && body.period < 1.0 / 6.0).count())
    );
}

#[test]
fn ranges_follow_rep_117() {
    let read = |measured| scan::interpret_range(measured, 0.12, 3.5);
    assert_eq!([f32::NEG_INFINITY, 0.05, 1.0].map(read), [0.12, 0.12, 1.0].map(Some));
    assert_eq!([f32::INFINITY, 3.6].map(read), [Some(f32::INFINITY); 2]);
    assert_eq!([0.0, f32::NAN, -1.0].map(read), [None; 3]);
    assert_eq!(scan::interpret_range(1.0, 0.0, 0.0), Some(1.0));
}

#[test]
fn safe_speed_considers_only_obstacles_in_path_and_is_zero_at_stop_distance() {
    let body = load_robot(&format_robot("max_acceleration: 1")).build_nominal_body();
    let safe = |angle, range, is_too_close, speed| {
        scan::compute_safe_speed(
            &[Beam { origin: [0.0; 2].into(), angle, range, is_too_close }],
            &body,
            speed,
            0.05,
            0.0,
        )
    };
    assert_eq!(
        [safe(0.0, 0.149, false, 0.2), safe(PI, 0.149, false, -0.2), safe(0.0, 0.45, true, 0.01)],
        [0.0; 3]
    );
    assert_eq!(
        [safe(0.0, 0.11, false, -0.2), safe(FRAC_PI_2, 0.11, false, 0.2), safe(0.0, 0.2, false, 0.2)],
        [-0.2, 0.2, 0.2]
    );
    // At 0.1 m/s, a step takes 10 mm and the stop 5 mm.
    assert!((safe(0.0, 0.165, false, 0.2) - 0.1).abs() < 1e-4);
}

#[test]
fn invalid_robot_error_names_file_and_cause() {
    let sandbox = Sandbox::new();
    let cases: [(String, &[&str]); 8] = [
        ("{radius: 0.1, axle: 0.16}".into(), &["max_speed"]),
        ("{radius: 105, axle: 160, max_speed: 220}".into(), &["`radius` is 105"]),
        (format_robot("latancy: 0.1"), &["Did you mean `latency`"]),
        (format_robot("latency: {uniform: [0.2, 0.1]}"), &["lower bound first"]),
        (format_robot("proximity: {spacing: 30}"), &["proximity", "`spacing`, in radians"]),
        (format_robot("proximity: {mount: {at: [0.09, 0.09]}}"), &["`mount`"]),
        (format_robot("light_sensors: 5"), &["even"]),
        (format_robot("drive: argos, proximity: {rate: 5}"), &["argos", "rate"]),
    ];
    for (text, expected_texts) in cases {
        sandbox.write("bot.yaml", text);
        sandbox.assert_input_error("evolve --set robot=bot.yaml", &[&["bot.yaml"], expected_texts].concat());
    }
    sandbox.assert_input_error("evolve --set robot=turtlebot3", &["Did you mean `turtlebot3-burger`"]);
    sandbox.write("bot.yaml", format_robot("proximity: {sensors: 4}"));
    sandbox.assert_input_error("evaluate seek-and-avoid --robot bot.yaml", &["prox_11"]);
}
