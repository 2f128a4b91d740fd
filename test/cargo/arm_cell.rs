//! The arm in its cell: contacts, suction, the tasks' rules and the faults.

use std::path::Path;

use esmac::arm::builtin::BuiltinArm;
use esmac::arm::cell::{Cell, Placement};
use esmac::arm::robot::{ArmReadings, ArmWorkcell, CONTROL_PERIOD, CommandGenerator, ControlMode};
use esmac::arm::simulation::{ArmSimulation, DrivenArm};
use esmac::arm::task::ArmTask;
use esmac::common::seed::Seed;
use esmac::common::{from_name, yaml};
use esmac::episode::faults::FaultConfig;
use esmac::episode::{Outcome, Setup, Simulation};
use esmac::evaluate::{Evaluator, Job};
use esmac::lanes::{Frame, InstructionSet, Vec3};
use esmac::run::{ControllerFile, Override, Plan, SetupOverrides, SimulatorMode};
use proptest::prelude::*;
use rand::RngExt;

use crate::arm_model::{IIWA, load_arm_file};
use crate::support::{Sandbox, build_proptest_config, build_series, create_evaluator, trace_episodes};

const MODES: [&str; 5] = ["joint-position", "joint-velocity", "joint-torque", "ik-position", "ik-velocity"];
const HOLE: Vec3 = Vec3([0.6, 0.0, 0.025]);
const CUBE: Vec3 = Vec3([0.6, 0.2, 0.025]);

type Arm<'a> = DrivenArm<'a, f32, BuiltinArm<'a, f32>>;

fn build_workcell(mode: ControlMode) -> ArmWorkcell {
    ArmWorkcell::new(load_arm_file(IIWA), Cell::default(), mode).unwrap()
}

fn start_arm(workcell: &ArmWorkcell, task: ArmTask) -> Arm<'_> {
    let placement = Placement { hole: HOLE, cube: CUBE, ..workcell.cell.sample_placement(Seed(0)) };
    let arm =
        BuiltinArm::new(workcell, task.build_initial_readings(0.0, workcell, &[placement]), CONTROL_PERIOD);
    DrivenArm {
        workcell,
        command_generator: CommandGenerator::new(workcell, &workcell.home, 0.0, &[], &[Seed(0)]),
        arm,
    }
}

/// Moves the tool to each waypoint in turn, with IK velocity outputs limited to `max_output`.
fn move_through(arm: &mut Arm, waypoints: &[[f32; 3]], max_output: f32) {
    for &waypoint in waypoints {
        for _ in 0..120 {
            let offset = Vec3(waypoint) - arm.readings().get_tool_position();
            arm.advance(&offset.0.map(|gap| (5.0 * gap).clamp(-max_output, max_output)), true).unwrap();
        }
    }
}

fn assert_near(actual: Vec3, expected: [f32; 3], tolerance: f32) {
    assert!((actual - Vec3(expected)).length() < tolerance, "{actual:?}");
}

#[test]
fn cube_rests_on_rim_at_3_mm_offset_and_enters_at_1_mm() {
    let workcell = build_workcell(ControlMode::IkVelocity);
    for (lateral_offset, height) in [([0.003, 0.0], 0.075), ([0.0, -0.003], 0.075), ([0.001, -0.001], 0.025)]
    {
        let (mut arm, [x, y]) =
            (start_arm(&workcell, ArmTask::Insert), [0.6 + lateral_offset[0], lateral_offset[1]]);
        move_through(&mut arm, &[[x, y, 0.12], [x, y, 0.025]], 0.4);
        assert_near(arm.readings().cube.at, [x, y, height], 0.001);
        assert!(!arm.readings().has_failed);
    }
}

#[test]
fn dragged_or_pushed_cube_stops_at_block_side() {
    let workcell = build_workcell(ControlMode::IkVelocity);
    let mut dragging = start_arm(&workcell, ArmTask::Insert);
    move_through(&mut dragging, &[[0.6, 0.2, 0.12], [0.6, 0.2, 0.024], [0.6, 0.0, 0.024]], 0.3);
    let mut pushing = start_arm(&workcell, ArmTask::GrabAndInsert);
    move_through(&mut pushing, &[[0.6, 0.27, 0.2], [0.6, 0.27, 0.03], [0.6, 0.0, 0.03]], 0.3);
    for (arm, is_held) in [(dragging, true), (pushing, false)] {
        assert_near(arm.readings().cube.at, [0.6, 0.1, 0.025], 0.002);
        assert_eq!((arm.readings().is_held, arm.readings().has_failed), (is_held, false));
    }
}

