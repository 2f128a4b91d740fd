//! Samples an episode's scene from a world's ranges.

use std::f32::consts::PI;
use std::sync::Arc;

use rand::RngExt;

use super::floor::{Anchor, Floor};
use super::path::Pathfinder;
use super::{Floorplan, Layout, Light, Obstacle, Shape, Start, World};
use crate::common::seed::{Generator, Seed};
use crate::common::{Error, ErrorContext, Result, Source};
use crate::episode::{Coordinate, Quantity};
use crate::lanes::Vec2;

/// A world is accepted if this many of `VALIDATION_SAMPLE_COUNT` samples are valid. Then no episode
/// will ever need `MAX_SAMPLE_COUNT` samples.
const MIN_VALID_SAMPLE_COUNT: usize = 10;
const VALIDATION_SAMPLE_COUNT: usize = 1000;
const MAX_SAMPLE_COUNT: usize = 100_000;
/// A search for a path among thousands of obstacles can take a second. A world with no valid sample is
/// rejected early, after this many samples and `MAX_FAILED_QUERY_COUNT` distance queries in failed searches.
const MIN_VALIDATION_SAMPLE_COUNT: usize = 5;
const MAX_FAILED_QUERY_COUNT: usize = 500_000_000;
/// The maximum number of attempts to sample a free position near another position.
const MAX_NEARBY_ATTEMPTS: usize = 200;

/// What a robot and its task require of a world.
#[derive(Clone, Copy, Debug, Default)]
pub struct ArenaRequirements {
    pub robot_radius: f32,
    /// The range of the robot's sensors, from its centre.
    pub sensor_range: f32,
    /// The number of lights in a scene. On a map, their positions are sampled if the world lists no lights.
    pub light_count: usize,
    /// Whether the first light is a goal, with a path to it of a length that the world allows.
    pub needs_path: bool,
    /// A position that the start must be connected to, on a map.
    pub first_zone: Option<[f64; 2]>,
}

/// A world that is known to produce valid scenes.
#[derive(Clone)]
pub struct Arena {
    world: World,
    map: Option<(Arc<Floorplan>, Arc<Floor>)>,
    requirements: ArenaRequirements,
}

/// A world with a value sampled from every range.
#[derive(Clone)]
pub struct Scene {
    pub floorplan: Option<Arc<Floorplan>>,
    pub obstacles: Vec<Obstacle<f32>>,
    pub lights: Vec<Light<f32>>,
    pub start: Start<f32>,
    /// The length of the shortest path to the goal, if the task needs a path.
    pub path_length: f32,
}

impl Scene {
    /// Converts a point from the world's frame, in which zones are given, to the scene's frame.
    pub fn localize(&self, point: [f64; 2]) -> Vec2<f32> {
        let rounded = point.map(|coordinate| coordinate as f32).into();
        self.floorplan.as_ref().map_or(rounded, |floorplan| floorplan.grid.localize(point))
    }
}

/// Why a sampled scene is invalid. An unnamed field is an obstacle's index.
enum SceneError {
    StartInObstacle(usize),
    StartInWall,
    NoClearance(usize),
    LightsTooClose,
    NoPath { query_count: usize },
    NoPathToZone,
}

impl Arena {
    /// Rejects a world whose samples are always, or nearly always, invalid.
    pub fn new(world: World, requirements: ArenaRequirements) -> Result<Self> {
        let floorplan = match &world.map {
            Some(Source::Inline(map)) => Some(
                Floorplan::new(map, requirements.robot_radius, requirements.sensor_range)
                    .add_context("map")?,
            ),
            Some(Source::Named(name)) => return Err(Error::Input(format!("the map {name} was not loaded"))),
            None => None,
        };
        let mut map = None;
        if let Some(floorplan) = floorplan {
            let anchor = find_anchor(&world, requirements, floorplan.grid.frame_offset);
            let floor = Floor::select(&floorplan, world.floor.as_ref(), anchor)?;
            floor.log_summary(&floorplan, &world.name);
            map = Some((Arc::new(floorplan), Arc::new(floor)));
        }
        let arena = Self { world, map, requirements };
        let (mut valid_count, mut failed_query_count, mut last_error) = (0, 0, SceneError::LightsTooClose);
        let mut generator = Seed(0).generator();
        for sample_count in 1..=VALIDATION_SAMPLE_COUNT {
            match arena.try_sample_scene(&mut generator) {
                Ok(_) => valid_count += 1,
                Err(error) => last_error = error,
            }
            if valid_count == MIN_VALID_SAMPLE_COUNT {
                return Ok(arena);
            }
            if let (0, SceneError::NoPath { query_count }) = (valid_count, &last_error) {
                failed_query_count += query_count;
                if failed_query_count > MAX_FAILED_QUERY_COUNT && sample_count >= MIN_VALIDATION_SAMPLE_COUNT
                {
                    break;
                }
            }
        }
        let cause = arena.describe_error(&last_error);
        Err(Error::Input(if valid_count == 0 {
            cause
        } else {
            format!("over 99% of the sampled scenes are invalid, for example: {cause}")
        }))
    }

