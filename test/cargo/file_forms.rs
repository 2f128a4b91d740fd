//! Results do not depend on a file's encoding, number format or name.

use std::io::Write;
use std::process::Stdio;

use crate::support::{SMALL_BUDGET, Sandbox, get_stderr};

const URDF: &str = include_str!("../data/six-axis.urdf");
const CONTROLLER: &str = "robot: röbot.yaml\nworlds: [räum.yaml]\ntask: go-to-goal\nstates:
  früh:
    outputs:
      left: {bias: 1.0, light_11: 0.001}
      right: {bias: 1.0}
    transitions:
      - to: 待つ
        when: prox_0 > 0.001 and
          steps_in_state > 1.0
  待つ: {}
";
const WORLD: &str = "name: Küche\nmap: kärtchen.yaml\nobstacles:\n  - {box: [0.001, 1.0], at: [1.0, {uniform: [1.0, 1.5]}]}\n";
const MAP: &str = "image: bild-é.pgm\nresolution: 0.1\norigin: [-1.0, 0.001, 0]\nnegate: 0\noccupied_thresh: 1.0\nfree_thresh: 0.25\n";
const ROBOT: &str =
    "name: Käfer\nradius: 0.1\naxle: 0.1\nmax_speed: 1.0\nlatency: 0.001\nproximity:\n  reach: 1.0\n";
const GOAL: &str = "Bemerkung,light_0,prox_0\nfrüh,0.001,1.0\nspät,1.0,0.001\n";
const EXPERIMENT: &str =
    "task: phototaxis\nrobot: röbot.yaml\nworlds: räum.yaml\nnoise: 0.001\ngenerations: 2
start_from: stüer.yaml\ngoal:\n  trace: zïel.csv\nesmac:\n  state_cost: 1.0\n";
const STUDY: &str = "experiment: versüch.yaml\nseeds: 1\nset: {noise: 0.001}\nvariants:
  größer: {esmac.state_cost: 0.001}\ntests:\n  日本: {noise: 1.0, worlds: räum.yaml}\n";
const ARM: &str = "name: Ärmel\nurdf: ärm.urdf\ncup_length: 0.05\nlink_radius: 0.001\n";

type Encoder = fn(&str) -> Vec<u8>;

