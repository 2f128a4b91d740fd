//! The Pareto front of a run with several objectives.

use std::path::Path;

use super::{ControllerFile, Plan, directory};
use crate::common::to_name;
use crate::controller::Controller;
use crate::episode::{Simulator, Summary};
use crate::evolve::{MAX_LEADERS, Objective, nsga2};

pub const DIRECTORY: &str = "front";
pub const TABLE_FILE: &str = "front.csv";

/// The finalists that no other finalist dominates.
pub struct ParetoFront {
    pub objectives: Vec<String>,
    /// The simulator that the objective values were measured on.
    pub simulator: Simulator,
    pub episode_count: usize,
    pub members: Vec<ParetoSolution>,
}

pub struct ParetoSolution {
    pub controller: Controller,
    /// One value per objective.
    pub values: Vec<f64>,
    /// `None` if the task does not define success.
    pub success_rate: Option<f64>,
}

impl ParetoFront {
    pub(super) fn from_finalists(
        finalists: &[Controller],
        summaries: &[Summary],
        plan: &Plan,
        simulator: Simulator,
    ) -> Self {
        let compute_point =
            |(summary, finalist)| Objective::compute_point(&plan.objectives, summary, finalist);
        let points: Vec<Vec<f64>> = summaries.iter().zip(finalists).map(compute_point).collect();
        let mut first_front = nsga2::sort_into_fronts(&points).swap_remove(0);
        first_front.dedup_by_key(|index| &points[*index]);
        let build_solution = |index: usize| ParetoSolution {
            controller: finalists[index].clone(),
            values: plan
                .objectives
                .iter()
                .map(|objective| objective.compute_value(&summaries[index], &finalists[index]))
                .collect(),
            success_rate: plan.setup.task().defines_success.then(|| summaries[index].compute_success_rate()),
        };
        Self {
            objectives: plan
                .experiment
                .objectives
                .iter()
                .map(|name| name.trim_start_matches('-').to_owned())
                .collect(),
            simulator,
            episode_count: summaries[0].episode_count as usize,
            members: first_front.into_iter().map(build_solution).collect(),
        }
    }

    /// The names and texts of a controller file for each member, and last of `front.csv`.
    pub(super) fn build_files(&self, plan: &Plan) -> Vec<(String, String)> {
        let mut files = Vec::new();
        let mut rows = format!("controller,{},success_rate,simulator,episodes\n", self.objectives.join(","));
        for (number, ParetoSolution { controller, values, success_rate }) in (1..).zip(&self.members) {
            let (name, simulator) = (format_member_name(number), to_name(self.simulator));
            let values = values.iter().map(f64::to_string).collect::<Vec<_>>().join(",");
            let success_rate = success_rate.map(|rate| rate.to_string()).unwrap_or_default();
            rows += &format!("{name},{values},{success_rate},{simulator},{}\n", self.episode_count);
            files.push((name, ControllerFile::format_champion(controller, plan)));
        }
        files.push((TABLE_FILE.to_owned(), rows));
        files
    }
}

fn format_member_name(number: usize) -> String {
    format!("{DIRECTORY}/{number}.yaml")
}

/// The names of the front's plots, of the members that `front.csv` lists, and last of `front.csv`.
pub fn list_files(run_directory: &Path) -> Vec<String> {
    let Ok(Some(table)) = directory::read_file(run_directory, TABLE_FILE) else { return Vec::new() };
    let table = String::from_utf8_lossy(&table);
    let member_count = run_directory.join(DIRECTORY).read_dir().map_or(0, Iterator::count).max(MAX_LEADERS);
    let members = (1..=member_count).map(format_member_name).filter(|name| table.contains(name));
    let entries = run_directory.read_dir().into_iter().flatten().flatten();
    let plots = entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(|name| {
        let number = name.strip_prefix("front-").and_then(|rest| rest.strip_suffix(".svg"));
        name == "front.svg" || number.is_some_and(|number| number.parse::<u8>().is_ok())
    });
    plots.chain(members).chain([TABLE_FILE.to_owned()]).collect()
}
