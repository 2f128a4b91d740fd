//! Input just past each limit in docs/files.md is rejected with that limit, and large realistic input is accepted.

use std::fs::File;
use std::path::Path;

use esmac::common::yaml;
use esmac::controller::{Condition, Controller, Machine};
use esmac::mobile::world::{WorldSizeCounter, WorldSource};
use esmac::run::{Experiment, Override, Plan, SimulatorMode};
use rustix::fs::{CWD, Mode, mkfifoat};

use crate::support::{Sandbox, get_stderr, load_default_setup, parse_controller, parse_world};

const URDF: &str = include_str!("../data/six-axis.urdf");
const MAP_KEYS: &str =
    "resolution: 0.05\norigin: [0, 0, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.25";

const AS_EXPERIMENT: &str = "evolve big.file";
const AS_CONTROLLER: &str = "evaluate big.file";
const AS_WORLD: &str = "evaluate seek-and-avoid --world big.file";
const AS_ROBOT: &str = "evaluate line-up-and-seat --robot big.file";
const AS_GOAL: &str = "evolve --set goal.trace=big.file";

fn assert_rejected(command: &str, cases: &[(String, &str)]) {
    for (text, expected_text) in cases {
        let sandbox = Sandbox::new();
        sandbox.write("big.file", text);
        sandbox.assert_input_error(command, &["big.file", expected_text]);
    }
}

/// Repeats `pattern` `count` times, and replaces `#` with the index of each copy.
fn repeat_numbered(pattern: &str, count: usize) -> String {
    (0..count).map(|number| pattern.replace('#', &number.to_string())).collect()
}

fn format_nested(open: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + &close.repeat(depth)
}

#[test]
fn unbounded_files_and_pipes_without_writer_are_rejected() {
    let sandbox = Sandbox::new();
    mkfifoat(CWD, sandbox.path("pipe.fifo"), Mode::RWXU).unwrap();
    for (path, [text_error, goal_error]) in
        [("/dev/zero", ["4 MiB", "1 MiB"]), ("pipe.fifo", ["empty", "no input"])]
    {
        for command in [AS_EXPERIMENT, AS_CONTROLLER, AS_WORLD, AS_ROBOT, "compare big.file"] {
            sandbox.assert_input_error(&command.replace("big.file", path), &[path, text_error]);
        }
        sandbox.assert_input_error(&AS_GOAL.replace("big.file", path), &[path, goal_error]);
        sandbox.write("big.file", format!("image: {path}\n{MAP_KEYS}"));
        sandbox.assert_input_error(AS_WORLD, &[path, "not a PGM, PNG or BMP"]);
    }
}

#[test]
fn yaml_depth_and_expanded_size_are_limited() {
    assert!(yaml::parse_untyped(&format_nested("[", "]", 32)).is_ok());
    let aliased = |value: String, copies| format!("a: &a {value}\nb: [{}]", "*a,".repeat(copies));
    assert_rejected(
        AS_EXPERIMENT,
        &[
            (format_nested("[", "]", 33), "line 1: the depth of nesting is 33"),
            ("{a: ".repeat(1_000_000), "depth of nesting is 33"),
            ("- ".repeat(1_000_000), "depth of nesting is 33"),
            (aliased(format!("[{}]", "0,".repeat(999)), 999), "line 2: the number of keys and values"),
            (aliased("x".repeat(1 << 20), 3), "aliases expanded, the text is over the limit of 4 MiB"),
        ],
    );
    let sandbox = Sandbox::new();
    sandbox.assert_input_error(&format!("evolve --set name={}", "[".repeat(33)), &["depth of nesting is 33"]);
    sandbox
        .assert_input_error(&format!("evolve --set goal{}=1", ".a".repeat(32)), &["depth of nesting is 33"]);
}

#[test]
fn error_message_truncates_large_value() {
    let sandbox = Sandbox::new();
    for start in ["", "task: ", "method: "] {
        sandbox.write("big.file", start.to_owned() + &"word ".repeat(100_000));
        let message = get_stderr(&sandbox.run(AS_EXPERIMENT));
        assert!(message.contains("big.file") && message.len() < 2000, "{} bytes", message.len());
    }
}

