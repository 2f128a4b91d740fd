//! Tasks that are defined by goal readings.

use esmac::common::Result;
use esmac::episode::Goal;
use esmac::run::registry::SetupConfig;

use crate::support::{SMALL_BUDGET, Sandbox};

fn measure_success_rate(sandbox: &Sandbox, arguments: &str) -> f64 {
    sandbox.run_json(&format!("evolve {arguments} --seed 100 --set finals.builtin_episodes=64"))["success_rate"]
        .as_f64()
        .unwrap()
}

#[test]
fn goal_readings_train_arm_and_wheeled_robot() {
    let sandbox = Sandbox::new();
    assert!(measure_success_rate(&sandbox, "insert-by-readings --set generations=32") > 0.9);
    assert!(
        measure_success_rate(&sandbox, "phototaxis-by-readings --set generations=135 --set population=96")
            > 0.8
    );
}

#[test]
fn different_goal_readings_give_different_behavior() {
    let sandbox = Sandbox::new();
    let hover = "insert-by-readings --set goal.readings.to_drop_z=-2 --out run";
    assert_eq!(measure_success_rate(&sandbox, hover), 0.0);
    let height = sandbox.run_json("evaluate run/champion.yaml")["rms_error_mm"].as_f64().unwrap();
    assert!((height - 200.0).abs() < 10.0, "{height}");
}

#[test]
fn recorded_trace_serves_as_goal_and_is_embedded_in_run() {
    let sandbox = Sandbox::new();
    sandbox.write("lab/demo.csv", "");
    sandbox.run_checked("evaluate line-up-and-seat --episodes 3 --trace lab/demo.csv");
    sandbox.write(
        "lab/copy.yaml",
        "task: insert\ngoal: {trace: demo.csv}\npopulation: 108\nesmac: {islands: 9, epoch: 16}",
    );
    assert!(measure_success_rate(&sandbox, "lab/copy.yaml --set generations=48 --out run") > 0.9);
    std::fs::remove_file(sandbox.path("lab/demo.csv")).unwrap();
    sandbox.run_checked("evolve --resume run --set generations=49");
}

#[test]
fn goal_inputs_follow_the_sequence_and_hold_its_last_row() {
    let sandbox = Sandbox::new();
    sandbox.write("way.csv", "\u{feff}note; Prox_0; max(light)\r\nfirst; 0; 5e-1\r\n;;\r\nlast; 0,25; 1\r\n");
    sandbox.run_checked(&format!(
        "evolve {SMALL_BUDGET} --set generations=1 --set 'goal={{trace: way.csv, as_inputs: true}}' --out run"
    ));
    std::fs::remove_file(sandbox.path("way.csv")).unwrap();
    sandbox.run_checked("evaluate run/champion.yaml --episodes 1 --trace trace.csv");
    let trace = sandbox.read("trace.csv");
    let shown: Vec<Vec<&str>> =
        trace.lines().take(4).map(|row| row.split(',').skip(30).take(2).collect()).collect();
    assert_eq!(shown, [["goal_prox_0", "goal_max_light"], ["0.0", "0.5"], ["0.25", "1.0"], ["0.25", "1.0"]]);
}

#[test]
fn steps_after_collision_add_no_guidance() {
    let sandbox = Sandbox::new();
    let guidance = |z: &str| {
        let states = format!("{{a: {{outputs: {{x: {{to_drop_x: 1}}, y: {{to_drop_y: 1}}, z: {{{z}}}}}}}}}");
        sandbox.write(
            "arm.yaml",
            format!("{{mode: ik-velocity, goal: {{readings: {{to_drop_z: 0}}}}, states: {states}}}"),
        );
        sandbox.run_json("evaluate arm.yaml --episodes 16")["guidance"].as_f64().unwrap()
    };
    let [ramming, idle, gentle] = ["bias: -9", "", "to_drop_z: 0.2"].map(guidance);
    assert!(ramming < idle && idle < gentle && gentle < 100.0, "{ramming} {idle} {gentle}");
}

