//! A run's `report.html`: one file that needs no network.

mod replay;
mod weights;

use serde_json::{Value, json};

use super::explain::{Explanation, StateSummary, TransitionSummary};
use super::plot::{Plot, Style, get_state_color};
use super::recording::ControllerTrial;
use super::robustness::Robustness;
use super::{PAGE_FILE_NAME, export, templates};
use crate::common::{Result, VERSION, files};
use crate::episode::Simulator;
use crate::evaluate::LocalEvaluator;
use crate::run::{RESULT_FILE, Score, Stats, StoredRun};

/// The maximum number of episodes per case of the robustness table, unless there are more worlds.
const MAX_ROBUSTNESS_EPISODES: u64 = 64;
/// These limits keep the page small.
const MAX_STATES: usize = 12;
const MAX_FORMULAS: usize = 32;
const SUCCESS_CHART: &str = "Success rate";

type ChartLine = (&'static str, fn(&Stats) -> f32);

const CHARTS: [(&str, &[ChartLine]); 4] = [
    ("Fitness", &[("best", |row| row.best_fitness), ("mean", |row| row.mean_fitness)]),
    (SUCCESS_CHART, &[("best", |row| row.best_success_rate), ("mean", |row| row.mean_success_rate)]),
    (
        "Species and states",
        &[
            ("species", |row| row.species as f32),
            ("states that the best used", |row| row.best_states_used as f32),
        ],
    ),
    (
        "The best's share of time in each state",
        &[
            ("most used", |row| row.best_main_state_share),
            ("second", |row| row.best_second_state_share),
            ("third", |row| row.best_third_state_share),
        ],
    ),
];

/// Stores the scores for a later `esmac report`, which cannot reproduce Gazebo's scores.
pub(super) fn record_scores(run: &StoredRun, scores: &[Score]) -> Result<()> {
    let result = json!({"esmac_version": VERSION, "champion_hash": run.hash_champion(), "scores": build_scores_json(run, scores)});
    run.write_file(RESULT_FILE, &format!("{result:#}\n"))
}

fn build_scores_json(run: &StoredRun, scores: &[Score]) -> Value {
    super::json::serialize_scores(scores, &run.champion, run.setup.task())["scores"].take()
}

/// Backs up a page that another version wrote, since this version cannot reproduce the page's figures.
fn back_up_outdated_page(run: &StoredRun) -> Result<()> {
    // `files::read_text` would register the page as an input, which no output may replace.
    match std::fs::read_to_string(run.path.join(PAGE_FILE_NAME)) {
        Ok(page) if !page.contains(&format!("Written by esmac {VERSION}.")) => {
            run.save_backup(PAGE_FILE_NAME, page.as_bytes())
        }
        _ => Ok(()),
    }
}

pub fn write_page(run: &StoredRun, evaluator: &mut LocalEvaluator) -> Result<()> {
    let (experiment, setup) = (&run.plan.experiment, &run.setup);
    let (trial, episode_count) = (
        ControllerTrial::new_builtin(&run.champion, setup, run.plan.get_seed()),
        experiment.report.builtin_episodes,
    );
    let is_simulated = setup.task().has_builtin_simulator();
    let recorded_scores = run.read_result().map(|mut result| result["scores"].take());
    let is_outdated = recorded_scores.is_some() && !run.has_recorded_scores();
    let scores = if is_simulated && (recorded_scores.is_none() || is_outdated) {
        let summary = trial.summarize(evaluator, episode_count)?;
        build_scores_json(run, &[Score { simulator: Simulator::Builtin, summary }])
    } else {
        recorded_scores.clone().unwrap_or(json!([]))
    };
    let explanation_episode_count =
        episode_count.min(Explanation::DEFAULT_EPISODE_COUNT).max(setup.count_worlds());
    let explanation = Explanation::new(trial, explanation_episode_count, evaluator)?;
    let robustness_episode_count =
        episode_count.div_ceil(8).min(MAX_ROBUSTNESS_EPISODES).max(setup.count_worlds());
    let serialize_state = |state: &StateSummary| {
        let serialize_transition = |transition: &TransitionSummary| json!({"to": explanation.get_label(transition.to), "text": transition.to_text()});
        Ok(json!({
            "account": state, "max_formulas": MAX_FORMULAS, "colour": get_state_color(state.index), "summary": state.describe_behavior(), "worth": state.describe_ablation(),
            "ways": state.ways.iter().map(serialize_transition).collect::<Vec<_>>(),
            "weights": weights::draw_weights(trial, state.index)?,
        }))
    };
    let replay_script = setup.environment().get_replay_script();
    let context = json!({
        "title": experiment.name, "version": VERSION, "task": setup.task().name,
        "robot": setup.environment().get_robot().map(|robot| robot.name), "is_simulated": is_simulated,
        "method": experiment.method, "seed": experiment.seed, "generations": run.stats.len(),
        "is_finished": recorded_scores.is_some(), "is_outdated": is_outdated,
        "scores": scores, "measures": setup.task().measures,
        "headline": explanation.format_headline(), "planner": explanation.planner, "flags": explanation.flags,
        "explained": explanation.episodes, "diagram": export::generate_svg(&explanation, false)?,
        "states": explanation.states.iter().take(MAX_STATES).map(serialize_state).collect::<Result<Vec<_>>>()?,
        "states_left_out": explanation.states.len().saturating_sub(MAX_STATES),
        "has_success": setup.task().defines_success,
        "charts": draw_charts(&run.stats, run.plan.setup.task().defines_success)?,
        "has_front": !run.plan.objectives.is_empty() && recorded_scores.is_some(),
        "robustness": is_simulated
            .then(|| Robustness::measure(trial, robustness_episode_count, evaluator)).transpose()?,
        "replay": replay_script.map(|_| replay::build_replay_data(trial, &explanation, evaluator)).transpose()?,
        "replay_script": replay_script,
    });
    let (path, page) = (run.path.join(PAGE_FILE_NAME), templates::render_template("run.html", &context)?);
    if is_outdated {
        back_up_outdated_page(run)?;
    }
    // An existing page can be a link to a file that was read.
    if path.exists() { files::write_output(&path, &page) } else { run.write_file(PAGE_FILE_NAME, &page) }
}

fn draw_charts(stats: &[Stats], has_success: bool) -> Result<Vec<String>> {
    let build_line = |&(label, get_value): &ChartLine| {
        (label, stats.iter().map(|row| (row.generation as f64, get_value(row).into())).collect())
    };
    let draw_chart = |(title, lines): (&str, &[ChartLine])| {
        let series = lines.iter().map(build_line).collect();
        Plot { title: title.to_owned(), axes: ["generation", ""], series, style: Style::Lines }.render_svg()
    };
    CHARTS.into_iter().filter(|(title, _)| has_success || *title != SUCCESS_CHART).map(draw_chart).collect()
}
