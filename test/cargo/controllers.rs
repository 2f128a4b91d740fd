use esmac::common::seed::Seed;
use esmac::controller::{Condition, Controller, RunningController};

use crate::support::{Sandbox, load_default_setup, parse_controller};

/// The state and outputs after each step, with the first inputs as given and the rest 0.
fn run_steps(machine: &Controller, seed: u64, steps: &[&[f32]]) -> Vec<(String, [f32; 2])> {
    let mut running = RunningController::start(0.0_f32, machine, &[Seed(seed)]);
    let step = |first: &&[f32]| {
        let (mut inputs, mut outputs) = ([0.0; 24], [0.0; 2]);
        inputs[..first.len()].copy_from_slice(first);
        let state = running.step(&inputs, &mut outputs, true);
        (machine.list_state_names()[state as usize].to_owned(), outputs)
    };
    steps.iter().map(step).collect()
}

fn evaluate_condition(condition: &str, inputs: &[f32]) -> bool {
    Condition::parse(condition, load_default_setup().interface()).unwrap().evaluate(inputs, 0.0, true)
}

#[test]
fn step_takes_one_transition_before_computing_outputs() {
    let machine = parse_controller(
        "states:
           a: {outputs: {left: {bias: 1}}, transitions: [{to: b, when: prox_0 > 0.5}]}
           b: {outputs: {right: {bias: 0.25, prox_0: -1}}, transitions: [{to: c, when: always}]}
           c: {}",
    );
    let expected = [("a", [1.0_f32, 0.0]), ("b", [0.0, -0.5]), ("c", [0.0, 0.0])];
    for ((state, outputs), (name, sums)) in
        run_steps(&machine, 0, &[&[0.5], &[0.75], &[]]).iter().zip(expected)
    {
        assert_eq!(state, name);
        assert!(outputs.iter().zip(sums).all(|(output, sum)| (output - sum.tanh()).abs() < 1e-6));
    }
}

#[test]
fn ties_select_first_transition_or_sample_uniformly() {
    let counts = |ties: &str| {
        let machine = parse_controller(&format!(
            "ties: {ties}\nstates:\n  a: {{transitions: [{{to: b, when: never}}, {{to: c, when: always}}, \
             {{to: d, when: always}}, {{to: b, when: prox_0 > 0}}, {{to: e, when: always}}]}}\n  b:\n  c:\n  d:\n  e:\n"
        ));
        ["a", "b", "c", "d", "e"]
            .map(|name| (0..3000).filter(|&seed| run_steps(&machine, seed, &[&[]])[0].0 == name).count())
    };
    assert_eq!(counts("first"), [0, 0, 3000, 0, 0]);
    let random = counts("random");
    assert!(
        random[..2] == [0, 0] && random[2..].iter().all(|count| (900..1100).contains(count)),
        "{random:?}"
    );
}

#[test]
fn comparisons_are_strict_and_equal_means_within_0_005() {
    assert!(!evaluate_condition("prox_0 > 0.5", &[0.5]) && !evaluate_condition("prox_0 < 0.5", &[0.5]));
    assert!(evaluate_condition("prox_0 >= 0.5", &[0.5]) && evaluate_condition("prox_0<=5e-1", &[0.5]));
    assert!(
        evaluate_condition("prox_0 == 0.5", &[0.504])
            && evaluate_condition("prox_0 == 0.5", &[0.496])
            && !evaluate_condition("prox_0 == 0.5", &[0.506])
    );
}

#[test]
fn and_has_higher_precedence_than_or() {
    let inputs = [1.0, 0.0, 0.0];
    assert!(evaluate_condition("prox_0 > 0 or prox_1 > 0 and prox_2 > 0", &inputs));
    assert!(!evaluate_condition("(prox_0 > 0 OR prox_1 > 0) AND prox_2 > 0", &inputs));
}

#[test]
fn condition_can_reduce_input_group() {
    let mut inputs = [0.1; 24];
    (inputs[3], inputs[23]) = (0.9, 0.7);
    assert!(evaluate_condition("max(prox) == 0.9 and max( light ) == 0.7 and min(light) == 0.1", &inputs));
    assert!(
        evaluate_condition("mean(light) == 0.15", &inputs)
            && !evaluate_condition("max(light) > 0.8", &inputs)
    );
}

