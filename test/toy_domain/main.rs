//! A fourth domain, which needs nothing but its registration: a point on a line that must return to 0.
//!
//! The variable `TOY_NODE` selects the evolver or the evaluator node in place of the command line.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use esmac::common::seed::Seed;
use esmac::common::{Result, program};
use esmac::controller::{Input, Interface};
use esmac::episode::presentation::Presentation;
use esmac::episode::{
    Conditions, Domain, DomainKeys, DomainTask, Environment, Episodes, Outcome, Readings, Referee,
    Simulation, Task, TaskInfo, Verdict,
};
use esmac::lanes::InstructionSet;
use esmac::run::registry::register_domain;
use rand::RngExt;

const STEP_LENGTH: f32 = 0.1;
const TOLERANCE: f32 = 0.05;

struct Centering;

impl Domain for Centering {
    fn list_tasks(&self) -> Vec<Task> {
        vec![Task::new(Self)]
    }
}

impl DomainTask for Centering {
    fn build_info(&self) -> TaskInfo {
        TaskInfo::new("centering", "Move a point to 0.", 40)
    }

    fn build_environment(&self, _: &mut DomainKeys, _: &Path) -> Result<Arc<dyn Environment>> {
        Ok(Arc::new(Self))
    }
}

impl Presentation for Centering {}

impl Environment for Centering {
    fn build_interface(&self) -> Interface {
        let input = Input { name: "position".to_owned(), low: -1.0, high: 1.0 };
        Interface::new(vec![input], vec!["velocity".to_owned()])
    }

    fn list_pose_names(&self) -> Vec<String> {
        vec!["x".to_owned()]
    }

    fn sample_conditions(&self, episodes: &[(u64, Seed)]) -> Result<Conditions> {
        let sample_point = |(_, seed): &(u64, Seed)| Point(seed.generator().random_range(-1.0..1.0));
        Ok(Box::new(episodes.iter().map(sample_point).collect::<Vec<_>>()))
    }

    fn run_builtin(&self, episodes: &Episodes, _: InstructionSet) -> Result<Vec<Outcome>> {
        let (points, mut outcomes) = (episodes.conditions.get::<Vec<Point>>(), Vec::new());
        for lanes in episodes.split_into_vectors(1) {
            outcomes.extend(episodes.run_lanes(
                0.0,
                points[lanes.start],
                &mut DistanceReferee(0.0),
                lanes,
            )?);
        }
        Ok(outcomes)
    }
}

#[derive(Clone, Copy)]
struct Point(f32);

impl Readings<f32> for Point {
    fn pose(&self) -> impl IntoIterator<Item = f32> {
        [self.0]
    }
}

impl Simulation<f32> for Point {
    type Readings = Self;

    fn readings(&self) -> &Self {
        self
    }

    fn advance(&mut self, outputs: &[f32], _: bool) -> Result<()> {
        self.0 = (self.0 + STEP_LENGTH * outputs[0]).clamp(-1.0, 1.0);
        Ok(())
    }
}

struct DistanceReferee(f32);

impl Referee<f32> for DistanceReferee {
    type Readings = Point;

    fn observe(&mut self, point: &Point, inputs: &mut [f32]) {
        inputs[0] = point.0;
    }

    fn score(&mut self, point: &Point, _: bool) -> bool {
        self.0 = point.0.abs();
        false
    }

    fn verdict(&self, _: usize) -> Verdict {
        let score = -100.0 * self.0;
        Verdict { score, guidance: score, success: self.0 < TOLERANCE, measures: [][..].into() }
    }
}

fn main() -> ExitCode {
    register_domain(&Centering);
    match std::env::var("TOY_NODE").as_deref() {
        #[cfg(feature = "ros")]
        Ok("evolver") => program::main(esmac::ros::evolver::main),
        #[cfg(feature = "ros")]
        Ok("evaluator") => program::main(esmac::ros::evaluator::main),
        _ => program::main(esmac::cli::main),
    }
}
