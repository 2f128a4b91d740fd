//! The `controller` node: it runs a controller file on a robot's own topics. docs/hardware.md is its manual.
//!
//! This file decides whether the robot may move at all. Each domain's `hardware` module handles its kind of robot.

pub(super) mod cached_subscription;
pub(super) mod frames;
pub(super) mod parameters;
mod program;
pub(super) mod progress;
mod stepper;

use std::time::Duration;

use r2r::esmac::srv::LoadController;
use r2r::std_srvs::srv::{SetBool, Trigger};
use r2r::{ParameterValue, ServiceRequest};

pub(super) use self::program::ControllerProgram;
use self::stepper::{StepPublisher, Stepper};
use super::diagnostics::{Diagnostics, Status};
use super::mobile::velocity::failsafe;
use super::node::{CLOCK_TOPIC, Discovery, Node, NodeOptions, Receiver};
use super::registry;
use crate::common::Result;

const OPTIONS: NodeOptions = NodeOptions {
    name: "controller",
    has_unique_name: false,
    namespace: "/",
    parameters: parameters::DECLARATIONS,
    discovery: Discovery::Inherit,
    commands_robot: true,
};
/// A message starts a cycle immediately, so this only bounds the delay of a timeout or of an arm's next position.
const CYCLE_TIME: Duration = Duration::from_millis(4);

/// A value that a step needs, or the reason why the robot must stay stopped.
pub(super) type StatusResult<T> = std::result::Result<T, Status>;

/// The interface to one kind of robot.
pub(super) trait Hardware {
    /// Switches to another program for the same robot. On an error, the state is unchanged.
    fn load_program(&mut self, program: &ControllerProgram) -> Result<()>;

    /// Drops the goal, clears faults, and restarts the task.
    fn reset(&mut self, program: &ControllerProgram);

    fn drop_goal(&mut self) {}

    /// Call this after every spin. Returns whether the program must restart.
    fn receive_messages(&mut self) -> bool;

    /// Returns whether a step is due, and if so has filled in the inputs.
    fn read_inputs(&mut self, inputs: &mut [f32]) -> StatusResult<bool>;

    /// If `outputs` is None, the robot stops.
    fn drive(&mut self, outputs: Option<&[f32]>) -> Result<()>;

    /// Called between two steps.
    fn interpolate_command(&mut self) -> Result<()> {
        Ok(())
    }

    /// Called repeatedly for as long as the robot must stay stopped.
    fn stop(&mut self) -> Result<()>;

    fn collect_diagnostics(&self) -> Vec<Status>;
}

pub fn main() -> Result<()> {
    if failsafe::is_this_process() {
        return failsafe::main();
    }
    Node::run(&OPTIONS, |node| node.block_on(run_node(node)))
}

async fn run_node(node: &Node) -> Result<()> {
    let mut program = ControllerProgram::from_parameters(node.get_parameters())?;
    let (robot, unused_parameters) = registry::connect_hardware(node, &program)?;
    for name in unused_parameters.iter().filter(|name| node.get_parameters().is_given(name)) {
        tracing::warn!("parameter `{name}` is for another kind of robot than `{}`", program.robot.name());
    }
    let mut supervisor = Supervisor {
        node,
        robot,
        diagnostics: Diagnostics::new(node)?,
        step_publisher: StepPublisher::new(node)?,
        enable_requests: node.create_service("~/enable")?,
        reset_requests: node.create_service("~/reset")?,
        load_requests: node.create_service("~/load")?,
        is_enabled: node.get_parameters().get_bool("enable"),
    };
    while let Some(next_program) = supervisor.run_program(&program).await? {
        program = next_program;
    }
    Ok(())
}

struct Supervisor<'a> {
    node: &'a Node,
    robot: Box<dyn Hardware + 'a>,
    diagnostics: Diagnostics<'a>,
    step_publisher: StepPublisher,
    enable_requests: Receiver<ServiceRequest<SetBool::Service>>,
    reset_requests: Receiver<ServiceRequest<Trigger::Service>>,
    load_requests: Receiver<ServiceRequest<LoadController::Service>>,
    /// The parameter `enable` in the previous cycle.
    is_enabled: bool,
}

