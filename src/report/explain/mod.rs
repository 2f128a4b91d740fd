//! Describes a controller, from its file and from recorded episodes.

mod formula;
mod state_statistics;
mod static_analysis;
mod terms;
mod text;

use serde::Serialize;

use self::state_statistics::StateStatistics;
pub use self::text::wrap_formula;
use super::recording::ControllerTrial;
use super::sanitize_text;
use crate::common::Result;
use crate::controller::{Controller, TeamDesign};
use crate::episode::{Setup, Summary};
use crate::evaluate::LocalEvaluator;

/// With more states than this, the performance without each state and of each state alone is not measured: it takes too
/// long, and the list is too long to read.
const MAX_ABLATED_STATES: usize = 16;

#[derive(Serialize)]
pub struct Explanation {
    pub kind: String,
    pub task: String,
    pub size: ControllerSize,
    /// The performance of the whole controller. It is `None` for an external task, whose episodes only a user's
    /// evaluators can run.
    pub whole: Option<Performance>,
    pub episodes: u64,
    /// The states in display order, which begins at the start state.
    pub states: Vec<StateSummary>,
    /// The formulas of a team's planner.
    pub planner: Vec<String>,
    pub flags: Vec<String>,
    /// The numbers of the first episodes.
    #[serde(skip)]
    pub first_episodes: Vec<u64>,
    /// The numbers of the worst episodes: failures first, and then by ascending score.
    #[serde(skip)]
    pub worst_episodes: Vec<u64>,
}

#[derive(Serialize)]
pub struct ControllerSize {
    pub states: usize,
    pub conditions: usize,
    pub weights: usize,
    pub total: usize,
}

#[derive(Clone, Copy, Serialize)]
pub struct Performance {
    pub fitness: f64,
    /// `None` if the task defines no success.
    pub success_rate: Option<f64>,
}

#[derive(Serialize)]
pub struct StateSummary {
    /// The state's index in the controller file.
    pub index: usize,
    pub name: String,
    /// The label of an evolved state is derived from its behaviour. Any other state's label is its name.
    pub label: String,
    pub is_start: bool,
    /// The fraction of the episodes that start in this state. Only the most frequent first member of a team has a
    /// value.
    pub start_share: Option<f64>,
    pub laws: Vec<String>,
    pub behaviour: Option<String>,
    pub share: Option<f64>,
    pub memory: Option<String>,
    pub without: Option<Performance>,
    pub alone: Option<Performance>,
    pub ways: Vec<TransitionSummary>,
}

/// A transition, a selector's choice, or a handover within a team.
#[derive(Serialize)]
pub struct TransitionSummary {
    /// The index of the target state.
    pub to: usize,
    pub when: String,
    pub times_per_episode: Option<f64>,
}

impl Explanation {
    /// The default number of episodes, unless there are more worlds.
    pub const DEFAULT_EPISODE_COUNT: u64 = 256;

    pub fn get_default_episode_count(setup: &Setup) -> u64 {
        Self::DEFAULT_EPISODE_COUNT.max(setup.count_worlds())
    }

    pub fn new(trial: ControllerTrial, episode_count: u64, evaluator: &mut LocalEvaluator) -> Result<Self> {
        let ControllerTrial { controller, setup, .. } = trial;
        let is_simulated = setup.task().has_builtin_simulator();
        let statistics =
            is_simulated.then(|| StateStatistics::new(trial, episode_count, evaluator)).transpose()?;
        let summary = statistics.as_ref().map(|statistics| statistics.summary.clone()).unwrap_or_default();
        let abridged = if is_simulated {
            terms::remove_minor_terms(trial, &summary, evaluator)?
        } else {
            controller.clone()
        };
        let state_count = controller.count_states();
        let mut measure_performance = |controller: Controller| {
            let summarize =
                || ControllerTrial { controller: &controller, ..trial }.summarize(evaluator, episode_count);
            let summary =
                (is_simulated && (2..=MAX_ABLATED_STATES).contains(&state_count)).then(summarize).transpose();
            summary.map(|summary| summary.map(|summary| Performance::from_summary(&summary, setup)))
        };

        let mut states = Vec::new();
        for (index, name) in controller.list_state_names().into_iter().enumerate() {
            let behavior = statistics.as_ref().and_then(|statistics| statistics.describe_behavior(index));
            let label = behavior
                .as_ref()
                .filter(|_| is_generated_name(name))
                .map_or(name, |behavior| &behavior.label);
            let (is_start, start_share) =
                match (controller, statistics.as_ref().map(StateStatistics::find_most_frequent_start)) {
                    (Controller::Machine(machine), _) => (machine.start == index, None),
                    (Controller::Team(_), Some((start, share))) if start == index => (true, Some(share)),
                    _ => (state_count == 1, None),
                };
            states.push(StateSummary {
                index,
                name: name.to_owned(),
                label: sanitize_text(label),
                is_start,
                start_share,
                laws: formula::format_control_laws(controller, &abridged, index, setup.interface()),
                behaviour: behavior.map(|behavior| behavior.sentence),
                share: summary.compute_state_shares().nth(index),
                memory: statistics.as_ref().and_then(|statistics| statistics.describe_memory(index)),
                without: if state_count > 1 {
                    measure_performance(controller.without_state(index))?
                } else {
                    None
                },
                alone: measure_performance(controller.isolate_state(index))?,
                ways: summarize_transitions(trial, index, statistics.as_ref()),
            });
        }
        deduplicate_labels(&mut states);
        let labels: Vec<&str> = states.iter().map(|state| state.label.as_str()).collect();
        let mut flags = static_analysis::list_flags(controller, setup, &labels);
        flags.extend(statistics.iter().flat_map(|statistics| statistics.list_flicker_flags(&labels)));
        Ok(Self {
            kind: match controller {
                Controller::Machine(_) => "state machine".to_owned(),
                Controller::Network(_) => "network".to_owned(),
                Controller::Team(team) => format!("{} team", crate::common::to_name(team.design)),
            },
            task: setup.task().name.to_owned(),
            size: ControllerSize {
                states: state_count,
                conditions: controller.count_comparisons(),
                weights: controller.count_weights(),
                total: controller.compute_size(),
            },
            whole: is_simulated.then(|| Performance::from_summary(&summary, setup)),
            episodes: summary.episode_count,
            planner: formula::format_planner_votes(controller, &abridged, setup.interface(), &labels),
            states: sort_for_display(states),
            flags,
            first_episodes: statistics
                .as_ref()
                .map(|statistics| statistics.first_episodes.clone())
                .unwrap_or_default(),
            worst_episodes: statistics.as_ref().map(StateStatistics::list_worst_episodes).unwrap_or_default(),
        })
    }

