//! An arm: its joint states and the objects' poses become a controller's inputs, and the outputs
//! become joint positions. A lower speed lengthens each control step, so the path stays the same.

mod joint_order;
mod joints;

use std::time::Duration;

use nalgebra::{Point3, Vector3};
use r2r::geometry_msgs::msg::{Point, PoseStamped};
use r2r::std_msgs::msg::Bool;
use r2r::std_srvs::srv::SetBool;
use r2r::{Publisher, ServiceRequest};

use self::joints::JointInterface;
use crate::arm::ArmEnvironment;
use crate::arm::robot::sweep::CollisionSweep;
use crate::arm::robot::{
    ArmCommand, ArmReadings, ArmWorkcell, CONTROL_PERIOD, CommandGenerator, ControlMode, Posture,
};
use crate::arm::task::ArmTask;
use crate::common::seed::Seed;
use crate::common::{Error, Result};
use crate::episode::Setup;
use crate::lanes::{Frame, Vec3};
use crate::ros::controller::cached_subscription::CachedSubscription;
use crate::ros::controller::frames::TransformBuffer;
use crate::ros::controller::progress::ProgressMonitor;
use crate::ros::controller::{ControllerProgram, Hardware, StatusResult};
use crate::ros::diagnostics::Status;
use crate::ros::node::{Node, Receiver, qos};

const DEFAULT_SPEED: f32 = 0.25;
/// In metres. The arm has arrived within this distance, and a goal that moves farther counts as a new goal.
const GOAL_TOLERANCE: f32 = 0.02;
const MIN_PROGRESS: f32 = 0.005;

pub struct ArmHardware<'a> {
    node: &'a Node,
    joints: JointInterface<'a>,
    suction: Publisher<Bool>,
    is_suction_on: bool,
    cube: CachedSubscription<Point>,
    goal: CachedSubscription<Point>,
    frames: TransformBuffer,
    speed_requests: Receiver<ServiceRequest<SetBool::Service>>,
    /// The value of the parameter `speed` that the service `full_speed` has overridden, if any.
    overridden_speed: Option<f32>,
    task: ArmTask,
    workcell: ArmWorkcell,
    readings: ArmReadings<f32>,
    /// The pose of a held cube in the cup's frame.
    grip: Frame,
    has_started: bool,
    /// None while the arm holds still.
    active_step: Option<ActiveStep>,
    /// The reason why the arm must hold still until it is reset.
    fault: Option<Status>,
    progress: ProgressMonitor,
    /// The goal that `progress` measures the distance to.
    monitored_goal: Vec3,
}

/// The control step that is in progress.
struct ActiveStep {
    motion: CommandGenerator<f32>,
    command: ArmCommand,
    start_time: Duration,
    duration: Duration,
}

impl<'a> ArmHardware<'a> {
    pub fn new(node: &'a Node, program: &ControllerProgram) -> Result<Self> {
        let (task, workcell) = get_task_and_workcell(program)?;
        node.get_parameters().set_default("speed", DEFAULT_SPEED);
        node.get_parameters().set_default("base_frame", &workcell.chain.base_link);
        let timeout = node.get_parameters().get_duration("input_timeout");
        let subscribe = |topic| {
            let read = |pose: PoseStamped| (pose.header, pose.pose.position);
            CachedSubscription::new(node, topic, "geometry_msgs/msg/PoseStamped", timeout, read)
        };
        let readings = build_initial_readings(task, &workcell);
        Ok(Self {
            node,
            joints: JointInterface::new(node, &workcell)?,
            suction: node.create_publisher("suction", qos::latched(1))?,
            is_suction_on: false,
            cube: subscribe("cube_pose")?,
            goal: subscribe("goal_pose")?,
            frames: TransformBuffer::new(node)?,
            speed_requests: node.create_service("~/full_speed")?,
            overridden_speed: None,
            grip: readings.cup.inverse_compose(&readings.cube),
            task,
            workcell,
            readings,
            has_started: false,
            active_step: None,
            fault: None,
            progress: ProgressMonitor::new(MIN_PROGRESS),
            monitored_goal: Vec3([0.0; 3]),
        })
    }

    /// As a fraction of the speed that the controller was evolved at.
    fn get_speed(&self) -> f32 {
        if self.overridden_speed.is_some() { 1.0 } else { self.node.get_parameters().get_float("speed") }
    }

