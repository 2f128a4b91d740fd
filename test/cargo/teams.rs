//! Teams of networks, and ESP.

use std::path::Path;

use esmac::common::seed::Seed;
use esmac::controller::{Condition, Controller, Input, Interface, RunningController, text};
use esmac::evaluate::Evaluator;
use esmac::lanes::InstructionSet;
use esmac::run::registry::SetupConfig;
use esmac::run::{ControllerFile, Override, Plan, SimulatorMode};

use crate::support::{SMALL_BUDGET, Sandbox, build_series, create_evaluator};

const METHODS: [&str; 4] = ["esp", "self-regulating", "input-grounded", "asn-assisted"];

fn build_interface() -> Interface {
    let input = |name: &str| Input { name: name.to_owned(), low: -4.0, high: 4.0 };
    Interface::new(["way_x", "way_y", "way_z"].map(input).into(), vec!["push".to_owned()])
}

fn parse_team(text: &str) -> esmac::common::Result<Controller> {
    ControllerFile::parse(&format!("kind: team\n{text}"))?.build_controller(&build_interface())
}

/// Returns the index of the active member and the sign of the output after each step.
fn list_active_members(controller: &Controller, steps: &[[f32; 3]]) -> Vec<(usize, f32)> {
    let (mut running, mut output) = (RunningController::start(0.0, controller, &[Seed(0)]), [0.0]);
    steps
        .iter()
        .map(|inputs| (running.step(inputs, &mut output, true) as usize, output[0].signum()))
        .collect()
}

fn load_plan(overrides: &str) -> Plan {
    Plan::load("grab-and-insert", &Override::parse_list(overrides).unwrap(), || SimulatorMode::Builtin)
        .unwrap()
}

#[test]
fn condition_can_test_a_length_or_its_horizontal_part() {
    let holds =
        |text| Condition::parse(text, &build_interface()).unwrap().evaluate(&[3.0, -4.0, 12.0], 0.0, true);
    assert!(holds("length(way) == 13 and horizontal(way) == 5") && !holds("horizontal(way) > 5"));
    let error = |text| Condition::parse(text, &build_interface()).unwrap_err().to_string();
    assert!(error("length(wax) < 1").contains("Did you mean `length(way)`"));
    assert!(error("lenght(way) < 1").contains("Did you mean `length`"));
}

#[test]
fn self_regulating_member_is_active_until_termination_and_then_skipped() {
    let team = parse_team(
        "design: self-regulating
networks:
  a: {outputs: {push: {bias: 1}, activation: {way_x: 1}, termination: {way_y: 1}}}
  b: {outputs: {push: {bias: -1}, activation: {bias: 0.5}, termination: {way_z: 1}}}",
    );
    let steps = [[0., 0., 0.], [2., 0., 0.], [2., 0., 1.], [0., 0., 0.], [2., 1., 1.], [2., 1., 0.]];
    let expected = [(1, -1.0), (1, -1.0), (0, 1.0), (0, 1.0), (0, 1.0), (1, -1.0)];
    assert_eq!(list_active_members(&team.unwrap(), &steps), expected);
}

#[test]
fn planner_chooses_in_every_step_from_the_inputs_or_from_the_preferences() {
    let grounded = "design: input-grounded
networks: {a: {outputs: {push: {bias: 1}}}, b: {outputs: {push: {bias: -1}}}}
planner: {outputs: {a: {bias: 1}, b: {horizontal(way): 1}}}";
    let assisted = "design: asn-assisted
networks: {a: {outputs: {push: {bias: 1}, termination: {bias: -1, horizontal(way): 1}}}, b: {outputs: {push: {bias: -1}}}}
planner: {outputs: {b: {a.termination: 1}}}";
    for text in [grounded, assisted] {
        let steps = [[0.0, 0.0, 3.0], [0.9, -0.9, 0.0], [1.0, 0.0, 0.0]];
        assert_eq!(list_active_members(&parse_team(text).unwrap(), &steps), [(0, 1.0), (1, -1.0), (0, 1.0)]);
    }
}

#[test]
fn team_that_violates_its_design_is_rejected_with_cause() {
    for (text, expected_text) in [
        ("networks: {a: {}}", "needs a `design`"),
        ("design: input-grounded\nnetworks: {a: {}}", "needs a `planner`"),
        ("design: self-regulating\nnetworks: {a: {}}\nplanner: {}", "has no `planner`"),
        ("design: self-regulating", "the number of `networks` is 0"),
        (
            "design: self-regulating\nnetworks: {a: {outputs: {push: {wax_x: 1}}}}",
            "network `a`: unknown input `wax_x`",
        ),
        (
            "design: asn-assisted\nnetworks: {a: {}}\nplanner: {outputs: {a: {way_x: 1}}}",
            "planner: unknown input",
        ),
        ("states: {a: {}}", "need `kind: state-machine`"),
    ] {
        let error = parse_team(text).unwrap_err().to_string();
        assert!(error.contains(expected_text), "{error}");
    }
}

