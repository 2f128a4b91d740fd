//! `esmac explain`, and the robustness table.

use serde_json::Value;

use crate::support::{Sandbox, format_special_names_machine};

const GRAB_CONTROLLER_PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/test/data/grab-and-insert.yaml");

fn explain(controller: &str) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write("controller.yaml", controller);
    sandbox.run_json("explain controller.yaml --episodes 32")
}

fn list_state_values<'a>(explanation: &'a Value, key: &str) -> Vec<&'a str> {
    explanation["states"]
        .as_array()
        .unwrap()
        .iter()
        .map(|state| state[key].as_str().unwrap_or_default())
        .collect()
}

#[test]
fn arm_states_are_labeled_by_behavior_in_visit_order() {
    let mut numbered = std::fs::read_to_string(GRAB_CONTROLLER_PATH).unwrap();
    for (name, number) in [("reach", 3), ("lift", 0), ("carry", 2), ("seat", 1)] {
        numbered = numbered.replace(name, &format!("state_{number}"));
    }
    let explanation = explain(&numbered);
    let labels = list_state_values(&explanation, "label");
    assert_eq!([labels[0], labels[1], labels[3]], ["reach", "lift", "insert"]);
    assert!(labels[2].ends_with("carry"), "{labels:?}");
    assert_eq!(
        explanation["size"],
        serde_json::json!({"states": 4, "conditions": 3, "weights": 9, "total": 16})
    );
    let lift = &explanation["states"][1];
    assert_eq!(
        (&lift["ways"][0]["times_per_episode"], &lift["laws"][2]),
        (&1.0.into(), &"z = tanh(1)".into())
    );
    assert!(explanation["whole"]["success_rate"] == 1.0 && lift["without"]["success_rate"] == 0.0);
}

#[test]
fn state_that_persists_after_cue_is_reported_as_memory() {
    let explanation = explain(
        "task: cued-choice
states:
  state_0: {outputs: {left: {bias: 5}, right: {bias: -4, light_0: 19}}, transitions: [{to: state_1, when: cue > 0.5}]}
  state_1: {outputs: {left: {bias: 5}, right: {bias: -4, light2_0: 19}}}",
    );
    assert_eq!(list_state_values(&explanation, "label"), ["seek-light", "seek-light2"]);
    let memories = list_state_values(&explanation, "memory");
    assert!(memories[0].is_empty() && memories[1].contains("cue > 0.5"), "{memories:?}");
    assert!(
        list_state_values(&explanation, "behaviour")
            .iter()
            .all(|description| !description.contains("obstacles"))
    );
    let alone = explanation["states"][1]["alone"]["success_rate"].as_f64().unwrap();
    assert!((0.2..0.8).contains(&alone) && explanation["whole"]["success_rate"] == 1.0);
}

#[test]
fn only_provably_constant_conditions_are_flagged() {
    for (when, verdict) in [
        ("prox_0 > 1", "never"),
        ("prox_0 > 0.6 and light_0 > 0 and prox_0 < 0.4", "never"),
        ("steps_in_state > 3 and steps_in_state < 4", "never"),
        ("prox_0 == 0.5 and prox_0 == 0.52", "never"),
        ("max(light) >= 0", "always"),
        ("prox_0 < 0.5 or prox_0 >= 0.5", "always"),
        ("(prox_0 < 0.5 and prox_1 < 0.5) or prox_0 > 0.4 or prox_1 > 0.4", "always"),
        ("prox_0 < 0.5 or prox_0 > 0.5", ""),
        ("prox_0 >= 1", ""),
        ("prox_0 == 0.5 and prox_0 == 0.508", ""),
        ("prox_0 > 0.5 and prox_0 < 0.5001", ""),
    ] {
        let flags =
            explain(&format!("states: {{a: {{transitions: [{{to: b, when: {when}}}]}}, b: {{}}}}"))["flags"]
                .to_string();
        assert_eq!(flags.contains("is never true"), verdict == "never", "{when}: {flags}");
        assert_eq!(flags.contains("is always true"), verdict == "always", "{when}: {flags}");
        assert_eq!(flags.contains("`b` can never be reached"), verdict == "never", "{when}: {flags}");
        assert!(flags.contains(if verdict == "never" { "`a` has no way out" } else { "`b` has no way out" }));
    }
    let far =
        explain("{mode: ik-velocity, states: {a: {transitions: [{to: b, when: to_drop_x > 5}]}, b: {}}}");
    assert!(!far["flags"].to_string().contains("never"), "an arm's inputs are not clamped");
}

