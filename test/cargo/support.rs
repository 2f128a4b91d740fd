use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use esmac::common::seed::Seed;
use esmac::common::{Result, Source, StopFlag, yaml};
use esmac::controller::Controller;
use esmac::episode::{DomainKeys, Outcome, Setup, Simulator, Task};
use esmac::evaluate::{Evaluator, Job, LocalEvaluator, Series};
use esmac::mobile::MobileConditions;
use esmac::mobile::robot::Robot;
use esmac::mobile::world::{Arena, ArenaRequirements, Scene, World, WorldList};
use esmac::run::ControllerFile;
use esmac::run::registry::{RobotSource, SetupConfig};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

pub const ESMAC: &str = env!("CARGO_BIN_EXE_esmac");

/// Makes a run take a fraction of a second.
pub const SMALL_BUDGET: &str = "--set population=12 --set episodes=5 --set esmac.islands=3 --set esmac.epoch=5 --set finals.builtin_episodes=8 --set report.builtin_episodes=40";

pub fn build_proptest_config() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn create_evaluator(threads: usize) -> LocalEvaluator {
    LocalEvaluator::new(Some(threads), ESMAC.into(), StopFlag::default()).unwrap()
}

pub fn parse_world(text: &str) -> World {
    yaml::parse(text).unwrap()
}

/// Loads a robot from a built-in name or from YAML text.
pub fn load_robot(text: &str) -> Robot {
    yaml::parse::<RobotSource>(text).unwrap().load(Path::new("")).unwrap().into_wheeled().unwrap()
}

pub fn parse_task(text: &str) -> Task {
    yaml::parse(text).unwrap()
}

pub fn sample_scene(world: World, radius: f32, seed: u64) -> Scene {
    let needs = ArenaRequirements {
        robot_radius: radius,
        light_count: world.lights.len(),
        ..ArenaRequirements::default()
    };
    Arena::new(world, needs).unwrap().sample_scene(Seed(seed)).unwrap()
}

/// Runs traced episodes without noise. The task, robot and controller are given as YAML text.
pub fn run_episodes(
    task_text: &str,
    robot_text: &str,
    world: World,
    controller: &str,
    episodes: u64,
) -> Vec<Outcome> {
    let setup = build_setup(parse_task(task_text), load_robot(robot_text), vec![world], 0.0).unwrap();
    trace_episodes(
        &setup,
        ControllerFile::parse(controller).unwrap().build_controller(setup.interface()).unwrap(),
        episodes,
    )
}

/// Returns the YAML of a controller whose outputs are tanh(`left`) and tanh(`right`).
pub fn format_constant_controller(left: f32, right: f32) -> String {
    format!("states: {{go: {{outputs: {{left: {{bias: {left}}}, right: {{bias: {right}}}}}}}}}")
}

/// `cargo test` builds the examples, but sets no environment variable with their paths.
pub fn build_example_command(name: &str) -> Command {
    let path = Path::new(ESMAC).with_file_name("examples").join(name);
    assert!(path.exists(), "run `cargo build --examples` first");
    Command::new(path)
}

pub fn build_setup(task: Task, robot: Robot, worlds: Vec<World>, noise: f32) -> Result<Setup> {
    let worlds = WorldList(worlds.into_iter().map(Source::Inline).collect());
    let keys = DomainKeys::default().with("robot", Some(robot)).with("worlds", Some(worlds));
    Setup::new(task, keys, Path::new(""))?.with_noise(noise)
}

pub fn sample_scenes(setup: &Setup, count: u64) -> Vec<Scene> {
    setup.sample_conditions(Seed(0), 0..count).unwrap().get::<MobileConditions>().scenes.clone()
}

pub fn build_footbot_setup(worlds: Vec<World>, noise: f32) -> Setup {
    build_setup(Task::default(), load_robot("footbot"), worlds, noise).unwrap()
}

pub fn load_default_setup() -> Setup {
    SetupConfig::default().load(Path::new("")).unwrap()
}

pub fn build_series(setup: &Setup) -> Series<'_> {
    Series { setup, simulator: Simulator::Builtin, seed: Seed(7) }
}

pub fn parse_controller(text: &str) -> Controller {
    ControllerFile::parse(text).unwrap().build_controller(load_default_setup().interface()).unwrap()
}

pub fn trace_episodes(setup: &Setup, controller: Controller, episodes: u64) -> Vec<Outcome> {
    let mut evaluator = create_evaluator(1);
    evaluator.traced = true;
    evaluator
        .evaluate(build_series(setup), &[Job { controller, episodes: 0..episodes }], &|_| {})
        .unwrap()
        .remove(0)
}

/// A row of a foot-bot's trace.
pub struct TraceStep<'a> {
    pub pose: [f32; 3],
    pub inputs: &'a [f32],
}

pub fn parse_steps(outcome: &Outcome) -> Vec<TraceStep<'_>> {
    outcome
        .trace
        .chunks(30)
        .map(|row| TraceStep { pose: [row[1], row[2], row[3]], inputs: &row[4..28] })
        .collect()
}

/// An empty directory to run `esmac` in.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn list_files(&self, directory: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(directory)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn build_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(ESMAC);
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path());
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.build_command(arguments).output().unwrap()
    }

    /// Returns standard output.
    pub fn run_checked(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert!(output.status.success(), "{arguments}: {}", get_stderr(&output));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn run_json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run_checked(&format!("{arguments} --json"))).unwrap()
    }

    /// Asserts exit status 2, an error message that contains all `expected_texts`, and no output or new file.
    pub fn assert_input_error(&self, arguments: &str, expected_texts: &[&str]) {
        let before = self.list_files("");
        let output = self.run(arguments);
        let message = get_stderr(&output);
        assert_eq!(output.status.code(), Some(2), "{arguments}: {message}");
        for expected_text in expected_texts {
            assert!(message.contains(expected_text), "{arguments}: `{expected_text}` is not in: {message}");
        }
        assert_eq!((self.list_files(""), output.stdout), (before, vec![]), "{arguments} wrote something");
    }
}

pub fn get_stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// Names with characters that need escaping in HTML, SVG, DOT, Mermaid, CSV or C.
pub const SPECIAL_NAMES: [&str; 3] =
    ["=1+1 \"quoted\" 'too' \\", "</script><img src=x> --> &amp; ]]>", "*/ ??/ é\n#x; \u{1b}[0m"];

/// Returns the YAML of a foot-bot state machine that cycles through states named [`SPECIAL_NAMES`].
pub fn format_special_names_machine() -> String {
    let names = SPECIAL_NAMES.map(|name| serde_json::json!(name).to_string());
    let state = |index: usize| {
        let transition = format!("{{to: {}, when: steps_in_state > 5}}", names[(index + 1) % 3]);
        format!(
            "  {}: {{outputs: {{left: {{bias: 0.{index}}}}}, transitions: [{transition}]}}\n",
            names[index]
        )
    };
    format!("states:\n{}", (0..3).map(state).collect::<String>())
}