#[test]
fn steps_in_state_counts_active_steps() {
    let machine = parse_controller(
        "states:
           a: {transitions: [{to: b, when: steps_in_state >= 2}]}
           b: {transitions: [{to: a, when: steps_in_state >= 3}]}",
    );
    let states: String = run_steps(&machine, 0, &[&[][..]; 11]).into_iter().map(|(state, _)| state).collect();
    assert_eq!(states, "aabbbaabbba");
}

#[test]
fn selector_takes_the_highest_vote_and_on_a_tie_the_first() {
    let machine = parse_controller(
        "states:\n  a: {selector: {a: {bias: -0.5}, b: {bias: -1, prox_0: 1}, c: {bias: -1, prox_1: 1}}}\n  b:\n  c:",
    );
    let next = |inputs: &[f32]| run_steps(&machine, 0, &[inputs]).remove(0).0;
    assert_eq!([next(&[0.2, 0.2]), next(&[0.6, 0.9]), next(&[0.9, 0.9]), next(&[0.5])], ["a", "c", "b", "a"]);
}

#[test]
fn network_evaluates_nodes_in_order_and_delays_recurrent_inputs() {
    let network = parse_controller(
        "kind: network\nhidden: {h: {bias: 0.1, prox_0: 2, right: 1}}\noutputs: {right: {h: -1.5}}",
    );
    let mut right = 0.0;
    for (_, outputs) in run_steps(&network, 0, &[&[0.25][..]; 3]) {
        right = (-1.5 * (0.6_f32 + right).tanh()).tanh();
        assert!(outputs[0] == 0.0 && (outputs[1] - right).abs() < 1e-5);
    }
}

#[test]
fn network_with_sparse_weights_reads_correct_inputs() {
    let network = parse_controller(
        "kind: network\noutputs: {left: {prox_1: 1, prox_2: -2, prox_4: 4}, right: {prox_0: 1, left: 1}}",
    );
    let [left, right] = run_steps(&network, 0, &[&[0.5, 0.1, 0.2, 0.9, 0.3, 0.7]])[0].1;
    assert!((left - 0.9_f32.tanh()).abs() < 1e-5 && (right - (0.5 + left).tanh()).abs() < 1e-5);
}

#[test]
fn time_constant_gives_first_order_response() {
    let network =
        parse_controller("kind: network\noutputs: {left: {time_constant: 4, bias: 1}, right: {bias: 1}}");
    for (step, (_, [slow, instant])) in (1..).zip(run_steps(&network, 0, &[&[][..]; 12])) {
        assert!((slow - instant * (1.0 - 0.75_f32.powi(step))).abs() < 1e-6, "step {step}");
    }
}

#[test]
fn time_constant_below_one_step_or_in_a_state_is_rejected() {
    let sandbox = Sandbox::new();
    for (text, expected_text) in [
        ("kind: network\noutputs: {left: {time_constant: 0.5}}", "time constant of `left` is 0.5"),
        ("kind: network\nhidden: {h: {time_constant: .nan}}", "time constant of `h` is NaN"),
        ("states: {go: {outputs: {left: {time_constant: 2}}}}", "unknown input `time_constant`"),
    ] {
        sandbox.write("bad.yaml", text);
        sandbox.assert_input_error("evaluate bad.yaml", &[expected_text]);
    }
}

#[test]
fn node_named_time_constant_is_read_like_any_other() {
    let left = |name: &str| {
        let text =
            format!("kind: network\nhidden: {{{name}: {{bias: 1}}}}\noutputs: {{left: {{{name}: 2}}}}");
        run_steps(&parse_controller(&text), 0, &[&[]])[0].1[0]
    };
    assert!(left("time_constant") == left("other") && left("other") > 0.9);
}

#[test]
fn thesis_seed_solves_every_training_scenario_and_switches_in_all_but_the_first() {
    let sandbox = Sandbox::new();
    for number in 1..=4 {
        let result = sandbox
            .run_json(&format!("evaluate thesis-seed --world scenario-{number} --noise 0 --episodes 1"));
        assert_eq!(result["success_rate"], 1.0, "scenario {number}");
        assert_eq!(result["state_share"]["go_to_light"] == 1.0, number == 1);
    }
}