#[test]
fn cube_enters_hole_only_at_small_yaw_error() {
    for (turn, height) in [(0.05_f32, 0.025), (0.12, 0.075)] {
        let (mut workcell, (sine, cosine)) = (build_workcell(ControlMode::IkVelocity), turn.sin_cos());
        workcell.start.axes =
            [Vec3([-cosine, -sine, 0.0]), Vec3([-sine, cosine, 0.0]), Vec3([0.0, 0.0, -1.0])];
        let mut arm = start_arm(&workcell, ArmTask::Insert);
        move_through(&mut arm, &[[0.6, 0.0, 0.12], [0.6, 0.0, 0.025]], 0.4);
        assert_near(arm.readings().cube.at, [0.6, 0.0, height], 0.001);
    }
}

#[test]
fn cup_grips_only_near_top_face_center_and_keeps_holding() {
    let workcell = build_workcell(ControlMode::IkVelocity);
    for (lateral_offset, height, grips) in [(0.014, 0.054, true), (0.016, 0.054, false), (0.0, 0.056, false)]
    {
        let mut arm = start_arm(&workcell, ArmTask::GrabAndInsert);
        move_through(
            &mut arm,
            &[
                [0.6 + lateral_offset, 0.2, 0.1],
                [0.6 + lateral_offset, 0.2, height],
                [0.6 + lateral_offset, 0.2, 0.3],
            ],
            0.4,
        );
        assert_eq!((arm.readings().is_held, arm.readings().cube.at.0[2] > 0.29), (grips, grips));
    }
}

#[test]
fn fast_impact_or_link_contact_fails_episode() {
    let ik = build_workcell(ControlMode::IkVelocity);
    for (output, fails) in [(0.45, false), (0.55, true)] {
        let mut arm = start_arm(&ik, ArmTask::Reach);
        (0..60).for_each(|_| arm.advance(&[0.0, 0.0, -output], true).unwrap());
        assert_eq!(arm.readings().has_failed, fails);
        assert!((0.0249..0.028).contains(&arm.readings().cube.at.0[2]));
    }
    let joints = build_workcell(ControlMode::JointPosition);
    for (shoulder, fails) in [(0.85, false), (1.0, true)] {
        // The wrist is bent up, so that the tool clears the table.
        let mut arm = start_arm(&joints, ArmTask::Reach);
        for shoulder in [0.0, shoulder] {
            (0..60).for_each(|_| arm.advance(&[0.0, shoulder, 0.0, 0.0, 0.0, -0.9, 0.0], true).unwrap());
        }
        assert!(arm.readings().has_failed == fails && arm.readings().cube.at.0[2] > 0.05);
    }
}

/// The maximum penetration of sample points of the cube into the table or the block.
fn compute_penetration(ArmReadings { cube, .. }: &ArmReadings<f32>) -> f32 {
    let grid = (0..11 * 11 * 11).map(|index| {
        Vec3([index % 11, index / 11 % 11, index / 121].map(|step| (step as f32 - 5.0) * 0.005))
    });
    let compute_penetration = |point: Vec3| {
        let [x, y, z] = (Frame::transform_point(cube, point) - HOLE).0;
        let from_axis = x.abs().max(y.abs());
        (-0.025 - z).max((0.075 - from_axis).min(from_axis - 0.027).min(0.025 - z))
    };
    grid.map(compute_penetration).fold(f32::MIN, f32::max)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 120, ..build_proptest_config() })]

    /// The arm moves randomly near the hole, and continues after a failure.
    #[test]
    fn cube_never_penetrates_solids_and_joints_stay_within_limits(seed: u64, mode in 0..5_usize, grabs: bool) {
        let (ik, random_workcell, mut generator) =
            (build_workcell(ControlMode::IkVelocity), build_workcell(from_name(MODES[mode]).unwrap()), Seed(seed).generator());
        let mut arm = start_arm(&ik, if grabs { ArmTask::GrabAndInsert } else { ArmTask::Insert });
        let near = [0.6 + generator.random_range(-0.004..0.004), if grabs { 0.13 } else { generator.random_range(-0.004..0.004) }];
        move_through(&mut arm, &[[near[0], near[1], 0.12],
            [near[0], near[1], generator.random_range(0.03..0.08)]], 0.4);
        let (angles, mut outputs) = (arm.readings().angles, [0.0; 7]);
        let readings = ArmReadings { ..*arm.readings() };
        let mut arm = DrivenArm { workcell: &random_workcell,
            command_generator: CommandGenerator::new(&random_workcell, &angles, 0.0, &[], &[Seed(0)]),
            arm: BuiltinArm::new(&random_workcell, readings, CONTROL_PERIOD) };
        let amplitude = [0.05, 0.3, 1.0][generator.random_range(0..3)];
        for _ in 0..120 {
            if generator.random_bool(0.2) {
                outputs = outputs.map(|_| generator.random_range(-amplitude..amplitude));
            }
            let before = arm.readings().angles;
            arm.advance(&outputs, true).unwrap();
            prop_assert!(compute_penetration(arm.arm.get_readings()) < 1.5e-4, "{}",
                compute_penetration(arm.arm.get_readings()));
            for ((joint, angle), before) in random_workcell.chain.joints.iter().zip(arm.readings().angles).zip(before) {
                prop_assert!((joint.low..=joint.high).contains(&angle) && (angle - before).abs() <= joint.max_speed * CONTROL_PERIOD * 1.001);
            }
        }
    }
}

