//! Output to files, links, pipes and closed standard streams.

use std::fs::{self, File, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::process::{Command, Output, Stdio};

use rustix::fs::{CWD, Mode, mkfifoat};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{ESMAC, SMALL_BUDGET, Sandbox, format_constant_controller, get_stderr};

/// The output path is appended to each command.
const WRITING_COMMANDS: [&str; 2] =
    ["export seek-and-avoid --to dot --out", "evaluate seek-and-avoid --episodes 2 --trace"];

fn run_in_shell(sandbox: &Sandbox, script: &str) -> Output {
    let script = format!("esmac() {{ \"$0\" \"$@\"; }}; {script}");
    Command::new("bash").args(["-c", &script, ESMAC]).current_dir(sandbox.path("")).output().unwrap()
}

fn create_fifo(sandbox: &Sandbox) {
    mkfifoat(CWD, sandbox.path("fifo"), Mode::RUSR | Mode::WUSR).unwrap();
}

/// Runs `test` with each command, and the text that the command writes to a regular file.
fn for_each_writing_command(test: impl Fn(&Sandbox, &str, &str)) {
    for command in WRITING_COMMANDS {
        let sandbox = Sandbox::new();
        sandbox.run_checked(&format!("{command} expected"));
        test(&sandbox, command, &sandbox.read("expected"));
    }
}

#[test]
fn output_never_overwrites_an_input_under_any_name() {
    let sandbox = Sandbox::new();
    sandbox.write("lab/map.pgm", [&b"P5 40 40 255\n"[..], &[254; 1600]].concat());
    sandbox.write("lab/map.yaml", "{image: map.pgm, resolution: 0.1, origin: [-2, -2, 0], negate: 0, occupied_thresh: 0.65, free_thresh: 0.196}");
    sandbox.write("lab/robot.yaml", "{radius: 0.1, axle: 0.15, max_speed: 0.3}");
    sandbox.write("lab/goal.csv", "light_0\n0.5\n");
    let setup = "robot: robot.yaml\nworlds: [map.yaml]\ngoal: {trace: goal.csv}";
    sandbox.write("lab/controller.yaml", format!("{setup}\n{}", format_constant_controller(1.0, 1.0)));
    for name in ["map.pgm", "map.yaml", "robot.yaml", "goal.csv", "controller.yaml"] {
        let path = sandbox.path(&format!("lab/{name}"));
        let contents = fs::read(&path).unwrap();
        symlink(&path, sandbox.path(&format!("symbolic-{name}"))).unwrap();
        fs::hard_link(&path, sandbox.path(&format!("hard-{name}"))).unwrap();
        for output in ["lab/../lab/", "symbolic-", "hard-"].map(|prefix| format!("{prefix}{name}")) {
            for command in ["evaluate lab/controller.yaml --trace", "export lab/controller.yaml --to c --out"]
            {
                sandbox
                    .assert_input_error(&format!("{command} {output}"), &[&output, "would be overwritten"]);
            }
        }
        assert_eq!(fs::read(&path).unwrap(), contents);
    }
    sandbox.assert_input_error("export lab/map.yaml --to sdf --out lab/map.pgm", &["would be overwritten"]);
    sandbox.assert_input_error("export lab/map.yaml --to sdf --out lab", &["lab is a directory"]);
}

#[test]
fn output_follows_symbolic_links_and_keeps_permissions() {
    for_each_writing_command(|sandbox, command, expected| {
        sandbox.write("private/existing", "previous");
        fs::set_permissions(sandbox.path("private/existing"), Permissions::from_mode(0o640)).unwrap();
        for name in ["existing", "missing"] {
            symlink(name, sandbox.path(&format!("private/{name}-link"))).unwrap();
            symlink(format!("private/{name}-link"), sandbox.path(name)).unwrap();
            sandbox.run_checked(&format!("{command} {name}"));
            assert!(sandbox.path(name).is_symlink());
            assert_eq!(sandbox.read(&format!("private/{name}")), expected);
        }
        assert_eq!(sandbox.path("private/existing").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    });
}

#[test]
fn output_is_written_through_fifos_and_file_descriptors() {
    for_each_writing_command(|sandbox, command, expected| {
        create_fifo(sandbox);
        for (script, prefix) in [
            (format!("cat fifo > actual & esmac {command} fifo; wait"), ""),
            (format!("esmac {command} >(cat > actual); wait $!"), ""),
            (format!("echo log > actual; esmac {command} /dev/fd/3 3>> actual"), "log\n"),
        ] {
            let output = run_in_shell(sandbox, &script);
            assert!(
                sandbox.read("actual") == format!("{prefix}{expected}"),
                "{script}: {}",
                get_stderr(&output)
            );
        }
        assert!(sandbox.path("fifo").metadata().unwrap().file_type().is_fifo());

        let printed = sandbox.run_checked(&format!("{command} expected"));
        run_in_shell(sandbox, &format!("(echo log; esmac {command} /dev/fd/1) > actual"));
        assert!(sandbox.read("actual") == format!("log\n{expected}{printed}"), "{command}");
    });
}

#[test]
fn trace_of_a_long_episode_streams_in_flat_memory_and_stops_on_sigterm() {
    let sandbox = Sandbox::new();
    create_fifo(&sandbox);
    // One episode has 3,600,000 steps of 1,446 values, which is 21 GB.
    let setup = "task: {composed: {seconds: 36000, score: {clearance: 1}}}\n\
                 robot: {radius: 0.1, axle: 0.15, max_speed: 0.3, proximity: {rate: 100, sensors: 1440}}";
    sandbox.write("spin.yaml", format!("{setup}\n{}", format_constant_controller(0.3, -0.3)));
    let mut command = sandbox.build_command("evaluate spin.yaml --episodes 64 --threads 1 --trace fifo");
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(File::open(sandbox.path("fifo")).unwrap()).lines();
    let row = lines.nth(2000).unwrap().unwrap();
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    // The process is blocked on the FIFO, which is still open.
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));

    assert!(row.starts_with("0,2000,go,"));
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    assert!(peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() < 200_000, "{peak}");
    assert_eq!(sandbox.list_files(""), ["fifo", "spin.yaml"]);
}