const PLAIN_ENCODER: Encoder = |text| text.into();
const OTHER_ENCODERS: [(&str, Encoder); 5] = [
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("a byte-order mark", |text| format!("\u{feff}{text}").into()),
    ("UTF-16", |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
    ("exponents", |text| text.replace("0.001", "1e-3").replace("0.1625", "1.625E-01").into()),
    ("integers", |text| text.replace("1.0", "1").into()),
];

/// Writes one file of each kind to `directory`. The files refer to each other.
fn create_input_files(directory: &str, encode: Encoder) -> Sandbox {
    let sandbox = Sandbox::new();
    // The exponent encoder would corrupt a longer number that starts with 0.001.
    let urdf =
        URDF.replace("0.001", "0.002").replace("elbow_link", "Ellbögen").replace("\"3.14\"", "\"1.0\"");
    for (name, text) in [
        ("stüer.yaml", CONTROLLER),
        ("räum.yaml", WORLD),
        ("kärtchen.yaml", MAP),
        ("röbot.yaml", ROBOT),
        ("zïel.csv", GOAL),
        ("versüch.yaml", EXPERIMENT),
        ("stüdie.yaml", STUDY),
        ("ärm.yaml", ARM),
        ("ärm.urdf", &urdf),
    ] {
        sandbox.write(&format!("{directory}/{name}"), encode(text));
    }
    sandbox.write(&format!("{directory}/bild-é.pgm"), format!("P2\n40 40\n255\n{}", "254\n".repeat(1600)));
    sandbox
}

fn collect_results(directory: &str, encode: Encoder) -> Vec<String> {
    let sandbox = create_input_files(directory, encode);
    let arm = format!("insert --set generations=1 --set 'robot={directory}/ärm.yaml'");
    sandbox
        .run_checked(&format!("evolve '{directory}/versüch.yaml' {SMALL_BUDGET} --out '{directory}/läuf'"));
    sandbox.run_checked(&format!("evolve {arm} {SMALL_BUDGET} --out '{directory}/ärme'"));
    sandbox
        .run_checked(&format!("compare '{directory}/stüdie.yaml' {SMALL_BUDGET} --out '{directory}/stüdie'"));
    let written = ["läuf/stats.csv", "läuf/champion.yaml", "ärme/stats.csv", "stüdie/summary.csv"];
    let score = sandbox.run_checked(&format!("evaluate '{directory}/stüer.yaml' --episodes 8 --json"));
    written.iter().map(|name| sandbox.read(&format!("{directory}/{name}"))).chain([score]).collect()
}

#[test]
fn results_are_independent_of_file_encoding_and_directory_name() {
    let plain = collect_results("lab", PLAIN_ENCODER);
    assert!(plain[3].contains("größer") && plain[4].contains("待つ"));
    assert_eq!(collect_results("Büro 実験", PLAIN_ENCODER), plain);
    for (name, encode) in OTHER_ENCODERS {
        assert_eq!(collect_results("lab", encode), plain, "with {name}");
    }
}

#[test]
fn embedded_urdf_is_independent_of_line_endings() {
    let copy = |encode| {
        let sandbox = create_input_files(".", encode);
        sandbox.run_checked(&format!(
            "evolve insert {SMALL_BUDGET} --set generations=1 --set robot=ärm.urdf --out run"
        ));
        sandbox.read("run/experiment.yaml")
    };
    assert_eq!(copy(OTHER_ENCODERS[0].1), copy(PLAIN_ENCODER));
}

#[test]
fn comment_in_a_urdf_may_mention_macros() {
    let sandbox = Sandbox::new();
    let score = |urdf: &str| {
        sandbox.write("arm.urdf", urdf);
        sandbox.run_json("evaluate line-up-and-seat --robot arm.urdf --episodes 1")
    };
    assert_eq!(
        score(&URDF.replace("</robot>", "<!-- <xacro:arm side=\"${side}\"/> --></robot>")),
        score(URDF)
    );
}

#[test]
fn command_line_values_accept_yaml_number_formats() {
    let experiment = |changes: &str| {
        let sandbox = Sandbox::new();
        let run = sandbox
            .run_json(&format!("evolve {SMALL_BUDGET} --set generations=1 --set name=Größe {changes}"));
        assert_eq!(run["run_dir"], "runs/Größe-1");
        sandbox.read("runs/Größe-1/experiment.yaml")
    };
    assert_eq!(
        experiment("--set noise=1e-3 --set esmac.state_cost=1"),
        experiment("--set noise=0.001 --set esmac.state_cost=1.0")
    );
}

#[test]
fn run_resumes_with_bom_and_crlf_in_experiment() {
    let champion = |encode: Encoder| {
        let sandbox = Sandbox::new();
        sandbox.run_checked(&format!("evolve {SMALL_BUDGET} --set generations=1 --out läuf"));
        sandbox.write("läuf/experiment.yaml", encode(&sandbox.read("läuf/experiment.yaml")));
        sandbox.run_checked("evolve --resume läuf --set generations=2");
        sandbox.read("läuf/champion.yaml")
    };
    assert_eq!(
        champion(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into()),
        champion(PLAIN_ENCODER)
    );
}

#[test]
fn invalid_utf_8_is_accepted_in_comments_and_ignored_columns() {
    let sandbox = Sandbox::new();
    sandbox.write("old.yaml", b"generations: 1 # f\xfcr\ngoal: {trace: old.csv}");
    sandbox.write("old.csv", b"note,light_0\nf\xfcr,0.25\n");
    sandbox.run_checked(&format!("evolve old.yaml {SMALL_BUDGET} --out run"));
    assert!(sandbox.read("run/experiment.yaml").contains("light_0: 0.25"));
}

#[test]
fn goal_trace_is_read_from_pipe() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.build_command(&format!(
        "evolve {SMALL_BUDGET} --set generations=1 --set goal.trace=/dev/stdin --out run"
    ));
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"step;light_0\n1;0,25\n").unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", get_stderr(&output));
    assert!(sandbox.read("run/experiment.yaml").contains("light_0: 0.25"));
}

#[test]
fn yaml_alias_resolves_to_anchor_value() {
    let sandbox = Sandbox::new();
    let score = |outputs: &str| {
        sandbox.write("go.yaml", format!("states: {{go: {{outputs: {outputs}}}}}"));
        sandbox.run_json("evaluate go.yaml --episodes 4")
    };
    assert_eq!(score("{left: &on {bias: 1}, right: *on}"), score("{left: {bias: 1}, right: {bias: 1}}"));
}