fn run_episodes(text: &str, faults: FaultConfig, episodes: u64) -> Vec<Outcome> {
    let file = ControllerFile::parse(text).unwrap();
    let setup: Setup = file
        .build_setup_config(&SetupOverrides::default())
        .load(Path::new(""))
        .unwrap()
        .with_faults(faults)
        .unwrap();
    trace_episodes(&setup, file.build_controller(setup.interface()).unwrap(), episodes)
}

#[test]
fn scores_match_proposal_formula_over_sampled_steps() {
    for (task, inputs, steps, per_goal) in
        [("reach", 3, 600, 60), ("insert", 3, 160, 160), ("grab-and-insert", 6, 240, 240)]
    {
        let outcome = &run_episodes(
            &format!(
                "{{mode: ik-velocity, task: {task}, states: {{drift: {{outputs: {{y: {{bias: 0.01}}}}}}}}}}"
            ),
            FaultConfig::default(),
            1,
        )[0];
        let rows: Vec<&[f32]> = outcome.trace.chunks(14 + inputs + 3).collect();
        let sampled = || rows.chunks(per_goal).flat_map(|rows| &rows[per_goal - 40..]);
        let mean_square = |first: usize| {
            sampled().flat_map(|row| &row[first..first + 3]).map(|gap| gap * gap).sum::<f32>()
                / sampled().count() as f32
        };
        let expected = 50.0 / (1.0 + mean_square(14)) + 50.0 / (1.0 + mean_square(11 + inputs));
        assert!(
            rows.len() == steps
                && (outcome.verdict.score - expected).abs() < 1e-3
                && !outcome.verdict.success,
            "{task}"
        );
        assert!((outcome.verdict.measures[0] - 100.0 * mean_square(11 + inputs).sqrt()).abs() < 0.01);
    }
}

#[test]
fn handwritten_machine_inserts_cube_and_fast_impact_fails() {
    let machine = include_str!("../data/grab-and-insert.yaml");
    assert!(run_episodes(machine, FaultConfig::default(), 64).iter().all(|outcome| outcome.verdict.success));
    let ramming = run_episodes(&machine.replace("to_drop_z: 0.3", "bias: -9"), FaultConfig::default(), 8);
    assert!(ramming.iter().all(|outcome| !outcome.verdict.success
        && outcome.verdict.score > 99.0
        && outcome.count_steps() < 240));
}

#[test]
fn faults_and_latency_reduce_joint_travel_as_configured() {
    let format_controller = |cell: &str| {
        format!(
            "{{mode: joint-velocity, task: reach, cell: {cell}, states: {{turn: {{outputs: {{joint_1: {{bias: 0.05}}}}}}}}}}"
        )
    };
    let measure_angles = |cell, faults| -> Vec<f32> {
        run_episodes(&format_controller(cell), faults, 60)
            .iter()
            .map(|outcome| outcome.trace[400 * 24 + 1])
            .collect()
    };
    let (nominal_angle, speed) =
        (measure_angles("{}", FaultConfig::default())[0], 0.05_f32.tanh() * 85.0_f32.to_radians());
    assert!((nominal_angle - speed * (20.0 - 0.03)).abs() < 1e-4, "the servo lags by 30 ms");
    assert!(
        (measure_angles("{latency: 0.12}", FaultConfig::default())[0] - (nominal_angle - speed * 0.12)).abs()
            < 1e-4
    );
    let noisy = measure_angles("{}", FaultConfig { actuation_noise: 0.25, ..FaultConfig::default() });
    assert!((noisy.iter().sum::<f32>() / 60.0 / nominal_angle - (1.0 - 0.25 * 0.798)).abs() < 0.005);
    let stalling =
        measure_angles("{}", FaultConfig { malfunctioning_joints: vec![1, 2, 4], ..FaultConfig::default() });
    let (slow, unaffected): (Vec<f32>, Vec<f32>) =
        stalling.iter().partition(|&&angle| angle != nominal_angle);
    assert!(
        (10..30).contains(&slow.len())
            && unaffected.len() >= 30
            && slow.iter().all(|angle| (angle / nominal_angle - 0.5).abs() < 0.1)
    );
}

