//! Formats results as text for the terminal.

use std::path::Path;

use indicatif::HumanCount;

use crate::common::{Error, to_name};
use crate::controller::Controller;
use crate::episode::presentation::NextStep;
use crate::episode::{Quantity, RobotSummary, Setup, Summary, Task};
use crate::run::{FinishedRun, Score};

const MAX_LISTED_WORLDS: usize = 8;

/// One line that describes the `setup` in which a score was measured.
pub fn describe_setup(setup: &Setup) -> String {
    let mut parts = vec![format!("task: {}", setup.task().get_display_name())];
    let (environment, faults) = (setup.environment(), setup.faults());
    if let Some(RobotSummary { name, control_rate }) = environment.get_robot() {
        let describe_property =
            |(key, value): (&str, &str)| format!(" ({} `{value}`)", key.replace('_', " "));
        let properties: String =
            environment.list_robot_properties().into_iter().map(describe_property).collect();
        let rate = match control_rate {
            rate if rate.is_fixed() => rate.low.to_string(),
            Quantity { low, high } => format!("{low} to {high}"),
        };
        parts.push(format!("robot: {name}{properties} at {rate} Hz"));
        parts.extend(describe_worlds(environment.list_worlds()));
        parts.push(format!("noise: {}", setup.noise()));
        let joints: Vec<String> = faults.malfunctioning_joints.iter().map(usize::to_string).collect();
        let fault_values = [
            ("stuck sensors", faults.broken_sensors.stuck.to_string()),
            ("random sensors", faults.broken_sensors.random.to_string()),
            ("actuation noise", faults.actuation_noise.to_string()),
            ("malfunctioning joints", joints.join(",")),
        ];
        let active_faults = fault_values.into_iter().filter(|(_, value)| !matches!(value.as_str(), "" | "0"));
        parts.extend(active_faults.map(|(fault, value)| format!("{fault}: {value}")));
    }
    super::sanitize_text(&parts.join("; ")) + "\n"
}

fn describe_worlds(mut names: Vec<&str>) -> Option<String> {
    let world_count = names.len();
    names.retain(|name| !name.is_empty());
    let list = names[..names.len().min(MAX_LISTED_WORLDS)].join(", ");
    Some(match (world_count, names.len()) {
        (0, _) => return None,
        (1, 0) => "world: (unnamed)".to_owned(),
        (1, _) => format!("world: {list}"),
        (_, 0) => format!("worlds: {world_count} unnamed"),
        (_, name_count) if name_count > MAX_LISTED_WORLDS => {
            format!("worlds: {list} and {} more", world_count - MAX_LISTED_WORLDS)
        }
        (_, name_count) if name_count < world_count => {
            format!("worlds: {list} and {} unnamed", world_count - name_count)
        }
        _ => format!("worlds: {list}"),
    })
}

fn describe_result(summary: &Summary, task: &Task) -> String {
    let success =
        task.defines_success.then(|| format!("success {:.1}%, ", 100.0 * summary.compute_success_rate()));
    format!("{}fitness {:.2}", success.unwrap_or_default(), summary.compute_fitness())
}

fn describe_start_comparison(run: &FinishedRun) -> Option<String> {
    let (comparison, task) = (run.start_comparison.as_ref()?, run.plan.setup.task());
    if comparison.is_unchanged {
        return Some(
            "Evolution found nothing better than `start_from`: the champion is that controller, unchanged.\n"
                .to_owned(),
        );
    }
    let Score { simulator, summary } = &comparison.score;
    Some(format!(
        "{} On the same {} episodes, that controller has {} and guidance {:.2}, against the champion's guidance of {:.2}.\n",
        if comparison.is_improved {
            "The champion improves on `start_from`."
        } else {
            "Evolution found nothing better than `start_from`."
        },
        to_name(simulator),
        describe_result(summary, task),
        summary.guidance(),
        run.scores[0].summary.guidance(),
    ))
}

pub fn describe_scores(scores: &[Score], controller: &Controller, task: &Task) -> String {
    scores.iter().map(|entry| describe_score(entry, controller, task)).collect()
}

fn describe_score(Score { simulator, summary }: &Score, controller: &Controller, task: &Task) -> String {
    let measures = task.measures.iter().zip(summary.measures());
    let measures: Vec<String> = measures.map(|(name, mean)| format!("{name} {mean:.3}")).collect();
    let shares = controller.list_state_names().into_iter().zip(summary.compute_state_shares());
    let shares: Vec<String> = shares
        .map(|(state, share)| format!("{} {:.1}%", super::sanitize_text(state), 100.0 * share))
        .collect();
    format!(
        "{}, {} episodes: {}\n  {}\n  time in states: {}\n",
        to_name(simulator),
        summary.episode_count,
        describe_result(summary, task),
        measures.join(", "),
        shares.join(", "),
    )
}

/// `esmac_command` is the shell command that starts the `esmac` program.
pub fn describe_run(run: &FinishedRun, esmac_command: &str) -> String {
    let (champion, task) = (quote_path(&run.champion_path), run.plan.setup.task());
    let next_step = match run.plan.setup.environment().suggest_next_step(&run.plan.setup) {
        _ if !task.has_builtin_simulator() => String::new(),
        NextStep::Evaluate { condition, options } => {
            format!("Next, try it {condition}:\n  {esmac_command} evaluate {champion} {options}")
        }
        NextStep::Replay => format!(
            "Next, watch it drive:\n  ros2 launch esmac replay.launch.py controller:={champion} rviz:=true"
        ),
    };
    let front = run.front.as_ref().map_or(String::new(), |front| {
        format!(
            "The Pareto front has {} controllers, listed in {}.\n",
            front.members.len(),
            run.run_directory.join("front.csv").display()
        )
    });
    format!(
        "Evolved {} generations: {} episodes, {} steps, {:.1} s.\n{front}The champion is {}. On fresh episodes:\n{}{}{}\nOpen {} to watch it, or read what it does:\n  {esmac_command} explain {champion}\n{next_step}",
        run.totals.generations,
        HumanCount(run.totals.episodes),
        HumanCount(run.totals.steps),
        run.elapsed.as_secs_f64(),
        run.champion_path.display(),
        describe_setup(&run.plan.setup),
        describe_scores(&run.scores, &run.champion, task),
        describe_start_comparison(run).unwrap_or_default(),
        run.run_directory.join(super::PAGE_FILE_NAME).display(),
    )
}

/// Appends `resume_command` to `cause`, unless `cause` is an input error.
pub fn add_resume_hint(cause: &Error, resume_command: &str) -> Error {
    match cause {
        Error::Input(_) => cause.clone(),
        Error::Failed(_) | Error::Interrupted => {
            Error::Failed(format!("{cause}. Progress is saved. To resume, run:\n  {resume_command}"))
        }
    }
}

/// Quotes `path` for a shell command.
pub fn quote_path(path: &Path) -> String {
    let path = path.to_string_lossy();
    shlex::try_quote(&path).expect("a path has no NUL").into_owned()
}
