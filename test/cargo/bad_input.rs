//! Bad input exits with 2, names the file and the cause, and writes nothing.

use crate::support::Sandbox;

fn assert_rejected(command: &str, cases: &[(&str, &[&str])]) {
    for (text, expected_texts) in cases {
        let sandbox = Sandbox::new();
        sandbox.write("bad.yaml", text);
        sandbox.write("uses.yaml", "worlds: [bad.yaml]");
        sandbox.assert_input_error(command, &[expected_texts, &["bad.yaml"][..]].concat());
    }
}

#[test]
fn invalid_experiments_are_rejected() {
    assert_rejected(
        "evolve bad.yaml",
        &[
            ("task: phototaxis\npopulaton: 5", &["line 2", "`populaton`", "Did you mean `population`?"]),
            ("thesis:\n  state: 2", &["line 2", "thesis", "Did you mean `states`?"]),
            ("task: fototaxis", &["`fototaxis`", "`phototaxis`"]),
            ("method: magic", &["`magic`", "standard"]),
            ("worlds: [senario-1]", &["`senario-1`", "`scenario-1`"]),
            ("worlds: [gone.yaml]", &["gone.yaml", "No such file"]),
            ("worlds: []", &["number of worlds"]),
            ("noise: .nan", &["`noise` is NaN"]),
            ("thesis: {weight_step: .nan}", &["`weight_step` is NaN"]),
            ("thesis: {weight_perturb: 0.95}", &["`weight_perturb` + `weight_redraw`"]),
            ("population: 1", &["`population` is 1"]),
            ("population: 100000\nepisodes: 100000", &["`population` x `episodes`"]),
            ("generations: -1", &["generations", "line 1"]),
            ("esmac: {epoch: 1}", &["esmac", "`epoch` is 1"]),
            ("broken_sensors: {stuck: 20, random: 20}", &["broken sensors is 40"]),
            ("start: {at: [1, 2.5]}", &["start", "inside obstacles[4]"]),
            ("task: foraging\nworlds: scenario-1", &["scenario-1", "needs 2"]),
            ("start_from: {states: {a: {outputs: {left: {cue: 1}}}}}", &["start_from", "`cue`"]),
            (
                "start_from: {kind: network, outputs: {left: {bias: 1}}}",
                &["start_from", "only from a machine"],
            ),
            ("gazebo_generations: 2", &["`staged`"]),
            ("seed: 1\nseed: 2", &["duplicate", "seed"]),
            ("format: 2", &["format 2"]),
            ("task: [", &["line"]),
            ("", &["empty"]),
        ],
    );
}

#[test]
fn invalid_worlds_are_rejected() {
    let cases: &[(&str, &[&str])] = &[
        (
            "lights: [{at: [1, 1]}]\nobstacles: [{box: [1, 1], at: [0.55, 0]}]",
            &["start", "inside obstacles[0]"],
        ),
        (
            "lights: [{at: [1, 1]}]\nobstacles: [{cylinder: 9, at: [{uniform: [-8, 8]}, 0]}]",
            &["inside obstacles[0]"],
        ),
        ("obstacles: [{box: [1, .nan], at: [3, 0]}]", &["obstacles[0]", "NaN"]),
        ("obstacles: [{box: [1, NaN], at: [3, 0]}]", &["obstacles[0]", "NaN"]),
        ("obstacles: [{cylinder: -1, at: [3, 0]}]", &["obstacles[0]", "radius is -1"]),
        ("obstacles: [{at: [3, 0]}]", &["`box` or `cylinder`"]),
        ("obstacles:\n  - {box: [1, 1], at: [3, 0], heigth: 1}", &["line 2", "Did you mean `height`?"]),
        ("lights: [{at: [1e300, 0]}]", &["lights[0]", "must be from -1000 to 1000"]),
        ("start: {yaw: {uniform: [2, 1]}}", &["start", "lower bound first"]),
        ("start: {yaw: {normal: [2, 1]}}", &["`normal`", "uniform"]),
        ("lights: [{at: [1, 0]}]\nspacing: {light_to_start: 2}", &["`spacing`"]),
        ("lights: [{at: [1, 0]}]\nobstacles: [{cylinder: 1, at: [3, 0], clearance: 1.5}]", &["`clearance`"]),
        ("obstacles: []", &["lights", "needs 1"]),
    ];
    assert_rejected("evolve uses.yaml", cases);
    assert_rejected("evaluate seek-and-avoid --world bad.yaml --trace steps.csv", cases);
    assert_rejected("export bad.yaml --to sdf --out bad.sdf", &cases[..cases.len() - 1]);
}

