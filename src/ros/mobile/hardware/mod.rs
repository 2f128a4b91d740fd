//! A wheeled robot: its topics become a controller's inputs, and the outputs become velocity commands.

mod bindings;
mod proximity;
mod rate;
mod route;

use std::time::Duration;

use self::bindings::InputBinding;
use self::proximity::ProximitySensors;
use self::rate::RateMonitor;
use self::route::Route;
use crate::common::seed::Seed;
use crate::common::{ErrorContext, Result, check};
use crate::controller::InputGroup;
use crate::mobile::robot::sensors::Rings;
use crate::mobile::robot::{Body, LightObservation, Ring, Robot, Twist, Wheels};
use crate::mobile::task::{Guide, MobileTask, Zone};
use crate::mobile::world::{Light, World, WorldList};
use crate::ros::controller::frames::TransformBuffer;
use crate::ros::controller::parameters::INPUT_PREFIX;
use crate::ros::controller::{ControllerProgram, Hardware, StatusResult};
use crate::ros::diagnostics::Status;
use crate::ros::mobile::velocity::{ROBOT_TOPIC, UNGUARDED_TOPIC, VelocityOutput};
use crate::ros::node::{Graph, Node, Parameters};
use crate::run::registry::SetupConfig;

/// The default timeout, as a multiple of the longest scan period. It tolerates one lost reading, but not two.
const TIMEOUT_PERIODS: f32 = 2.5;
/// The failsafe waits longer than the node's own timeout, so that it acts only if the node cannot.
const FAILSAFE_TIMEOUT_FACTOR: f32 = 1.2;
/// The robot is reported as blocked if `stop_distance` leaves less than this fraction of the requested speed.
const BLOCKED_FRACTION: f32 = 0.1;

pub struct WheeledHardware<'a> {
    node: &'a Node,
    output: VelocityOutput<'a>,
    graph: Graph,
    body: Body,
    worst_case_body: Body,
    ring: Ring,
    rings: Rings<f32>,
    timeout: Duration,
    frames: TransformBuffer,
    proximity: ProximitySensors,
    route: Route<'a>,
    input_sources: InputSources,
    ranges: Vec<f32>,
    rate: RateMonitor,
    /// The distance to the next waypoint in the latest step.
    goal_distance: f32,
    /// The turn rate of the latest command.
    turn_rate: f32,
    is_blocked: bool,
}

/// Where a program's inputs come from.
struct InputSources {
    proximity: Option<InputGroup>,
    /// The ring that the route fills, and the light that a goal represents.
    goal: Option<(InputGroup, Option<Light<f32>>)>,
    bindings: Vec<InputBinding>,
}

impl<'a> WheeledHardware<'a> {
    pub fn new(node: &'a Node, program: &ControllerProgram) -> Result<Self> {
        let (parameters, robot) = (node.get_parameters(), &program.robot.clone().into_wheeled()?);
        check_bound_names(parameters, program)?;
        parameters.set_default("timeout", TIMEOUT_PERIODS / robot.proximity.rate.low);
        let timeout = parameters.get_duration("timeout");
        let topic = if parameters.get_bool("use_watchdog") { UNGUARDED_TOPIC } else { ROBOT_TOPIC };
        let mut hardware = Self {
            node,
            output: VelocityOutput::new(node, topic, parameters.get_bool("stamped"))?,
            graph: Graph::new()?,
            body: robot.build_nominal_body(),
            worst_case_body: robot.build_worst_case_body(),
            ring: Ring::new(robot),
            rings: Rings::new(0.0, robot, 0.0, &[Seed(0)]),
            timeout,
            frames: TransformBuffer::new(node)?,
            proximity: ProximitySensors::new(node, robot, timeout)?,
            route: Route::new(node, robot.max_speed.high * TIMEOUT_PERIODS / robot.proximity.rate.low)?,
            input_sources: InputSources::new(node, program, timeout)?,
            ranges: vec![0.0; robot.proximity.sensors],
            rate: RateMonitor::new(robot.proximity.rate),
            goal_distance: 0.0,
            turn_rate: 0.0,
            is_blocked: false,
        };
        // If the commands go to a watchdog, the watchdog starts the failsafe.
        if node.resolve_name(topic)? != node.resolve_name(UNGUARDED_TOPIC)? {
            hardware.output.start_failsafe()?;
        }
        hardware.route.follow_zones(list_zones(program));
        Ok(hardware)
    }

