//! The classic problems of neuroevolution, for any method, through ask and tell.

pub mod poles;
mod xor;

use clap::ValueEnum;
use esmac::common::Result;
use esmac::common::seed::Seed;
use esmac::controller::{Controller, Input, Interface};
use esmac::episode::{Outcome, Verdict};
use esmac::evaluate::Job;
use esmac::evolve::{self, Problem, SelectOn};
use esmac::run::{Override, Plan, SimulatorMode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ClassicProblem {
    Xor,
    Poles,
    PolesWithoutVelocities,
}

/// The result of one run.
pub struct SearchResult {
    /// Counts whole generations, including the generation that found the solution.
    pub evaluations: u64,
    pub generations: u64,
    pub solution: Option<Controller>,
}

impl ClassicProblem {
    pub fn build_interface(self) -> Interface {
        let (inputs, low, output) = match self {
            Self::Xor => (&xor::INPUTS[..], 0.0, "xor"),
            Self::Poles => (&poles::INPUTS[..], -1.0, "force"),
            Self::PolesWithoutVelocities => (&poles::INPUTS[..poles::POSITIONS], -1.0, "force"),
        };
        let input = |&name: &&str| Input { name: name.to_owned(), low, high: 1.0 };
        Interface::new(inputs.iter().map(input).collect(), vec![output.to_owned()])
    }

    /// These problems are deterministic, so one episode is sufficient.
    pub fn run_episode(self, controller: &Controller) -> Outcome {
        let (score, success) = match self {
            Self::Xor => xor::run_episode(controller),
            Self::Poles => poles::run_episode(controller, poles::INPUTS.len()),
            Self::PolesWithoutVelocities => poles::run_episode(controller, poles::POSITIONS),
        };
        let verdict = Verdict { score, guidance: score, success, measures: Default::default() };
        Outcome { verdict, state_steps: vec![1; controller.count_states()].into(), trace: Vec::new() }
    }

    /// Runs the plan's method, with its settings and budget, until a controller succeeds.
    pub fn search(self, plan @ Plan { experiment, budget, .. }: &Plan, seed: u64) -> Result<SearchResult> {
        let problem = Problem {
            interface: self.build_interface(),
            select_on: SelectOn::Score,
            seed: Seed(seed),
            ..plan.build_problem()
        };
        let mut method = (evolve::find_method(&experiment.method)?.build)(problem)?;
        let mut search = SearchResult { evaluations: 0, generations: 0, solution: None };
        while search.solution.is_none() && search.generations < budget.generations {
            let jobs = method.ask(1);
            let run_job =
                |job: &Job| job.episodes.clone().map(|_| self.run_episode(&job.controller)).collect();
            let outcomes: Vec<Vec<Outcome>> = jobs.iter().map(run_job).collect();
            search.evaluations += outcomes.iter().flatten().count() as u64;
            search.generations += u64::from(method.tell(&outcomes).is_some());
            let solver = outcomes.iter().position(|job| job.iter().any(|outcome| outcome.verdict.success));
            search.solution = solver.map(|index| jobs[index].controller.clone());
        }
        Ok(search)
    }
}

/// Loads an experiment with these `KEY=VALUE` overrides. Only its method, settings and budget are used.
pub fn load_plan(overrides: &str) -> Result<Plan> {
    let overrides =
        Override::parse_list(&format!("method=neat population=150 generations=1000 {overrides}"))?;
    Plan::load("phototaxis", &overrides, || SimulatorMode::Builtin)
}
