//! A wheeled robot, its task and its worlds.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::gazebo::GazeboWheeled;
use super::robot::{Body, Robot};
use super::task::{Briefing, Guide, MobileTask};
use super::world::{Arena, ArenaRequirements, MAX_WORLDS, Scene, World, WorldList};
use crate::common::seed::Seed;
use crate::common::{Error, ErrorContext, Result, check};
use crate::controller::Interface;
use crate::episode::{
    Conditions, DomainKeys, Environment, Episodes, InitialConditions, Outcome, RobotSummary,
};
use crate::gazebo::Child;
use crate::lanes::{InstructionSet, Lanes};

/// The approximate size of a scene, and of each obstacle or light in a scene.
const SCENE_BYTES: usize = 200;
const OBJECT_BYTES: usize = 25;

#[derive(Clone)]
pub struct MobileEnvironment {
    pub task: MobileTask,
    pub robot: Robot,
    arenas: Vec<Arena>,
}

/// A scene and a body for each episode.
#[derive(Default)]
pub struct MobileConditions {
    pub scenes: Vec<Scene>,
    pub bodies: Vec<Body>,
}

impl MobileEnvironment {
    pub(super) fn load(task: MobileTask, keys: &mut DomainKeys, directory: &Path) -> Result<Self> {
        let rules = task.get_rules();
        let robot: Robot = keys
            .take()
            .ok_or_else(|| Error::Input(format!("the task `{}` needs a wheeled robot", rules.name)))?;
        let worlds = keys.take().unwrap_or_else(|| WorldList::from_names([rules.default_world]));
        check::in_range("the number of worlds", worlds.0.len(), 1..=MAX_WORLDS)?;
        let arenas = worlds.load_each(directory, keys.take(), |world| build_arena(&task, &robot, world))?;
        Ok(Self { task, robot, arenas })
    }

    pub fn iter_worlds(&self) -> impl Iterator<Item = &World> {
        self.arenas.iter().map(Arena::world)
    }

    /// Builds the referee's briefing for the episodes with the indices `lanes`.
    #[inline(always)]
    pub fn build_briefing<'a, L: Lanes>(
        &'a self,
        zero: L,
        noise: f32,
        conditions: &'a InitialConditions,
        lanes: Range<usize>,
    ) -> Briefing<'a, L> {
        let MobileConditions { scenes, bodies } = conditions.get();
        let body = Body::gather(zero, &bodies[lanes.clone()]);
        let (seeds, scenes) = (&conditions.seeds[lanes.clone()], &scenes[lanes]);
        Briefing { zero, robot: &self.robot, body, noise, seeds, scenes }
    }

    fn select_arena(&self, episode: u64) -> &Arena {
        &self.arenas[(episode % self.arenas.len() as u64) as usize]
    }
}

impl Environment for MobileEnvironment {
    fn build_interface(&self) -> Interface {
        self.task.build_interface(&self.robot)
    }

    fn run_builtin(&self, episodes: &Episodes, instruction_set: InstructionSet) -> Result<Vec<Outcome>> {
        self.task.as_compiled().run_builtin(self, episodes, instruction_set)
    }

    fn run_in_gazebo(&self, episodes: &Episodes, child: &mut Child) -> Result<Vec<Outcome>> {
        let (MobileConditions { scenes, bodies }, mut outcomes) = (episodes.conditions.get(), Vec::new());
        for lanes in episodes.split_into_vectors(1) {
            let briefing =
                self.build_briefing(0.0, episodes.setup.noise(), episodes.conditions, lanes.clone());
            let simulation =
                GazeboWheeled::new(child, &self.robot, bodies[lanes.start], &scenes[lanes.start])?;
            let mut referee = self.task.as_compiled().build_scalar_referee(&briefing);
            outcomes.extend(episodes.run_lanes(0.0, simulation, &mut *referee, lanes)?);
        }
        Ok(outcomes)
    }

    fn sample_conditions(&self, episodes: &[(u64, Seed)]) -> Result<Conditions> {
        let mut conditions = MobileConditions::default();
        for &(episode, seed) in episodes {
            let arena = self.select_arena(episode);
            conditions
                .scenes
                .push(arena.sample_scene(seed).add_context(format_args!("world `{}`", arena.world().name))?);
            conditions.bodies.push(self.robot.sample_body(seed));
        }
        Ok(Box::new(conditions))
    }

    fn estimate_condition_bytes(&self) -> usize {
        let object_count = self.iter_worlds().map(|world| world.obstacles.len() + world.lights.len()).max();
        SCENE_BYTES + OBJECT_BYTES * object_count.unwrap_or(0)
    }

    fn get_keys(&self) -> DomainKeys {
        DomainKeys::default()
            .with("robot", Some(self.robot.clone()))
            .with("worlds", Some(WorldList::from_worlds(self.iter_worlds())))
    }

    fn get_robot(&self) -> Option<RobotSummary<'_>> {
        Some(RobotSummary { name: &self.robot.name, control_rate: self.robot.proximity.rate })
    }

    fn list_worlds(&self) -> Vec<&str> {
        self.iter_worlds().map(|world| world.name.as_str()).collect()
    }

    fn list_pose_names(&self) -> Vec<String> {
        Robot::POSE_NAMES.map(str::to_owned).into()
    }

    fn get_frame_offset(&self, episode: u64) -> [f64; 2] {
        self.select_arena(episode).get_frame_offset()
    }

    fn add_latency(&self, seconds: f32) -> Option<Arc<dyn Environment>> {
        let mut delayed = self.clone();
        delayed.robot.latency = self.robot.latency.shift(seconds);
        Some(Arc::new(delayed))
    }
}

/// Rejects a world that does not suit the task.
fn build_arena(task: &MobileTask, robot: &Robot, world: World) -> Result<Arena> {
    let (rules, light_count) = (task.get_rules(), world.lights.len());
    if rules.lights > 0 && light_count != rules.lights && (light_count > 0 || world.map.is_none()) {
        let (task, required_count) = (rules.name, rules.lights);
        return Err(Error::Input(format!(
            "lights: the world has {light_count}, but the task `{task}` needs {required_count}"
        )));
    }
    let requirements = ArenaRequirements {
        robot_radius: robot.radius.high,
        sensor_range: robot.compute_sensor_range(),
        light_count: rules.lights,
        needs_path: rules.guide == Guide::Goal && rules.lights > 0,
        first_zone: task.get_zones().first().map(|zone| zone.at),
    };
    for (index, zone) in task.get_zones().iter().enumerate() {
        world.check_point(zone.at).add_context(format_args!("zones[{index}]"))?;
    }
    Arena::new(world, requirements)
}
