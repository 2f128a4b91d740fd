use std::fs;
use std::path::PathBuf;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};

use crate::common::embedded::{EmbeddedFiles, embed_files};
use crate::common::files::{self, map_write_error};
use crate::common::{Error, Result, program};
use crate::report::text;
use crate::run::registry::{AnyRobot, World};
use crate::run::{ControllerFile, Experiment};

const STARTER_FILES: EmbeddedFiles =
    embed_files!("starter" in "config/starter": "experiment", "robot", "world", "controller");
const NODE_PARAMETERS: &str = include_str!("../../config/nodes/controller.yaml");
const SCHEMA_DIRECTORY: &str = "schemas";

#[derive(clap::Args)]
pub struct Arguments {
    /// The output directory, which is created if necessary. No file is overwritten
    #[arg(value_name = "DIR")]
    directory: PathBuf,
}

pub fn run_command(Arguments { directory }: &Arguments) -> Result<()> {
    let schemas = [
        ("experiment", generate_schema::<Experiment>()),
        ("robot", generate_schema::<AnyRobot>()),
        ("world", generate_schema::<World>()),
        ("controller", generate_schema::<ControllerFile>()),
    ];
    let starters = STARTER_FILES.files.iter().chain(&[("params", NODE_PARAMETERS)]);
    let contents: Vec<(PathBuf, String)> = starters
        .map(|(name, text)| (format!("{name}.yaml"), (*text).to_owned()))
        .chain(schemas.map(|(name, schema)| {
            (format!("{SCHEMA_DIRECTORY}/{name}.json"), format!("{:#}\n", schema.as_value()))
        }))
        .map(|(name, text)| (directory.join(name), text))
        .collect();
    let existing_path = contents.iter().map(|(path, _)| path).find(|path| path.symlink_metadata().is_ok());
    if let Some(path) = existing_path.or(directory.is_file().then_some(directory)) {
        return Err(Error::Input(format!("{} already exists, so nothing was written", path.display())));
    }
    fs::create_dir_all(directory.join(SCHEMA_DIRECTORY)).map_err(map_write_error(directory))?;
    contents.iter().try_for_each(|(path, text)| files::replace(path, text))?;
    program::print_line(&format!(
        "Wrote an experiment, a robot, a world, a controller and the controller node's parameters. Next:\n  {} evolve {}",
        super::get_program_name(),
        text::quote_path(&contents[0].0)
    ))
}

/// Draft 7 has the best support in YAML editors.
fn generate_schema<T: JsonSchema>() -> Schema {
    SchemaSettings::draft07().into_generator().into_root_schema_for::<T>()
}
