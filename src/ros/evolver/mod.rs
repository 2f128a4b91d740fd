//! The `evolver` node, which runs the generation loop and sends the episodes to evaluator nodes.

mod evaluator_registry;
mod paths;
mod progress;
mod remote;
mod services;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use self::progress::ProgressPublisher;
use self::remote::RemoteEvaluator;
use super::evolution_topics;
use super::node::{Declaration, Discovery, Node, NodeOptions, Parameters};
use crate::common::{Error, Result, StopFlag, program};
use crate::evaluate::LocalEvaluator;
use crate::report::{self, text};
use crate::run::{Override, Plan, Run, SimulatorMode};

const OPTIONS: NodeOptions = NodeOptions {
    name: "evolver",
    has_unique_name: false,
    namespace: evolution_topics::NAMESPACE,
    parameters: &[
        Declaration::text("experiment", "", "A built-in experiment's name, or a file. Default: phototaxis."),
        Declaration::text(
            "set",
            "",
            "Changes to the experiment, such as `generations=50 esmac.max_states=2`.",
        ),
        Declaration::text("simulator", "", "builtin, gazebo, staged or external. Default: the experiment's."),
        Declaration::integer("seed", 0, [0, i64::MAX], "The same seed gives the same champion."),
        Declaration::text("out", "", "The run directory, new or empty. Default: runs/NAME-N."),
        Declaration::text("resume", "", "The directory of a run to resume."),
        Declaration::bool("keep_alive", "Keep the node alive after the run, for inspection.").writable(),
        Declaration::bool(
            "viewer",
            "Wait for rqt or RViz before the run, and keep the node alive after the run.",
        ),
    ],
    discovery: Discovery::Localhost,
    commands_robot: false,
};
/// How long a run waits for rqt or RViz to open.
const VIEWER_TIMEOUT: Duration = Duration::from_secs(30);

pub fn main() -> Result<()> {
    Node::run(&OPTIONS, run)
}

fn run(node: &Node) -> Result<()> {
    let parameters = node.get_parameters();
    let has_viewer = parameters.get_bool("viewer");
    let mut run = open_run(parameters)?;
    parameters.set_default("seed", run.plan().get_seed().0);
    let finish_request = StopFlag::default();
    let mut progress = ProgressPublisher::new(node, run.plan(), finish_request.clone())?;
    let mut evaluators = RemoteEvaluator::new(node, finish_request)?;
    tracing::info!("the run directory is {}", run.path().display());
    if has_viewer {
        // A built-in experiment would finish before the window opens.
        tracing::info!("waiting for a viewer to subscribe to `stats` or `markers`");
        let start_time = Instant::now();
        evaluators
            .spin_until(false, || progress.has_subscribers() || start_time.elapsed() > VIEWER_TIMEOUT)?;
    }

    let finished = run.run_to_completion(&mut evaluators, &mut progress).map_err(|cause| {
        progress.wait_for_delivery();
        text::add_resume_hint(
            &cause,
            &format!("ros2 launch esmac evolve.launch.py resume:={}", text::quote_path(run.path())),
        )
    })?;
    // The report uses only the built-in simulator, so it needs no program to host Gazebo. It ignores stop requests: it
    // is brief, and a Ctrl-C after the last champion should not turn a finished run into a failure.
    report::write_report(&finished, &mut LocalEvaluator::new(None, PathBuf::new(), StopFlag::default())?)?;
    program::print_line(&text::describe_run(&finished, "ros2 run esmac esmac"))?;
    let should_keep_alive = || has_viewer || parameters.get_bool("keep_alive");
    if should_keep_alive() {
        tracing::info!(
            "keeping the node alive for inspection until Ctrl-C, or until the service `evolver/stop` is called"
        );
        evaluators.spin_until(true, || !should_keep_alive())?;
    }
    progress.wait_for_delivery();
    Ok(())
}

fn open_run(parameters: &Parameters) -> Result<Run> {
    let mut overrides = Override::parse_list(&parameters.get_text("set"))?;
    for key in ["seed", "simulator"] {
        overrides.extend(parameters.get_given_text(key).map(|value| Override::new(key, &value)));
    }
    let (experiment, output_directory) =
        (parameters.get_given_text("experiment"), parameters.get_given_text("out"));
    match parameters.get_given_text("resume") {
        None => Run::start(
            Plan::load(experiment.as_deref().unwrap_or("phototaxis"), &overrides, select_default_staging)?,
            output_directory.as_deref().map(Path::new),
            check_staging,
        ),
        Some(directory) if experiment.or(output_directory).is_none() => {
            Run::resume(Path::new(&directory), &overrides, check_staging)
        }
        Some(_) => Err(Error::input(
            "`resume` cannot be combined with `experiment` or `out`: the resumed run determines both",
        )),
    }
}

fn check_staging(staging: SimulatorMode) -> Result<()> {
    if staging == SimulatorMode::External { Ok(()) } else { staging.check_available() }
}

fn select_default_staging() -> SimulatorMode {
    if SimulatorMode::Staged.check_available().is_ok() {
        return SimulatorMode::Staged;
    }
    tracing::warn!(
        "this esmac was built without Gazebo, so the simulator is `builtin`, not `staged`. See docs/gazebo.md"
    );
    SimulatorMode::Builtin
}
