//! Describes what an arm does in each state of its controller.

use super::ArmEnvironment;
use super::cell::Placement;
use super::phases::{SEATED_PHASE, label_phases};
use super::task::ArmTask;
use crate::common::numbers::{format_nonzero, format_percent};
use crate::controller::{Controller, Interface};
use crate::episode::behavior::{Behavior, BehaviorObserver, Visits, join_with_and};
use crate::episode::{InitialConditions, Recording, Step};
use crate::lanes::Vec3;

/// The minimum motion per episode that a description mentions, in metres.
const MIN_REPORTED_DISTANCE: f64 = 0.015;

pub struct ArmBehaviorObserver<'a> {
    environment: &'a ArmEnvironment,
    controller: &'a Controller,
    interface: &'a Interface,
    state_statistics: Vec<ArmStateStatistics>,
}

/// Weighted sums over a state's steps. Lengths are in metres.
#[derive(Clone, Default)]
struct ArmStateStatistics {
    visits: Visits,
    /// The reductions in three distances: cup to cube, cube to goal in the plane, and cube to goal in space.
    approach: f64,
    planar_progress: f64,
    goal_progress: f64,
    /// How far each visit raised the cube, in the episodes in which the state began with the cube on the table.
    lift: f64,
    began_with_cube_on_table: bool,
    height_change: f64,
    insertion_count: f64,
    cup_path_length: f64,
    steps: f64,
    seated_steps: f64,
    goal_distance: f64,
}

impl<'a> ArmBehaviorObserver<'a> {
    pub fn new(
        environment: &'a ArmEnvironment,
        controller: &'a Controller,
        interface: &'a Interface,
    ) -> Self {
        Self {
            environment,
            controller,
            interface,
            state_statistics: vec![ArmStateStatistics::default(); controller.count_states()],
        }
    }

    /// A state follows the targets only if it reads a target input and reduces the distance to the target.
    fn list_reach_actions(&self, state: usize) -> Vec<(&'static str, String)> {
        let (statistics, isolated) = (&self.state_statistics[state], self.controller.isolate_state(state));
        let inputs = &self.interface.inputs;
        let reads_target = isolated.iter_perceptrons().any(|perceptron| {
            inputs
                .iter()
                .zip(&perceptron.weights)
                .any(|(input, &weight)| input.name.contains("target") && weight != 0.0)
        });
        let mean_error = 1000.0 * statistics.goal_distance / statistics.steps;
        let phrase = format!(
            "moves the cube after its targets ({mean_error:.0} mm off on average, catching up included)"
        );
        (reads_target && statistics.is_significant(statistics.goal_progress))
            .then_some(("follow", phrase))
            .into_iter()
            .collect()
    }
}

