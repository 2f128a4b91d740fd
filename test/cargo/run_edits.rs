//! A resumed run loses neither a finished result nor anything that the user changed in its directory.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use esmac::run::StoredRun;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::{SMALL_BUDGET, Sandbox, format_constant_controller};

const NSGA2_OPTIONS: &str = "--set selection=nsga2";

fn evolve(sandbox: &Sandbox, directory: &str, generations: usize, options: &str) {
    sandbox.run_checked(&format!(
        "evolve {SMALL_BUDGET} {options} --set generations={generations} --out {directory}"
    ));
}

fn create_finished_run(options: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    evolve(&sandbox, "run", 3, options);
    sandbox
}

/// The paths of all files, relative to `directory`, and their contents.
fn read_tree(directory: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(directory).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            files.extend(read_tree(&entry.path()).into_iter().map(|(path, bytes)| (name.join(path), bytes)));
        } else {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

fn append_text(sandbox: &Sandbox, name: &str, text: &str) -> String {
    let edited = sandbox.read(name) + text;
    sandbox.write(name, &edited);
    edited
}

fn count_generations(sandbox: &Sandbox) -> usize {
    fs::read_to_string(sandbox.path("run/stats.csv")).unwrap_or_default().lines().count().saturating_sub(1)
}

fn wait_until(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() && started.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn spawn(sandbox: &Sandbox, arguments: &str) -> Child {
    sandbox.build_command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

fn send_signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

/// Runs `evolve` with these arguments for 10 more generations or so, and ends it with `signal`.
fn interrupt(sandbox: &Sandbox, arguments: &str, signal: Signal) {
    let target_count = count_generations(sandbox) + 10;
    let mut child = spawn(sandbox, &format!("evolve {arguments} --set generations=1000000"));
    wait_until(|| count_generations(sandbox) >= target_count);
    send_signal(&child, signal);
    child.wait().unwrap();
}

fn resume_to_end(sandbox: &Sandbox) -> usize {
    let generations = count_generations(sandbox) + 2;
    sandbox.run_checked(&format!("evolve --resume run --set generations={generations}"));
    generations
}

fn assert_equals_uninterrupted_run(sandbox: &Sandbox, generations: usize, options: &str) {
    evolve(sandbox, "whole", generations, options);
    let [actual, expected] = ["run", "whole"].map(|name| {
        let mut files = read_tree(&sandbox.path(name));
        // A checkpoint records the `generations` that were planned when it was written.
        files.retain(|path, _| {
            !path.starts_with("backups") && !path.to_string_lossy().starts_with("checkpoint")
        });
        files
    });
    assert_eq!(actual.keys().collect::<Vec<_>>(), expected.keys().collect::<Vec<_>>());
    actual.iter().for_each(|(path, bytes)| assert!(*bytes == expected[path], "{path:?} differs"));
}

#[test]
fn resuming_a_finished_run_changes_no_file() {
    let sandbox = create_finished_run(NSGA2_OPTIONS);
    for name in ["report.html", "result.json", "front.csv", "front.svg", "front/1.yaml", "experiment.yaml"] {
        append_text(&sandbox, &format!("run/{name}"), "\n\n");
    }
    sandbox.write("run/front/99.yaml", format_constant_controller(1.0, 1.0));
    let expected = read_tree(&sandbox.path("run"));
    sandbox.run_checked("evolve --resume run");
    sandbox.run_checked("evolve --resume run --set generations=3");
    assert!(read_tree(&sandbox.path("run")) == expected);
}

#[test]
fn edited_champion_of_a_finished_run_stays_and_is_scored() {
    let sandbox = create_finished_run("");
    let previous_result = sandbox.read("run/result.json");
    let edited = format!("noise: 0\n{}", format_constant_controller(0.5, 0.4));
    sandbox.write("run/champion.yaml", &edited);
    let resumed = sandbox.run_json("evolve --resume run");
    assert_eq!(sandbox.read("run/champion.yaml"), edited);
    let expected = sandbox.run_json("evaluate run/champion.yaml --episodes 40")["scores"].take();
    let result: Value = serde_json::from_str(&sandbox.read("run/result.json")).unwrap();
    assert_eq!([&resumed["scores"], &result["scores"]], [&expected; 2]);
    assert_eq!(sandbox.read("run/backups/1/result.json"), previous_result);

    sandbox.write("run/champion.yaml", "states: [");
    sandbox.assert_input_error("evolve --resume run", &["run/champion.yaml"]);
    assert_eq!(sandbox.read("run/champion.yaml"), "states: [");
}

#[test]
fn extension_backs_up_the_finished_result_with_its_edits() {
    let sandbox = create_finished_run(NSGA2_OPTIONS);
    let names = ["champion.yaml", "report.html", "result.json", "front.csv", "front.svg", "front/1.yaml"];
    let edits = names.map(|name| append_text(&sandbox, &format!("run/{name}"), "# edited\n"));
    let generations = resume_to_end(&sandbox);
    assert_eq!(names.map(|name| sandbox.read(&format!("run/backups/1/{name}"))), edits);
    assert_equals_uninterrupted_run(&sandbox, generations, NSGA2_OPTIONS);
}

#[test]
fn extension_keeps_added_files_and_comments() {
    let sandbox = create_finished_run(NSGA2_OPTIONS);
    let member_count = sandbox.list_files("run/front").len();
    (1..=20).for_each(|offset| sandbox.write(&format!("run/front/{}.yaml", member_count + offset), "added"));
    sandbox.write("run/notes.txt", "added");
    let experiment = append_text(&sandbox, "run/experiment.yaml", "# a note\n");
    sandbox.run_checked("evolve --resume run --set generations=12");
    assert_eq!(read_tree(&sandbox.path("run")).values().filter(|bytes| *bytes == b"added").count(), 21);
    assert_eq!(
        sandbox.read("run/experiment.yaml"),
        experiment.replace("\ngenerations: 3", "\ngenerations: 12")
    );
}

#[test]
fn champion_that_links_to_another_controller_does_not_overwrite_it() {
    let sandbox = create_finished_run("");
    sandbox.write("mine.yaml", format_constant_controller(1.0, 1.0));
    fs::remove_file(sandbox.path("run/champion.yaml")).unwrap();
    symlink("../mine.yaml", sandbox.path("run/champion.yaml")).unwrap();
    let generations = resume_to_end(&sandbox);
    assert_eq!(sandbox.read("mine.yaml"), format_constant_controller(1.0, 1.0));
    assert_equals_uninterrupted_run(&sandbox, generations, "");
}

#[test]
fn interrupted_run_backs_up_its_champion_only_if_it_was_edited() {
    let sandbox = Sandbox::new();
    interrupt(&sandbox, &format!("{SMALL_BUDGET} --out run"), Signal::KILL);
    interrupt(&sandbox, "--resume run", Signal::TERM);
    assert!(!sandbox.path("run/backups").exists());
    let edited = append_text(&sandbox, "run/champion.yaml", "# edited\n");
    sandbox.run_checked("report run");
    interrupt(&sandbox, "--resume run", Signal::TERM);
    assert_eq!(sandbox.read("run/backups/1/champion.yaml"), edited);
    assert!(sandbox.path("run/backups/1/report.html").exists() && !sandbox.path("run/report.html").exists());
}

#[test]
fn interrupted_extension_keeps_the_finished_result() {
    let sandbox = create_finished_run(NSGA2_OPTIONS);
    let names = ["champion.yaml", "result.json", "report.html", "front.csv", "front/1.yaml"];
    let read_result = || names.map(|name| sandbox.read(&format!("run/{name}")));
    let expected = read_result();
    for signal in [Signal::KILL, Signal::TERM] {
        interrupt(&sandbox, "--resume run", signal);
        assert!(read_result() == expected, "{signal:?}");
    }
    // No generation is left, and yet the run is not finished.
    let generations = count_generations(&sandbox);
    sandbox.run_checked(&format!("evolve --resume run --set generations={generations}"));
    assert_equals_uninterrupted_run(&sandbox, generations, NSGA2_OPTIONS);
}

#[test]
fn kill_while_the_result_is_replaced_leaves_consistent_files() {
    for delay in [0, 1, 2, 4, 8, 32].map(Duration::from_millis) {
        let sandbox = create_finished_run(NSGA2_OPTIONS);
        let finished_champion = sandbox.read("run/champion.yaml");
        let mut child = spawn(&sandbox, "evolve --resume run --set generations=9");
        wait_until(|| sandbox.path("run/backups").exists());
        std::thread::sleep(delay);
        send_signal(&child, Signal::KILL);
        child.wait().unwrap();

        let stored = StoredRun::read(&sandbox.path("run")).unwrap();
        assert_eq!(stored.has_recorded_scores(), sandbox.path("run/result.json").exists());
        if stored.champion_text != finished_champion {
            assert_eq!(sandbox.read("run/backups/1/champion.yaml"), finished_champion);
            let page = fs::read_to_string(sandbox.path("run/report.html"));
            assert!(page.is_err() || page.is_ok_and(|page| page.contains("9 generations")));
        }
        sandbox.run_checked("evolve --resume run");
        assert_equals_uninterrupted_run(&sandbox, 9, NSGA2_OPTIONS);
    }
}

#[test]
fn extension_keeps_permissions() {
    let sandbox = create_finished_run(NSGA2_OPTIONS);
    let get_expected_mode = |path: &Path| if path.ends_with("report.html") { 0o640 } else { 0o600 };
    let list_paths =
        || read_tree(&sandbox.path("run")).into_keys().map(|path| sandbox.path("run").join(path));
    for path in list_paths() {
        fs::set_permissions(&path, Permissions::from_mode(get_expected_mode(&path))).unwrap();
    }
    interrupt(&sandbox, "--resume run", Signal::TERM);
    resume_to_end(&sandbox);
    for path in list_paths() {
        assert_eq!(
            path.metadata().unwrap().permissions().mode() & 0o777,
            get_expected_mode(&path),
            "{path:?}"
        );
    }
}

#[test]
fn stats_saved_by_a_spreadsheet_are_restored_and_backed_up() {
    fn map_lines(text: &str, convert: fn(&str) -> String) -> Vec<u8> {
        text.lines().map(convert).collect::<Vec<_>>().join("\r\n").into()
    }
    let encoders: [fn(&str) -> Vec<u8>; 7] = [
        |text| text.replace(',', ";").into(),
        |text| {
            format!("\u{feff}sep=;\n{}", text.replace(',', ";").replace(".0;", ";").replace('.', ",")).into()
        },
        |text| {
            format!("\u{feff}{}", text.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect()
        },
        |text| {
            map_lines(text, |line| {
                format!("\"{}\"", line.replace('.', ";").replace(',', "\",\"").replace(';', ","))
            })
        },
        |text| map_lines(text, |line| format!("note,{line},")),
        |text| format!("My run,,\n\n{text},,,\nmean,,,,12").into(),
        |text| text.lines().take(1).chain(text.lines().rev().take(3)).collect::<Vec<_>>().join("\n").into(),
    ];
    let expected = Sandbox::new();
    evolve(&expected, "run", 5, "");
    for (index, encode) in encoders.into_iter().enumerate() {
        let sandbox = create_finished_run("");
        let saved = encode(&sandbox.read("run/stats.csv"));
        sandbox.write("run/stats.csv", &saved);
        assert_eq!(StoredRun::read(&sandbox.path("run")).unwrap().stats.len(), 3, "form {index}");
        sandbox.run_checked("evolve --resume run --set generations=5");
        assert_eq!(sandbox.read("run/stats.csv"), expected.read("run/stats.csv"), "form {index}");
        assert_eq!(fs::read(sandbox.path("run/backups/1/stats.csv")).unwrap(), saved, "form {index}");
    }
}

#[test]
fn truncated_stats_keep_complete_rows() {
    let sandbox = create_finished_run("");
    let (text, stored) = (sandbox.read("run/stats.csv"), StoredRun::read(&sandbox.path("run")).unwrap());
    for length in 0..text.len() {
        sandbox.write("run/stats.csv", &text[..length]);
        let rows = StoredRun::read_with_plan(&stored.path, stored.plan.clone()).unwrap().stats;
        let whole_count = text[..length].matches('\n').count().saturating_sub(1);
        assert_eq!(rows[..whole_count], stored.stats[..whole_count], "{length} bytes");
    }
}

#[test]
fn unreadable_stats_are_rejected_before_evolving() {
    let sandbox = create_finished_run("");
    let edited = sandbox.read("run/stats.csv").replacen("2,builtin,120", "2,builtin,many", 1);
    sandbox.write("run/stats.csv", edited);
    let expected = read_tree(&sandbox.path("run"));
    sandbox.assert_input_error(
        "evolve --resume run --set generations=5",
        &["run/stats.csv", "line 3", "`total_episodes`"],
    );
    assert!(read_tree(&sandbox.path("run")) == expected);
}

#[test]
fn stats_saved_during_a_run_lose_no_row() {
    let sandbox = Sandbox::new();
    let mut child = spawn(&sandbox, &format!("evolve {SMALL_BUDGET} --set generations=1000000 --out run"));
    wait_until(|| count_generations(&sandbox) >= 5);
    sandbox.write("saved.csv", "generation;note\n1;mine\n");
    fs::rename(sandbox.path("saved.csv"), sandbox.path("run/stats.csv")).unwrap();
    wait_until(|| count_generations(&sandbox) >= 10);
    let second_run = sandbox.run("evolve --resume run --set generations=1");
    send_signal(&child, Signal::TERM);
    child.wait().unwrap();
    assert!(crate::support::get_stderr(&second_run).contains("in use by another run"));
    assert_eq!(sandbox.read("run/backups/1/stats.csv"), "generation;note\n1;mine\n");
    let generations = resume_to_end(&sandbox);
    assert_equals_uninterrupted_run(&sandbox, generations, "");
}
