//! The setup that a controller file records, robot compatibility, and the setup that results report.

use serde_json::{Value, json};

use crate::support::{SMALL_BUDGET, Sandbox, format_constant_controller};

const BODY: &str = "radius: 0.105, axle: 0.16, max_speed: 0.22";
const IIWA: &str = include_str!("../../config/robots/iiwa14.urdf");

fn write_controller(sandbox: &Sandbox, state: &str) {
    sandbox.write("lab/original.yaml", format!("{{{BODY}}}"));
    sandbox.write("lab/controller.yaml", format!("robot: original.yaml\nstates: {{go: {{{state}}}}}"));
}

#[test]
fn controller_is_rejected_on_robot_with_incompatible_inputs() {
    let sandbox = Sandbox::new();
    let (weight, light) = ("outputs: {left: {prox_3: 1}}", "outputs: {left: {light_1: 1}}");
    let condition = |signal: &str| format!("transitions: [{{to: go, when: {signal} > 0.5}}]");
    for (state, keys, cause) in [
        (weight, "proximity: {sensors: 36}", Some("the direction of `prox_3` is 35.0 degrees, not 105.0")),
        (weight, "proximity: {first_angle: 0}", Some("the direction of `prox_3`")),
        (weight, "proximity: {spacing: 0.2}", Some("the direction of `prox_3`")),
        (weight, "proximity: {reach: 1}", Some("`proximity.reach` is 1, not 0.6")),
        (weight, "proximity: {response: exponential}", Some("`proximity.response`")),
        (weight, "proximity: {covers: rays}", Some("`proximity.covers`")),
        (
            "outputs: {left: {prox_0: 1}}",
            "proximity: {sensors: 6, first_angle: 0.2618}",
            Some("sector width"),
        ),
        ("outputs: {left: {prox_20: 1}}", "proximity: {sensors: 36}", Some("`proximity.sensors`")),
        (&condition("prox_1"), "proximity: {sensors: 36}", Some("the direction of `prox_1`")),
        (
            &condition("mean(prox)"),
            "proximity: {sensors: 6, spacing: 0.5236, first_angle: 0.2618}",
            Some("`proximity.sensors`"),
        ),
        ("selector: {go: {prox_2: 1}}", "proximity: {reach: 1}", Some("`proximity.reach`")),
        (light, "light_sensors: 24", Some("`light_sensors`")),
        (weight, "light_sensors: 24, latency: 0.1, proximity: {rate: 5, first_angle: -6.0214}", None),
        (weight, "proximity: {sensors: 6, spacing: 0.5236, first_angle: 0.2618}", None),
        (light, "proximity: {sensors: 36, reach: 1}", None),
        ("outputs: {left: {bias: 1, prox_3: 0}}", "light_sensors: 4, proximity: {sensors: 36}", None),
    ] {
        write_controller(&sandbox, state);
        sandbox.write("other.yaml", format!("{{{BODY}, {keys}}}"));
        let command = "evaluate lab/controller.yaml --robot other.yaml --episodes 1";
        match cause {
            Some(cause) => {
                sandbox.assert_input_error(command, &["lab/controller.yaml", "`original`", "`other`", cause])
            }
            None => drop(sandbox.run_checked(command)),
        }
    }
}

#[test]
fn export_and_start_from_check_the_robot_too() {
    let sandbox = Sandbox::new();
    write_controller(&sandbox, "outputs: {left: {prox_3: 1}}");
    sandbox.write(
        "lab/inline.yaml",
        "start_from: {robot: original.yaml, states: {go: {outputs: {left: {prox_3: 1}}}}}",
    );
    let cause = "the direction of `prox_3`";
    sandbox.assert_input_error("export lab/controller.yaml --to c --robot footbot", &[cause]);
    sandbox.assert_input_error("evolve --set start_from=lab/controller.yaml", &["start_from", cause]);
    sandbox.assert_input_error("evolve lab/inline.yaml", &["start_from", cause]);

    let options = format!("{SMALL_BUDGET} --set generations=1 --set robot=turtlebot3-burger");
    sandbox.run_checked(&format!("evolve {options} --set start_from=lab/controller.yaml --out named"));
    sandbox.run_checked(&format!("evolve lab/inline.yaml {options} --out inline"));
    std::fs::remove_dir_all(sandbox.path("lab")).unwrap();
    sandbox.run_checked("evolve named/experiment.yaml");
    sandbox.run_checked("evolve inline/experiment.yaml");
}

