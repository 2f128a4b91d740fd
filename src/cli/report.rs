use std::path::PathBuf;

use crate::common::{Result, program};
use crate::report::{PAGE_FILE_NAME, page};
use crate::run::StoredRun;

#[derive(clap::Args)]
pub struct Arguments {
    /// A run's directory. The run may be finished, stopped or in progress
    run_dir: PathBuf,
}

pub fn run_command(Arguments { run_dir }: &Arguments) -> Result<()> {
    page::write_page(&StoredRun::read(run_dir)?, &mut super::create_local_evaluator(None)?)?;
    program::print_line(&run_dir.join(PAGE_FILE_NAME).display().to_string())
}
