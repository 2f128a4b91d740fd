//! The tasks of a wheeled robot: built in, registered by a program, or composed in a file.

use std::path::Path;
use std::sync::{Arc, RwLock};

use super::{
    Briefing, ComeAndGo, ComposedTask, CuedChoice, Foraging, GoToGoal, Guide, Phototaxis, Rules, WheeledTask,
    Zone,
};
use crate::common::Result;
use crate::controller::Interface;
use crate::episode::{DomainKeys, DomainTask, Environment, Episodes, Outcome, Referee, Simulator, TaskInfo};
use crate::lanes::{InstructionSet, Kernel, Lanes};
use crate::mobile::builtin::BuiltinWheeled;
use crate::mobile::robot::{Robot, WheeledReadings};
use crate::mobile::{MobileConditions, MobileEnvironment};

const BUILTIN_TASKS: [&dyn CompiledTask; 5] = [&Phototaxis, &ComeAndGo, &CuedChoice, &Foraging, &GoToGoal];

static REGISTERED_TASKS: RwLock<Vec<&dyn CompiledTask>> = RwLock::new(Vec::new());

/// Registers a task, so that every file and message that this process reads afterwards can name it.
pub fn register_task(task: &'static impl WheeledTask) {
    REGISTERED_TASKS.write().expect("no thread panics while holding the lock").push(task);
}

type ScalarReferee<'a> = Box<dyn Referee<f32, Readings = WheeledReadings<f32>> + 'a>;

/// A [`WheeledTask`], compiled for every SIMD width.
pub trait CompiledTask: Sync {
    fn get_rules(&self) -> Rules;
    fn run_builtin(
        &self,
        environment: &MobileEnvironment,
        episodes: &Episodes,
        instruction_set: InstructionSet,
    ) -> Result<Vec<Outcome>>;
    fn build_scalar_referee<'a>(&'a self, briefing: &'a Briefing<f32>) -> ScalarReferee<'a>;
}

impl<T: WheeledTask> CompiledTask for T {
    fn get_rules(&self) -> Rules {
        self.rules()
    }

    fn run_builtin(
        &self,
        environment: &MobileEnvironment,
        episodes: &Episodes,
        instruction_set: InstructionSet,
    ) -> Result<Vec<Outcome>> {
        instruction_set.run(MobileKernel { task: self, environment, episodes })
    }

    fn build_scalar_referee<'a>(&'a self, briefing: &'a Briefing<f32>) -> ScalarReferee<'a> {
        Box::new(self.referee(briefing))
    }
}

struct MobileKernel<'a, T> {
    task: &'a T,
    environment: &'a MobileEnvironment,
    episodes: &'a Episodes<'a>,
}

impl<T: WheeledTask> Kernel for MobileKernel<'_, T> {
    type Output = Result<Vec<Outcome>>;

    const USES_VECTOR_PAIRS: bool = !T::ENDS_EARLY;

    #[inline(always)]
    fn run<L: Lanes>(self, zero: L) -> Self::Output {
        let Self { task, environment, episodes } = self;
        let MobileConditions { bodies, .. } = episodes.conditions.get();
        let mut outcomes = Vec::with_capacity(bodies.len());
        for lanes in episodes.split_into_vectors(L::WIDTH) {
            let briefing =
                environment.build_briefing(zero, episodes.setup.noise(), episodes.conditions, lanes.clone());
            let simulation =
                BuiltinWheeled::new(zero, briefing.robot, &bodies[lanes.clone()], briefing.scenes);
            outcomes.extend(episodes.run_lanes(zero, simulation, &mut task.referee(&briefing), lanes)?);
        }
        Ok(outcomes)
    }
}

#[derive(Clone)]
pub enum MobileTask {
    Named(&'static dyn CompiledTask),
    Composed(ComposedTask),
}

impl MobileTask {
    pub const DEFAULT_ROBOT: &str = "footbot";

    pub fn list_named() -> Vec<Self> {
        let registered = REGISTERED_TASKS.read().expect("no thread panics while holding the lock");
        BUILTIN_TASKS.iter().chain(&*registered).map(|&task| Self::Named(task)).collect()
    }

    pub fn as_compiled(&self) -> &dyn CompiledTask {
        match self {
            Self::Named(task) => *task,
            Self::Composed(composed) => composed,
        }
    }

    pub fn as_composed(&self) -> Option<&ComposedTask> {
        if let Self::Composed(composed) = self { Some(composed) } else { None }
    }

    pub fn get_rules(&self) -> Rules {
        self.as_compiled().get_rules()
    }

    pub fn get_zones(&self) -> &[Zone] {
        self.as_composed().map_or(&[], |composed| &composed.zones)
    }

    pub fn build_interface(&self, robot: &Robot) -> Interface {
        robot.build_interface(self.get_rules().rings, self.get_rules().singles)
    }
}

impl DomainTask for MobileTask {
    fn build_info(&self) -> TaskInfo {
        let rules = self.get_rules();
        TaskInfo {
            locked_steps: rules.locked_steps,
            measures: rules.measures.iter().map(|&name| name.to_owned()).collect(),
            objectives: rules.objectives,
            // A composed task with neither zones nor a goal has only a score.
            defines_success: self.as_composed().is_none() || rules.guide == Guide::Goal,
            simulators: Simulator::ALL,
            default_robot: Some(Self::DEFAULT_ROBOT),
            default_noise: rules.default_noise,
            ..TaskInfo::new(rules.name, rules.description, rules.steps)
        }
    }

    fn build_environment(&self, keys: &mut DomainKeys, directory: &Path) -> Result<Arc<dyn Environment>> {
        Ok(Arc::new(MobileEnvironment::load(self.clone(), keys, directory)?))
    }
}
