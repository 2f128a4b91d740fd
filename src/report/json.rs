//! The objects that `--json` prints.

use serde_json::{Map, Value, json};

use super::statistics;
use crate::controller::Controller;
use crate::episode::{RobotSummary, Setup, Task};
use crate::run::{FinishedRun, Score, StartComparison};

/// The object has the last score's keys at the top level, and every simulator's score under `scores`.
pub fn serialize_scores(scores: &[Score], controller: &Controller, task: &Task) -> Value {
    let objects: Vec<Value> = scores.iter().map(|entry| serialize_score(entry, controller, task)).collect();
    let mut object = objects.last().cloned().unwrap_or_default();
    object["scores"] = objects.into();
    object
}

fn serialize_score(Score { simulator, summary }: &Score, controller: &Controller, task: &Task) -> Value {
    let names = controller.list_state_names().into_iter().map(str::to_owned);
    let state_share: Map<String, Value> =
        names.zip(summary.compute_state_shares().map(Value::from)).collect();
    let success_rate = task.defines_success.then(|| summary.compute_success_rate());
    let mut object = json!({
        "simulator": simulator,
        "episodes": summary.episode_count,
        "steps": summary.step_count(),
        "fitness": summary.compute_fitness(),
        "fitness_margin": statistics::compute_margin_from_deviation(summary.compute_standard_deviation(), summary.episode_count as f64),
        "guidance": summary.guidance(),
        "success_rate": success_rate,
        "success_interval": success_rate.map(|rate| statistics::compute_rate_interval(rate, summary.episode_count as f64)),
        "state_share": state_share,
    });
    for (name, mean) in task.measures.iter().zip(summary.measures()) {
        object[name] = mean.into();
    }
    object
}

/// Adds the keys that describe the `setup` in which the scores in `object` were measured.
pub fn add_setup(object: &mut Value, setup: &Setup) {
    object["task"] = setup.task().get_display_name().into();
    let (environment, faults) = (setup.environment(), setup.faults());
    let Some(RobotSummary { name, control_rate: rate }) = environment.get_robot() else { return };
    // Converted through text, because 0.05 as an `f32` is 0.05000000074505806 as an `f64`.
    let convert_number = |number: f32| json!(number.to_string().parse::<f64>().ok());
    object["robot"] = name.into();
    for (key, value) in environment.list_robot_properties() {
        object[key] = value.into();
    }
    object["worlds"] = environment.list_worlds().into();
    object["rate_hz"] = convert_number(rate.midpoint());
    object["rate_range_hz"] = json!([rate.low, rate.high].map(convert_number));
    object["noise"] = convert_number(setup.noise());
    object["broken_sensors"] = json!(faults.broken_sensors);
    object["actuation_noise"] = convert_number(faults.actuation_noise);
    object["malfunctioning_joints"] = json!(faults.malfunctioning_joints);
}

pub fn serialize_run(run: &FinishedRun) -> Value {
    let champion = serialize_scores(&run.scores, &run.champion, run.plan.setup.task());
    let mut object = json!({
        "run_dir": run.run_directory.to_string_lossy(),
        "generations": run.totals.generations,
        "episodes": run.totals.episodes,
        "steps": run.totals.steps,
        "seconds": run.elapsed.as_secs_f64(),
        "states": run.champion.count_states(),
        "weights": run.champion.count_weights(),
        "simulator": champion["simulator"],
        "fitness": champion["fitness"],
        "success_rate": champion["success_rate"],
        "scores": champion["scores"],
    });
    add_setup(&mut object, &run.plan.setup);
    if let Some(StartComparison { is_unchanged, is_improved, score: Score { simulator, summary } }) =
        &run.start_comparison
    {
        object["start_from"] = json!({
            "is_unchanged": is_unchanged,
            "is_improved": is_improved,
            "simulator": simulator,
            "fitness": summary.compute_fitness(),
            "guidance": summary.guidance(),
            "success_rate": run.plan.setup.task().defines_success.then(|| summary.compute_success_rate()),
        });
    }
    object
}