    /// Returns the object's position in the arm's base frame.
    fn locate_object(&self, object: &CachedSubscription<Point>) -> StatusResult<Vec3> {
        let (clock, base) = (self.node.get_clock(), self.frames.get_base_frame());
        let (frame, &Point { x, y, z }) = object.get_latest(clock)?;
        let pose = self.frames.require_transform(if frame.is_empty() { base } else { frame }, base, clock)?;
        let position: Vector3<f32> = (pose * Point3::new(x, y, z)).coords.cast();
        let build_error = || {
            Status::error(format!("the position on {} is not a number, or is over 10 m away", object.topic))
        };
        (position.norm() < 10.0).then_some(Vec3(position.into())).ok_or_else(build_error)
    }

    /// Call this once for each step.
    fn check_progress(&mut self, goal: Vec3) -> StatusResult<()> {
        let cube_distance = if self.readings.is_held {
            0.0
        } else {
            self.readings.compute_cube_offset(self.workcell.cell.cube).length()
        };
        let distance = cube_distance + (goal - self.readings.cube.at).length();
        if distance < GOAL_TOLERANCE || (goal - self.monitored_goal).length() > GOAL_TOLERANCE {
            self.monitored_goal = goal;
            self.progress.restart();
        }
        let timeout = self.node.get_parameters().get_float("progress_timeout");
        if self.progress.record_step(distance, CONTROL_PERIOD / self.get_speed()) <= timeout {
            return Ok(());
        }
        Err(self.latch_fault(&format!(
            "gave up {distance:.2} m from the goal, after {timeout} s without progress (`progress_timeout`)"
        )))
    }

    fn check_start_pose(&self) -> StatusResult<()> {
        let home = &self.workcell.home[..self.readings.joint_count];
        let tolerance = self.node.get_parameters().get_float("start_tolerance");
        if self.has_started
            || home.iter().zip(self.readings.angles).all(|(home, angle)| (home - angle).abs() <= tolerance)
        {
            return Ok(());
        }
        let angles = self
            .workcell
            .chain
            .joints
            .iter()
            .zip(home)
            .map(|(joint, angle)| format!("{} {angle:.3}", joint.name));
        Err(Status::error(format!(
            "move the arm to its start pose first: {}",
            angles.collect::<Vec<_>>().join(", ")
        )))
    }

    /// Returns the reason why the arm must not execute `command`, if there is any.
    fn find_safety_violation(&mut self, command: &ArmCommand) -> Option<&'static str> {
        let posture = Posture::new(&self.workcell.chain, &command.to);
        let mut coordinates = posture.cup.at.0.into_iter().zip(self.workcell.cell.workspace);
        if !coordinates.all(|(coordinate, [low, high])| (low..=high).contains(&coordinate)) {
            return Some("the cup would leave `cell.workspace`");
        }
        let mut sweep = CollisionSweep::new(&self.workcell, &self.readings);
        if self.readings.is_held {
            self.readings.cube = posture.cup.compose(&self.grip);
        }
        let collides = sweep.detect_collision(
            &self.workcell,
            &[command.from, command.to],
            &posture,
            &self.readings,
            true,
        );
        collides.then_some("a link would collide")
    }

    fn latch_fault(&mut self, cause: &str) -> Status {
        self.fault.insert(Status::error(format!("{cause}, so the arm holds still until it is reset"))).clone()
    }
}

