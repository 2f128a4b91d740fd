use std::path::PathBuf;

use crate::common::seed::Seed;
use crate::common::{Error, ErrorContext, Result, check, files, from_name, program};
use crate::episode::{Setup, Task};
use crate::evaluate::Evaluator;
use crate::report::recording::ControllerTrial;
use crate::report::robustness::Robustness;
use crate::report::{TracingEvaluator, json, text};
use crate::run::{ControllerFile, ControllerScorer, Experiment, SetupOverrides, SimulatorMode};

const MAX_EPISODES: u64 = 1_000_000_000;
/// A case's outcomes are all in memory at once.
const MAX_ROBUSTNESS_EPISODES: u64 = 1_000_000;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Arguments {
    /// A controller file, such as a run's champion.yaml, or a built-in controller's name
    controller: String,
    /// The task [default: the controller's, or phototaxis]
    #[arg(long, value_name = "T", value_parser = from_name::<Task>)]
    task: Option<Task>,
    /// A built-in robot's name, or a file [default: the controller's]
    #[arg(long, value_name = "R")]
    robot: Option<String>,
    /// A built-in world's name, a world file or a Nav2 map. Episodes cycle through several worlds, which have
    /// equal weight [default: the controller's, or the task's]
    #[arg(long = "world", value_name = "W")]
    worlds: Vec<String>,
    /// The number of episodes [default: 1000, and 100 in Gazebo; with a run's own --seed, as many as in its report]
    #[arg(long, value_name = "N")]
    episodes: Option<u64>,
    /// A run's own seed repeats the episodes of its report [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Adds U(-X, X) to every reading [default: the controller's, or the task's]
    #[arg(long, value_name = "X")]
    noise: Option<f32>,
    /// In each episode, this many inputs are stuck at some value [default: the controller's, or 0]
    #[arg(long, value_name = "N")]
    stuck_sensors: Option<u32>,
    /// In each episode, this many inputs give random readings [default: the controller's, or 0]
    #[arg(long, value_name = "N")]
    random_sensors: Option<u32>,
    /// Multiplies each output by 1 - |N(0, SIGMA)| [default: the controller's, or 0]
    #[arg(long, value_name = "SIGMA")]
    actuation_noise: Option<f32>,
    /// In each episode, one of these joints of an arm is stopped in half of the steps
    /// [default: the controller's, or none]
    #[arg(long, value_name = "1,2,4|none", value_delimiter = ',', value_parser = parse_joint)]
    malfunctioning_joints: Vec<JointArgument>,
    /// builtin, gazebo, or staged for both
    #[arg(long, value_name = "S", default_value = "builtin", value_parser = from_name::<SimulatorMode>)]
    simulator: SimulatorMode,
    /// The number of threads [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Write every step's state, pose, inputs and outputs to this file
    #[arg(long, value_name = "F.csv")]
    trace: Option<PathBuf>,
    /// Also score the controller with more noise, with latency, and with each sensor and joint broken in turn
    #[arg(long)]
    robustness: bool,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

/// A joint's number, or `None` for the word `none`.
type JointArgument = Option<usize>;

fn parse_joint(text: &str) -> Result<JointArgument> {
    let build_error = |_| Error::input("expected a joint's number, or `none`");
    (text != "none").then(|| text.trim().parse().map_err(build_error)).transpose()
}

pub fn run_command(arguments: &Arguments) -> Result<()> {
    arguments.simulator.check_available()?;
    let max_episodes = if arguments.robustness { MAX_ROBUSTNESS_EPISODES } else { MAX_EPISODES };
    arguments
        .episodes
        .map_or(Ok(()), |episodes| check::in_range("--episodes", episodes, 1..=max_episodes))?;
    arguments.noise.map_or(Ok(()), |noise| Setup::check_noise(noise).add_context("--noise"))?;
    let overrides = SetupOverrides {
        task: arguments.task.clone(),
        robot: arguments.robot.clone(),
        worlds: arguments.worlds.clone(),
        noise: arguments.noise,
        stuck_sensors: arguments.stuck_sensors,
        random_sensors: arguments.random_sensors,
        actuation_noise: arguments.actuation_noise,
        malfunctioning_joints: (!arguments.malfunctioning_joints.is_empty())
            .then(|| arguments.malfunctioning_joints.iter().flatten().copied().collect()),
    };
    let file = ControllerFile::load_with_resolved_paths(&arguments.controller)?;
    let (controller, setup) = file.load_setup(&overrides).add_context(&arguments.controller)?;

    let mut evaluator = super::create_local_evaluator(arguments.threads)?;
    let (simulators, seed) = (arguments.simulator.list_simulators(), Seed(arguments.seed.unwrap_or(0)));
    let mut scores = Vec::new();
    for &simulator in simulators {
        let recorded_count = arguments.seed.and_then(|seed| file.get_report_episodes(seed, simulator));
        recorded_count
            .map_or(Ok(()), |count| check::in_range("`report`: the episode count", count, 1..=max_episodes))
            .add_context(&arguments.controller)?;
        let default_count = Experiment::default().report.get_episode_count(simulator);
        let episode_count = arguments.episodes.or(recorded_count).unwrap_or(default_count);
        let measure_score = |evaluator: &mut dyn Evaluator| {
            ControllerScorer { evaluator, setup: &setup, seed }.measure_score(
                &controller,
                simulator,
                episode_count,
            )
        };
        scores.push(match arguments.trace.as_ref().filter(|_| simulators.ends_with(&[simulator])) {
            None => measure_score(&mut evaluator)?,
            Some(path) => files::write_output_with(path, |output| {
                measure_score(&mut TracingEvaluator::new(&evaluator, output, path, &setup, &controller)?)
            })?,
        });
    }
    // With `staged`, robustness is measured on the built-in simulator, because Gazebo would take an hour.
    let trial = ControllerTrial { controller: &controller, setup: &setup, seed, simulator: simulators[0] };
    let measure = || Robustness::measure(trial, scores[0].summary.episode_count, &mut evaluator);
    let robustness = arguments.robustness.then(measure).transpose()?;
    program::print_line(&if arguments.json {
        let mut object = json::serialize_scores(&scores, &controller, setup.task());
        json::add_setup(&mut object, &setup);
        robustness.iter().for_each(|robustness| object["robustness"] = serde_json::json!(robustness));
        object.to_string()
    } else {
        let table = robustness.map(|robustness| format!("\n{}", robustness.to_table().to_plain_text()));
        text::describe_setup(&setup)
            + &text::describe_scores(&scores, &controller, setup.task())
            + &table.unwrap_or_default()
    })
}
