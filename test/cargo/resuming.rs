//! A resumed run equals the uninterrupted one, byte for byte.

use std::fs;
use std::path::Path;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{SMALL_BUDGET, Sandbox, get_stderr};

fn evolve(sandbox: &Sandbox, out: &str, generations: usize) {
    sandbox.run_checked(&format!("evolve {SMALL_BUDGET} --set generations={generations} --out {out}"));
}

fn count_generations(sandbox: &Sandbox) -> usize {
    fs::read_to_string(sandbox.path("run/stats.csv")).unwrap_or_default().lines().count().saturating_sub(1)
}

/// Starts a practically unbounded run in the directory `run`, and returns after its first checkpoint.
fn start_unbounded_run(sandbox: &Sandbox) -> Child {
    let mut command =
        sandbox.build_command(&format!("evolve {SMALL_BUDGET} --set generations=1000000 --out run"));
    let child = command.stderr(Stdio::piped()).spawn().unwrap();
    let started = Instant::now();
    while count_generations(sandbox) < 10 && started.elapsed() < Duration::from_secs(60) {
        sleep(Duration::from_millis(2));
    }
    child
}

fn assert_resume_matches_uninterrupted_run(sandbox: &Sandbox, generations: usize) -> String {
    let resumed = sandbox.run(&format!("evolve --resume run --set generations={generations}"));
    assert!(resumed.status.success(), "{}", get_stderr(&resumed));
    evolve(sandbox, "whole", generations);
    for name in ["champion.yaml", "stats.csv", "experiment.yaml", "checkpoint.json"] {
        assert!(
            sandbox.read(&format!("run/{name}")) == sandbox.read(&format!("whole/{name}")),
            "{name} differs"
        );
    }
    get_stderr(&resumed)
}

#[test]
fn killed_run_has_a_champion_and_resumes() {
    let sandbox = Sandbox::new();
    let mut child = start_unbounded_run(&sandbox);
    child.kill().and_then(|()| child.wait()).unwrap();
    sandbox.run_checked("evaluate run/champion.yaml --episodes 1");
    assert_resume_matches_uninterrupted_run(&sandbox, count_generations(&sandbox) + 5);
}

#[test]
fn sigint_writes_checkpoint_and_prints_resume_command() {
    let sandbox = Sandbox::new();
    let child = start_unbounded_run(&sandbox);
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(get_stderr(&output).contains("evolve --resume run"));
    let done = count_generations(&sandbox);
    sandbox.assert_input_error("evolve --resume run --set generations=1", &[&format!("{done} are done")]);
    assert_resume_matches_uninterrupted_run(&sandbox, done + 5);
}

#[test]
fn locked_run_directory_is_rejected() {
    let sandbox = Sandbox::new();
    let mut child = start_unbounded_run(&sandbox);
    let second = sandbox.run("evolve --resume run --set generations=1");
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(second.status.code() == Some(2) && get_stderr(&second).contains("in use by another run"));
}