#[test]
fn oscillation_is_flagged_and_parallel_transitions_are_counted_separately() {
    let outgoing = "[{to: b, when: prox_0 > 0.9}, {to: b, when: steps_in_state > 1}]";
    let explanation = explain(&format!(
        "states: {{a: {{transitions: {outgoing}}}, b: {{transitions: [{{to: a, when: always}}]}}}}"
    ));
    assert!(explanation["flags"].to_string().contains("flicker between `a` and `b`"));
    let transitions = &explanation["states"][0]["ways"];
    assert_eq!([&transitions[0]["times_per_episode"], &transitions[1]["times_per_episode"]], [0.0, 200.0]);
}

#[test]
fn explain_supports_networks_teams_selectors_and_external_tasks() {
    let network = explain("{kind: network, hidden: {h: {prox_0: 2}}, outputs: {left: {bias: 1, h: -2}}}");
    assert_eq!(
        network["states"][0]["laws"],
        serde_json::json!(["h = tanh(2 prox_0)", "left = tanh(1 - 2 h)", "right = 0"])
    );
    let team = explain(
        "{mode: ik-velocity, kind: team, design: input-grounded,
          networks: {network_0: {outputs: {x: {to_drop_x: 1}, y: {to_drop_y: 1}}}, network_1: {outputs: {z: {to_drop_z: 0.3}}}},
          planner: {outputs: {network_0: {horizontal(to_drop): 1}, network_1: {bias: 0.01}}}}",
    );
    assert_eq!(list_state_values(&team, "label"), ["carry", "insert"]);
    assert_eq!(team["planner"][1], "insert = tanh(0.01)");
    assert!(team["whole"]["success_rate"] == 1.0 && team["states"][1]["alone"]["success_rate"] == 0.0);
    let selector = explain("states: {a: {selector: {a: {}, b: {bias: 1}}}, b: {}}");
    assert_eq!(selector["states"][0]["laws"][3], "vote for b = 1");
    let external = explain(
        "{task: {external: {name: t, inputs: {a: [0, 1]}, outputs: [u]}}, states: {s: {outputs: {u: {a: 2}}}}}",
    );
    assert!(external["whole"].is_null() && external["states"][0]["laws"][0] == "u = tanh(2 a)");
}

#[test]
fn terminal_escape_sequences_in_names_are_not_printed() {
    let sandbox = Sandbox::new();
    sandbox.write("odd.yaml", format_special_names_machine());
    for command in ["explain", "evaluate"] {
        let text = sandbox.run_checked(&format!("{command} odd.yaml --episodes 1"));
        assert!(text.contains("</script><img src=x>") && !text.contains('\u{1b}'));
    }
}

