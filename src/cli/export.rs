use std::path::PathBuf;

use crate::common::seed::Seed;
use crate::common::{Error, ErrorContext, Result, files, program};
use crate::report::explain::Explanation;
use crate::report::export;
use crate::report::recording::ControllerTrial;
use crate::run::{ControllerFile, SetupOverrides, registry};

#[derive(clap::Args)]
pub struct Arguments {
    /// The built-in name or the path of a controller, or for sdf, of a world or a Nav2 map
    file: String,
    #[arg(long)]
    to: ExportFormat,
    /// A built-in robot's name, or a file [default: the controller's, or footbot]
    #[arg(long, value_name = "R")]
    robot: Option<String>,
    /// The seed for sampling the world's ranges, or the episodes that name a controller's states
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The prefix of every name in the C file, so that one program can link several controllers [default: esmac]
    #[arg(long, value_name = "NAME")]
    prefix: Option<export::Prefix>,
    /// The output file [default: standard output]
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ExportFormat {
    /// A state machine as one C99 file
    C,
    /// The state diagram, for Graphviz
    Dot,
    /// The state diagram, for Mermaid
    Mermaid,
    /// The state diagram as a picture
    Svg,
    /// The world, with the robot at its start
    Sdf,
}

pub fn run_command(arguments: &Arguments) -> Result<()> {
    if arguments.prefix.is_some() && !matches!(arguments.to, ExportFormat::C) {
        return Err(Error::input("--prefix applies only to `--to c`"));
    }
    let text = match arguments.to {
        ExportFormat::C => export_controller(arguments, |trial, explanation| {
            export::generate_c(
                trial.controller,
                trial.setup,
                explanation,
                &arguments.prefix.clone().unwrap_or_default(),
            )
        }),
        ExportFormat::Dot => {
            export_controller(arguments, |_, explanation| Ok(export::generate_dot(explanation)))
        }
        ExportFormat::Mermaid => {
            export_controller(arguments, |_, explanation| Ok(export::generate_mermaid(explanation)))
        }
        ExportFormat::Svg => {
            export_controller(arguments, |_, explanation| export::generate_svg(explanation, true))
        }
        ExportFormat::Sdf => {
            registry::export_sdf(&arguments.file, arguments.robot.as_deref(), Seed(arguments.seed))
        }
    }?;
    match &arguments.out {
        Some(path) => files::write_output(path, &text),
        None => program::print_line(&text),
    }
}

fn export_controller(
    arguments: &Arguments,
    write: impl FnOnce(ControllerTrial, &Explanation) -> Result<String>,
) -> Result<String> {
    let overrides = SetupOverrides { robot: arguments.robot.clone(), ..SetupOverrides::default() };
    let (controller, setup) = ControllerFile::open(&arguments.file, &overrides)?;
    let trial = ControllerTrial::new_builtin(&controller, &setup, Seed(arguments.seed));
    let episode_count = Explanation::get_default_episode_count(&setup);
    let explanation = Explanation::new(trial, episode_count, &mut super::create_local_evaluator(None)?)?;
    write(trial, &explanation).add_context(&arguments.file)
}
