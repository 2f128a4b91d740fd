//! Search methods with an ask-and-tell interface. They use genomes and outcomes, never a robot, a thread or a file.

mod connectivity;
pub mod esmac;
pub mod esp;
pub mod neat;
pub mod nsga2;
mod objective;
mod parameter;
mod registry;
mod selection;
mod sharing;
pub mod thesis;

pub use objective::Objective;
pub use registry::{Budget, Entry, find_method, list_methods, register};
pub use selection::{SelectOn, Selection, Standing, rank_scores, summarise};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::common::seed::Seed;
use crate::common::{Error, Result};
use crate::controller::{Controller, Interface};
use crate::episode::Outcome;
use crate::evaluate::Job;

/// The maximum number of controllers that [`Method::leaders`] may return.
pub const MAX_LEADERS: usize = 32;

/// An algorithm that searches for controllers. A generation is one or more rounds of `ask` and `tell`.
pub trait Method {
    /// Returns the jobs of the next round. A generation may run `episodes` times the population size in
    /// episodes. `ask` changes no state, so it can be called again after an interrupted round.
    fn ask(&self, episodes: u64) -> Vec<Job>;

    /// Takes the outcomes of each job. Returns the generation's statistics if this round ends a generation.
    fn tell(&mut self, outcomes: &[Vec<Outcome>]) -> Option<Standing>;

    /// Returns the candidates for champion after the last finished generation, the most promising first.
    fn leaders(&self) -> Vec<Controller>;

    /// Returns the size penalty that the final selection subtracts from a leader's selection score.
    fn get_size_penalty(&self, _leader: &Controller) -> f64 {
        0.0
    }

    /// Returns the state that `restore` needs to continue the search exactly.
    fn save(&self) -> Saved;

    fn restore(&mut self, saved: &Saved) -> Result<()>;
}

/// Creates one job per controller. All jobs run the same episodes, which no other generation uses.
fn build_generation_jobs(
    controllers: impl Iterator<Item = Controller>,
    generation: u64,
    episode_count: u64,
) -> Vec<Job> {
    let first = generation * episode_count;
    controllers.map(|controller| Job { controller, episodes: first..first + episode_count }).collect()
}

/// A method's serialised state, as a checkpoint stores it.
#[derive(Serialize, serde::Deserialize)]
pub struct Saved(Box<RawValue>);

impl Saved {
    pub fn of(progress: &impl Serialize) -> Self {
        Self(serde_json::value::to_raw_value(progress).expect("a method's progress is plain data"))
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(self.0.get()).map_err(Error::input)
    }
}

/// The inputs from which every method is built.
#[derive(Clone, Debug)]
pub struct Problem {
    pub interface: Interface,
    pub population: usize,
    pub select_on: SelectOn,
    /// If this is not empty, NSGA-II ranks the genomes by these objectives.
    pub objectives: Vec<Objective>,
    pub seed: Seed,
    pub start_from: Option<Controller>,
    pub esmac: esmac::Settings,
    pub esp: esp::Settings,
    pub neat: neat::Settings,
    pub thesis: thesis::Settings,
}
