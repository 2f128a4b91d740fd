//! Tasks that users compose, declare or write in Rust.

use esmac::episode::Outcome;
use serde_json::Value;

use crate::support::{
    Sandbox, build_example_command, format_constant_controller, get_stderr, parse_steps, parse_world,
    run_episodes,
};

const FAST_ROBOT: &str = "{radius: 0.1, axle: 0.16, max_speed: 0.2, max_acceleration: 100}";

fn run_composed_task(task: &str, world_text: &str, controller: &str) -> Outcome {
    run_episodes(&format!("{{composed: {{{task}}}}}"), FAST_ROBOT, parse_world(world_text), controller, 1)
        .remove(0)
}

fn assert_near(actual: &[f32], expected: &[f32]) {
    assert!(
        actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.012),
        "{actual:?}"
    );
}

#[test]
fn score_is_the_weighted_sum_of_the_terms() {
    let task = "seconds: 10, score: {distance: -1, speed: 10, clearance: 3, smoothness: 2, collisions: -5}";
    let corridor = "obstacles: [{box: [20, 0.2], at: [0, 0.5]}]\nlights: [{at: [5, 0]}]";
    let Outcome { verdict, state_steps, .. } =
        run_composed_task(task, corridor, &format_constant_controller(9.0, 9.0));
    assert_near(&verdict.measures, &[0.0, 3.02, 4.01, 0.0, 0.198, 0.3, 0.995]);
    assert_near(&[verdict.score], &[-4.01 + 1.98 + 0.9 + 1.99]);
    assert_eq!((verdict.success, state_steps.to_vec()), (false, vec![100]));
}

#[test]
fn zones_count_only_in_their_order_and_the_ring_points_to_the_next() {
    let run = |zones| {
        run_composed_task(
            &format!("seconds: 30, zones: {zones}, score: {{zones: 1}}"),
            "{}",
            &format_constant_controller(9.0, 9.0),
        )
    };
    let in_order = run("[{at: [1, 0]}, {at: [2, 0], radius: 0.11}]");
    assert_eq!((in_order.verdict.score, in_order.verdict.success, in_order.count_steps()), (2.0, true, 96));
    let reversed = run("[{at: [2, 0]}, {at: [1, 0]}]");
    assert_eq!((reversed.verdict.score, reversed.verdict.success, reversed.count_steps()), (1.0, false, 300));
    let ahead_and_behind =
        |step: usize| [12, 17].map(|input| parse_steps(&reversed)[step].inputs[input] > 0.5);
    assert_eq!([ahead_and_behind(70), ahead_and_behind(100)], [[true, false], [false, true]]);
}

#[test]
fn early_collision_keeps_distance_cost_and_ends_rewards() {
    let blocked = "obstacles: [{box: [0.1, 0.2], at: [0.35, 0]}]\nlights: [{at: [5, 0]}]";
    let crash = run_composed_task(
        "seconds: 10, score: {distance: -1, collisions: -2}",
        blocked,
        &format_constant_controller(9.0, 9.0),
    );
    assert_near(&crash.verdict.measures, &[1.0, 4.8, 4.811, 0.0, 0.02, 0.011, 0.11]);
    assert_near(&[crash.verdict.score], &[-6.811]);
}

#[test]
fn reversing_at_every_step_is_not_smooth_and_without_a_target_there_is_no_light_ring() {
    let jitter = "states:
      a: {outputs: {left: {bias: 9}, right: {bias: 9}}, transitions: [{to: b, when: always}]}
      b: {outputs: {left: {bias: -9}, right: {bias: -9}}, transitions: [{to: a, when: always}]}";
    let outcome = run_composed_task("score: {smoothness: 1}", "lights: [{at: [1, 1]}]", jitter);
    assert!(outcome.verdict.success && outcome.verdict.score < 0.05);
    assert_eq!(outcome.trace.len(), 600 * (4 + 12 + 2));
}

#[test]
fn invalid_task_is_rejected() {
    let sandbox = Sandbox::new();
    let external = |keys| format!("{{external: {{name: mine, {keys}}}}}");
    let cases: [(String, &[&str]); 10] = [
        ("{composed: {score: {collisions: 5}}}".into(), &["reward a collision"]),
        ("{composed: {score: {}}}".into(), &["every weight is 0"]),
        ("{composed: {score: {sped: 1}}}".into(), &["Did you mean `speed`"]),
        ("{composed: {seconds: -1, score: {speed: 1}}}".into(), &["`seconds` is -1"]),
        ("{}".into(), &["`composed` or `external`"]),
        (external("inputs: {bias: [0, 1]}, outputs: [a]"), &["`bias`"]),
        (external("inputs: {a b: [0, 1]}, outputs: [c]"), &["`a b`"]),
        (external("inputs: {a: [0, 1]}, outputs: [b]") + "\nmode: ik-velocity", &["`mode` does not apply"]),
        (
            external("inputs: {a: [0, 1]}, outputs: [b]") + "\nworlds: clutter\nstart: {at: [1e9, 0]}",
            &["start"],
        ),
        (
            external("inputs: {a: [0, 1]}, outputs: [b]") + "\nsimulator: builtin",
            &["`mine` runs only on the simulator `external`"],
        ),
    ];
    for (task, expected_texts) in cases {
        sandbox.write("mine.yaml", format!("task: {task}"));
        sandbox.assert_input_error("evolve mine.yaml", &[&["mine.yaml"], expected_texts].concat());
    }
    sandbox.assert_input_error(
        concat!("evolve '", env!("CARGO_MANIFEST_DIR"), "/examples/thermostat.yaml'"),
        &["evolve.launch.py"],
    );
}

#[test]
fn example_task_is_evolved_and_its_champion_evaluated() {
    let sandbox = Sandbox::new();
    let run = |arguments: &str| -> Value {
        let output = build_example_command("docking")
            .args(arguments.split(' '))
            .current_dir(sandbox.path(""))
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", get_stderr(&output));
        serde_json::from_slice(&output.stdout).unwrap()
    };
    let evolved = run(
        "evolve --set task=docking --set worlds=null --set generations=90 --set population=48 --out run --json",
    );
    assert!(evolved["fitness"].as_f64().unwrap() > -0.6, "{evolved}");
    assert_eq!(run("evaluate run/champion.yaml --json")["fitness"], evolved["fitness"]);
    sandbox.assert_input_error("evaluate run/champion.yaml", &["unknown task `docking`"]);

    let docked = "lights: [{at: [-0.5, 0]}]\nstart: {at: [0, 0], yaw: 0}\n";
    sandbox.write("still.yaml", format_constant_controller(0.0, 0.0));
    sandbox.write("open.yaml", docked);
    sandbox.write("wall.yaml", format!("{docked}obstacles: [{{box: [0.05, 4], at: [-0.3, 0]}}]"));
    for (world, expected) in [("open", 1.0), ("wall", 0.0)] {
        let result = run(&format!("evaluate still.yaml --task docking --world {world}.yaml --json"));
        assert_eq!(result["success_rate"], expected, "{world}");
    }
}