#[test]
fn trace_does_not_change_the_scores() {
    let sandbox = Sandbox::new();
    for controller in ["seek-and-avoid --world scenario-1 --world clutter", "line-up-and-seat"] {
        let command = format!("evaluate {controller} --episodes 19 --stuck-sensors 1");
        let traced = sandbox.run_json(&format!("{command} --trace trace.csv"));
        assert_eq!(traced, sandbox.run_json(&command));
        assert_eq!(traced["steps"], sandbox.read("trace.csv").lines().count() - 1);
    }
}

#[test]
fn commands_finish_when_their_standard_streams_are_closed() {
    let sandbox = Sandbox::new();
    let run_without_readers = |arguments: &str| {
        let (_, writer) = std::io::pipe().unwrap();
        let mut command = sandbox.build_command(arguments);
        command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().code()
    };
    for arguments in [
        &format!("evolve {SMALL_BUDGET} --set generations=2 --out run"),
        "evolve --resume run --set generations=3",
        "evaluate run/champion.yaml --episodes 2",
        "explain run/champion.yaml --episodes 2",
        "export run/champion.yaml --to dot",
        "report run",
        "init starter",
        "list",
        "--help",
    ] {
        assert_eq!(run_without_readers(arguments), Some(0), "{arguments}");
    }
    assert!(sandbox.read("run/report.html").contains("3 generations"));
    assert_eq!(run_without_readers("evaluate missing.yaml"), Some(2));
}

#[test]
fn failed_write_to_standard_output_is_an_error() {
    let output = run_in_shell(&Sandbox::new(), "trap '' XFSZ; ulimit -f 0; esmac list > list.txt");
    assert_eq!(output.status.code(), Some(1));
    assert!(get_stderr(&output).contains("cannot write to standard output"), "{}", get_stderr(&output));
}

#[test]
fn latin_1_names_are_decoded() {
    let sandbox = Sandbox::new();
    // The comment ends with Shift JIS, and the second state is UTF-8.
    let text =
        b"# f\xfcr \x81\x8d\nstates: {caf\xe9: {transitions: [{to: \xc3\xa0, when: always}]}, \xc3\xa0: {}}";
    sandbox.write("mixed.yaml", text);
    let result = sandbox.run_json("evaluate mixed.yaml --episodes 1");
    assert!(result["state_share"].as_object().unwrap().keys().eq(["café", "à"]));
    sandbox.write("typo.yaml", b"states: {caf\xe9: {transitions: [{to: caf\xe8, when: always}]}}");
    sandbox.assert_input_error("evaluate typo.yaml", &["cafè"]);
}
