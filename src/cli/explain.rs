use crate::common::seed::Seed;
use crate::common::{Result, check, from_name, program};
use crate::episode::Task;
use crate::report::explain::Explanation;
use crate::report::recording::ControllerTrial;
use crate::run::{ControllerFile, SetupOverrides};

const MAX_EPISODES: u64 = 100_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// A controller file, such as a run's champion.yaml, or a built-in controller's name
    controller: String,
    /// The task [default: the controller's, or phototaxis]
    #[arg(long, value_name = "T", value_parser = from_name::<Task>)]
    task: Option<Task>,
    /// A built-in world's name, a world file or a Nav2 map [default: the controller's, or the task's]
    #[arg(long = "world", value_name = "W")]
    worlds: Vec<String>,
    /// The number of episodes per statistic [default: 256, or one per world if that is more]
    #[arg(long, value_name = "N")]
    episodes: Option<u64>,
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print the explanation as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run_command(Arguments { controller, task, worlds, episodes, seed, json }: Arguments) -> Result<()> {
    episodes.map_or(Ok(()), |episodes| check::in_range("--episodes", episodes, 1..=MAX_EPISODES))?;
    let (controller, setup) =
        ControllerFile::open(&controller, &SetupOverrides { task, worlds, ..SetupOverrides::default() })?;
    let trial = ControllerTrial::new_builtin(&controller, &setup, Seed(seed));
    let episodes = episodes.unwrap_or_else(|| Explanation::get_default_episode_count(&setup));
    let explanation = Explanation::new(trial, episodes, &mut super::create_local_evaluator(None)?)?;
    program::print_line(&if json {
        serde_json::json!(explanation).to_string()
    } else {
        explanation.to_text()
    })
}
