use std::path::PathBuf;

use crate::common::{Result, program};
use crate::report::{self, comparison, text};
use crate::run::Override;
use crate::run::study::{Study, StudyRunner};

#[derive(clap::Args)]
pub struct Arguments {
    /// A built-in study's name, or a file
    #[arg(required_unless_present = "resume")]
    study: Option<String>,
    /// Change `seeds`, or a key of the study's experiment
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<Override>,
    /// The number of threads [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// The study's directory, new or empty [default: runs/NAME-N]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Resume the study in this directory
    #[arg(long, value_name = "DIR", conflicts_with_all = ["study", "overrides", "out"])]
    resume: Option<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run_command(arguments: &Arguments) -> Result<()> {
    let mut evaluator = super::create_local_evaluator(arguments.threads)?;
    let study = match &arguments.resume {
        Some(directory) => StudyRunner::resume(directory)?,
        None => {
            let source = arguments.study.as_deref().unwrap_or_default();
            StudyRunner::start(Study::load(source, &arguments.overrides)?, arguments.out.as_deref())?
        }
    };
    let directory = study.path();
    let resume_command =
        format!("{} compare --resume {}", super::get_program_name(), text::quote_path(directory));
    let results = study
        .run_to_completion(&mut evaluator, report::write_report)
        .map_err(|cause| text::add_resume_hint(&cause, &resume_command))?;
    let markdown = comparison::write_report(&study, &results, &mut evaluator)?;
    program::print_line(&if arguments.json {
        serde_json::json!({"study_dir": directory.to_string_lossy(), "results": comparison::build_summary_rows(&results)})
            .to_string()
    } else {
        format!(
            "{markdown}\nOpen {} for the plots. The CSV files are in the same directory.",
            directory.join(report::PAGE_FILE_NAME).display()
        )
    })
}
