//! A task that is given by the readings at its goal, in place of a score (the proposal, section 4.4).

use std::path::Path;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::goal_trace;
use crate::common::{Error, ErrorContext, Result, check, files};
use crate::controller::{Input, InputGroup, Interface, Signal, Symmetries};
use crate::lanes::Lanes;

/// The guidance of an episode whose readings equal the goal's in every step.
const MAX_GUIDANCE: f32 = 100.0;

/// The key `goal`. It has either `readings` or a `trace`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "a goal such as {readings: {light_0: 0.5}} or {trace: demo.csv}"
)]
pub struct Goal {
    /// For each input or signal, its value at the goal, or its value in each step of the episode.
    pub readings: IndexMap<String, Setpoint>,
    /// A CSV file with a column for each input or signal, and a row for each step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<String>,
    /// Whether the controller receives each setpoint as an input, named `goal_` followed by the signal's name.
    pub as_inputs: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a reading must be a number, or a list of numbers")]
pub enum Setpoint {
    Constant(f32),
    /// A value for each step. The last value applies to all later steps.
    ByStep(Vec<f32>),
}

impl Setpoint {
    pub fn as_slice(&self) -> &[f32] {
        match self {
            Self::Constant(value) => std::slice::from_ref(value),
            Self::ByStep(values) => values,
        }
    }

    pub fn from_values(values: Vec<f32>) -> Self {
        if let [value] = values[..] { Self::Constant(value) } else { Self::ByStep(values) }
    }

    /// Steps count from 0.
    #[inline(always)]
    fn get_value(&self, step: u32) -> f32 {
        self.as_slice()[(step as usize).min(self.as_slice().len() - 1)]
    }
}

impl Goal {
    /// Resolves the path of `trace` relative to `directory`.
    pub fn resolve_paths(&mut self, directory: &Path) {
        if let Some(trace) = &mut self.trace {
            *trace = files::expand_home(trace, directory).display().to_string();
        }
    }

    /// Reads the trace from `directory`, and checks the goal against the inputs. A step takes `period` seconds.
    pub fn validate(
        self,
        directory: &Path,
        sensed: &Interface,
        max_steps: u32,
        period: f32,
    ) -> Result<ValidatedGoal> {
        self.load(directory, sensed, max_steps, period)
            .and_then(|goal| ValidatedGoal::new(goal, sensed, max_steps))
            .add_context("goal")
    }

    /// Reads the trace from `directory`. A step takes `period` seconds.
    pub fn load(mut self, directory: &Path, sensed: &Interface, max_steps: u32, period: f32) -> Result<Self> {
        check_steps(max_steps)?;
        match self.trace.take() {
            Some(_) if !self.readings.is_empty() => {
                Err(Error::input("give `readings` or a `trace`, not both"))
            }
            Some(trace) => {
                let path = files::expand_home(&trace, directory);
                Ok(Self {
                    readings: goal_trace::read_setpoints(&path, sensed, max_steps, period)
                        .add_context(path.display())?,
                    ..self
                })
            }
            None => Ok(self),
        }
    }
}

/// A step's weight is its fraction of the whole episode, so the episode needs a fixed length.
fn check_steps(max_steps: u32) -> Result<()> {
    if max_steps == u32::MAX {
        return Err(Error::input("it needs a task with a fixed number of steps, such as `phototaxis`"));
    }
    Ok(())
}

/// A goal that is checked against a task's inputs.
#[derive(Clone)]
pub struct ValidatedGoal {
    pub goal: Goal,
    /// For each of the goal's readings, the signal and 1 / the width of its range.
    signals: Vec<(Signal, f32)>,
    inputs: Vec<Input>,
    max_steps: u32,
}

impl ValidatedGoal {
    /// `max_steps` is the maximum length of an episode.
    pub fn new(mut goal: Goal, sensed: &Interface, max_steps: u32) -> Result<Self> {
        check_steps(max_steps)?;
        if goal.readings.is_empty() {
            return Err(Error::input("it needs `readings` or a `trace`"));
        }
        let (mut signals, mut inputs) = (Vec::new(), Vec::new());
        for (name, setpoint) in &mut goal.readings {
            // A list with one value becomes a constant, or a setup's hash would depend on how it was written.
            *setpoint = Setpoint::from_values(setpoint.as_slice().to_vec());
            let signal = Signal::parse(name, sensed)?;
            let build_error = || Error::Input(format!("`{name}` is not a sensor reading"));
            let (low, high) = signal.get_range(sensed).ok_or_else(build_error)?;
            check::in_range(
                format_args!("the number of steps of `{name}`"),
                setpoint.as_slice().len(),
                1..=max_steps as usize,
            )?;
            // Vector inputs can exceed the nominal range that methods assume.
            let allowed = if sensed.symmetries.vectors.is_empty() { low..=high } else { -1e3..=1e3 };
            for &value in setpoint.as_slice() {
                check::in_range(format_args!("`{name}`"), value, allowed.clone())?;
            }
            signals.push((signal, 1.0 / (high - low)));
            let name = format!("goal_{}", name.replace('(', "_").replace(')', ""));
            inputs.extend(goal.as_inputs.then_some(Input { name, low, high }));
        }
        Ok(Self { goal, signals, inputs, max_steps })
    }

