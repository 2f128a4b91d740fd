//! A new method in one file. This program is the whole `esmac` command line, with the method added:
//!
//!     cargo run --release --example hill_climber -- compare examples/hill_climber.yaml

use std::process::ExitCode;

use esmac::common::{Result, program};
use esmac::controller::{Controller, Machine, Perceptron};
use esmac::evaluate::{Job, Outcome};
use esmac::evolve::{self, Budget, Entry, Method, Problem, Saved, Standing};
use rand::RngExt;
use serde::{Deserialize, Serialize};

/// Tries the best machine so far beside its mutants, and keeps the winner.
struct HillClimber {
    problem: Problem,
    progress: Progress,
}

#[derive(Serialize, Deserialize)]
struct Progress {
    generation: u64,
    best: Machine,
}

impl HillClimber {
    fn build(problem: Problem) -> Result<Box<dyn Method>> {
        let interface = &problem.interface;
        let silent = vec![Perceptron::silent(interface.inputs.len()); interface.outputs.len()];
        let best = match &problem.start_from {
            Some(Controller::Machine(machine)) => machine.clone(),
            _ => Machine::of_one_state("only", silent),
        };
        Ok(Box::new(Self { problem, progress: Progress { generation: 0, best } }))
    }

    /// Number 0 is the best itself. The seed makes a mutant the same whenever it is asked for.
    fn mutant(&self, number: usize) -> Machine {
        let mut machine = self.progress.best.clone();
        let mut generator =
            self.problem.seed.numbered(self.progress.generation).numbered(number as u64).generator();
        let perceptrons =
            machine.states.iter_mut().flat_map(|state| &mut state.outputs).filter(|_| number > 0);
        perceptrons
            .flat_map(Perceptron::numbers_mut)
            .for_each(|weight| *weight += generator.random_range(-0.5..0.5));
        machine
    }
}

impl Method for HillClimber {
    fn ask(&self, episodes: u64) -> Vec<Job> {
        let first = self.progress.generation * episodes;
        let job = |number| Job {
            controller: Controller::Machine(self.mutant(number)),
            episodes: first..first + episodes,
        };
        (0..self.problem.population).map(job).collect()
    }

    fn tell(&mut self, outcomes: &[Vec<Outcome>]) -> Option<Standing> {
        let summaries = evolve::summarise(outcomes);
        let winner = self.problem.select_on.rank(&summaries)[0];
        self.progress = Progress { best: self.mutant(winner), generation: self.progress.generation + 1 };
        Some(Standing::new(&summaries, winner))
    }

    fn leaders(&self) -> Vec<Controller> {
        vec![Controller::Machine(self.progress.best.clone())]
    }

    fn save(&self) -> Saved {
        Saved::of(&self.progress)
    }

    fn restore(&mut self, saved: &Saved) -> Result<()> {
        saved.read().map(|progress| self.progress = progress)
    }
}

fn main() -> ExitCode {
    evolve::register(Entry {
        name: "hill-climber",
        description: "Keeps the best of one machine's mutants.",
        budget: Budget { generations: 100, population: 64, episodes: 16 },
        build: HillClimber::build,
    });
    program::main(esmac::cli::main)
}
