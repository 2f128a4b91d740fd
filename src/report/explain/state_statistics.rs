//! Statistics of a controller's states and transitions, accumulated one episode at a time.

use std::collections::BTreeMap;

use crate::common::Result;
use crate::common::numbers::format_percent;
use crate::common::seed::Seed;
use crate::controller::{Controller, Machine, RunningController, Signal};
use crate::episode::behavior::{Behavior, BehaviorObserver};
use crate::episode::{Recording, Summary};
use crate::evaluate::LocalEvaluator;
use crate::evolve::rank_scores;
use crate::report::recording::ControllerTrial;

/// A visit to a state of at most this many steps is a flicker.
const MAX_FLICKER_STEPS: usize = 2;
/// A pair of states is flagged if it has at least this many flickers per episode.
const MIN_FLICKERS_PER_EPISODE: f64 = 3.0;
/// A state acts as memory if its entry condition no longer holds in at least this fraction of its steps.
const MIN_MEMORY_SHARE: f64 = 0.75;
/// How many of the first episodes, and of the worst, are listed for a replay.
const REPLAYED_EPISODE_COUNT: usize = 3;

/// Every count is a sum of episode weights.
pub struct StateStatistics<'a> {
    trial: ControllerTrial<'a>,
    pub summary: Summary,
    pub first_episodes: Vec<u64>,
    /// The success, score and number of each of the worst episodes, the worst first.
    worst_episodes: Vec<(bool, f32, u64)>,
    total_weight: f64,
    states: Vec<StateCounts>,
    /// The key is the index of a state and the index of its transition.
    firings: BTreeMap<(usize, usize), f64>,
    /// The key is the source and target states. The value counts all switches, and the switches after a flicker.
    switches: BTreeMap<(usize, usize), [f64; 2]>,
    observer: Option<Box<dyn BehaviorObserver + 'a>>,
}

#[derive(Clone, Default)]
struct StateCounts {
    starts: f64,
    steps: f64,
    /// The steps in which the condition that led into the state no longer holds.
    memory_steps: f64,
}

impl<'a> StateStatistics<'a> {
    pub fn new(
        trial: ControllerTrial<'a>,
        episode_count: u64,
        evaluator: &mut LocalEvaluator,
    ) -> Result<Self> {
        let mut statistics = Self {
            trial,
            summary: Summary::default(),
            first_episodes: Vec::new(),
            worst_episodes: Vec::new(),
            total_weight: 0.0,
            states: vec![StateCounts::default(); trial.controller.count_states()],
            firings: BTreeMap::new(),
            switches: BTreeMap::new(),
            observer: trial.setup.environment().observe_behavior(trial.controller, trial.setup),
        };
        trial.stream_recordings(evaluator, episode_count, |recording, weight| {
            statistics.add_episode(recording, weight)
        })?;
        Ok(statistics)
    }

    fn add_episode(&mut self, recording: &Recording, weight: f64) -> Result<()> {
        let conditions = self.trial.sample_conditions(recording.number)?;
        self.summary.add_weighted(&recording.outcome, weight);
        self.total_weight += weight;
        self.select_for_replay(recording);
        self.count_switches(recording, weight);
        if let Controller::Machine(machine) = self.trial.controller {
            self.count_firings(machine, recording, conditions.seeds[0], weight);
        }
        if let Some(observer) = &mut self.observer {
            observer.add_episode(recording, &conditions, weight);
        }
        Ok(())
    }

    fn select_for_replay(&mut self, Recording { number, outcome, .. }: &Recording) {
        if self.first_episodes.len() < REPLAYED_EPISODE_COUNT {
            self.first_episodes.push(*number);
        }
        let success = outcome.verdict.success && self.trial.setup.task().defines_success;
        self.worst_episodes.push((success, outcome.verdict.score, *number));
        self.worst_episodes.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        self.worst_episodes.truncate(REPLAYED_EPISODE_COUNT);
    }

    fn count_switches(&mut self, recording: &Recording, weight: f64) {
        let states: Vec<usize> = recording.list_steps().map(|step| step.state).collect();
        self.states[states[0]].starts += weight;
        // A machine can leave its start state before the first row of the trace.
        let mut previous = match self.trial.controller {
            Controller::Machine(machine) if machine.start != states[0] => Some((machine.start, 0)),
            _ => None,
        };
        for visit in states.chunk_by(PartialEq::eq) {
            self.states[visit[0]].steps += weight * visit.len() as f64;
            if let Some((from, step_count)) = previous.replace((visit[0], visit.len())) {
                let [total, flickers] = self.switches.entry((from, visit[0])).or_insert([0.0; 2]);
                (*total, *flickers) =
                    (*total + weight, *flickers + weight * f64::from(step_count <= MAX_FLICKER_STEPS));
            }
        }
    }