    /// The task's interface, with the goal's inputs last.
    pub fn extend_interface(&self, sensed: &Interface) -> Interface {
        let mut interface =
            Interface { inputs: [&sensed.inputs[..], &self.inputs].concat(), ..sensed.clone() };
        // The goal's inputs are named after the readings that they stand for, and have the same structure.
        let Symmetries { rings, vectors, .. } = interface.parse_symmetries();
        let is_goal_group = |group: &InputGroup| group.first >= sensed.inputs.len();
        interface.symmetries.rings.extend(rings.into_iter().filter(is_goal_group));
        interface.symmetries.vectors.extend(vectors.into_iter().filter(is_goal_group));
        interface
    }

    /// Fills in the goal's inputs for `step`, which counts from 0.
    #[inline(always)]
    pub fn write_inputs<L: Lanes>(&self, step: u32, inputs: &mut [L]) {
        for (input, setpoint) in inputs.iter_mut().zip(self.goal.readings.values()) {
            *input = input.splat(setpoint.get_value(step));
        }
    }

    /// The result is from 0 to 1. The root makes it steep near the goal, so that the last millimetres count.
    #[inline(always)]
    fn compute_closeness<L: Lanes>(&self, step: u32, inputs: &[L]) -> L {
        let mut squared_error = inputs[0].splat(0.0);
        for (&(signal, inverse_range), setpoint) in self.signals.iter().zip(self.goal.readings.values()) {
            let error = (signal.read(inputs, squared_error) - setpoint.get_value(step)) * inverse_range;
            squared_error = squared_error + error * error;
        }
        (-(squared_error * (1.0 / self.signals.len() as f32)).sqrt().sqrt() + 1.0).clamp_min(0.0)
    }

    /// The weight of a step's closeness in the guidance. Later steps weigh more, since the goal is the final state.
    fn compute_weight(&self, step: u32) -> f32 {
        let steps = self.max_steps as f32;
        MAX_GUIDANCE * 2.0 * (step + 1) as f32 / (steps * (steps + 1.0))
    }
}

/// How close an episode in each lane comes to a goal.
pub struct GoalErrorTracker<'a, L> {
    goal: &'a ValidatedGoal,
    total: L,
    last_closeness: L,
}

impl<'a, L: Lanes> GoalErrorTracker<'a, L> {
    #[inline(always)]
    pub fn new(zero: L, goal: &'a ValidatedGoal) -> Self {
        Self { goal, total: zero, last_closeness: zero }
    }

    /// Scores the sensed inputs of `step`, which counts from 0, and fills in the goal's inputs.
    #[inline(always)]
    pub fn record_step(&mut self, step: u32, (sensed, goal_inputs): (&mut [L], &mut [L]), live: L::Mask) {
        self.last_closeness = L::select(live, self.goal.compute_closeness(step, sensed), self.last_closeness);
        self.total = self.total + (self.last_closeness * self.goal.compute_weight(step)).zero_unless(live);
        self.goal.write_inputs(step, goal_inputs);
    }

    /// After a crash, the remaining steps score 0. After an arrival, they score the last closeness, so that ending
    /// early is not penalised.
    pub fn compute_guidance(&self, lane: usize, steps: u32, has_arrived: bool) -> f32 {
        let remaining_weights =
            (steps..self.goal.max_steps).filter(|_| has_arrived).map(|step| self.goal.compute_weight(step));
        self.total.get_lane(lane) + self.last_closeness.get_lane(lane) * remaining_weights.sum::<f32>()
    }
}