#[test]
fn only_one_of_eight_concurrent_runs_acquires_directory() {
    let sandbox = Sandbox::new();
    let start = |seed| {
        let mut command = sandbox
            .build_command(&format!("evolve {SMALL_BUDGET} --set generations=3 --seed {seed} --out run"));
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    let runs: Vec<Child> = (0..8).map(start).collect();
    let mut statuses: Vec<_> = runs.into_iter().map(|mut run| run.wait().unwrap().code().unwrap()).collect();
    statuses.sort_unstable();
    assert_eq!((statuses, count_generations(&sandbox)), (vec![0, 2, 2, 2, 2, 2, 2, 2], 3));
}

#[test]
fn uninitialized_run_directory_can_be_reused() {
    let sandbox = Sandbox::new();
    sandbox.write("run/stats.csv", "");
    sandbox.write("run/.esmac-draft-1", "format");
    evolve(&sandbox, "run", 2);
    assert!(!sandbox.path("run/.esmac-draft-1").exists());
    sandbox.write("mine/stats.csv", "mine");
    sandbox.assert_input_error("evolve --out mine", &["mine is not an empty directory"]);
}

#[test]
fn finished_run_can_be_extended() {
    let sandbox = Sandbox::new();
    evolve(&sandbox, "run", 4);
    assert_resume_matches_uninterrupted_run(&sandbox, 9);
}

#[test]
fn every_method_resumes_exactly() {
    for method in esmac::evolve::list_methods() {
        let sandbox = Sandbox::new();
        let start = format!("evolve {SMALL_BUDGET} --set method={}", method.name);
        sandbox.run_checked(&format!("{start} --set generations=1 --out run"));
        for generations in [3, 4, 6, 12] {
            sandbox.run_checked(&format!("evolve --resume run --set generations={generations}"));
        }
        sandbox.run_checked(&format!("{start} --set generations=12 --out whole"));
        assert!(
            sandbox.read("run/checkpoint.json") == sandbox.read("whole/checkpoint.json"),
            "{}",
            method.name
        );
    }
}

#[test]
fn corrupt_checkpoint_is_reported_and_previous_checkpoint_is_used() {
    let corruptions: [fn(&str) -> String; 2] =
        [|text| text[..text.len() / 2].to_owned(), |text| text.replacen("\"start\":0", "\"start\":1", 1)];
    for corrupt in corruptions {
        let sandbox = Sandbox::new();
        evolve(&sandbox, "run", 4);
        sandbox.write("run/checkpoint.json", corrupt(&sandbox.read("run/checkpoint.json")));
        let log = assert_resume_matches_uninterrupted_run(&sandbox, 9);
        assert!(
            log.contains("run/checkpoint.json is damaged") && log.contains("checkpoint.previous.json"),
            "{log}"
        );
    }
}

#[test]
fn resume_without_valid_checkpoint_fails_until_checkpoints_are_removed() {
    let sandbox = Sandbox::new();
    evolve(&sandbox, "run", 4);
    let checkpoints = ["run/checkpoint.json", "run/checkpoint.previous.json"];
    checkpoints.iter().for_each(|name| sandbox.write(name, ""));
    sandbox.assert_input_error("evolve --resume run", &checkpoints);
    assert_eq!(count_generations(&sandbox), 4);
    checkpoints.iter().for_each(|name| fs::remove_file(sandbox.path(name)).unwrap());
    assert_resume_matches_uninterrupted_run(&sandbox, 4);
}

#[test]
fn resume_allows_only_generations_to_change() {
    let sandbox = Sandbox::new();
    evolve(&sandbox, "run", 2);
    sandbox.assert_input_error("evolve --resume run --set noise=0", &["noise=0", "only `generations`"]);
    sandbox.write(
        "run/experiment.yaml",
        sandbox.read("run/experiment.yaml").replace("noise: 0.2", "noise: 0.1"),
    );
    sandbox.assert_input_error("evolve --resume run", &["run/experiment.yaml", "edited"]);
    sandbox.assert_input_error("evolve --resume nowhere", &["nowhere/experiment.yaml"]);
}

#[test]
fn stored_run_directories_open_and_resume_from_their_checkpoints() {
    let list_paths = |directory: &Path| fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let stored: Vec<_> =
        list_paths(&Path::new(env!("CARGO_MANIFEST_DIR")).join("test/data/format-1")).collect();
    assert!(!stored.is_empty());
    for directory in stored {
        let sandbox = Sandbox::new();
        for (path, copy) in
            list_paths(&directory).flat_map(|path| [(path.clone(), "old"), (path, "stepwise")])
        {
            sandbox
                .write(&format!("{copy}/{}", path.file_name().unwrap().display()), fs::read(&path).unwrap());
        }
        let stored_stats = sandbox.read("old/stats.csv");
        assert_eq!(sandbox.run_json("evaluate old/champion.yaml --episodes 5")["episodes"], 5);
        assert_eq!(sandbox.run_json("evolve old/experiment.yaml --set generations=9")["generations"], 9);
        // The simulator differs between releases, so a new run need not repeat the stored generations.
        for (copy, generations) in [("old", 9), ("stepwise", 7), ("stepwise", 9)] {
            sandbox.run_checked(&format!("evolve --resume {copy} --set generations={generations}"));
        }
        for name in ["champion.yaml", "stats.csv", "checkpoint.json"] {
            let [old, stepwise] = ["old", "stepwise"].map(|copy| sandbox.read(&format!("{copy}/{name}")));
            assert!(old == stepwise, "{directory:?}: {name} differs");
        }
        assert!(sandbox.read("old/report.html").contains("9 generations"));
        // A later release has more columns, which a stored file does not gain.
        let stats = sandbox.read("old/stats.csv");
        let comma_count = stored_stats.lines().next().unwrap().matches(',').count();
        assert!(stats.starts_with(&stored_stats), "{directory:?}: {stats}");
        assert!(
            stats.lines().map(|line| line.matches(',').count()).eq([comma_count; 10]),
            "{directory:?}: {stats}"
        );
    }
}
