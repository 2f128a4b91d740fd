//! `esmac export`, with a real C compiler.

use std::collections::BTreeSet;
use std::fs::File;
use std::process::Command;

use esmac::run::{ControllerFile, Override, Plan, SimulatorMode};

use crate::support::{SPECIAL_NAMES, Sandbox, format_special_names_machine, get_stderr};

const DATA_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/test/data");
const STRICT_C_FLAGS: [&str; 6] = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O2"];

fn run_command(sandbox: &Sandbox, command: &mut Command) -> String {
    let output = command.current_dir(sandbox.path("")).output().unwrap();
    assert!(output.status.success(), "{}", get_stderr(&output));
    String::from_utf8(output.stdout).unwrap()
}

/// Returns the number of distinct states in the trace.
fn assert_c_matches_trace(controller: &str, episodes: u32) -> usize {
    let sandbox = Sandbox::new();
    sandbox.write("machine.yaml", controller);
    sandbox.run_checked("export machine.yaml --to c --out machine.c");
    sandbox.run_checked(&format!("evaluate machine.yaml --episodes {episodes} --trace trace.csv"));
    run_command(
        &sandbox,
        Command::new("cc").args(STRICT_C_FLAGS).args(["-ffreestanding", "-nostdinc", "-c", "machine.c"]),
    );
    assert_eq!(run_command(&sandbox, Command::new("nm").args(["--undefined-only", "machine.o"])), "");
    run_command(
        &sandbox,
        Command::new("cc").args(STRICT_C_FLAGS).args([
            "-I.",
            &format!("{DATA_DIRECTORY}/replay.c"),
            "machine.o",
            "-o",
            "replay",
        ]),
    );

    let mut trace = csv::Reader::from_path(sandbox.path("trace.csv")).unwrap();
    let header = trace.headers().unwrap().clone();
    let first = header.iter().position(|name| name.starts_with("prox_") || name.starts_with("to_")).unwrap();
    let end = header.len() - if &header[header.len() - 1] == "z" { 3 } else { 2 };
    let rows: Vec<Vec<String>> = trace.deserialize().map(Result::unwrap).collect();
    sandbox.write(
        "inputs",
        rows.iter().map(|row| format!("{} {}\n", row[1], row[first..end].join(" "))).collect::<String>(),
    );
    let printed = run_command(
        &sandbox,
        Command::new(sandbox.path("replay")).stdin(File::open(sandbox.path("inputs")).unwrap()),
    );
    assert_eq!(printed.lines().count(), rows.len());
    for (row, line) in rows.iter().zip(printed.lines()) {
        let (state, outputs) = line.split_once(' ').unwrap();
        let name: String =
            row[2].trim_start_matches('\'').bytes().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(state, name, "step {} of {controller}", row[1]);
        for (expected, actual) in row[end..].iter().zip(outputs.split(' ')) {
            assert!(
                (expected.parse::<f64>().unwrap() - actual.parse::<f64>().unwrap()).abs() < 1e-5,
                "{expected} {actual}"
            );
        }
    }
    rows.iter().map(|row| &row[2]).collect::<BTreeSet<_>>().len()
}

#[test]
fn exported_c_matches_states_and_outputs() {
    let every_signal = "states:
  a: {outputs: {left: {bias: 1, light_0: 30}, right: {bias: 1e-7}}, transitions: [{to: a, when: never}, {to: b, when: 'mean(light) >= 0.1 and (prox_0 == 0.1 or min(prox) > 0)'}]}
  A: {transitions: [{to: a, when: always}]}
  b: {outputs: {right: {bias: -1e6}}, transitions: [{to: b, when: max(prox) <= 0.1}, {to: A, when: steps_in_state > 3}]}";
    let lengths = std::fs::read_to_string(format!("{DATA_DIRECTORY}/grab-and-insert.yaml")).unwrap();
    let lengths = lengths
        .replace("to_cube_z > -0.05", "length(to_cube) <= 0.05")
        .replace("to_drop_z < -1.2", "length(to_drop) > 9 or length(to_drop) >= 8 or to_drop_z < -1.2")
        .replace("steps_in_state > 45", "horizontal(to_drop) == 0.01 or horizontal(to_drop) < 0.001");
    assert_eq!(assert_c_matches_trace(every_signal, 8), 3);
    assert_eq!(assert_c_matches_trace(&lengths, 8), 4);
    assert_eq!(assert_c_matches_trace("states: {still: {}}", 1), 1);
}

#[test]
fn exported_c_follows_random_ties_and_selectors() {
    for (method, episodes) in [("standard", 1), ("selector", 4)] {
        let changes = Override::parse_list(&format!("method={method} population=6 noise=0.5")).unwrap();
        let plan = Plan::load("thesis", &changes, || SimulatorMode::Builtin).unwrap();
        let files = plan
            .build_method()
            .unwrap()
            .ask(1)
            .into_iter()
            .map(|job| ControllerFile::format_champion(&job.controller, &plan));
        assert!(files.map(|file| assert_c_matches_trace(&file, episodes)).max() > Some(1), "{method}");
    }
    let transitions =
        "transitions: [{to: a, when: always}, {to: b, when: always}, {to: c, when: prox_0 > 0.1}]";
    assert_eq!(
        assert_c_matches_trace(
            &format!(
                "{{ties: random, states: {{a: {{{transitions}}}, b: {{{transitions}}}, c: {{{transitions}}}}}}}"
            ),
            1
        ),
        3
    );
}