    fn describe_error(&self, error: &SceneError) -> String {
        let robot = format!("the robot, of radius {:.3} m,", self.requirements.robot_radius);
        let [min_length, max_length] = self.world.spacing.path_to_goal;
        match error {
            SceneError::StartInObstacle(index) => format!("start: {robot} is inside obstacles[{index}]"),
            SceneError::StartInWall => format!("start: {robot} is not in the map's free space"),
            SceneError::NoClearance(index) => {
                format!("obstacles[{index}] is within its `clearance` of a light or the start")
            }
            SceneError::LightsTooClose => {
                "a light is closer to another light, or to the start, than `spacing` allows".to_owned()
            }
            SceneError::NoPath { .. } => {
                format!(
                    "{robot} has no path to the goal of {min_length} to {max_length} m, \
                     as `spacing.path_to_goal` requires"
                )
            }
            SceneError::NoPathToZone => format!("{robot} has no path through the map to the first zone"),
        }
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    /// The point of the world's frame that is (0, 0) in its scenes.
    pub fn get_frame_offset(&self) -> [f64; 2] {
        self.map.as_ref().map_or([0.0; 2], |(floorplan, _)| floorplan.grid.frame_offset)
    }

    /// Samples scenes until the start is collision-free and every distance constraint holds.
    pub fn sample_scene(&self, seed: Seed) -> Result<Scene> {
        let mut generator = seed.generator();
        let scene = (0..MAX_SAMPLE_COUNT).find_map(|_| self.try_sample_scene(&mut generator).ok());
        scene.ok_or_else(|| {
            Error::input(
                "no sampled scene has a collision-free start and satisfies `spacing` and `clearance`",
            )
        })
    }

    fn try_sample_scene(&self, generator: &mut Generator) -> Result<Scene, SceneError> {
        let mut scene = self.sample_ranges(generator);
        let samples_lights = self.map.is_some() && scene.lights.is_empty();
        if let Some((floorplan, floor)) = &self.map {
            self.sample_map_positions(floorplan, floor, &mut scene, generator)?;
        }
        self.check_distances(&scene)?;
        let goal_count =
            if samples_lights { self.requirements.light_count } else { self.requirements.needs_path.into() };
        let [min_length, max_length] = self.world.spacing.path_to_goal;
        for light_index in (0..goal_count).rev() {
            let (from, to) = (scene.start.at.into(), scene.lights[light_index].at.into());
            let mut pathfinder = Pathfinder::new(&scene, self.requirements.robot_radius);
            let length = pathfinder.find_path_length(from, to, max_length);
            scene.path_length = length
                .filter(|&length| length >= min_length)
                .ok_or(SceneError::NoPath { query_count: pathfinder.query_count })?;
        }
        scene.lights.truncate(self.requirements.light_count);
        Ok(scene)
    }

    fn sample_ranges(&self, generator: &mut Generator) -> Scene {
        let mut sample = |quantity: Quantity| quantity.sample(generator);
        let localize = |position| localize_position(position, self.get_frame_offset());
        let obstacles = self.world.obstacles.iter().map(|obstacle| Obstacle {
            shape: match obstacle.shape {
                Shape::Box { size } => Shape::Box { size: size.map(&mut sample) },
                Shape::Cylinder { radius } => Shape::Cylinder { radius: sample(radius) },
            },
            position: localize(obstacle.position).map(&mut sample),
            yaw: sample(obstacle.yaw),
            height: sample(obstacle.height),
            clearance: obstacle.clearance,
        });
        let obstacles = obstacles.collect();
        let lights = self.world.lights.iter().map(|light| Light {
            at: localize(light.at).map(&mut sample),
            height: sample(light.height),
            intensity: sample(light.intensity),
        });
        let lights = lights.collect();
        let start = self.world.start.unwrap_or_default();
        let start = Start { at: localize(start.at).map(&mut sample), yaw: sample(start.yaw) };
        let floorplan = self.map.as_ref().map(|(floorplan, _)| floorplan.clone());
        Scene { floorplan, obstacles, lights, start, path_length: 0.0 }
    }

    /// Samples the start and the lights, if the world omits them.
    fn sample_map_positions(
        &self,
        floorplan: &Floorplan,
        floor: &Floor,
        scene: &mut Scene,
        generator: &mut Generator,
    ) -> Result<(), SceneError> {
        let Floorplan { grid, space, .. } = floorplan;
        let max_distance = self.world.spacing.path_to_goal[1];
        let sample_near = |other: [f32; 2], generator: &mut Generator| {
            let mut sample_offset =
                || Vec2::from([(); 2].map(|()| max_distance * (2.0 * generator.random::<f32>() - 1.0)));
            let mut offsets = (0..MAX_NEARBY_ATTEMPTS)
                .map(|_| sample_offset())
                .filter(|offset| offset.length() <= max_distance);
            let is_valid = |position| {
                floor.contains(grid, position)
                    && space.may_connect(grid, other.into(), position)
                    && space.has_clearance(grid, position)
            };
            offsets
                .find_map(|offset| Some(offset + other.into()).filter(|&position| is_valid(position)))
                .ok_or(SceneError::NoPath { query_count: 0 })
        };
        if self.world.start.is_none() {
            let position = match scene.lights.first() {
                Some(goal) => sample_near(goal.at, generator)?,
                None => floor.sample_position(floorplan, generator).ok_or(SceneError::NoPathToZone)?,
            };
            scene.start =
                Start { at: position.into(), yaw: Quantity { low: -PI, high: PI }.sample(generator) };
        }
        let start = scene.start.at.into();
        let touches_wall =
            || floorplan.find_wall_indices_near(start, self.requirements.robot_radius).next().is_some();
        if !space.may_connect(grid, start, start) || !space.has_clearance(grid, start) && touches_wall() {
            return Err(SceneError::StartInWall);
        }
        if self
            .requirements
            .first_zone
            .is_some_and(|zone| !space.may_connect(grid, start, grid.localize(zone)))
        {
            return Err(SceneError::NoPathToZone);
        }
        while scene.lights.len() < self.requirements.light_count {
            scene.lights.push(Light::from_position(sample_near(scene.start.at, generator)?.into()));
        }
        Ok(())
    }

    fn check_distances(&self, scene: &Scene) -> Result<(), SceneError> {
        let (start, spacing) = (Vec2::from(scene.start.at), self.world.spacing);
        let lights = || scene.lights.iter().map(|light| Vec2::from(light.at));
        let violates_spacing = |(index, light): (usize, Vec2<f32>)| {
            (light - start).length() < spacing.light_to_start
                || lights().take(index).any(|other| (light - other).length() < spacing.between_lights)
        };
        if lights().enumerate().any(violates_spacing) {
            return Err(SceneError::LightsTooClose);
        }
        for (index, obstacle) in scene.obstacles.iter().enumerate() {
            if Layout::overlaps_disc(obstacle, start, self.requirements.robot_radius) {
                return Err(SceneError::StartInObstacle(index));
            }
            let is_too_near = |point| Layout::overlaps_disc(obstacle, point, obstacle.clearance);
            if obstacle.clearance > 0.0 && lights().chain([start]).any(is_too_near) {
                return Err(SceneError::NoClearance(index));
            }
        }
        Ok(())
    }
}

fn localize_position([x, y]: [Coordinate; 2], offset: [f64; 2]) -> [Quantity; 2] {
    [x.localize(offset[0]), y.localize(offset[1])]
}

fn find_anchor(world: &World, requirements: ArenaRequirements, offset: [f64; 2]) -> Option<Anchor> {
    let start = world.start.map(|start| ("`start`", start.at));
    let light = world.lights.first().map(|light| ("the first light", light.at));
    let zone = requirements.first_zone.map(|position| ("the first zone", position.map(Coordinate::fixed)));
    let (description, position) = start.or(light).or(zone)?;
    Some(Anchor { description, position: localize_position(position, offset) })
}