    /// The label of the state with this `index` in the controller file.
    pub fn get_label(&self, index: usize) -> &str {
        &self.states[self.find_display_index(index)].label
    }

    pub fn find_display_index(&self, index: usize) -> usize {
        self.states.iter().position(|state| state.index == index).expect("every state has a summary")
    }
}

impl Performance {
    fn from_summary(summary: &Summary, setup: &Setup) -> Self {
        let success_rate = setup.task().defines_success.then(|| summary.compute_success_rate());
        Self { fitness: summary.compute_fitness(), success_rate }
    }
}

/// Whether `name` has the form that the methods generate: `state_N` or `network_N`.
fn is_generated_name(name: &str) -> bool {
    let number = name.strip_prefix("state_").or_else(|| name.strip_prefix("network_"));
    number.is_some_and(|number| number.parse::<u32>().is_ok())
}

fn summarize_transitions(
    ControllerTrial { controller, setup, .. }: ControllerTrial,
    from: usize,
    statistics: Option<&StateStatistics>,
) -> Vec<TransitionSummary> {
    let summarize_switch = |to, when: &str| TransitionSummary {
        to,
        when: when.to_owned(),
        times_per_episode: statistics.map(|statistics| statistics.get_switches_per_episode(from, to)),
    };
    match controller {
        Controller::Machine(machine) => {
            let transitions =
                machine.states[from].transitions.iter().enumerate().map(|(number, transition)| {
                    TransitionSummary {
                        to: transition.to,
                        when: transition.when.to_text(setup.interface()),
                        times_per_episode: statistics
                            .map(|statistics| statistics.get_firings_per_episode(from, number)),
                    }
                });
            let choices = machine.states[from].selector.iter().filter(|choice| choice.to != from);
            transitions
                .chain(choices.map(|choice| summarize_switch(choice.to, "its vote is the highest")))
                .collect()
        }
        Controller::Team(team) => {
            let when = if team.design == TeamDesign::SelfRegulating {
                "termination > 0"
            } else {
                "the planner says so"
            };
            let switches =
                (0..team.members.len()).filter(|&to| to != from).map(|to| summarize_switch(to, when));
            switches.filter(|transition| transition.times_per_episode != Some(0.0)).collect()
        }
        Controller::Network(_) => Vec::new(),
    }
}

/// Appends a number to duplicate labels. User-defined names take precedence over generated labels.
fn deduplicate_labels(states: &mut [StateSummary]) {
    let mut used_labels: Vec<String> = Vec::new();
    for is_user_defined in [true, false] {
        for state in states.iter_mut().filter(|state| is_generated_name(&state.name) != is_user_defined) {
            let mut candidates = [state.label.clone()]
                .into_iter()
                .chain((2..).map(|number| format!("{}-{number}", state.label)));
            state.label =
                candidates.find(|label| !used_labels.contains(label)).expect("the candidates are infinite");
            used_labels.push(state.label.clone());
        }
    }
}

/// Orders the states from the start state, following the most frequent transitions.
fn sort_for_display(mut remaining: Vec<StateSummary>) -> Vec<StateSummary> {
    let mut ordered: Vec<StateSummary> = Vec::new();
    while !remaining.is_empty() {
        let find_successor = |state: &StateSummary| {
            let find_target = |transition: &TransitionSummary| {
                Some((
                    remaining.iter().position(|other| other.index == transition.to)?,
                    transition.times_per_episode.unwrap_or(0.0),
                ))
            };
            state
                .ways
                .iter()
                .rev()
                .filter_map(find_target)
                .max_by(|a, b| a.1.total_cmp(&b.1))
                .map(|(index, _)| index)
        };
        let next = remaining
            .iter()
            .position(|state| state.is_start)
            .or_else(|| ordered.iter().rev().find_map(find_successor));
        ordered.push(remaining.remove(next.unwrap_or(0)));
    }
    ordered
}