#[test]
fn names_are_escaped_in_c_and_csv() {
    assert_eq!(assert_c_matches_trace(&format_special_names_machine(), 1), SPECIAL_NAMES.len());
}

#[test]
fn names_are_escaped_in_diagrams_and_sdf() {
    let sandbox = Sandbox::new();
    sandbox.write("odd.yaml", format_special_names_machine());
    let [dot, mermaid, svg] =
        ["dot", "mermaid", "svg"].map(|to| sandbox.run_checked(&format!("export odd.yaml --to {to}")));
    for line in dot.lines().filter(|line| line.contains("label=")) {
        assert_eq!(line.replace("\\\\", "").replace("\\\"", "").matches('"').count(), 2, "{line}");
    }
    assert!(
        dot.contains(r#"label="=1+1 \"quoted\" 'too' \\\n"#) && dot.matches(" -> s").count() == 4,
        "{dot}"
    );
    assert!(mermaid.lines().skip(2).all(|line| line.matches('"').count() == 2 || line.contains("start -->")));
    assert!(mermaid.contains("#60;#47;script#62;") && mermaid.matches("-->").count() == 4, "{mermaid}");
    assert!(svg.contains("&lt;img src=x&gt;") && !svg.contains("<img") && !svg.contains('\u{1b}'));

    let name = serde_json::json!(SPECIAL_NAMES.concat());
    sandbox.write("world.yaml", format!("name: {name}\nlights: [{{at: [1, 1]}}]"));
    sandbox.write("robot.yaml", format!("{{name: {name}, radius: 0.1, axle: 0.1, max_speed: 1}}"));
    let sdf = sandbox.run_checked("export world.yaml --to sdf --robot robot.yaml");
    assert!(sdf.contains("</sdf>") && !sdf.contains("<img") && !sdf.contains("\"quoted\""));
}

#[test]
fn c_export_requires_state_machine_but_diagram_does_not() {
    let sandbox = Sandbox::new();
    sandbox.write("net.yaml", "{kind: network, outputs: {left: {bias: 1}}}");
    sandbox.assert_input_error("export net.yaml --to c", &["net.yaml", "only a state machine"]);
    sandbox.assert_input_error("export net.yaml --to dot --out net.yaml", &["would be overwritten"]);
    assert!(sandbox.run_checked("export net.yaml --to dot").contains("left = tanh(1)"));
}

#[test]
fn two_prefixed_machines_link_into_one_c_or_cpp_program() {
    let sandbox = Sandbox::new();
    let transitions = "[{to: back, when: mean(prox) == 0.5}]";
    sandbox.write("dock.yaml", format!("{{ties: random, states: {{back: {{outputs: {{left: {{bias: -1}}}}, transitions: {transitions}}}}}}}"));
    sandbox.run_checked("export seek-and-avoid --to c --out machine.c");
    sandbox.run_checked("export dock.yaml --to c --prefix dock --out dock.c");
    let program = "#include \"machine.c\"
#include \"dock.c\"
int main(void)
{
    struct esmac_machine seeker;
    struct dock_machine docker;
    float in[DOCK_INPUTS] = {0}, seeking[ESMAC_OUTPUTS], docking[DOCK_OUTPUTS];
    esmac_reset(&seeker);
    dock_reset(&docker);
    if (esmac_step(&seeker, in, seeking) != ESMAC_STATE_SEEK || dock_step(&docker, in, docking) != DOCK_STATE_BACK) return 1;
    return seeking[ESMAC_OUT_LEFT] > 0 && docking[DOCK_OUT_LEFT] < 0 && dock_state_names[0][0] == 'b' ? 0 : 1;
}
";
    sandbox.write("main.c", program);
    sandbox.write("main.cpp", program);
    run_command(&sandbox, Command::new("cc").args(STRICT_C_FLAGS).args(["-c", "machine.c", "dock.c"]));
    for command in [
        "cc -DESMAC_DECLARATIONS_ONLY main.c machine.o dock.o",
        "c++ -DESMAC_DECLARATIONS_ONLY main.cpp machine.o dock.o",
        "c++ -DDOCK_DECLARATIONS_ONLY main.cpp dock.o",
        "cc main.c",
        "c++ main.cpp",
    ] {
        let words: Vec<&str> = command.split(' ').collect();
        run_command(
            &sandbox,
            Command::new(words[0]).args(&words[1..]).args(["-Wall", "-Werror", "-o", "program"]),
        );
        run_command(&sandbox, &mut Command::new(sandbox.path("program")));
    }
}

#[test]
fn prefix_must_be_a_c_identifier_and_needs_the_c_target() {
    let sandbox = Sandbox::new();
    for prefix in ["''", "2nd", "my-robot", "'a */'", "_x", "é", &"a".repeat(33)] {
        sandbox.assert_input_error(
            &format!("export seek-and-avoid --to c --prefix {prefix} --out a.c"),
            &["--prefix", "letter"],
        );
    }
    sandbox.assert_input_error("export seek-and-avoid --to svg --prefix dock", &["--prefix", "--to c"]);
}