#[test]
fn self_referencing_files_are_rejected() {
    for (command, key) in [
        (AS_EXPERIMENT, "start_from"),
        (AS_EXPERIMENT, "worlds"),
        (AS_WORLD, "map"),
        (AS_ROBOT, "urdf"),
        ("compare big.file", "methods: [esmac]\nexperiment"),
    ] {
        assert_rejected(command, &[(format!("{key}: big.file"), "big.file: ")]);
    }
}

#[test]
fn controller_element_counts_are_limited() {
    let state = |when: &str, count| {
        format!("  s#: {{transitions: [{}]}}\n", format!("{{to: s0, when: {when}}},").repeat(count))
    };
    let states = |state: &str, count| format!("states:\n{}", repeat_numbered(state, count));
    let expanding_condition = ["(prox_0 > 0 or prox_1 > 0)"; 5].join(" and ");
    let (inputs, outputs) = (repeat_numbered("i#: [0, 1],", 1000), repeat_numbered("o#,", 1000));
    let wide_task = format!("task: {{external: {{name: a, inputs: {{{inputs}}}, outputs: [{outputs}]}}}}\n");
    let team = |member: &str, count| {
        format!("kind: team\ndesign: self-regulating\nnetworks:\n{}", repeat_numbered(member, count))
    };
    let large_member = format!("  m#: {{hidden: {{{}}}}}\n", repeat_numbered("h#: {},", 500));
    assert_rejected(
        AS_CONTROLLER,
        &[
            (states("  s#: {}\n", 257), "number of states is 257"),
            (states(&state("always", 1001), 1), "number of transitions is 1001"),
            (states(&state(&["prox_0 > 0"; 257].join(" or "), 1), 1), "multiplied out, is 257"),
            (states(&state(&format_nested("(", ")", 17), 1), 1), "depth of parentheses is 17"),
            (states(&state(&expanding_condition, 521), 3), "comparisons in all states is 250080"),
            (format!("states: {{{}: {{}}}}", "é".repeat(151)), "characters in a name is 151"),
            (wide_task + &states("  s#: {}\n", 11), "number of weights"),
            (
                format!("kind: network\nhidden:\n{}", repeat_numbered("  h#: {}\n", 511)),
                "number of nodes is 513",
            ),
            (team("  m#: {}\n", 65), "`networks` is 65"),
            (team(&large_member, 38), "number of weights"),
        ],
    );
}

#[test]
fn in_memory_controller_has_same_limits_as_file() {
    let get_check_error = |change: fn(&mut Machine)| {
        let Controller::Machine(mut machine) =
            parse_controller("states: {a: {transitions: [{to: a, when: always}]}}")
        else {
            panic!("no machine")
        };
        change(&mut machine);
        Controller::Machine(machine).check(load_default_setup().interface()).unwrap_err().to_string()
    };
    let many_transitions = get_check_error(|machine| {
        machine.states[0].transitions = vec![machine.states[0].transitions[0].clone(); 1001];
    });
    assert!(many_transitions.contains("transitions is 1001"));
    let long_condition = get_check_error(|machine| {
        machine.states[0].transitions[0].when = Condition { any_of: vec![vec![]; 257] }
    });
    assert!(long_condition.contains("multiplied out, is 257"));
}

#[test]
fn world_is_limited_in_its_obstacles_and_lights() {
    assert_rejected(
        AS_WORLD,
        &[
            (format!("obstacles: [{}]", "{cylinder: 1, at: [5, 5]},".repeat(10_001)), "obstacles is 10001"),
            (format!("lights: [{}]", "{at: [5, 5]},".repeat(65)), "lights is 65"),
            ("lights: [{at: [1001, 0]}]".to_owned(), "x is 1001"),
        ],
    );
}