#[test]
fn invalid_goal_error_names_file_and_cause() {
    let sandbox = Sandbox::new();
    for (goal, expected_text) in [
        ("{}", "needs `readings` or a `trace`"),
        ("{readings: {lihgt_0: 1}}", "Did you mean `light_0`"),
        ("{readings: {light_0: 7}}", "must be from 0 to 1"),
        ("{readings: {light_0: .nan}}", "NaN"),
        ("{readings: {light_0: []}}", "the number of steps"),
        ("{readings: {steps_in_state: 1}}", "is not a sensor reading"),
        ("{readings: {light_0: 1}, trace: a.csv}", "not both"),
        ("{trace: missing.csv}", "missing.csv"),
    ] {
        sandbox.assert_input_error(&format!("evolve --set 'goal={goal}'"), &["goal", expected_text]);
    }
    sandbox.assert_input_error("evolve phototaxis-by-readings --set select_on=score", &["would ignore it"]);
    for (contents, expected_text) in [
        ("a title\nlight_0\n1".to_owned(), "its first line names no input"),
        ("light_0\nNaN".to_owned(), "line 2"),
        ("light_0\n".to_owned(), "the number of steps is 0"),
        ("light_0\n1\nbright".to_owned(), "line 3: `light_0` is `bright`"),
        ("light_0\n0,5".to_owned(), "line 2: the row has more cells"),
        ("light_0,light_0\n1,1".to_owned(), "twice"),
        ("light_0\n".to_owned() + &"1\n".repeat(9000), "from 1 to 600"),
    ] {
        sandbox.write("bad.csv", contents);
        sandbox.assert_input_error("evolve --set goal.trace=bad.csv", &["bad.csv", expected_text]);
    }
}

fn read_goal_trace(contents: &str) -> Result<Vec<f32>> {
    let sandbox = Sandbox::new();
    sandbox.write("goal.csv", contents);
    let goal = Goal { trace: Some("goal.csv".to_owned()), ..Goal::default() };
    let setup = SetupConfig { goal: Some(goal), ..SetupConfig::default() }.load(&sandbox.path(""))?;
    Ok(setup.goal().unwrap().goal.readings["light_0"].as_slice().to_vec())
}

#[test]
fn trace_gives_its_first_episode_in_step_order_however_its_rows_are_arranged() {
    for contents in [
        "episode,light_0\n0,0.1\n,0.2\n,0.3\n1,0.9\n,0.8\n",
        "episode,light_0\n0,0.1\n0.0,0.2\n0,0.3\n",
        "episode,step,light_0\n0,1,0.1\n1,1,0.9\n0,2,0.2\n1,2,0.8\n0,3,0.3\n",
        "episode,light_0\na,0.1\nb,0.9\na,0.2\nb,0.8\na,0.3\n",
        "Step,light_0\n3,0.3\n2,0.2\n1,0.1\n",
        "step,light_0\n0,0.1\n1,0.2\n2,0.3\n",
        "time_ms,light_0\n200,0.3\n0,0.1\n100,0.2\n",
        "frame,light_0\n41,0.2\n40,0.1\n42,0.3\n",
        "frame,step_size,light_0\nmap,5,0.1\nmap,5,0.2\nmap,5,0.3\n",
        "x,light_0\n1,0.1\n1.5,0.2\n7,0.3\n",
        "Episode #,light_0\n0,0.1\n0,0.2\n0,0.3\n1,0.9\n",
        "time,light_0\n1700000000.51,0.1\n1700000000.6,0.2\n1700000000.72,0.3\n",
    ] {
        assert_eq!(read_goal_trace(contents).unwrap(), [0.1, 0.2, 0.3], "{contents}");
    }
}

#[test]
fn trace_without_exactly_one_row_per_step_is_rejected() {
    for (contents, expected) in [
        ("step,light_0\n1,0.1\n40,0.2\n80,0.3\n", "line 3: `step` should be 2"),
        ("step,light_0\n1,0.1\n2,0.2\n1,0.9\n2,0.8\n", "line 4: `step` should be 2"),
        ("step,light_0\n40,0.1\n41,0.2\n", "line 2: `step` should be 1"),
        ("step,light_0\n1,0.1\n,0.2\n", "line 3: `step` is ``"),
        ("time,light_0\n0,0.1\n4,0.2\n", "line 3: `time` should be 0.1"),
        ("episode,light_0\n,0.1\n0,0.2\n", "line 3: the row has an `episode`"),
    ] {
        let message = read_goal_trace(contents).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn sparse_trace_is_rejected_whatever_its_step_column_is_named() {
    for name in ["frame", "step_index", "Step #", "time_ms", "sec", "stamp", "Time (ms)", "header.stamp", "k"]
    {
        let message =
            read_goal_trace(&format!("{name},light_0\n1,0.1\n40,0.2\n80,0.3\n")).unwrap_err().to_string();
        assert!(message.contains(&format!("line 3: `{}` should be", name.to_lowercase())), "{message}");
    }
}
