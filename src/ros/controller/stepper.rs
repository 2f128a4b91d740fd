//! Steps a controller with the same function as the simulators, and publishes its state and transitions.

use r2r::Publisher;

use super::ControllerProgram;
use crate::common::seed::Seed;
use crate::common::{Result, to_name};
use crate::controller::{Controller, RunningController};
use crate::ros::msg;
use crate::ros::node::{self, Node, NodeClock, qos};
use crate::run::derive_report_seed;

pub struct Stepper<'a> {
    inputs: Vec<f32>,
    outputs: Vec<f32>,
    program: &'a ControllerProgram,
    running: RunningController<'a, f32>,
    state: usize,
    step_count: u64,
}

/// The state that a step left, and the index of the transition taken. A selector or a team has no transitions.
pub struct StepTransition {
    from: usize,
    transition: Option<usize>,
}

impl<'a> Stepper<'a> {
    pub fn start(program: &'a ControllerProgram) -> Self {
        let ControllerProgram { controller, interface, .. } = program;
        Self {
            inputs: vec![0.0; interface.inputs.len()],
            outputs: vec![0.0; interface.outputs.len()],
            program,
            // With this seed, `ties: random` samples as in the first episode of `esmac evaluate`.
            running: RunningController::start(0.0, controller, &[derive_report_seed(Seed(0)).numbered(0)]),
            state: if let Controller::Machine(machine) = controller { machine.start } else { 0 },
            step_count: 0,
        }
    }

    pub fn get_sensor_inputs_mut(&mut self) -> &mut [f32] {
        &mut self.inputs[..self.program.sensor_interface.inputs.len()]
    }

    pub fn step(&mut self) -> Option<StepTransition> {
        if let Some(goal) = &self.program.goal {
            goal.write_inputs(
                self.step_count.try_into().unwrap_or(u32::MAX),
                &mut self.inputs[self.program.sensor_interface.inputs.len()..],
            );
        }
        let from = self.state;
        self.state = self.running.step(&self.inputs, &mut self.outputs, true) as usize;
        self.step_count += 1;
        let transition = self.running.get_taken_transition(0);
        (transition.is_some() || self.state != from).then_some(StepTransition { from, transition })
    }

    /// None while the task keeps the robot still.
    pub fn get_commanded_outputs(&self) -> Option<&[f32]> {
        (self.step_count > self.program.config.task.locked_steps.into()).then_some(&self.outputs)
    }

    pub fn get_state_name(&self) -> &str {
        self.program.controller.list_state_names()[self.state]
    }
}

pub struct StepPublisher {
    states: Publisher<msg::ControllerState>,
    changes: Publisher<msg::StateChange>,
}

impl StepPublisher {
    pub fn new(node: &Node) -> Result<Self> {
        Ok(Self {
            states: node.create_publisher("~/state", qos::reliable(256))?,
            changes: node.create_publisher("~/transitions", qos::latched(256))?,
        })
    }

    pub fn publish_step(
        &self,
        stepper: &Stepper,
        change: Option<StepTransition>,
        clock: &NodeClock,
    ) -> Result<()> {
        let (ControllerProgram { controller, interface, .. }, header) =
            (stepper.program, clock.build_header(""));
        if let Some(StepTransition { from, transition }) = change {
            let condition = match (controller, transition) {
                (Controller::Machine(machine), Some(index)) => {
                    machine.states[from].transitions[index].when.to_text(interface)
                }
                (Controller::Team(team), _) => to_name(team.design),
                _ => "selector".to_owned(),
            };
            self.changes.publish(&msg::StateChange {
                header: header.clone(),
                step: stepper.step_count,
                from_state: controller.list_state_names()[from].to_owned(),
                to_state: stepper.get_state_name().to_owned(),
                condition,
            })?;
        }
        // Skip unneeded work, because the command's subscriber may be waiting for this CPU core.
        if node::count_subscribers(&self.states) == 0 {
            return Ok(());
        }
        Ok(self.states.publish(&msg::ControllerState {
            header,
            step: stepper.step_count,
            state: stepper.get_state_name().to_owned(),
            input_names: interface.inputs.iter().map(|input| input.name.clone()).collect(),
            inputs: stepper.inputs.clone(),
            output_names: interface.outputs.clone(),
            outputs: stepper.outputs.clone(),
        })?)
    }
}
