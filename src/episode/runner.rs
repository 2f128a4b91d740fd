//! The one episode loop, for every task, simulator and width.

use std::ops::Range;

use super::controller_batch::ControllerBatch;
use super::faults::FaultInjector;
use super::{GoalErrorTracker, InitialConditions, Outcome, Readings, Referee, Setup, Simulation, TaskInfo};
use crate::common::Result;
use crate::controller::Controller;
use crate::lanes::{Lanes, outlined};

/// Some episodes, and the controller of each.
#[derive(Clone)]
pub struct Episodes<'a> {
    pub setup: &'a Setup,
    pub controllers: &'a [&'a Controller],
    pub conditions: &'a InitialConditions,
    pub traced: bool,
    /// Takes each row of the trace as it is recorded, so that the outcomes store no trace.
    pub trace_sink: Option<TraceSink<'a>>,
}

type TraceSink<'a> = &'a dyn Fn(&[f32]) -> Result<()>;

impl Episodes<'_> {
    /// The indices of the episodes, in ranges that fill a vector of `width` lanes.
    pub fn split_into_vectors(&self, width: usize) -> impl Iterator<Item = Range<usize>> {
        let count = self.controllers.len();
        (0..count).step_by(width).map(move |first| first..count.min(first + width))
    }

    #[cold]
    fn drain_traces(&self, traces: &mut [Vec<f32>]) -> Result<()> {
        let Some(sink) = self.trace_sink else { return Ok(()) };
        traces.iter_mut().try_for_each(|trace| sink(trace).map(|()| trace.clear()))
    }

    /// Runs the episodes with the indices `lanes`, starting at lane 0.
    #[inline(always)]
    pub fn run_lanes<L: Lanes, S: Simulation<L>>(
        &self,
        zero: L,
        mut simulation: S,
        referee: &mut (impl Referee<L, Readings = S::Readings> + ?Sized),
        lanes: Range<usize>,
    ) -> Result<Vec<Outcome>> {
        let (seeds, controllers) = (&self.conditions.seeds[lanes.clone()], &self.controllers[lanes]);
        let (interface, &TaskInfo { max_steps, locked_steps, .. }) =
            (self.setup.interface(), &**self.setup.task());
        let mut inputs = vec![zero; interface.inputs.len()];
        let mut outputs = vec![zero; interface.outputs.len()];
        let mut batch = ControllerBatch::start(zero, controllers, seeds, outputs.len());
        let max_state_count = controllers.iter().map(|controller| controller.count_states()).max();
        let mut state_steps = vec![zero; max_state_count.unwrap_or(0)];
        let sensed = &self.setup.sensor_interface().inputs;
        let mut faults = FaultInjector::new(zero, self.setup.faults(), sensed, seeds);
        let mut goal_tracker = self.setup.goal().map(|goal| GoalErrorTracker::new(zero, goal));
        let mut traces = vec![Vec::new(); seeds.len()];
        let mut live = zero.build_lanes(|lane| lane as f32).lt_scalar(seeds.len() as f32);

        for step in 1.. {
            let readings = simulation.readings();
            referee.observe(readings, &mut inputs[..sensed.len()]);
            if let Some(goal_tracker) = &mut goal_tracker {
                outlined!(zero, goal_tracker.record_step(step - 1, inputs.split_at_mut(sensed.len()), live));
            }
            faults.apply_sensor_faults(&mut inputs);
            let state = batch.step(&inputs, &mut outputs, live);
            for (index, steps) in state_steps.iter_mut().enumerate() {
                *steps = *steps + zero.splat(1.0).zero_unless(state.eq(zero.splat(index as f32)) & live);
            }
            if self.traced {
                record_step(&mut traces, live, state, readings, &inputs, &outputs);
                self.drain_traces(&mut traces)?;
            }
            live = live & !referee.score(readings, live);
            if step >= max_steps || !L::any(live) {
                break;
            }
            if step <= locked_steps {
                outputs.fill(zero);
            }
            faults.apply_actuation_noise(&mut outputs);
            simulation.advance(&outputs, live)?;
        }

        let build_outcome = |(lane, trace): (usize, _)| {
            let state_steps = state_steps[..controllers[lane].count_states()]
                .iter()
                .map(|steps| steps.get_lane(lane) as u32)
                .collect();
            let mut outcome = Outcome { verdict: referee.verdict(lane), state_steps, trace };
            if let Some(goal_tracker) = &goal_tracker {
                outcome.verdict.guidance = goal_tracker.compute_guidance(
                    lane,
                    outcome.count_steps() as u32,
                    outcome.verdict.success,
                );
            }
            outcome
        };
        Ok(traces.into_iter().enumerate().map(build_outcome).collect())
    }
}

#[cold]
fn record_step<L: Lanes>(
    traces: &mut [Vec<f32>],
    live: L::Mask,
    state: L,
    readings: &impl Readings<L>,
    inputs: &[L],
    outputs: &[L],
) {
    let row = [state].into_iter().chain(readings.pose()).chain(inputs.iter().chain(outputs).copied());
    let row: Vec<L> = row.collect();
    for (lane, trace) in traces.iter_mut().enumerate().filter(|(lane, _)| L::test_lane(live, *lane)) {
        // Adding 0 turns -0 into 0, since processors disagree on the sign of max(-0, 0).
        trace.extend(row.iter().map(|value| value.get_lane(lane) + 0.0));
    }
}