#[test]
fn unreachable_goal_among_many_obstacles_is_rejected() {
    let walls = "{box: [2, 0.1], at: [4, 1]}, {box: [2, 0.1], at: [4, -1]}, {box: [0.1, 2], at: [3, 0]}, {box: [0.1, 2], at: [5, 0]}";
    let posts = "{cylinder: 0.05, at: [{uniform: [-20, 20]}, {uniform: [-20, 20]}]},".repeat(1000);
    let text = format!("lights: [{{at: [4, 0]}}]\nobstacles: [{posts} {walls}]");
    assert_rejected(&format!("{AS_WORLD} --task go-to-goal"), &[(text, "no path to the goal")]);
}

#[test]
fn map_is_limited_by_its_header_its_file_and_its_outline() {
    let sandbox = Sandbox::new();
    let assert_map_rejected = |image: &[u8], resolution: &str, expected_text: &str| {
        sandbox.write("map.pgm", image);
        sandbox.write("big.file", format!("image: map.pgm\n{}", MAP_KEYS.replace("0.05", resolution)));
        sandbox.assert_input_error(AS_WORLD, &["big.file", expected_text]);
    };
    assert_map_rejected(b"P5\n6000 6001\n255\n", "0.05", "pixels is 36006000");
    assert_map_rejected(b"P5\n500 501\n255\n", "1", "square metres is 250500");
    let chequered = (0..1415 * 1415).map(|pixel| if pixel % 2 == 0 { 0 } else { 254 });
    assert_map_rejected(
        &b"P5\n1415 1415\n255\n".iter().copied().chain(chequered).collect::<Vec<_>>(),
        "0.05",
        "is 4001620",
    );
    File::create(sandbox.path("map.pgm")).unwrap().set_len((256 << 20) + 1).unwrap();
    sandbox.assert_input_error(AS_WORLD, &["map.pgm", "256 MiB"]);
}

#[test]
fn total_size_of_worlds_is_limited() {
    let sandbox = Sandbox::new();
    sandbox.write("map.pgm", [&b"P5\n1000 1000\n255\n"[..], &vec![254; 1_000_000]].concat());
    sandbox.write("map.yaml", format!("image: map.pgm\n{MAP_KEYS}"));
    let map = WorldSource::Named("map.yaml".to_owned()).load(&sandbox.path(""), Ok).unwrap();
    let posts = parse_world(&format!("obstacles: [{}]", "{cylinder: 1, at: [5, 5]},".repeat(1000)));
    for (world, expected_text) in [(map, "pixels in all maps"), (posts, "obstacles in all worlds")] {
        let mut totals = WorldSizeCounter::default();
        (0..100).try_for_each(|_| totals.add_world(&world)).unwrap();
        assert!(totals.add_world(&world).unwrap_err().to_string().contains(expected_text));
    }
}

#[test]
fn urdf_is_limited_in_depth_elements_and_shapes() {
    let with = |extra: String| URDF.replace("</robot>", &(extra + "</robot>"));
    let sphere =
        |radius| format!("<collision><geometry><sphere radius=\"{radius}\"/></geometry></collision>");
    let with_shapes = |shapes: String| URDF.replacen("</link>", &(shapes + "</link>"), 1);
    assert_rejected(
        AS_ROBOT,
        &[
            (with(format_nested("<a>", "</a>", 32)), "depth of nesting is 33"),
            (with("<a/>".repeat(50_000)), "XML elements is 50001"),
            (with(repeat_numbered("<link name=\"l#\"/>", 2000)), "links and joints"),
            (with_shapes(sphere("0.01").repeat(1001)), "<collision> shapes"),
            (with_shapes(sphere("nan")), "finite sizes"),
            (with("<a></b>".to_owned()), "not a URDF: line"),
        ],
    );
}

