//! End-to-end tests of the method `neat`. Its operators are tested in `src/evolve/neat/`.

use esmac::controller::{Controller, Network};
use esmac::episode::{Outcome, Verdict};
use esmac::evaluate::{Evaluator, Job};
use esmac::evolve::{MAX_LEADERS, Method};
use esmac::lanes::InstructionSet;
use esmac::run::{ControllerFile, Override, Plan, SimulatorMode};

use crate::support::{SMALL_BUDGET, Sandbox, build_series, create_evaluator, parse_controller};

const NETWORK_KINDS: [&str; 3] = ["feed-forward", "recurrent", "ctrnn"];
const HIGH_MUTATION_RATES: &str = "neat.add_node=0.5 neat.add_connection=0.9 neat.disable_connection=0.3";

fn load_plan(overrides: &str) -> Plan {
    let overrides = Override::parse_list(&format!("method=neat {overrides}")).unwrap();
    Plan::load("phototaxis", &overrides, || SimulatorMode::Builtin).unwrap()
}

fn get_network(controller: &Controller) -> &Network {
    let Controller::Network(network) = controller else { panic!("no network") };
    network
}

/// Returns the method after `generations` generations, in which `score` replaces the simulator.
fn evolve_with_score(plan: &Plan, generations: usize, score: impl Fn(&Network) -> f32) -> Box<dyn Method> {
    let outcome = |job: &Job| {
        let score = score(get_network(&job.controller));
        let verdict = Verdict { score, guidance: score, success: false, measures: Default::default() };
        vec![Outcome { verdict, state_steps: vec![1].into(), trace: vec![] }]
    };
    let mut method = plan.build_method().unwrap();
    for _ in 0..generations {
        method.tell(&method.ask(1).iter().map(outcome).collect::<Vec<_>>()).unwrap();
    }
    method
}

/// Returns leaders that were selected for many nodes and connections.
fn evolve_large_networks(plan: &Plan) -> Vec<Controller> {
    let size =
        |network: &Network| network.nodes.iter().map(|node| node.perceptron.count_weights() as f32).sum();
    evolve_with_score(plan, 20, size).leaders()
}

#[test]
fn every_kind_of_network_learns_to_reach_the_light() {
    let sandbox = Sandbox::new();
    for kind in NETWORK_KINDS {
        let fitness = |generations: usize| {
            let result = sandbox.run_json(&format!(
                "evolve --set method=neat --set neat.network={kind} --set generations={generations} --set population=64 \
                 --set finals.builtin_episodes=32 --set report.builtin_episodes=256 --out {kind}-{generations}"
            ));
            result["fitness"].as_f64().unwrap()
        };
        let (first, last) = (fitness(1), fitness(50));
        assert!(last > first + 50.0, "{kind}: from {first} to {last}");
    }
}

#[test]
fn resumed_run_equals_the_uninterrupted_one_on_any_number_of_threads() {
    let sandbox = Sandbox::new();
    let evolve = format!(
        "evolve {SMALL_BUDGET} --set method=neat --set population=40 --set neat.network=ctrnn --set neat.stagnation=3 --set {}",
        HIGH_MUTATION_RATES.replace(' ', " --set ")
    );
    sandbox.run_checked(&format!("{evolve} --set generations=7 --threads 1 --out run"));
    sandbox.run_checked("evolve --resume run --set generations=16");
    sandbox.run_checked(&format!("{evolve} --set generations=16 --threads 2 --out whole"));
    for name in ["champion.yaml", "stats.csv", "experiment.yaml", "checkpoint.json"] {
        assert!(
            sandbox.read(&format!("run/{name}")) == sandbox.read(&format!("whole/{name}")),
            "{name} differs"
        );
    }
}

#[test]
fn genomes_share_episodes_within_generation_only() {
    for (generations, episodes) in [(0, 0..4), (1, 4..8), (2, 8..12)] {
        let jobs = evolve_with_score(&load_plan("population=9"), generations, |_| 0.0).ask(4);
        assert!(jobs.len() == 9 && jobs.iter().all(|job| job.episodes == episodes));
    }
}

#[test]
fn selection_is_scale_invariant_and_nan_ranks_last() {
    let plan = load_plan("population=50");
    let leaders = |offset: f32, scale: f32| {
        let score = |network: &Network| {
            let [left, right] = [2, 1].map(|back| network.nodes[network.nodes.len() - back].perceptron.bias);
            if right > 0.0 { f32::NAN } else { offset + scale * left.round() }
        };
        evolve_with_score(&plan, 30, score).leaders()
    };
    let close = leaders(99.9, 0.001);
    assert!(close.len() == MAX_LEADERS && close == leaders(-5000.0, 100.0));
    let [.., left, right] = &get_network(&close[0]).nodes[..] else { panic!("too few nodes") };
    assert!(left.perceptron.bias > 10.0 && right.perceptron.bias <= 0.0, "{left:?} {right:?}");
}

