use std::any::Any;
use std::path::Path;
use std::sync::Arc;

use super::faults::FaultConfig;
use super::{DomainKeys, Environment, Goal, InitialConditions, Simulator, Task, ValidatedGoal};
use crate::common::seed::Seed;
use crate::common::{Error, ErrorContext, Result, check};
use crate::controller::Interface;

/// Everything about an episode but its controller, simulator and seed. It is always valid.
#[derive(Clone)]
pub struct Setup {
    task: Task,
    environment: Arc<dyn Environment>,
    world_count: u64,
    noise: f32,
    faults: FaultConfig,
    goal: Option<ValidatedGoal>,
    sensor_interface: Interface,
    interface: Interface,
}

impl Setup {
    /// Paths in `keys` are relative to `directory`. A key that the task does not use is rejected.
    pub fn new(task: Task, mut keys: DomainKeys, directory: &Path) -> Result<Self> {
        let environment = task.implementation.build_environment(&mut keys, directory)?;
        if let Some(key) = keys.get_first_name() {
            return Err(Error::Input(format!("the key `{key}` does not apply to the task `{}`", task.name)));
        }
        let interface = environment.build_interface();
        interface.check_symmetries()?;
        Ok(Self {
            noise: task.default_noise,
            task,
            world_count: environment.list_worlds().len().max(1) as u64,
            environment,
            faults: FaultConfig::default(),
            goal: None,
            sensor_interface: interface.clone(),
            interface,
        })
    }

    pub fn with_faults(self, faults: FaultConfig) -> Result<Self> {
        faults
            .check(&self.sensor_interface.inputs, self.environment.count_joints())
            .map(|()| Self { faults, ..self })
    }

    pub fn with_noise(self, noise: f32) -> Result<Self> {
        Self::check_noise(noise).map(|()| Self { noise, ..self })
    }

    /// Reads the goal's trace from `directory`. The guidance is then how close the readings come to the goal.
    pub fn with_goal(self, goal: Option<Goal>, directory: &Path) -> Result<Self> {
        let Some(goal) = goal else { return Ok(self) };
        self.task.check_simulator(Simulator::Builtin).add_context("goal")?;
        let rate = self.environment.get_robot().map_or(1.0, |robot| robot.control_rate.midpoint());
        let goal = goal.validate(directory, &self.sensor_interface, self.task.max_steps, 1.0 / rate)?;
        Ok(Self { interface: goal.extend_interface(&self.sensor_interface), goal: Some(goal), ..self })
    }

    /// A copy whose robot has `seconds` more latency, if the domain models latency.
    pub fn add_latency(&self, seconds: f32) -> Option<Self> {
        Some(Self { environment: self.environment.add_latency(seconds)?, ..self.clone() })
    }

    pub fn check_noise(noise: f32) -> Result<()> {
        check::in_range("`noise`", noise, 0.0..=1.0)
    }

    pub fn task(&self) -> &Task {
        &self.task
    }

    pub fn environment(&self) -> &dyn Environment {
        &*self.environment
    }

    pub fn downcast<T: Environment>(&self) -> Option<&T> {
        (&*self.environment as &dyn Any).downcast_ref()
    }

    /// An environment without worlds counts as one world.
    pub fn count_worlds(&self) -> u64 {
        self.world_count
    }

    pub fn noise(&self) -> f32 {
        self.noise
    }

    pub fn faults(&self) -> &FaultConfig {
        &self.faults
    }

    pub fn interface(&self) -> &Interface {
        &self.interface
    }

    /// The interface without the goal's inputs.
    pub fn sensor_interface(&self) -> &Interface {
        &self.sensor_interface
    }

    pub fn goal(&self) -> Option<&ValidatedGoal> {
        self.goal.as_ref()
    }

    /// The initial conditions of the `episodes` with these numbers in the `series`.
    pub fn sample_conditions(
        &self,
        series: Seed,
        episodes: impl IntoIterator<Item = u64>,
    ) -> Result<InitialConditions> {
        self.task.check_simulator(Simulator::Builtin)?;
        let episodes: Vec<_> = episodes.into_iter().map(|number| (number, series.numbered(number))).collect();
        let seeds = episodes.iter().map(|&(_, seed)| seed).collect();
        Ok(InitialConditions { seeds, conditions: self.environment.sample_conditions(&episodes)? })
    }
}
