use indexmap::IndexMap;

use crate::common::embedded::EmbeddedFiles;
use crate::common::{Result, program, to_name};
use crate::evolve;
use crate::run::study::BUILTIN_STUDIES;
use crate::run::{BUILTIN_CONTROLLERS, BUILTIN_EXPERIMENTS, SimulatorMode, registry};

#[derive(clap::Args)]
pub struct Arguments {
    /// Print the lists as one JSON object
    #[arg(long)]
    json: bool,
}

type Descriptions = IndexMap<String, String>;

pub fn run_command(arguments: &Arguments) -> Result<()> {
    let describe_files = |files: EmbeddedFiles| {
        files.list_descriptions().map(|(name, text)| (name.to_owned(), text.to_owned())).collect()
    };
    let lists: IndexMap<&str, Descriptions> = IndexMap::from([
        ("experiments", describe_files(BUILTIN_EXPERIMENTS)),
        ("studies", describe_files(BUILTIN_STUDIES)),
        ("worlds", describe_files(registry::BUILTIN_WORLDS)),
        ("controllers", describe_files(BUILTIN_CONTROLLERS)),
        (
            "tasks",
            registry::list_tasks().iter().map(|task| (to_name(task), task.description.to_owned())).collect(),
        ),
        ("robots", describe_files(registry::BUILTIN_ROBOTS)),
        (
            "methods",
            evolve::list_methods()
                .iter()
                .map(|method| (method.name.to_owned(), method.description.to_owned()))
                .collect(),
        ),
        (
            "simulators",
            [SimulatorMode::Builtin, SimulatorMode::Gazebo, SimulatorMode::Staged, SimulatorMode::External]
                .map(describe_simulator_mode)
                .into(),
        ),
    ]);
    if arguments.json {
        return program::print_line(&serde_json::json!(lists).to_string());
    }
    let name_width =
        lists.values().flat_map(IndexMap::keys).map(|name| name.chars().count()).max().unwrap_or(0);
    let mut text = String::new();
    for (heading, descriptions) in lists {
        text += &format!("{heading}:\n");
        text.extend(
            descriptions.iter().map(|(name, description)| format!("  {name:<name_width$}  {description}\n")),
        );
    }
    program::print_line(&text)
}

fn describe_simulator_mode(staging: SimulatorMode) -> (String, String) {
    let description = match staging {
        SimulatorMode::External => "Your own evaluator nodes, under ROS 2.",
        _ if staging.check_available().is_err() => "Not in this build: see docs/gazebo.md.",
        SimulatorMode::Builtin => "The vectorised simulator.",
        SimulatorMode::Gazebo => "Gazebo alone, at a few episodes a second.",
        SimulatorMode::Staged => "Evolve on builtin, then select and validate the champion in Gazebo.",
    };
    (to_name(staging), description.to_owned())
}