#[test]
fn joint_controller_is_rejected_on_an_arm_with_other_joints() {
    let sandbox = Sandbox::new();
    let replace_first = |text: &str, replacement: &str| {
        assert!(IIWA.contains(text), "{text}");
        IIWA.replacen(text, replacement, 1)
    };
    let reversed = replace_first("<axis xyz=\"0 0 1\"", "<axis xyz=\"0 0 -1\"");
    let faster = replace_first("velocity=\"", "velocity=\"1");
    for (mode, urdf, cause) in [
        ("joint-velocity", &reversed, Some("the axis of `joint_1`")),
        ("joint-velocity", &faster, Some("`velocity` limit")),
        ("joint-position", &faster, None),
        ("ik-velocity", &reversed, None),
    ] {
        let output = if mode == "ik-velocity" { "x" } else { "joint_1" };
        let states = format!("states: {{go: {{outputs: {{{output}: {{to_drop_x: 0.1}}}}}}}}");
        sandbox.write("controller.yaml", format!("robot: iiwa14\nmode: {mode}\n{states}"));
        sandbox.write("arm.urdf", urdf);
        let command = "evaluate controller.yaml --robot arm.urdf --episodes 1";
        match cause {
            Some(cause) => sandbox.assert_input_error(command, &["`iiwa14`", cause]),
            None => drop(sandbox.run_checked(command)),
        }
    }
}

#[test]
fn evaluate_with_the_seed_of_a_run_repeats_its_report() {
    let sandbox = Sandbox::new();
    sandbox.write("near.yaml", "lights: [{at: [2, 0]}]");
    sandbox.write("far.yaml", "lights: [{at: [0, 5]}]");
    for (index, experiment) in [
        "reach",
        "insert-by-readings",
        "phototaxis --set broken_sensors.stuck=2 --set broken_sensors.random=1 --set actuation_noise=0.3",
        "phototaxis --set 'start={at: [0.5, 0], yaw: 1}' --set worlds=[near.yaml,far.yaml,near.yaml]",
    ]
    .into_iter()
    .enumerate()
    {
        let run = sandbox.run_json(&format!(
            "evolve {experiment} {SMALL_BUDGET} --set generations=2 --seed 7 --out {index}"
        ));
        let result = sandbox.run_json(&format!("evaluate {index}/champion.yaml --seed 7"));
        for key in ["scores", "task", "robot", "worlds", "malfunctioning_joints", "broken_sensors"] {
            assert!(result[key] == run[key] && !run[key].is_null(), "{experiment}: {key}");
        }
    }
    let joints = |options: &str| {
        sandbox.run_json(&format!("evaluate 0/champion.yaml --episodes 1 {options}"))["malfunctioning_joints"]
            .take()
    };
    assert_ne!(joints(""), json!([]));
    assert_eq!(
        [joints("--malfunctioning-joints none"), joints("--malfunctioning-joints 3,5")],
        [json!([]), json!([3, 5])]
    );
}

#[test]
fn task_override_keeps_worlds_and_output_names_setup() {
    let sandbox = Sandbox::new();
    sandbox.write("room.yaml", "lights: [{at: [2, 0]}]");
    let setup = format!(
        "task: go-to-goal\nworlds: [room.yaml]\nnoise: 0.1\nrobot: {{name: cart, {BODY}, proximity: {{rate: 5}}}}"
    );
    sandbox.write("controller.yaml", format!("{setup}\n{}", format_constant_controller(1.0, 1.0)));
    let command = "evaluate controller.yaml --task phototaxis --episodes 3";
    let result = sandbox.run_json(command);
    assert_eq!(result, sandbox.run_json(&format!("{command} --world room.yaml --noise 0.1")));
    assert_eq!(
        json!(["task", "robot", "worlds", "rate_hz", "tool_link"].map(|key| &result[key])),
        json!(["phototaxis", "cart", ["room"], 5.0, null])
    );
    assert!(
        sandbox
            .run_checked(command)
            .starts_with("task: phototaxis; robot: cart at 5 Hz; world: room; noise: 0.1\n")
    );
    sandbox.assert_input_error("evaluate controller.yaml --task foraging", &["lights", "--world"]);

    let command = "evaluate line-up-and-seat --episodes 1";
    let tool_link = sandbox.run_json(command)["tool_link"].as_str().unwrap().to_owned();
    assert!(
        sandbox.run_checked(command).contains(&format!("robot: iiwa14 (tool link `{tool_link}`) at 20 Hz"))
    );
}

