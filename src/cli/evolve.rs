use std::path::PathBuf;

use crate::common::{Result, program};
use crate::report::{self, json, text};
use crate::run::{Override, Plan, Run, SimulatorMode};

#[derive(clap::Args)]
pub struct Arguments {
    /// A built-in experiment's name, or a file
    #[arg(default_value = "phototaxis")]
    experiment: String,
    /// Change a key of the experiment, such as generations=50 or esmac.max_states=2
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<Override>,
    /// The same seed gives the same champion [default: the experiment's, or 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The number of threads [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// builtin, gazebo, or staged: evolve on the built-in simulator, validate in Gazebo
    /// [default: the experiment's, or builtin]
    #[arg(long, value_name = "S")]
    simulator: Option<String>,
    /// The run directory, new or empty [default: runs/NAME-N]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Resume the run in this directory. Only `generations` can be set
    #[arg(long, value_name = "DIR", conflicts_with_all = ["experiment", "seed", "simulator", "out"])]
    resume: Option<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run_command(arguments: Arguments) -> Result<()> {
    let mut evaluator = super::create_local_evaluator(arguments.threads)?;
    let mut overrides = arguments.overrides;
    overrides.extend(arguments.seed.map(|seed| Override::new("seed", seed)));
    overrides.extend(arguments.simulator.map(|simulator| Override::new("simulator", simulator)));
    let mut run = match &arguments.resume {
        Some(directory) => Run::resume(directory, &overrides, SimulatorMode::check_available)?,
        None => Run::start(
            Plan::load(&arguments.experiment, &overrides, || SimulatorMode::Builtin)?,
            arguments.out.as_deref(),
            SimulatorMode::check_available,
        )?,
    };

    let program_name = super::get_program_name();
    match run
        .run_to_completion(&mut evaluator, &mut ())
        .and_then(|finished| report::write_report(&finished, &mut evaluator).map(|()| finished))
    {
        Ok(finished) if arguments.json => program::print_line(&json::serialize_run(&finished).to_string()),
        Ok(finished) => program::print_line(&text::describe_run(&finished, &program_name)),
        Err(cause) => Err(text::add_resume_hint(
            &cause,
            &format!("{program_name} evolve --resume {}", text::quote_path(run.path())),
        )),
    }
}