    /// The seconds between the last two steps, limited to `timeout` to exclude a pause.
    fn get_step_seconds(&self) -> f32 {
        self.rate.get_last_period().min(self.timeout).as_secs_f32()
    }
}

impl Hardware for WheeledHardware<'_> {
    fn load_program(&mut self, program: &ControllerProgram) -> Result<()> {
        self.input_sources = InputSources::new(self.node, program, self.timeout)?;
        self.route.follow_zones(list_zones(program));
        Ok(())
    }

    fn reset(&mut self, program: &ControllerProgram) {
        self.route.drop_goal();
        self.route.follow_zones(list_zones(program));
        self.proximity.clear_hidden_obstacles();
    }

    fn drop_goal(&mut self) {
        self.route.drop_goal();
    }

    fn receive_messages(&mut self) -> bool {
        let clock = self.node.get_clock();
        self.frames.receive_messages(clock);
        self.proximity.receive_messages(clock);
        self.input_sources
            .bindings
            .iter_mut()
            .for_each(|binding| binding.subscription.receive_messages(clock));
        self.route.receive_goal() && self.input_sources.goal.is_some()
    }

    fn read_inputs(&mut self, inputs: &mut [f32]) -> StatusResult<bool> {
        let (clock, failsafe_fault) = (self.node.get_clock(), self.output.check_failsafe());
        let is_due = self.proximity.take_new_scans();
        if is_due {
            self.rate.record_scan(clock.elapsed());
        }
        let rotation = is_due.then(|| self.turn_rate.abs() * self.get_step_seconds());
        self.proximity.update(&self.frames, clock, rotation)?;
        self.input_sources.bindings.iter().try_for_each(|binding| binding.read_inputs(inputs, clock))?;
        if let Some((group, light)) = self.input_sources.goal {
            let (offset, ring) = (self.route.find_offset(&self.frames)?, &mut inputs[group.first..]);
            match light {
                Some(light) => {
                    self.rings.read_light(offset, &LightObservation { light, occluded: false }, ring)
                }
                None => self.rings.read_goal(offset, ring),
            };
            // As in the simulators, a zone is passed only in a step.
            if is_due {
                self.route
                    .remove_reached_waypoints(&self.frames, |point| self.proximity.is_occluded(point))?;
                self.goal_distance = self.route.find_offset(&self.frames)?.length();
            }
        }
        if let Some(group) = self.input_sources.proximity.filter(|_| is_due) {
            self.ring.bin_beams(self.proximity.iterate_beams(), &mut self.ranges);
            let clamped_ranges: Vec<f32> =
                self.ranges.iter().map(|range| range.min(self.ring.no_hit_range)).collect();
            self.rings.read_proximity(&clamped_ranges, &mut inputs[group.first..]);
        }
        failsafe_fault.map_or(Ok(is_due), Err)
    }

    fn drive(&mut self, outputs: Option<&[f32]>) -> Result<()> {
        let (parameters, wheels) = (self.node.get_parameters(), Wheels::new(&self.body));
        let (speed_fraction, stop_distance) =
            (parameters.get_float("speed"), parameters.get_float("stop_distance"));
        let mut twist = outputs.map_or_else(Twist::default, |outputs| wheels.compute_command(outputs));
        if speed_fraction < 1.0 {
            twist = limit_wheel_speed(twist, &wheels, speed_fraction * self.body.max_speed);
        }
        let requested_speed = twist.speed;
        if stop_distance > 0.0 {
            // A round robot can still rotate in place, and so turn away from the obstacle.
            twist.speed = self.proximity.limit_speed(&self.worst_case_body, requested_speed, stop_distance);
        }
        self.output.drive(
            twist,
            self.frames.get_base_frame(),
            self.timeout.mul_f32(FAILSAFE_TIMEOUT_FACTOR),
        )?;
        (self.turn_rate, self.is_blocked) =
            (twist.turn_rate, twist.speed.abs() < BLOCKED_FRACTION * requested_speed.abs());
        if self.input_sources.goal.is_some() {
            self.route.record_driving(self.goal_distance, self.get_step_seconds() * speed_fraction);
        }
        Ok(())
    }

    fn stop(&mut self) -> Result<()> {
        (self.turn_rate, self.is_blocked) = (0.0, false);
        self.output.stop()
    }

    fn collect_diagnostics(&self) -> Vec<Status> {
        let blocked = self.is_blocked.then(|| Status::warning("blocked by an obstacle (`stop_distance`)"));
        let has_empty_sector = self.ranges.iter().any(|range| range.is_nan());
        let empty_sectors =
            has_empty_sector.then(|| Status::warning("some sectors have no reading, and count as clear"));
        let bindings =
            self.input_sources.bindings.iter().filter_map(|binding| binding.subscription.diagnose(self.node));
        let other_statuses =
            [self.output.diagnose(&self.graph), blocked, empty_sectors, self.rate.diagnose()]
                .into_iter()
                .flatten();
        self.proximity.collect_diagnostics(self.node).chain(bindings).chain(other_statuses).collect()
    }
}

