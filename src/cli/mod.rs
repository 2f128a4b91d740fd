//! The `esmac` command line.

mod compare;
mod evaluate;
mod evolve;
mod explain;
mod export;
mod init;
mod list;
mod report;

use std::path::Path;

use clap::{Parser, Subcommand};

use crate::common::{Error, Result, StopFlag};
use crate::evaluate::LocalEvaluator;
use crate::gazebo;
use crate::report::text;
use crate::run::registry;

/// Evolves robot controllers that a person can read.
#[derive(Parser)]
#[command(name = "esmac", version, after_help = "Exit status: 0 done, 2 bad input, 1 anything else.")]
struct Arguments {
    #[command(subcommand)]
    command: CliCommand,
}

#[derive(Subcommand)]
enum CliCommand {
    /// Evolve a controller, and write it to a run directory
    Evolve(evolve::Arguments),
    /// Score a controller
    Evaluate(evaluate::Arguments),
    /// Describe a controller in words, with each state's contribution to the score
    Explain(explain::Arguments),
    /// Write a run's report.html again
    Report(report::Arguments),
    /// Compare methods or settings over several seeds
    Compare(compare::Arguments),
    /// List the built-in experiments, studies, worlds, controllers, tasks, robots, methods and simulators
    List(list::Arguments),
    /// Write starter files for your own robot, world and experiment
    Init(init::Arguments),
    /// Write a controller as C or as a diagram, or a world as SDF
    Export(export::Arguments),
    #[command(name = gazebo::HOST_COMMAND, hide = true)]
    GazeboHost,
}

pub fn main() -> Result<()> {
    match Arguments::parse().command {
        CliCommand::Evolve(arguments) => evolve::run_command(arguments),
        CliCommand::Evaluate(arguments) => evaluate::run_command(&arguments),
        CliCommand::Explain(arguments) => explain::run_command(arguments),
        CliCommand::Report(arguments) => report::run_command(&arguments),
        CliCommand::Compare(arguments) => compare::run_command(&arguments),
        CliCommand::List(arguments) => list::run_command(&arguments),
        CliCommand::Init(arguments) => init::run_command(&arguments),
        CliCommand::Export(arguments) => export::run_command(&arguments),
        CliCommand::GazeboHost => registry::serve_gazebo(),
    }
}

/// The command by which the user invoked this program, quoted for a shell.
fn get_program_name() -> String {
    text::quote_path(Path::new(&std::env::args_os().next().unwrap_or_default()))
}

fn create_local_evaluator(threads: Option<usize>) -> Result<LocalEvaluator> {
    LocalEvaluator::new(
        threads,
        std::env::current_exe().map_err(Error::failed)?,
        StopFlag::from_interrupt_signals()?,
    )
}