#[test]
fn task_without_a_target_reports_no_success() {
    let sandbox = Sandbox::new();
    sandbox.write("patrol.yaml", "task: {composed: {seconds: 5, score: {speed: 5, collisions: -3}}}");
    let options = "--set generations=2 --set selection=nsga2";
    assert!(
        !sandbox
            .run_checked(&format!("evolve patrol.yaml {SMALL_BUDGET} {options} --out run"))
            .contains("success")
    );
    assert!(!sandbox.run_checked("evaluate run/champion.yaml --episodes 2").contains("success"));
    let run = sandbox.run_json("evolve --resume run --set generations=3");
    let stored: Value = serde_json::from_str(&sandbox.read("run/result.json")).unwrap();
    for result in [&run, &stored["scores"][0], &sandbox.run_json("evaluate run/champion.yaml --episodes 2")] {
        assert!(
            result["success_rate"].is_null()
                && result["success_interval"].is_null()
                && result["fitness"].is_number()
        );
    }
    for name in ["run/stats.csv", "run/front.csv"] {
        let mut reader = csv::Reader::from_path(sandbox.path(name)).unwrap();
        let header = reader.headers().unwrap().clone();
        let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
        assert!(!rows.is_empty());
        for (column, cell) in rows.iter().flat_map(|row| header.iter().zip(row)) {
            assert_eq!(cell.is_empty(), column.ends_with("success_rate"), "{name}: {column}");
        }
    }
    sandbox.write(
        "zone.yaml",
        format!(
            "task: {{composed: {{seconds: 1, zones: [{{at: [1, 1]}}], score: {{speed: 1}}}}}}\n{}",
            format_constant_controller(0.0, 0.0)
        ),
    );
    assert!(sandbox.run_json("evaluate zone.yaml --episodes 2")["success_rate"].is_number());
}

#[test]
fn output_reports_improvement_over_start_from() {
    let sandbox = Sandbox::new();
    // A stationary robot is the only optimum: it has maximum smoothness, and every weight has a cost.
    sandbox.write(
        "still.yaml",
        "task: {composed: {seconds: 2, score: {smoothness: 1}}}\nstart_from: {states: {still: {}}}",
    );
    let printed =
        sandbox.run_checked(&format!("evolve still.yaml {SMALL_BUDGET} --set generations=2 --out still"));
    assert!(printed.contains("found nothing better than `start_from`"), "{printed}");
    assert_eq!(sandbox.run_json("evolve --resume still")["start_from"]["is_improved"], false);

    let run = sandbox
        .run_json(&format!("evolve still.yaml {SMALL_BUDGET} --set generations=10 --set task=phototaxis"));
    assert_eq!([&run["start_from"]["is_improved"], &run["start_from"]["is_unchanged"]], [true, false]);
    sandbox.write("start.yaml", "states: {still: {}}");
    assert_eq!(
        run["start_from"]["fitness"],
        sandbox.run_json("evaluate start.yaml --episodes 40")["fitness"]
    );
}

#[test]
fn missing_robot_file_of_a_controller_is_rejected_with_a_remedy() {
    let sandbox = Sandbox::new();
    sandbox.write("other.yaml", format!("{{{BODY}}}"));
    sandbox.write("controller.yaml", format!("robot: gone.yaml\n{}", format_constant_controller(1.0, 1.0)));
    let command = "evaluate controller.yaml --robot other.yaml --episodes 1";
    for command in [command, "evolve --set start_from=controller.yaml"] {
        sandbox.assert_input_error(command, &["gone.yaml", "remove that key"]);
    }
    sandbox.write("controller.yaml", format_constant_controller(1.0, 1.0));
    sandbox.run_checked(command);
}

#[test]
fn output_counts_unnamed_worlds() {
    let sandbox = Sandbox::new();
    let unnamed = ["{lights: [{at: [2, 0]}]}"; 10].join(", ");
    for (named, expected) in [("", "worlds: 10 unnamed;"), ("clutter, ", "worlds: clutter and 10 unnamed;")] {
        sandbox.write(
            "controller.yaml",
            format!("worlds: [{named}{unnamed}]\n{}", format_constant_controller(1.0, 1.0)),
        );
        let output = sandbox.run_checked("evaluate controller.yaml --episodes 11");
        assert!(output.contains(expected), "{output}");
    }
}