/// Scales both wheel speeds by the same factor, so that the path keeps its curvature.
fn limit_wheel_speed(twist: Twist, wheels: &Wheels<f32>, max_speed: f32) -> Twist {
    let [left, right] = wheels.compute_speeds(twist);
    let factor = (max_speed / left.abs().max(right.abs())).min(1.0);
    Twist { speed: (twist.speed * factor).clamp(-max_speed, max_speed), turn_rate: twist.turn_rate * factor }
}

impl InputSources {
    fn new(node: &Node, program: &ControllerProgram, timeout: Duration) -> Result<Self> {
        let (interface, rules) =
            (&program.sensor_interface, program.config.task.downcast().map(MobileTask::get_rules));
        let goal_ring =
            rules.filter(|rules| rules.guide != Guide::Sensors).and_then(|rules| rules.rings.first());
        let light = load_trained_light(&program.config).add_context(&program.source)?;
        let sensor_count = program.robot.clone().into_wheeled()?.proximity.sensors;
        let mut sources = Self { proximity: None, goal: None, bindings: Vec::new() };
        for group in interface.list_groups() {
            let name = interface.get_group_name(group);
            let is_bound = node.get_parameters().is_given(&format!("{INPUT_PREFIX}{name}"));
            if name == Robot::PROXIMITY && group.count == sensor_count && !is_bound {
                sources.proximity = Some(group);
            } else if goal_ring == Some(&name) && !is_bound {
                sources.goal = Some((group, light));
            } else {
                sources.bindings.extend(InputBinding::bind_group(node, interface, group, timeout)?);
            }
        }
        Ok(sources)
    }
}

/// Rejects a misspelt `inputs.NAME`, but accepts any name that a controller loaded later may use.
fn check_bound_names(parameters: &Parameters, program: &ControllerProgram) -> Result<()> {
    let mut known_names: Vec<&str> =
        program.sensor_interface.inputs.iter().map(|input| input.get_group_name()).collect();
    known_names.extend(
        MobileTask::list_named()
            .iter()
            .flat_map(|task| [task.get_rules().rings, task.get_rules().singles].concat()),
    );
    known_names.sort_unstable();
    known_names.dedup();
    let check_name =
        |name: &String| check::find_index("input", &name[INPUT_PREFIX.len()..], &known_names).map(drop);
    parameters.list_names(INPUT_PREFIX).iter().try_for_each(check_name).add_context("parameter `inputs`")
}

fn list_zones(program: &ControllerProgram) -> &[Zone] {
    program.config.task.downcast().map_or(&[], MobileTask::get_zones)
}

/// The light that a goal represents, if the controller was evolved to seek a light.
fn load_trained_light(config: &SetupConfig) -> Result<Option<Light<f32>>> {
    let rules = config.task.downcast().map(MobileTask::get_rules);
    let Some(rules) = rules.filter(|rules| rules.guide == Guide::Light) else { return Ok(None) };
    let worlds = config.worlds.clone().unwrap_or_else(|| WorldList::from_names([rules.default_world]));
    let read_first_light =
        |world: World| Ok(world.lights.first().map(|light| (light.height, light.intensity)));
    let light =
        worlds.0.first().map(|world| world.load("".as_ref(), read_first_light)).transpose()?.flatten();
    let standard = Light::from_position([0.0; 2]);
    Ok(Some(light.map_or(standard, |(height, intensity)| Light {
        height: height.midpoint(),
        intensity: intensity.midpoint(),
        ..standard
    })))
}