impl BehaviorObserver for ArmBehaviorObserver<'_> {
    fn add_episode(&mut self, recording: &Recording, conditions: &InitialConditions, weight: f64) {
        let placement = &conditions.get::<Vec<Placement>>()[0];
        let workcell = &self.environment.workcell;
        let get_point = |step: Step, offset: usize| {
            Vec3([0, 1, 2].map(|axis| step.pose[workcell.chain.joints.len() + offset + axis]))
        };
        let (cup, cube) = (|step| get_point(step, 0), |step| get_point(step, 3));
        let get_height = |step| cube(step).0[2] - workcell.cell.cube / 2.0;
        let phases = label_phases(recording, self.environment);
        let is_seated =
            |step_index: usize| phases.as_ref().is_some_and(|phases| phases[step_index] == SEATED_PHASE);
        let accumulate = |sum: &mut f64, value: f32| *sum += weight * f64::from(value);
        let (mut previous_state, mut max_height) = (None, 0.0);
        for (step_index, (current, next)) in
            recording.list_steps().zip(recording.list_steps().skip(1)).enumerate()
        {
            let (statistics, goal) = (
                &mut self.state_statistics[current.state],
                self.environment.task.get_goal(placement, step_index as u32),
            );
            if previous_state.replace(current.state) != Some(current.state) {
                max_height = get_height(current);
                if statistics.visits.add(recording.number, weight) {
                    statistics.began_with_cube_on_table = f64::from(max_height) < MIN_REPORTED_DISTANCE;
                }
            }
            if statistics.began_with_cube_on_table && get_height(next) > max_height {
                accumulate(&mut statistics.lift, get_height(next) - max_height);
                max_height = get_height(next);
            }
            let compute_planar_distance =
                |step| (goal.0[0] - cube(step).0[0]).hypot(goal.0[1] - cube(step).0[1]);
            accumulate(
                &mut statistics.approach,
                (cube(current) - cup(current)).length() - (cube(next) - cup(next)).length(),
            );
            accumulate(
                &mut statistics.planar_progress,
                compute_planar_distance(current) - compute_planar_distance(next),
            );
            accumulate(
                &mut statistics.goal_progress,
                (goal - cube(current)).length() - (goal - cube(next)).length(),
            );
            accumulate(&mut statistics.height_change, get_height(next) - get_height(current));
            accumulate(&mut statistics.cup_path_length, (cup(next) - cup(current)).length());
            accumulate(
                &mut statistics.insertion_count,
                f32::from(!is_seated(step_index) && is_seated(step_index + 1)),
            );
            accumulate(&mut statistics.seated_steps, f32::from(is_seated(step_index)));
            accumulate(&mut statistics.goal_distance, (goal - cube(current)).length());
            accumulate(&mut statistics.steps, 1.0);
        }
    }

    fn describe(&self, state: usize) -> Option<Behavior> {
        let statistics = Some(&self.state_statistics[state]).filter(|statistics| statistics.steps > 0.0)?;
        let mut actions = if self.environment.task == ArmTask::Reach {
            self.list_reach_actions(state)
        } else {
            statistics.list_insertion_actions()
        };
        if actions.is_empty() {
            actions.push(match () {
                () if statistics.seated_steps > 0.5 * statistics.steps => {
                    ("hold", "holds the cube in its seat".to_owned())
                }
                () if statistics.is_significant(statistics.cup_path_length) => (
                    "move",
                    format!("moves the cup {}", statistics.format_length(statistics.cup_path_length, "")),
                ),
                () => ("wait", "hardly moves".to_owned()),
            });
        }
        let (verbs, phrases): (Vec<&str>, Vec<String>) = actions.into_iter().unzip();
        Some(Behavior { label: verbs.join("-"), sentence: join_with_and(&phrases) })
    }
}

impl ArmStateStatistics {
    fn is_significant(&self, sum: f64) -> bool {
        sum > MIN_REPORTED_DISTANCE * self.visits.episode_count
    }

    /// The mean of `sum` over the visits, followed by `direction`.
    fn format_length(&self, sum: f64, direction: &str) -> String {
        let millimetres = format_nonzero(1000.0 * sum.abs() / self.visits.count, 0);
        format!("{millimetres} mm{direction}{}", self.visits.get_unit())
    }

    /// Returns each action as a verb for the label and a phrase for the sentence.
    fn list_insertion_actions(&self) -> Vec<(&'static str, String)> {
        let Self { approach, lift, height_change, planar_progress, .. } = *self;
        let seating_rate = self.insertion_count / self.visits.episode_count;
        let is_inserted = seating_rate > 0.5;
        let frequency =
            (seating_rate < 1.0).then(|| format!(" in {} of its episodes", format_percent(seating_rate, 0)));
        let format_distance = |sum, direction| self.format_length(sum, direction);
        let actions = [
            (
                self.is_significant(approach),
                "reach",
                format!("reaches for the cube ({})", format_distance(approach, " nearer")),
            ),
            (
                self.is_significant(-approach),
                "retreat",
                format!("moves {}", format_distance(approach, " away from the cube")),
            ),
            (self.is_significant(lift), "lift", format!("lifts the cube {}", format_distance(lift, ""))),
            (
                self.is_significant(height_change) && !self.is_significant(lift),
                "raise",
                format!("raises the cube {}", format_distance(height_change, "")),
            ),
            (
                self.is_significant(planar_progress),
                "carry",
                format!("carries the cube {}", format_distance(planar_progress, " towards the hole")),
            ),
            (
                self.is_significant(-height_change) && !is_inserted,
                "lower",
                format!("lowers the cube {}", format_distance(height_change, "")),
            ),
            (is_inserted, "insert", format!("inserts the cube{}", frequency.unwrap_or_default())),
        ];
        actions.into_iter().filter(|(is_done, ..)| *is_done).map(|(_, verb, phrase)| (verb, phrase)).collect()
    }
}