#[test]
fn goals_trace_is_limited_in_its_lines_columns_and_steps() {
    assert_rejected(
        AS_GOAL,
        &[
            (format!("light_0\n1{}", " ".repeat(2 << 20)), "a line is over the limit of 1 MiB"),
            (format!("light_0{}\n1", ",".repeat(10_000)), "columns is 10001"),
            (format!("light_0\n{}", "1\n".repeat(601)), "steps is 601"),
            (format!("light_0,note\n{}", format!("1,{}\n", "a".repeat(1 << 17)).repeat(512)), "64 MiB"),
        ],
    );
}

#[test]
fn goal_is_rejected_in_a_task_with_no_fixed_number_of_steps() {
    let with_goal = |task| {
        (format!("task: {task}\ngoal: {{readings: {{prox_0: 0}}}}"), "goal: it needs a task with a fixed")
    };
    assert_rejected(AS_EXPERIMENT, &["go-to-goal", "{composed: {score: {speed: 1}}}"].map(with_goal));
}

#[test]
fn experiment_and_study_budgets_are_limited() {
    let cases = [
        ("generations: 10000001", "`generations` is 10000001"),
        ("population: 100001", "`population` is 100001"),
        ("episodes: 100001", "`episodes` is 100001"),
        ("population: 10001\nepisodes: 1000", "`population` x `episodes` is 10001000"),
        ("report: {builtin_episodes: 100001}", "`report.builtin_episodes` is 100001"),
        ("robot: {radius: 0.1, axle: 0.1, max_speed: 1, proximity: {sensors: 1441}}", "`sensors` is 1441"),
        (&format!("worlds: [{}]", "scenario-1,".repeat(1001)), "worlds is 1001"),
    ];
    assert_rejected(AS_EXPERIMENT, &cases.map(|(text, expected_text)| (text.to_owned(), expected_text)));
    assert_rejected(
        "compare big.file",
        &[
            ("methods: [esmac]\nseeds: 10001".to_owned(), "`seeds` is 10001"),
            (format!("variants:\n{}", repeat_numbered("  v#: {}\n", 101)), "`variants` is 101"),
            ("methods: [esmac, neat, esp]\nseeds: 6667".to_owned(), "variants is 20001"),
            (format!("methods: [esmac]\ntests:\n{}", repeat_numbered("  t#: {}\n", 101)), "`tests` is 101"),
        ],
    );
    Sandbox::new().assert_input_error("evaluate seek-and-avoid --threads 1025", &["threads is 1025"]);
    Sandbox::new()
        .assert_input_error("evaluate seek-and-avoid --episodes 1000000001", &["--episodes is 1000000001"]);
}

#[test]
fn large_genomes_reduce_population_limit() {
    let Plan { budget, setup, .. } = Plan::new(Experiment::default(), Path::new("")).unwrap();
    let large: Experiment = yaml::parse("{method: standard, thesis: {states: 64}}").unwrap();
    let check = |population| large.check_memory(esmac::evolve::Budget { population, ..budget }, &setup);
    assert!(check(1863).is_ok());
    assert!(check(1864).unwrap_err().to_string().contains("`population` x the 134144 numbers"));
}

#[test]
fn hundred_times_default_population_or_episodes_is_allowed() {
    for changes in ["population=28800", "episodes=1600", "population=2880 episodes=160 esmac.max_states=50"] {
        let changes = Override::parse_list(changes).unwrap();
        assert!(Plan::load("phototaxis", &changes, || SimulatorMode::Builtin).is_ok());
    }
}

#[test]
fn run_over_memory_limit_is_rejected_before_start() {
    let sandbox = Sandbox::new();
    sandbox.assert_input_error(
        "evolve thesis --set population=100000 --set thesis.states=64",
        &["`population` x"],
    );
    sandbox.write(
        "full.yaml",
        format!("lights: [{{at: [1, 1]}}]\nobstacles:\n{}", "- {cylinder: 0.1, at: [5, 5]}\n".repeat(5000)),
    );
    sandbox.write("many.yaml", format!("worlds: [{}]", "full.yaml, ".repeat(21)));
    sandbox.assert_input_error("evolve many.yaml", &["many.yaml", "obstacles in all worlds"]);
}