#[test]
fn bias_exists_only_with_initial_bias_or_add_bias() {
    let has_bias = |overrides: &str| {
        let leaders =
            evolve_large_networks(&load_plan(&format!("population=20 {HIGH_MUTATION_RATES} {overrides}")));
        leaders.iter().flat_map(Controller::iter_perceptrons).any(|perceptron| perceptron.bias != 0.0)
    };
    assert!(!has_bias("neat.initial_bias=false neat.add_bias=0"));
    assert!(
        has_bias("neat.initial_bias=false neat.add_bias=0.5")
            && has_bias("neat.initial_bias=true neat.add_bias=0")
    );
}

#[test]
fn evolved_network_matches_its_kind_and_round_trips() {
    for kind in NETWORK_KINDS {
        let plan = load_plan(&format!("population=20 neat.network={kind} {HIGH_MUTATION_RATES}"));
        let best = evolve_large_networks(&plan).remove(0);
        let nodes = &get_network(&best).nodes;
        let is_recurrent = (24..).zip(nodes).any(|(node_index, node)| {
            node.perceptron.weights[node_index..].iter().any(|&weight| weight != 0.0)
        });
        assert!(nodes.len() > 4);
        assert_eq!(
            (is_recurrent, get_network(&best).has_time_constants()),
            (kind != "feed-forward", kind == "ctrnn")
        );
        assert_eq!(parse_controller(&ControllerFile::format_champion(&best, &plan)), best);
    }
}

#[test]
fn evolved_network_is_bit_identical_across_simd_widths() {
    let plan = load_plan(&format!(
        "population=8 neat.network=ctrnn neat.connectivity=minimal {HIGH_MUTATION_RATES}"
    ));
    let jobs: Vec<Job> = evolve_large_networks(&plan)
        .into_iter()
        .map(|controller| Job { controller, episodes: 0..19 })
        .collect();
    let run_episodes = |instruction_set| {
        let mut evaluator = create_evaluator(1);
        (evaluator.instruction_set, evaluator.traced) = (instruction_set, true);
        evaluator.evaluate(build_series(&plan.setup), &jobs, &|_| {}).unwrap()
    };
    let sets = InstructionSet::list_available();
    let scalar = run_episodes(sets[0]);
    for &set in &sets[1..] {
        assert!(run_episodes(set) == scalar, "{} differs", set.name);
    }
}

#[test]
fn initial_population_copies_start_from_network() {
    let (sandbox, text) = (
        Sandbox::new(),
        "kind: network
hidden: {hidden_0: {time_constant: 4, prox_0: 2.0625, right: 1}, hidden_1: {bias: -1, hidden_0: 3}}
outputs: {left: {hidden_1: 1.5}, right: {light_3: -20, left: 0.5}}",
    );
    sandbox.write("seed.yaml", text);
    let plan = load_plan(&format!(
        "population=10 neat.network=ctrnn {HIGH_MUTATION_RATES} start_from={}",
        sandbox.path("seed.yaml").display()
    ));
    assert!(plan.build_method().unwrap().ask(1).iter().all(|job| job.controller == parse_controller(text)));
    let best = evolve_large_networks(&plan).remove(0);
    assert!(
        best.check(plan.setup.interface()).is_ok()
            && best.count_weights() > parse_controller(text).count_weights()
    );
}

#[test]
fn unsupported_start_from_or_setting_is_rejected_with_cause() {
    let sandbox = Sandbox::new();
    for (terms, overrides, expected_texts) in [
        ("left: 1", "", &["`left` reads itself", "neat.network: recurrent"][..]),
        ("time_constant: 2", "", &["neat.network: ctrnn"]),
        ("time_constant: 90", "--set neat.network=ctrnn", &["neat.time_constant_limit", "90"]),
        ("prox_0: 31", "", &["neat.weight_limit", "`left`", "31"]),
        ("time_constant: 2", "--set method=hidden-layer", &["time constants"]),
        ("", "--set start_from=seek-and-avoid", &["start_from", "not from a state machine"]),
        ("", "--set neat.network=feedforward", &["Did you mean `feed-forward`"]),
        ("", "--set neat.add_node=2", &["neat", "`add_node` is 2"]),
    ] {
        sandbox.write("seed.yaml", format!("kind: network\noutputs: {{left: {{{terms}}}}}"));
        sandbox.assert_input_error(
            &format!("evolve --set method=neat --set start_from=seed.yaml {overrides}"),
            expected_texts,
        );
    }
}
