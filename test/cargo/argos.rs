//! The built-in foot-bot matches the foot-bot that ARGoS simulates.

use std::f32::consts::PI;
use std::path::Path;

use esmac::common::seed::Seed;
use esmac::controller::{Controller, Machine, Perceptron};
use esmac::episode::{Quantity, Simulation};
use esmac::lanes::{Vec2, math};
use esmac::mobile::builtin::BuiltinWheeled;
use esmac::mobile::robot::sensors::Rings;
use esmac::mobile::world::{Light, Obstacle, Shape, Start, World, WorldSource};
use serde::Deserialize;
use serde_json::Value;

use crate::support::{build_footbot_setup, load_robot, parse_steps, sample_scene, trace_episodes};

fn load_scenario(key: &str) -> World {
    let scenarios: Value = serde_json::from_str(include_str!("../data/argos/scenarios.json")).unwrap();
    let number = |value: &Value| Quantity::fixed(value.as_f64().unwrap() as f32);
    let pair = |value: &Value| [number(&value[0]), number(&value[1])];
    let position = |value: &Value| [0, 1].map(|axis| Quantity::fixed(value[axis].as_f64().unwrap()));
    let Value::Object(scenario) = &scenarios[key] else { panic!("no scenario {key}") };
    let obstacle = |entry: &Value| Obstacle {
        shape: Shape::Box { size: pair(&entry["size"]) },
        position: position(&entry["centre"]),
        yaw: 0.0.into(),
        height: number(&scenario["box_height"]),
        clearance: 0.0,
    };
    let light = &scenario["light"];
    World {
        obstacles: scenario["boxes"].as_array().unwrap().iter().map(obstacle).collect(),
        lights: vec![Light {
            at: position(&light["position"]),
            height: number(&light["height"]),
            intensity: number(&light["intensity"]),
        }],
        start: Some(Start { at: position(&scenario["start"]), yaw: number(&scenario["start"][2]) }),
        ..World::default()
    }
}

fn with_start_pose([x, y, yaw]: [f32; 3], world: World) -> World {
    World { start: Some(Start { at: [x.into(), y.into()], yaw: yaw.into() }), ..world }
}

#[test]
fn builtin_worlds_equal_thesis_worlds() {
    let load_builtin = |name: &str| World {
        name: String::new(),
        ..WorldSource::Named(name.into()).load(Path::new(""), Ok).unwrap()
    };
    for (number, key) in (1..).zip(["s1", "s2", "s3", "s4", "alt2", "one_path"]) {
        assert_eq!(load_builtin(&format!("scenario-{number}")), load_scenario(key));
    }

    let mut random = load_scenario("random");
    for Obstacle { position: [_, y], .. } in &mut random.obstacles[4..] {
        *y = Quantity { low: y.low - 1.0, high: y.high + 1.0 };
    }
    assert_eq!(load_builtin("random-obstacles"), random);

    let range = |low, high| Quantity { low, high };
    let start =
        Start { at: [range(-1.5, 1.5), range(-0.5, 5.5)], yaw: Quantity { low: -PI / 2.0, high: PI / 2.0 } };
    assert_eq!(load_builtin("come-and-go"), World { start: Some(start), ..load_scenario("come_and_go") });
}

#[test]
fn every_sensor_reading_is_within_1e_4() {
    let mut rows = csv::Reader::from_reader(&include_bytes!("../data/argos/sensors.csv")[..]);
    let (footbot, mut errors) = (load_robot("footbot"), Vec::new());
    for row in rows.deserialize() {
        let (key, pose, expected): (String, [f32; 3], Vec<f32>) = row.unwrap();
        // Some poses touch a box, so the robot is placed as a point.
        let scenes = [sample_scene(with_start_pose(pose, load_scenario(&key)), 0.0, 0)];
        let simulation = BuiltinWheeled::new(0.0_f32, &footbot, &[footbot.build_nominal_body()], &scenes);
        let mut inputs = [0.0; 24];
        Rings::new(0.0, &footbot, 0.0, &[Seed(0)]).read::<1>(simulation.readings(), &mut inputs);
        errors.extend(inputs.iter().zip(&expected).map(|(actual, reference)| (actual - reference).abs()));
    }
    let max_error = errors.iter().copied().fold(0.0, f32::max);
    println!("largest error in {} readings: {max_error:e}", errors.len());
    assert_eq!(errors.len(), 360 * 24);
    assert!(errors.iter().all(|&error| error < 1e-4));
}

#[derive(Deserialize)]
struct Rollout {
    scenario: String,
    start: [f32; 3],
    weights: [Vec<f32>; 2],
    biases: [f32; 2],
    steps: usize,
    success: bool,
    fitness: f32,
    poses: Vec<(usize, f32, f32, f32)>,
}

#[test]
fn trajectories_and_outcomes_match_argos() {
    let rollouts: Vec<Rollout> = serde_json::from_str(include_str!("../data/argos/rollouts.json")).unwrap();
    let (mut same_ending_count, mut max_error) = (0, 0.0_f32);
    for rollout in &rollouts {
        let outputs = rollout
            .weights
            .iter()
            .zip(rollout.biases)
            .map(|(weights, bias)| Perceptron { bias, weights: weights.clone() });
        let controller = Controller::Machine(Machine::of_one_state("only", outputs.collect()));
        let setup =
            build_footbot_setup(vec![with_start_pose(rollout.start, load_scenario(&rollout.scenario))], 0.0);
        let outcome = &trace_episodes(&setup, controller, 1)[0];

        let steps = parse_steps(outcome);
        for &(step, x, y, yaw) in rollout.poses.iter().filter(|(step, ..)| *step <= 50) {
            let actual = steps[step - 1].pose;
            max_error = max_error.max(Vec2 { x: actual[0] - x, y: actual[1] - y }.length());
            assert!(math::wrap_angle(actual[2] - yaw).abs() < 0.02);
        }
        let is_at_the_light = outcome.verdict.measures[1] < 0.5;
        same_ending_count += usize::from((steps.len(), is_at_the_light) == (rollout.steps, rollout.success));
        // This is the only world that ARGoS scored with esmac's equation.
        if rollout.scenario == "random" {
            assert!((outcome.verdict.score - rollout.fitness).abs() < 0.05);
        }
    }
    println!(
        "largest distance in 50 steps: {max_error:e} m; {same_ending_count} of {} end alike",
        rollouts.len()
    );
    assert!(max_error < 0.002);
    assert!(rollouts.len() == 41 && same_ending_count >= 38);
}
