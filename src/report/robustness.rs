//! Measures a controller's success under noise, faults and latency.

use serde::Serialize;

use super::recording::ControllerTrial;
use super::table::Table;
use crate::common::numbers::format_percent;
use crate::common::{Result, to_name};
use crate::episode::Setup;
use crate::episode::faults::{BrokenSensors, FaultConfig};
use crate::evaluate::LocalEvaluator;

const NOISE_LEVELS: [f32; 6] = [0.0, 0.05, 0.1, 0.2, 0.35, 0.5];
const LATENCIES: [f32; 4] = [0.05, 0.1, 0.2, 0.5];
/// If a robot has more sensors than this, only an evenly spaced subset is tested.
const MAX_SENSORS: usize = 48;

#[derive(Serialize)]
pub struct Robustness {
    pub simulator: String,
    /// The number of episodes in each case.
    pub episodes: u64,
    pub groups: Vec<FaultGroup>,
}

#[derive(Serialize)]
pub struct FaultGroup {
    pub fault: &'static str,
    pub cases: Vec<FaultCase>,
}

#[derive(Serialize)]
pub struct FaultCase {
    pub case: String,
    /// `None` if the task defines no success.
    pub success_rate: Option<f64>,
    pub fitness: f64,
}

impl Robustness {
    /// Each case changes one parameter of the trial's setup, and runs the same episodes.
    pub fn measure(
        trial: ControllerTrial,
        episode_count: u64,
        evaluator: &mut LocalEvaluator,
    ) -> Result<Self> {
        let (setup, mut groups) = (trial.setup, Vec::new());
        let mut add_group = |fault, cases: &mut dyn Iterator<Item = (String, Result<Setup>)>| -> Result<()> {
            let run_case = |(case, setup): (String, Result<Setup>)| {
                let summary =
                    ControllerTrial { setup: &setup?, ..trial }.summarize(evaluator, episode_count)?;
                let success_rate = trial.setup.task().defines_success.then(|| summary.compute_success_rate());
                Ok(FaultCase { case, success_rate, fitness: summary.compute_fitness() })
            };
            groups.push(FaultGroup { fault, cases: cases.map(run_case).collect::<Result<_>>()? });
            Ok(())
        };
        add_group("none", &mut [("as it is".to_owned(), Ok(setup.clone()))].into_iter())?;
        add_group(
            "sensor noise",
            &mut NOISE_LEVELS.into_iter().map(|noise| (noise.to_string(), setup.clone().with_noise(noise))),
        )?;
        let build_latency_case = |seconds| Some((format!("+{seconds} s"), Ok(setup.add_latency(seconds)?)));
        add_group("latency", &mut LATENCIES.into_iter().filter_map(build_latency_case))?;

        let (inputs, base_faults) = (&setup.sensor_interface().inputs, setup.faults());
        for (fault, stuck) in [("stuck sensor", 1), ("random sensor", 0)] {
            let build_sensor_case = |input: usize| {
                let broken_sensors = BrokenSensors { stuck, random: 1 - stuck };
                let faults = FaultConfig { broken_sensors, broken_input: Some(input), ..base_faults.clone() };
                (inputs[input].name.clone(), setup.clone().with_faults(faults))
            };
            add_group(
                fault,
                &mut (0..inputs.len()).step_by(inputs.len().div_ceil(MAX_SENSORS)).map(build_sensor_case),
            )?;
        }
        let build_joint_case = |joint: usize| {
            let faults = FaultConfig { malfunctioning_joints: vec![joint], ..base_faults.clone() };
            (format!("joint {joint}"), setup.clone().with_faults(faults))
        };
        add_group(
            "malfunctioning joint",
            &mut (1..=setup.environment().count_joints()).map(build_joint_case),
        )?;
        groups.retain(|group| !group.cases.is_empty());
        Ok(Self { simulator: to_name(trial.simulator), episodes: episode_count, groups })
    }

    pub fn to_table(&self) -> Table {
        let rows = self.groups.iter().flat_map(|FaultGroup { fault, cases }| {
            cases.iter().map(|FaultCase { case, success_rate, fitness }| {
                let success = success_rate.map(|rate| format_percent(rate, 1));
                let names = [(*fault).to_owned(), case.clone()];
                names.into_iter().chain(success).chain([format!("{fitness:.2}")]).collect()
            })
        });
        let title = format!("Robustness, on {} {} episodes each:", self.episodes, self.simulator);
        let success = self.groups[0].cases[0].success_rate.map(|_| "success");
        let header: Vec<&str> = ["fault", "case"].into_iter().chain(success).chain(["fitness"]).collect();
        Table::new(title, &header, rows.collect())
    }
}