impl Hardware for ArmHardware<'_> {
    fn load_program(&mut self, program: &ControllerProgram) -> Result<()> {
        (self.task, self.workcell) = get_task_and_workcell(program)?;
        self.reset(program);
        Ok(())
    }

    fn reset(&mut self, _: &ControllerProgram) {
        self.readings = build_initial_readings(self.task, &self.workcell);
        self.grip = self.readings.cup.inverse_compose(&self.readings.cube);
        self.joints.hold_position().ok();
        // The arm and the objects may be moved to their start poses at the same time as the reset.
        self.joints.reset(self.workcell.home);
        [&mut self.cube, &mut self.goal].into_iter().for_each(CachedSubscription::discard_latest);
        self.progress.restart();
        (self.has_started, self.is_suction_on, self.active_step, self.fault) = (false, false, None, None);
    }

    fn receive_messages(&mut self) -> bool {
        let (clock, speed) = (self.node.get_clock(), self.node.get_parameters().get_float("speed"));
        self.frames.receive_messages(clock);
        self.joints.receive_messages(self.has_started);
        [&mut self.cube, &mut self.goal].into_iter().for_each(|object| object.receive_messages(clock));
        // A change of the parameter applies even after the service has been called.
        self.overridden_speed.take_if(|overridden_speed| *overridden_speed != speed);
        while let Some(request) = self.speed_requests.try_receive() {
            self.overridden_speed = request.message.data.then_some(speed);
            request
                .respond(SetBool::Response { success: true, message: format!("speed {}", self.get_speed()) })
                .ok();
        }
        false
    }

    fn read_inputs(&mut self, inputs: &mut [f32]) -> StatusResult<bool> {
        self.readings.angles = self.joints.get_angles()?;
        self.fault.clone().map_or(Ok(()), Err)?;
        if let Some(cause) =
            self.joints.find_tracking_fault(&self.readings.angles).filter(|_| self.active_step.is_some())
        {
            return Err(self.latch_fault(&cause));
        }
        self.check_start_pose().and(self.joints.check_controller())?;
        let (goal, cube_size) = (self.locate_object(&self.goal)?, self.workcell.cell.cube);
        self.readings.cup = Posture::new(&self.workcell.chain, &self.readings.angles).cup;
        // The arm occludes a held cube from the camera, so the cube's pose is computed from the cup's pose.
        self.readings.cube = match self.readings.is_held {
            true => self.readings.cup.compose(&self.grip),
            false => Frame::from_position(self.locate_object(&self.cube)?),
        };
        if self.has_started && !self.readings.is_held && self.readings.can_grip(cube_size) {
            (self.readings.is_held, self.grip) =
                (true, self.readings.cup.inverse_compose(&self.readings.cube));
        }
        if self.task != ArmTask::Reach {
            self.readings.block = goal;
        }
        self.task.fill_inputs(
            self.readings.compute_cube_offset(cube_size),
            goal - self.readings.cube.at,
            inputs,
        );
        let now = self.node.get_clock().elapsed();
        let is_due = self.active_step.as_ref().is_none_or(|step| now >= step.start_time + step.duration);
        if is_due && self.active_step.is_some() {
            self.check_progress(goal)?;
        }
        Ok(is_due)
    }

    fn drive(&mut self, outputs: Option<&[f32]>) -> Result<()> {
        let (now, duration) =
            (self.node.get_clock().elapsed(), Duration::from_secs_f32(CONTROL_PERIOD / self.get_speed()));
        let (mut motion, start_time) = match self.active_step.take() {
            // A step starts when the previous step ends. If this node was delayed, the arm must not jump to catch up.
            Some(previous) => (
                previous.motion,
                (previous.start_time + previous.duration).max(now.saturating_sub(duration / 4)),
            ),
            None => (CommandGenerator::new(&self.workcell, &self.readings.angles, 0.0, &[], &[Seed(0)]), now),
        };
        let Some(outputs) = outputs else { return self.stop() };
        let command =
            *motion.compute_command(&self.workcell, outputs, &self.readings.angles, self.readings.cup.at);
        if let Some(cause) = self.find_safety_violation(&command) {
            self.latch_fault(cause);
            return self.stop();
        }
        self.has_started = true;
        // Only motion shows that the position controller is active.
        if self.joints.has_followed_commands() && !std::mem::replace(&mut self.is_suction_on, true) {
            self.suction.publish(&Bool { data: true })?;
        }
        self.joints.expect_motion(&command, duration.as_secs_f32(), self.workcell.cell.latency.high);
        self.active_step = Some(ActiveStep { motion, command, start_time, duration });
        self.interpolate_command()
    }

    fn interpolate_command(&mut self) -> Result<()> {
        let Some(ActiveStep { command: ArmCommand { from, to, .. }, start_time, duration, .. }) =
            &self.active_step
        else {
            return Ok(());
        };
        let fraction = (self.node.get_clock().elapsed() - *start_time).div_duration_f32(*duration).min(1.0);
        self.joints
            .send_command(std::array::from_fn(|joint| from[joint] + (to[joint] - from[joint]) * fraction))
    }

    /// Does not change the suction.
    fn stop(&mut self) -> Result<()> {
        self.active_step = None;
        self.joints.hold_position()
    }

    fn collect_diagnostics(&self) -> Vec<Status> {
        let speed = self.get_speed();
        let speed_status =
            (speed < 1.0).then(|| Status::ok(format!("at {:.0}% of its speed", 100.0 * speed)));
        let objects = [&self.cube, &self.goal].map(|object| object.diagnose(self.node));
        objects.into_iter().chain([self.joints.diagnose(), speed_status]).flatten().collect()
    }
}

fn get_task_and_workcell(program: &ControllerProgram) -> Result<(ArmTask, ArmWorkcell)> {
    match program.setup.as_ref().and_then(Setup::downcast) {
        Some(ArmEnvironment { task, workcell }) if workcell.mode != ControlMode::JointTorque => {
            Ok((*task, workcell.clone()))
        }
        _ => Err(Error::Input(format!(
            "{}: a controller of joint torques cannot drive a real arm",
            program.source
        ))),
    }
}

fn build_initial_readings(task: ArmTask, workcell: &ArmWorkcell) -> ArmReadings<f32> {
    task.build_initial_readings(0.0, workcell, &[workcell.cell.sample_placement(Seed(0))])
}