#[test]
fn robustness_table_shows_loss_only_for_relevant_faults() {
    let sandbox = Sandbox::new();
    let list_success_rates = |result: &Value, fault: &str| -> Vec<f64> {
        let group =
            result["robustness"]["groups"].as_array().unwrap().iter().find(|group| group["fault"] == fault);
        group.unwrap()["cases"]
            .as_array()
            .unwrap()
            .iter()
            .map(|case| case["success_rate"].as_f64().unwrap())
            .collect()
    };
    sandbox.write("world.yaml", "lights: [{at: [2, 0]}]");
    sandbox.write("one.yaml", "{worlds: world.yaml, noise: 0.05, states: {a: {outputs: {left: {bias: 5}, right: {bias: -4, light_0: 19}}}}}");
    let wheeled = sandbox.run_json("evaluate one.yaml --robustness --episodes 32");
    for fault in ["stuck sensor", "random sensor"] {
        let harmful: Vec<usize> = (0..24)
            .filter(|&input| {
                list_success_rates(&wheeled, fault)[input] < wheeled["success_rate"].as_f64().unwrap()
            })
            .collect();
        assert_eq!(harmful, [12], "{fault}");
    }
    let arm = sandbox.run_json("evaluate line-up-and-seat --robustness --episodes 32");
    let [joints, noises, latencies] =
        ["malfunctioning joint", "sensor noise", "latency"].map(|fault| list_success_rates(&arm, fault));
    assert!(joints.len() == 7 && noises[0] == 1.0 && noises[5] < 0.9 && latencies[3] < 0.9, "{arm}");
    assert!(sandbox.run_checked("evaluate line-up-and-seat --robustness --episodes 1").contains("joint 7"));
}

#[test]
fn statistics_cover_every_episode_of_a_task_without_a_fixed_length() {
    let sandbox = Sandbox::new();
    let open_worlds = "{lights: [{at: [1.5, 0]}]}, ".repeat(249);
    sandbox.write(
        "rare.yaml",
        format!(
            "task: go-to-goal
worlds: [{open_worlds}{{lights: [{{at: [3, 0]}}], obstacles: [{{box: [0.1, 2], at: [1, 0]}}]}}]
states:
  go: {{outputs: {{left: {{bias: 1}}, right: {{bias: 1}}}}, transitions: [{{to: turn, when: prox_0 > 0.5}}]}}
  turn: {{outputs: {{left: {{bias: -1}}, right: {{bias: 1}}}}}}"
        ),
    );
    let explanation = sandbox.run_json("explain rare.yaml --episodes 1250");
    assert_eq!(explanation["states"][0]["ways"][0]["times_per_episode"], 1.0 / 250.0);
    let text = sandbox.run_checked("explain rare.yaml");
    assert!(text.contains("(0.004 times an episode)") && text.contains("success 99.6%"), "{text}");
    for output in [
        text,
        sandbox.run_checked("export rare.yaml --to c"),
        sandbox.run_checked("export rare.yaml --to svg"),
    ] {
        assert!(output.contains("pins left") && !output.contains("ever drove"), "{output}");
    }
}

#[test]
fn selector_switch_in_the_first_step_is_counted() {
    let explanation = explain("states: {a: {selector: {a: {}, b: {bias: 1}}}, b: {}}");
    assert_eq!(explanation["states"][0]["ways"][0]["times_per_episode"], 1.0);
}

#[test]
fn formula_omits_only_terms_that_do_not_affect_score() {
    // No obstacle is in sight, so the proximity weights have no effect. The small weight on the cue decides.
    let explanation = explain(
        "task: cued-choice
noise: 0
worlds: [{lights: [{at: [2, 1]}, {at: [2, -1]}]}]
kind: network
hidden: {memory: {bias: -0.5, cue: 4, memory: 5, prox_0: 9, prox_1: 9, prox_2: 9, prox_3: 9, prox_4: 9, prox_5: 9, prox_6: 4.2, prox_7: 4.3, prox_8: 0.1}}
outputs: {left: {bias: 2}, right: {bias: 2, memory: -3}}",
    );
    let formula = explanation["states"][0]["laws"][0].as_str().unwrap();
    assert!(formula.contains("4 cue") && formula.contains("9 prox_5"), "{formula}");
    assert!(formula.ends_with("+ 3 minor terms)") && !formula.contains("prox_6"), "{formula}");
}

