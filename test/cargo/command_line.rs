use std::fs;

use serde_json::{Value, json};

use crate::support::{
    SMALL_BUDGET, Sandbox, build_footbot_setup, parse_controller, parse_steps, parse_world, trace_episodes,
};

/// The episode, the step, the state, the pose, and the inputs and outputs.
type TraceRow = (u32, usize, String, [f32; 3], Vec<f32>);

const ROOM: &str =
    "# a room\nobstacles:\n  - {cylinder: 0.2, at: [1, {uniform: [-1, 1]}]}\nlights:\n  - {at: [3, 0.001]}\n";

#[test]
fn run_scores_match_evaluate_and_stored_experiment_reproduces_run() {
    let sandbox = Sandbox::new();
    let run = sandbox
        .run_json(&format!("evolve {SMALL_BUDGET} --set generations=3 --set method=standard --seed 5"));
    assert_eq!(
        [&run["run_dir"], &run["generations"], &run["states"]],
        [&json!("runs/phototaxis-1"), &json!(3), &json!(3)]
    );
    assert_eq!(run["episodes"], 3 * 12 * 5 + 12 * 8 + 40);
    assert_eq!(sandbox.read("runs/phototaxis-1/stats.csv").lines().count(), 4);

    let score = sandbox.run_json("evaluate runs/phototaxis-1/champion.yaml --seed 5 --episodes 40");
    for key in ["fitness", "success_rate", "simulator", "scores"] {
        assert!(score[key] == run[key] && !score[key].is_null(), "{key}");
    }

    sandbox.run_checked("evolve runs/phototaxis-1/experiment.yaml");
    assert_eq!(
        sandbox.read("runs/phototaxis-2/champion.yaml"),
        sandbox.read("runs/phototaxis-1/champion.yaml")
    );
}

#[test]
fn suggested_evaluate_command_succeeds() {
    let sandbox = Sandbox::new();
    let printed =
        sandbox.run_checked(&format!("evolve {SMALL_BUDGET} --set generations=1 --out \"zoë's run\""));
    assert!(printed.contains("builtin, 40 episodes: success"), "{printed}");
    let (_, arguments) = printed.lines().last().unwrap().split_once(" evaluate ").unwrap();
    sandbox.run_checked(&format!("evaluate {arguments}"));
}

#[test]
fn run_never_overwrites_existing_files() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/notes.txt", "precious");
    sandbox.assert_input_error("evolve --out mine", &["mine is not an empty directory"]);
    sandbox.assert_input_error("evolve --out mine/notes.txt", &["mine/notes.txt"]);
    assert_eq!(
        (sandbox.list_files("mine"), sandbox.read("mine/notes.txt")),
        (vec!["notes.txt".into()], "precious".into())
    );
}

#[test]
fn run_and_champion_work_after_world_file_is_deleted() {
    let sandbox = Sandbox::new();
    sandbox.write("lab/room.yaml", ROOM);
    sandbox.write("lab/trial.yaml", "name: ../up\nworlds: [room.yaml, scenario-1]\nnoise: 0\ngenerations: 2");
    assert_eq!(sandbox.run_json(&format!("evolve lab/trial.yaml {SMALL_BUDGET}"))["run_dir"], "runs/---up-1");
    let champion = "runs/---up-1/champion.yaml";
    let explicit =
        sandbox.run_json(&format!("evaluate {champion} --world lab/room.yaml --world scenario-1 --noise 0"));
    fs::remove_dir_all(sandbox.path("lab")).unwrap();
    assert_eq!(sandbox.run_json(&format!("evaluate {champion}")), explicit);
    sandbox.run_checked("evolve --resume runs/---up-1 --set generations=3");
}

#[test]
fn trace_preserves_values_and_escapes_state_names() {
    let sandbox = Sandbox::new();
    let text = r#"states: {'=1+1, "go"': {outputs: {left: {bias: 1, light_11: 1}, right: {bias: 1}}}}"#;
    sandbox.write("go.yaml", text);
    let result =
        sandbox.run_json("evaluate go.yaml --world scenario-3 --noise 0 --episodes 2 --trace steps.csv");
    assert_eq!(result["state_share"], json!({"=1+1, \"go\"": 1.0}));

    let mut reader = csv::Reader::from_path(sandbox.path("steps.csv")).unwrap();
    let header = reader.headers().unwrap().iter().collect::<Vec<_>>().join(" ");
    assert!(
        header.starts_with("episode step state x y yaw prox_0 ") && header.ends_with(" light_11 left right")
    );
    let rows: Vec<TraceRow> = reader.deserialize().map(Result::unwrap).collect();
    assert_eq!((Value::from(rows.len()), rows.last().unwrap().0), (result["steps"].clone(), 1));

    let world = parse_world(esmac::mobile::world::BUILTIN_WORLDS.get("scenario-3").unwrap());
    let outcomes = trace_episodes(&build_footbot_setup(vec![world], 0.0), parse_controller(text), 1);
    for (number, (step, row)) in (1..).zip(parse_steps(&outcomes[0]).iter().zip(&rows)) {
        assert_eq!((row.0, row.1, row.2.as_str(), row.3), (0, number, "'=1+1, \"go\"", step.pose));
        assert_eq!(&row.4[..24], step.inputs);
    }
}

#[test]
fn every_listed_builtin_runs() {
    let sandbox = Sandbox::new();
    let lists = sandbox.run_json("list");
    let names = |list: &str| lists[list].as_object().unwrap().keys();
    assert!(names("worlds").len() >= 8 && names("experiments").len() >= 3);
    for name in names("experiments") {
        sandbox.run_checked(&format!("evolve {name} {SMALL_BUDGET} --set generations=1 --simulator builtin"));
    }
    for name in names("studies") {
        sandbox.run_checked(&format!("compare {name} {SMALL_BUDGET} --set generations=1 --set seeds=1"));
    }
    for controller in names("controllers") {
        sandbox.run_checked(&format!("evaluate {controller} --episodes 2"));
    }
    for world in names("worlds") {
        let task = if world.starts_with("two-lights") { "cued-choice" } else { "phototaxis" };
        sandbox.run_checked(&format!("evaluate seek-and-avoid --task {task} --world {world} --episodes 2"));
    }
}

#[test]
fn sdf_export_samples_world_and_never_overwrites_input() {
    let sandbox = Sandbox::new();
    sandbox.write("room.yaml", format!("{ROOM}name: '</world><include>'"));
    sandbox.run_checked("export room.yaml --to sdf --out room.sdf");
    let sdf = sandbox.read("room.sdf");
    assert!(sdf.contains("<cylinder><radius>0.2</radius>") && sdf.contains("<pose>3 0.001 1.5 0 0 0</pose>"));
    assert!(sdf.contains("<model name=\"robot\">") && !sdf.contains("<include>"));
    assert_eq!(sandbox.run_checked("export room.yaml --to sdf"), sdf);
    assert_ne!(sandbox.run_checked("export room.yaml --to sdf --seed 1"), sdf);
    sandbox.assert_input_error("export room.yaml --to sdf --out ./room.yaml", &["would be overwritten"]);
}

#[test]
#[cfg(not(feature = "gazebo"))]
fn missing_gazebo_error_gives_build_instructions() {
    for command in [
        "evolve --simulator gazebo",
        "evolve --simulator staged",
        "evaluate seek-and-avoid --simulator gazebo",
    ] {
        Sandbox::new().assert_input_error(command, &["without Gazebo", "gz-sim 8", "--features gazebo"]);
    }
}
