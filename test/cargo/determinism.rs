//! An episode is a pure function of its controller, its description and its seed.

use esmac::common::to_name;
use esmac::episode::Outcome;
use esmac::episode::faults::{BrokenSensors, FaultConfig};
use esmac::evaluate::{Evaluator, Job};
use esmac::lanes::InstructionSet;
use esmac::run::{Override, Plan, SimulatorMode};

use crate::support::{
    SMALL_BUDGET, Sandbox, build_footbot_setup, build_series, create_evaluator, load_default_setup,
    parse_world,
};

/// Lanes differ in the shapes, rotations and number of their obstacles.
const CLUTTER: &str = "
obstacles:
  - {box: [{uniform: [0.2, 1]}, 0.3], at: [0.8, {uniform: [-1, 1]}], yaw: {uniform: [-3, 3]}}
  - {cylinder: {uniform: [0.1, 0.4]}, at: [-0.6, {uniform: [-1, 1]}], height: 2}
  - {box: [4, 0.1], at: [0, 1.2]}
lights: [{at: [{uniform: [-3, 3]}, 1], height: 0.5}]
start: {yaw: {uniform: [-3, 3]}}";

#[test]
fn episode_is_bit_identical_across_simd_widths_and_batches() {
    let setup = build_footbot_setup(
        vec![
            parse_world(CLUTTER),
            load_default_setup()
                .downcast::<esmac::mobile::MobileEnvironment>()
                .unwrap()
                .iter_worlds()
                .next()
                .unwrap()
                .clone(),
            parse_world("lights: [{at: [1, 1]}]"),
        ],
        0.2,
    );
    let setup = setup
        .with_faults(FaultConfig {
            broken_sensors: BrokenSensors { stuck: 1, random: 1 },
            ..FaultConfig::default()
        })
        .unwrap();
    let random_controllers = |settings| {
        let plan = Plan::load("thesis", &Override::parse_list(settings).unwrap(), || SimulatorMode::Builtin)
            .unwrap();
        plan.build_method().unwrap().ask(37)
    };
    let jobs = ["population=12", "population=3 method=selector", "population=2 method=hidden-layer"]
        .map(random_controllers)
        .concat();
    let run_episodes = |instruction_set, jobs: &[Job]| {
        let mut evaluator = create_evaluator(2);
        (evaluator.instruction_set, evaluator.traced) = (instruction_set, true);
        evaluator.evaluate(build_series(&setup), jobs, &|_| {}).unwrap().concat()
    };
    let split_job = |job: &Job| {
        let job = job.clone();
        (0..37).step_by(5).map(move |first| Job { episodes: first..37.min(first + 5), ..job.clone() })
    };
    let split: Vec<Job> = jobs.iter().flat_map(split_job).collect();

    let sets = InstructionSet::list_available();
    let scalar = run_episodes(sets[0], &jobs);
    let switches = |outcome: &&Outcome| outcome.state_steps.iter().filter(|&&steps| steps > 0).count() > 1;
    assert!(scalar.iter().filter(switches).count() > 100);
    assert!(scalar.iter().filter(|outcome| outcome.count_steps() < 600).count() > 100);
    for &set in &sets[1..] {
        assert!(run_episodes(set, &jobs) == scalar, "{} differs", set.name);
        assert!(run_episodes(set, &split) == scalar, "{} differs in fives", set.name);
    }
}

#[test]
fn every_task_is_bit_identical_across_simd_widths() {
    for task in esmac::run::registry::list_tasks() {
        let plan = Plan::load(
            "thesis",
            &Override::parse_list(&format!("task={} worlds=null noise=null population=8", to_name(&task)))
                .unwrap(),
            || SimulatorMode::Builtin,
        )
        .unwrap();
        let run_episodes = |instruction_set| {
            let mut evaluator = create_evaluator(2);
            evaluator.instruction_set = instruction_set;
            evaluator
                .evaluate(build_series(&plan.setup), &plan.build_method().unwrap().ask(40), &|_| {})
                .unwrap()
        };
        let outcomes: Vec<_> = InstructionSet::list_available().into_iter().map(run_episodes).collect();
        assert!(outcomes.iter().all(|other| *other == outcomes[0]), "{task:?}");
    }
}

#[test]
fn seed_gives_identical_files_across_thread_counts_and_instruction_sets() {
    let sandbox = Sandbox::new();
    let run_and_read_files = |options: &str, instruction_set: &str| {
        let out = format!("{options}{instruction_set}").replace([' ', '-'], "");
        let mut command = sandbox
            .build_command(&format!("evolve {SMALL_BUDGET} --set generations=12 {options} --out {out}"));
        assert!(command.env("ESMAC_SIMD", instruction_set).output().unwrap().status.success());
        ["champion.yaml", "stats.csv"].map(|name| sandbox.read(&format!("{out}/{name}")))
    };
    let widest = InstructionSet::list_available().pop().unwrap().name;
    let reference = run_and_read_files("--threads 1", widest);
    assert_eq!(run_and_read_files("--threads 2", widest), reference);
    assert_eq!(run_and_read_files("--threads 3", "scalar"), reference);
    assert_ne!(run_and_read_files("--seed 1", widest)[0], reference[0]);
}