#[test]
fn invalid_controllers_are_rejected() {
    let format_controller =
        |condition: &str| format!("states: {{a: {{transitions: [{{to: a, when: {condition}}}]}}}}");
    let expanding_condition = ["(prox_0 > 0 or prox_1 > 0)"; 40].join(" and ");
    assert_rejected(
        "evaluate bad.yaml --trace steps.csv",
        &[
            (
                "states: {seek: {transitions: [{to: seak, when: always}]}}",
                &["state `seek`", "unknown state `seak`"],
            ),
            ("start: b\nstates: {a: {}}", &["start", "unknown state `b`"]),
            ("mode: ik-velocity\nrobot: arm\nstates: {a: {}}", &["robot", "`arm`", "iiwa14"]),
            ("states: {a: {outputs: {left: {prox_12: 1}}}}", &["unknown input `prox_12`"]),
            ("states: {a: {outputs: {lft: {bias: 1}}}}", &["unknown output `lft`", "`left`"]),
            ("states: {a: {outputs: {left: {prox_1: .nan}}}}", &["`prox_1` in `left` is NaN"]),
            ("states: {a: {outputs: {left: {bias: 1, bias: 2}}}}", &["duplicate", "bias"]),
            ("states:\n  a: {output: {}}", &["line 2", "Did you mean `outputs`?"]),
            ("states: {}", &["number of states is 0"]),
            ("noise: 7\nstates: {a: {}}", &["`noise` is 7"]),
            ("kind: network\nhidden: {prox_0: {}}", &["cannot be named `prox_0`"]),
            ("kind: network\nstates: {a: {}}", &["`kind: state-machine`"]),
            ("states: {a: {selector: {a: {}}, transitions: [{to: a, when: always}]}}", &["only one"]),
            (&format_controller("max(lights) > 1"), &["Did you mean `light`?"]),
            (&format_controller("sum(light) > 1"), &["`sum`", "max, min, mean"]),
            ("kind: spaceship", &["`spaceship`"]),
            (&format_controller("prox_0 > NaN"), &["finite number", "`NaN`"]),
            (&format_controller("prox_0 = 1"), &["==", "`=`"]),
            (&format_controller("prox_0 > 1 and"), &["ends"]),
            (&format_controller("ligth_0 > 1"), &["Did you mean `light_0`?"]),
            (&format_controller(&"(".repeat(5000)), &["depth of parentheses"]),
            (&format_controller(&expanding_condition), &["number of comparisons"]),
            (&"#".repeat(5 << 20), &["4 MiB"]),
        ],
    );
}

#[test]
fn invalid_studies_are_rejected() {
    assert_rejected(
        "compare bad.yaml",
        &[
            ("method: [esmac]", &["line 1", "Did you mean `methods`?"]),
            ("methods: [esmac, stndard]", &["variant `stndard`", "`standard`"]),
            ("methods: [esmac, esmac]", &["twice"]),
            ("seeds: 3", &["`methods` and `variants` is 0"]),
            ("variants: {rich: {generations: 9999}}", &["variant `rich`", "must equal"]),
            ("variants: {odd: {select_on: score}}", &["variant `odd`", "`select_on`"]),
            ("methods: [esmac]\ntests: {far: {worlds: gone.yaml}}", &["test `far`", "gone.yaml"]),
        ],
    );
}

#[test]
fn invalid_arguments_are_rejected() {
    let sandbox = Sandbox::new();
    sandbox.assert_input_error("evolve fototaxis", &["unknown experiment `fototaxis`", "`phototaxis`"]);
    sandbox.assert_input_error("evolve --set generatons=3", &["generatons=3", "Did you mean `generations`?"]);
    sandbox.assert_input_error("evolve --set generations", &["KEY=VALUE"]);
    sandbox.assert_input_error("evolve --set seed.x=1", &["seed.x=1"]);
    sandbox.assert_input_error("evolve --set noise=.nan", &["noise=.nan", "NaN"]);
    sandbox.assert_input_error("evolve --simulator webots", &["`webots`", "builtin, gazebo, staged"]);
    sandbox.assert_input_error("evolve --threads 0", &["threads is 0"]);
    sandbox.assert_input_error("evaluate gone.yaml", &["gone.yaml", "No such file"]);
    sandbox.assert_input_error("evaluate seek-and-avoid --noise NaN", &["--noise", "NaN"]);
    sandbox.assert_input_error("evaluate seek-and-avoid --episodes 0", &["--episodes is 0"]);
    sandbox.assert_input_error("evaluate seek-and-avoid --task juggling", &["`juggling`"]);
}