#[test]
fn formula_shows_every_term_that_was_not_measured() {
    let list =
        |value: &str| (0..30).map(|index| format!("in_{index}: {value}")).collect::<Vec<_>>().join(", ");
    let (inputs, weights) = (list("[0, 1]"), list("0.5"));
    let sandbox = Sandbox::new();
    let task = format!("task: {{external: {{name: t, inputs: {{{inputs}}}, outputs: [u]}}}}");
    sandbox.write("long.yaml", format!("{task}\nstates: {{s: {{outputs: {{u: {{{weights}}}}}}}}}"));
    for command in ["explain long.yaml", "export long.yaml --to svg", "export long.yaml --to dot"] {
        assert_eq!(sandbox.run_checked(command).matches("0.5 in_").count(), 30, "{command}");
    }
}

#[test]
fn reported_distance_is_mean_per_state_visit() {
    // 1 s at 0.5 m/s towards the light, and then 1 s back. Each reversal loses 0.06 m.
    let state = |bias, next| {
        format!(
            "{{outputs: {{left: {{bias: {bias}}}, right: {{bias: {bias}}}}}, transitions: [{{to: {next}, when: steps_in_state > 9}}]}}"
        )
    };
    let states = format!("states: {{out: {}, back: {}}}", state(9, "back"), state(-9, "out"));
    let explanation = explain(&format!("worlds: [{{lights: [{{at: [4, 0]}}]}}]\n{states}"));
    let expected = [
        "drives forward and ends up 0.44 m nearer to `light` per visit",
        "drives backwards and ends up 0.44 m farther from `light` per visit",
    ];
    assert_eq!(list_state_values(&explanation, "behaviour"), expected);
}

#[test]
fn state_is_described_as_steering_only_if_light_input_causes_rotation() {
    for (left, right, is_steering) in [
        ("bias: 9", "bias: 9", false),
        ("bias: 1, light_0: 2", "bias: 1, light_0: 2", false),
        ("bias: 20, light_11: 1", "bias: 20, light_0: 1", false),
        ("bias: 0.2, light_0: 0.03", "bias: 0.2, light_11: 0.03", false),
        ("bias: 0.3, light_10: 2", "bias: 0.3, light_1: 2", true),
    ] {
        let outputs = format!("{{left: {{{left}}}, right: {{{right}}}}}");
        let explanation = explain(&format!(
            "{{task: go-to-goal, worlds: [{{lights: [{{at: [3, 0.1]}}]}}], states: {{state_0: {{outputs: {outputs}}}}}}}"
        ));
        let behaviour = list_state_values(&explanation, "behaviour")[0];
        assert_eq!(behaviour.contains("steers towards"), is_steering, "{outputs}: {behaviour}");
        assert_eq!(list_state_values(&explanation, "label") == ["seek-light"], is_steering, "{outputs}");
    }
}

#[test]
fn motion_description_matches_outputs() {
    let describe = |controller: &str| list_state_values(&explain(controller), "behaviour")[0].to_owned();
    let creeping = "{worlds: [{lights: [{at: [4, 0]}]}], states: {a: {outputs: {left: {bias: 0.04}, right: {bias: 0.04}}}}}";
    assert!(describe(creeping).starts_with("drives forward"));
    assert_eq!(describe("{task: reach, mode: ik-velocity, states: {a: {}}}"), "hardly moves");
    let last_step = "states: {a: {transitions: [{to: b, when: steps_in_state > 598}]}, b: {}}";
    assert_eq!(
        list_state_values(&explain(last_step), "behaviour")[1],
        "is active only in an episode's last step"
    );
}

#[test]
fn builtin_example_succeeds_and_needs_both_states() {
    let explanation = Sandbox::new().run_json("explain seek-and-avoid");
    let get_rate = |score: &Value| score["success_rate"].as_f64().unwrap();
    assert!(get_rate(&explanation["whole"]) > 0.9, "{explanation}");
    assert!((0..2).all(|state| get_rate(&explanation["states"][state]["alone"]) < 0.5), "{explanation}");
}