// A failure to send a response is ignored, because it only means that the caller has exited.
impl Supervisor<'_> {
    /// Returns None on shutdown, or else the program that has been loaded next.
    async fn run_program(&mut self, program: &ControllerProgram) -> Result<Option<ControllerProgram>> {
        tracing::info!("running {} on a {}", program.source, program.robot.name());
        let mut stepper = Stepper::start(program);
        loop {
            tokio::select! {
                biased;
                () = self.node.wait_for_shutdown() => return Ok(None),
                request = self.enable_requests.receive() => self.handle_enable_request(request)?,
                request = self.reset_requests.receive() => {
                    self.robot.reset(program);
                    stepper = Stepper::start(program);
                    request.respond(Trigger::Response { success: true, message: String::new() }).ok();
                }
                request = self.load_requests.receive() => {
                    if let Some(next_program) = self.handle_load_request(request, program) {
                        return Ok(Some(next_program));
                    }
                }
                () = self.node.wait_for_messages(CYCLE_TIME) => {}
            }
            let was_enabled =
                std::mem::replace(&mut self.is_enabled, self.node.get_parameters().get_bool("enable"));
            if was_enabled && !self.is_enabled {
                self.robot.drop_goal();
            }
            if self.robot.receive_messages() {
                stepper = Stepper::start(program);
            }
            let readiness = self.run_cycle(&mut stepper)?;
            if self.diagnostics.is_due() {
                self.report_status(readiness, program, &stepper)?;
            }
        }
    }

    /// Takes a step if the robot may move and has new readings, and stops the robot if it may not move.
    fn run_cycle(&mut self, stepper: &mut Stepper) -> Result<StatusResult<()>> {
        let mut is_step_due = self.robot.read_inputs(stepper.get_sensor_inputs_mut());
        if !self.node.get_clock().is_running() {
            is_step_due = Err(Status::error(format!(
                "`use_sim_time` is set, but no message has arrived on {CLOCK_TOPIC}"
            )));
        }
        match is_step_due {
            Ok(true) if self.is_enabled => {
                let transition = stepper.step();
                self.robot.drive(stepper.get_commanded_outputs())?;
                self.step_publisher.publish_step(stepper, transition, self.node.get_clock())?;
            }
            Ok(_) if self.is_enabled => self.robot.interpolate_command()?,
            _ => self.robot.stop()?,
        }
        Ok(is_step_due.map(|_| ()))
    }

    fn report_status(
        &mut self,
        readiness: StatusResult<()>,
        program: &ControllerProgram,
        stepper: &Stepper,
    ) -> Result<()> {
        let status = match (self.is_enabled, readiness) {
            (true, readiness) => vec![readiness.err().unwrap_or_else(|| Status::ok("driving"))],
            (false, readiness) => {
                let disabled =
                    Status::ok(format!("disabled until {} is called", self.node.resolve_name("~/enable")?));
                vec![disabled, readiness.err().unwrap_or_else(|| Status::ok("ready"))]
            }
        };
        let statuses = [status, self.robot.collect_diagnostics()].concat();
        let values = [("controller", program.source.as_str()), ("state", stepper.get_state_name())];
        self.diagnostics.report_statuses(statuses, program.robot.name(), &values)
    }

    fn handle_enable_request(&mut self, request: ServiceRequest<SetBool::Service>) -> Result<()> {
        let should_enable = request.message.data;
        self.node
            .get_parameters()
            .set_values([("enable".to_owned(), ParameterValue::Bool(should_enable))])?;
        if !should_enable {
            // This also drops a goal that arrived while the controller was already disabled.
            self.robot.drop_goal();
            self.robot.stop()?;
        }
        let message = if should_enable { "enabled" } else { "disabled" }.to_owned();
        request.respond(SetBool::Response { success: true, message }).ok();
        Ok(())
    }

    fn handle_load_request(
        &mut self,
        request: ServiceRequest<LoadController::Service>,
        current: &ControllerProgram,
    ) -> Option<ControllerProgram> {
        // Reading a file may take longer than a step.
        self.robot.stop().ok();
        let next = current.load_replacement(&request.message.controller, self.node.get_parameters());
        let next = next.and_then(|next| self.robot.load_program(&next).map(|()| next));
        let rejection = next.as_ref().err().map(ToString::to_string);
        match &rejection {
            Some(cause) => tracing::warn!("{cause}; {} keeps running", current.source),
            None => self.node.get_parameters().record_text("controller", &request.message.controller),
        }
        request
            .respond(LoadController::Response {
                success: next.is_ok(),
                message: rejection.unwrap_or_default(),
            })
            .ok();
        next.ok()
    }
}