#[test]
fn sampled_controllers_round_trip_and_match_across_simd_widths() {
    for method in METHODS {
        let plan = load_plan(&format!(
            "method={method} population=9 esp.hidden=2 esp.planner_hidden=1 esp.recurrent=true"
        ));
        let jobs = plan.build_method().unwrap().ask(19);
        assert_eq!(jobs.len(), 9);
        for job in &jobs {
            let file =
                ControllerFile::parse(&ControllerFile::format_champion(&job.controller, &plan)).unwrap();
            assert_eq!(file.build_controller(plan.setup.interface()).unwrap(), job.controller);
        }
        let run_episodes = |instruction_set| {
            let mut evaluator = create_evaluator(2);
            evaluator.instruction_set = instruction_set;
            evaluator.evaluate(build_series(&plan.setup), &jobs, &|_| {}).unwrap()
        };
        let outcomes: Vec<_> = InstructionSet::list_available().into_iter().map(run_episodes).collect();
        assert!(outcomes.iter().all(|other| *other == outcomes[0]), "{method}");
    }
}

#[test]
fn initial_vector_weights_are_per_axis_and_symmetric_in_x_and_y() {
    let plan = load_plan("method=input-grounded esp.networks=12");
    let mutant =
        text::format_controller(&plan.build_method().unwrap().ask(1)[0].controller, plan.setup.interface());
    let lines = |axis: &str| mutant.lines().filter(|line| line.trim().starts_with(axis)).collect::<String>();
    assert_eq!(lines("x:").replace('x', "y"), lines("y:"));
    assert!(lines("x:").contains("to_drop_x") && !lines("x:").contains("bias"));
    assert!(lines("z:").contains("bias") && !lines("z:").contains("_x"));
    assert!(SetupConfig::default().load(Path::new("")).unwrap().interface().list_vectors().is_empty());
}

#[test]
fn each_method_resumes_exactly_through_bursts_and_restarts_on_any_threads() {
    let sandbox = Sandbox::new();
    let scalar_settings = METHODS.map(|method| format!("method={method}"));
    let nsga2_settings =
        ["esmac", "adaptive", "asn-assisted"].map(|method| format!("method={method} --set selection=nsga2"));
    for (number, settings) in scalar_settings.iter().chain(&nsga2_settings).enumerate() {
        let evolve = format!(
            "evolve insert {SMALL_BUDGET} --set {settings} --set esp.stagnation=2 --set esp.restart=2"
        );
        sandbox.run_checked(&format!("{evolve} --set generations=24 --threads 1 --out whole{number}"));
        sandbox.run_checked(&format!("{evolve} --set generations=9 --out part{number}"));
        sandbox.run_checked(&format!("evolve --resume part{number} --set generations=24"));
        // The extension has moved the first result to `backups`.
        assert_eq!(
            sandbox.list_files(&format!("part{number}")).len(),
            sandbox.list_files(&format!("whole{number}")).len() + 1
        );
        for name in ["champion.yaml", "stats.csv", "checkpoint.json"] {
            let [part, whole] = ["part", "whole"].map(|run| sandbox.read(&format!("{run}{number}/{name}")));
            assert!(part == whole, "{settings}: {name} differs");
        }
    }
}

#[test]
fn every_design_inserts_cube_and_study_reports_active_networks() {
    let sandbox = Sandbox::new();
    let budget = "--set seeds=1 --set seed=100 --set generations=16 --set finals.builtin_episodes=32";
    let study = sandbox.run_json(&format!("compare planning-insert {budget} --out study"));
    for design in &study["results"].as_array().unwrap()[1..4] {
        assert!(design["success_rate"].as_f64().unwrap() > 0.9, "{design}");
    }
    assert!(sandbox.read("study/timeline-2-self-regulating.svg").contains("seated"));
    let results = sandbox.read("study/results.md");
    assert!(results.split_once("Who drives in each phase").unwrap().1.contains("network\\_"));
}

#[test]
fn esp_starts_from_its_champion_and_rejects_other_architectures() {
    let sandbox = Sandbox::new();
    let evolve = format!("evolve insert {SMALL_BUDGET} --set generations=3 --set method=input-grounded");
    sandbox.run_checked(&format!("{evolve} --out first"));
    let start = format!("start_from={}", sandbox.path("first/champion.yaml").display());
    let plan = load_plan(&format!("task=insert method=input-grounded {start}"));
    let champion = ControllerFile::parse(&sandbox.read("first/champion.yaml"))
        .unwrap()
        .build_controller(plan.setup.interface());
    assert!(
        plan.build_method().unwrap().ask(1).iter().any(|job| Some(&job.controller) == champion.as_ref().ok())
    );
    for change in ["esp.networks=2", "method=asn-assisted", "method=esmac", "method=neat", "method=standard"]
    {
        sandbox
            .assert_input_error(&format!("{evolve} --set {start} --set {change}"), &["start_from", "start"]);
    }
}