#[test]
fn every_mode_is_bit_identical_across_simd_widths_and_batches() {
    for (mode, task) in MODES.into_iter().flat_map(|mode| [(mode, "insert"), (mode, "grab-and-insert")]) {
        let settings = format!(
            "mode={mode} task={task} method=perceptron population=6 noise=0.01 actuation_noise=0.1 malfunctioning_joints=[2] cell={{latency: {{uniform: [0,0.1]}},pose_noise: 0.002}}"
        );
        let plan = Plan::load("insert", &Override::parse_list(&settings).unwrap(), || SimulatorMode::Builtin)
            .unwrap();
        let mut jobs = plan.build_method().unwrap().ask(20);
        if mode == "ik-velocity" && task != "insert" {
            let written: ControllerFile = yaml::parse(include_str!("../data/grab-and-insert.yaml")).unwrap();
            jobs[0].controller = written.build_controller(plan.setup.interface()).unwrap();
        }
        let split_jobs: Vec<Job> = jobs
            .iter()
            .flat_map(|job| (0..4).map(|part| Job { episodes: 5 * part..5 * part + 5, ..job.clone() }))
            .collect();
        let run_episodes = |instruction_set, jobs: &[Job]| {
            let mut evaluator = create_evaluator(2);
            (evaluator.instruction_set, evaluator.traced) = (instruction_set, true);
            evaluator.evaluate(build_series(&plan.setup), jobs, &|_| {}).unwrap().concat()
        };
        let sets = InstructionSet::list_available();
        let scalar = run_episodes(sets[0], &jobs);
        assert!(
            sets[1..]
                .iter()
                .all(|&set| run_episodes(set, &jobs) == scalar && run_episodes(set, &split_jobs) == scalar),
            "{mode} {task}"
        );
    }
}

#[test]
fn neat_and_the_state_machine_methods_learn_on_the_arm() {
    let sandbox = Sandbox::new();
    let small = "--set finals.builtin_episodes=32 --set report.builtin_episodes=64 --set population=48";
    for (experiment, method, generations, min_fitness) in [
        ("reach", "neat", 50, 95.0),
        ("insert", "neat", 25, 99.0),
        ("insert", "esmac", 45, 50.0),
        ("insert", "standard", 15, 30.0),
    ] {
        let run = sandbox.run_json(&format!(
            "evolve {experiment} --set method={method} --set generations={generations} {small}"
        ));
        assert!(run["fitness"].as_f64().unwrap() > min_fitness, "{experiment} {method}: {run}");
    }
}

#[test]
fn incompatible_robot_task_and_mode_are_rejected() {
    let sandbox = Sandbox::new();
    sandbox.write("no-mode.yaml", "{robot: iiwa14, task: insert, states: {a: {}}}");
    sandbox.assert_input_error("evaluate no-mode.yaml", &["no-mode.yaml", "needs a `mode`"]);
    sandbox.assert_input_error("evolve insert --set robot=footbot", &["needs an arm"]);
    sandbox.assert_input_error("evolve --set robot=iiwa14", &["needs a wheeled robot"]);
    sandbox.assert_input_error("evolve --set mode=ik-velocity", &["`mode` does not apply"]);
    sandbox.assert_input_error("evolve insert --set worlds=clutter", &["`worlds` does not apply"]);
    sandbox.assert_input_error("evolve insert --set cell.hole=0.04", &["`hole` is 0.04"]);
    sandbox
        .assert_input_error("evolve insert --set malfunctioning_joints=[8]", &["malfunctioning joint is 8"]);
    sandbox.assert_input_error(
        "evolve insert --set mode=ik-position --set start_from=line-up-and-seat",
        &["`mode`"],
    );
}