#[test]
fn errors_identify_invisible_characters_and_ambiguous_syntax() {
    let sandbox = Sandbox::new();
    for (text, words) in [
        ("esmac:\n\tepoch: 5", "Line 2 has a tab"),
        ("seed:\u{a0}1\nnoise: 0", "Line 1 has a no-break space"),
        ("noise: 0,5", "expected a number"),
        ("population: 1.000", "expected a whole number"),
        ("seed: &a 1\ngenerations: &a 2", "line 2: the anchor `&a` is defined twice"),
        ("worlds: &a [*a]", "line 1: the alias `*a`"),
    ] {
        sandbox.write("bad.yaml", text);
        sandbox.assert_input_error("evolve bad.yaml", &["bad.yaml", words]);
    }
}

#[test]
fn blank_key_is_rejected_in_every_kind_of_file() {
    let sandbox = Sandbox::new();
    let (as_world, as_robot) = ("evaluate seek-and-avoid --world", "evaluate seek-and-avoid --robot");
    for (command, text, expected) in [
        ("evolve", "task: go-to-goal\nworlds:\n#  - lab.yaml\n", "line 2: the key `worlds` is blank"),
        ("evolve", "robot:\nseed:", "line 1: the key `robot` is blank; line 2: the key `seed` is blank"),
        ("evolve", "esmac: {epoch: 4, islands: }", "`esmac.islands` is blank"),
        ("evolve", "worlds:\n  - clutter\n  -\n", "an item of the list `worlds` is blank"),
        ("evolve", "worlds: [{lights: [{at: [1, 1]}], start}]", "`worlds.start` is blank"),
        (as_world, "map:\nlights: [{at: [1, 1]}]", "`map` is blank"),
        (as_world, &format!("{MAP}mode:"), "`mode` is blank"),
        (as_robot, &format!("{ROBOT}max_turn_rate:"), "`max_turn_rate` is blank"),
        ("evaluate", "noise:\nstates: {a: {}}", "`noise` is blank"),
        ("evaluate", "states:\n  a:\n    outputs:\n    left: {bias: 1}", "`states.a.outputs` is blank"),
        ("compare", "methods: [esmac]\ntests: {far: {worlds: }}", "`tests.far.worlds` is blank"),
    ] {
        sandbox.write("blank.yaml", text);
        sandbox.assert_input_error(&format!("{command} blank.yaml"), &["blank.yaml", expected]);
    }
    sandbox.assert_input_error("evolve --set 'goal={trace: }'", &["`trace` is blank"]);
    sandbox.write("idle.yaml", "noise: null\nstates:\n  wait:\n");
    sandbox.run_checked("evaluate idle.yaml --episodes 1");
}

#[test]
fn wrong_file_type_error_names_actual_and_expected_types() {
    let sandbox = Sandbox::new();
    let files: [(&[u8], &str); 13] = [
        (b"<?xml version='1.0'?>\n<!-- a: b -->\n<sdf>\n\t<world name='room'/></sdf>", "a Gazebo SDF file"),
        (b"<launch/>", "an XML file"),
        (b"P5\n1 1\n255\n\xfe", "an image"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "an image"),
        (b"SQLite format 3\0", "a binary file"),
        (b"step,light_0\n1,0.5\n", "a CSV table"),
        (b"amcl: {ros__parameters: {alpha1: 0.2}}", "a ROS 2 parameter file"),
        (WORLD.as_bytes(), "a world"),
        (ROBOT.as_bytes(), "a robot"),
        (CONTROLLER.as_bytes(), "a controller"),
        (EXPERIMENT.as_bytes(), "an experiment"),
        (STUDY.as_bytes(), "a study"),
        (URDF.as_bytes(), "a URDF file"),
    ];
    sandbox.write("uses.yaml", "map: given.file");
    for (command, expected) in [
        ("evaluate seek-and-avoid --world given.file", "a world"),
        ("evaluate seek-and-avoid --world uses.yaml", "a Nav2 map"),
        ("evaluate seek-and-avoid --robot given.file", "a robot"),
        ("evaluate given.file", "a controller"),
        ("evolve given.file", "an experiment"),
        ("compare given.file", "a study"),
    ] {
        for (contents, actual) in files {
            if actual != expected && (actual, expected) != ("a URDF file", "a robot") {
                sandbox.write("given.file", contents);
                let words = [format!("given.file: it is {actual}"), format!("but {expected} is needed")];
                sandbox.assert_input_error(command, &[&words[0], &words[1]]);
            }
        }
    }
    sandbox.write("run/champion.yaml", CONTROLLER);
    sandbox.assert_input_error("evaluate seek-and-avoid --world run", &["it is a directory"]);
}
