//! Serialises a few episodes for the page's replay viewer. Lengths are in millimetres.

use serde_json::{Value, json};

use crate::common::Result;
use crate::evaluate::LocalEvaluator;
use crate::report::explain::Explanation;
use crate::report::plot::get_state_color;
use crate::report::recording::ControllerTrial;

pub fn build_replay_data(
    trial: ControllerTrial,
    explanation: &Explanation,
    evaluator: &mut LocalEvaluator,
) -> Result<Value> {
    let first_episodes = explanation.first_episodes.iter().map(|&number| (number, String::new()));
    let worst_episodes = (1..)
        .zip(&explanation.worst_episodes)
        .map(|(rank, &number)| (number, format!("Worst {rank} of {}: ", explanation.episodes)));
    let serialize_episode = |(number, prefix): (u64, String)| {
        let recording = trial.record_episodes(evaluator, number..number + 1)?.swap_remove(0);
        let mut episode =
            trial.setup.environment().build_replay(&recording, &trial.sample_conditions(number)?);
        let verdict = &recording.outcome.verdict;
        let result_text = match (trial.setup.task().defines_success, verdict.success) {
            (false, _) => "",
            (true, true) => "success, ",
            (true, false) => "failure, ",
        };
        episode["title"] =
            format!("{prefix}episode {number}, {result_text}score {:.2}", verdict.score).into();
        episode["states"] = recording.list_frames().map(|(_, step)| step.state).collect();
        episode["steps"] = recording.list_frames().map(|(number, _)| number).collect();
        Ok(episode)
    };
    let states = (0..explanation.states.len())
        .map(|index| json!({"label": explanation.get_label(index), "colour": get_state_color(index)}));
    let episodes = first_episodes.chain(worst_episodes).map(serialize_episode).collect::<Result<Vec<_>>>()?;
    Ok(json!({"states": states.collect::<Vec<_>>(), "episodes": episodes}))
}