    /// Runs the machine again, because a trace does not say which of two transitions to one state was taken.
    fn count_firings(&mut self, machine: &Machine, recording: &Recording, seed: Seed, weight: f64) {
        let (mut running, mut from) =
            (RunningController::start(0.0, self.trial.controller, &[seed]), machine.start);
        let (mut outputs, mut entry_condition) =
            (vec![0.0; self.trial.setup.interface().outputs.len()], None);
        for step in recording.list_steps() {
            running.step(step.inputs, &mut outputs, true);
            let taken = running.get_taken_transition(0);
            if let Some(transition_index) = taken {
                *self.firings.entry((from, transition_index)).or_default() += weight;
            }
            if step.state != from {
                entry_condition =
                    taken.map(|transition_index| &machine.states[from].transitions[transition_index].when);
            }
            if entry_condition.is_some_and(|condition| !condition.evaluate(step.inputs, 0.0, true)) {
                self.states[step.state].memory_steps += weight;
            }
            from = step.state;
        }
    }

    pub fn list_worst_episodes(&self) -> Vec<u64> {
        self.worst_episodes.iter().map(|&(.., number)| number).collect()
    }

    /// `None` if the domain describes no behaviour.
    pub fn describe_behavior(&self, state: usize) -> Option<Behavior> {
        Some(self.observer.as_ref()?.describe(state).unwrap_or_else(|| {
            let (label, sentence) = if self.states[state].steps == 0.0 {
                ("unused", "never drove")
            } else {
                ("end", "is active only in an episode's last step")
            };
            Behavior { label: label.to_owned(), sentence: sentence.to_owned() }
        }))
    }

    /// The state that is most often active in the first step, and the fraction of the episodes that start in it.
    pub fn find_most_frequent_start(&self) -> (usize, f64) {
        let state = rank_scores(&self.states.iter().map(|counts| counts.starts).collect::<Vec<_>>())[0];
        (state, self.states[state].starts / self.total_weight)
    }

    pub fn get_firings_per_episode(&self, from: usize, transition_index: usize) -> f64 {
        self.firings.get(&(from, transition_index)).map_or(0.0, |count| count / self.total_weight)
    }

    pub fn get_switches_per_episode(&self, from: usize, to: usize) -> f64 {
        self.switches.get(&(from, to)).map_or(0.0, |[total, _]| total / self.total_weight)
    }

    /// Returns a description if the entry condition of `state` no longer holds in most of its steps.
    pub fn describe_memory(&self, state: usize) -> Option<String> {
        let Controller::Machine(machine) = self.trial.controller else { return None };
        let taken = self.firings.keys().filter(|(from, _)| *from != state);
        let incoming = taken
            .map(|&(from, transition_index)| &machine.states[from].transitions[transition_index])
            .filter(|transition| transition.to == state);
        let entry_conditions: Vec<_> = incoming.map(|transition| &transition.when).collect();
        let is_timed = entry_conditions
            .iter()
            .flat_map(|condition| condition.any_of.iter().flatten())
            .any(|comparison| comparison.signal == Signal::StepsInState);
        if entry_conditions.is_empty() || is_timed || state == machine.start {
            return None;
        }
        let share = self.states[state].memory_steps / self.states[state].steps;
        let entry_conditions: Vec<String> = entry_conditions
            .iter()
            .map(|condition| condition.to_text(self.trial.setup.interface()))
            .collect();
        (share >= MIN_MEMORY_SHARE).then(|| {
            let (entry_conditions, share) = (entry_conditions.join(" or "), format_percent(share, 0));
            format!(
                "being here remembers that {entry_conditions}, which no longer holds in {share} of its steps"
            )
        })
    }

    pub fn list_flicker_flags(&self, labels: &[&str]) -> Vec<String> {
        let count_flickers = |from, to| self.switches.get(&(from, to)).map_or(0.0, |[_, count]| *count);
        let is_first_of_pair =
            |&&(from, to): &&(usize, usize)| from < to || !self.switches.contains_key(&(to, from));
        let format_flag = |&(from, to): &(usize, usize)| {
            let flickers_per_episode =
                (count_flickers(from, to) + count_flickers(to, from)) / self.total_weight;
            (flickers_per_episode >= MIN_FLICKERS_PER_EPISODE).then(|| {
                let (from_label, to_label) = (labels[from], labels[to]);
                format!("flicker between `{from_label}` and `{to_label}`: {flickers_per_episode:.0} times an episode \
                     it switches after {MAX_FLICKER_STEPS} steps or fewer")
            })
        };
        self.switches.keys().filter(is_first_of_pair).filter_map(format_flag).collect()
    }
}
