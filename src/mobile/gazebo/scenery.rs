//! Loads a scene into Gazebo in chunks, ahead of the robot. Every shape costs time in every physics step, so only
//! the part of a map that the robot approaches is loaded.

use std::collections::HashSet;

use super::sdf;
use crate::gazebo::{Model, ShapeInstance, Transform};
use crate::lanes::Vec2;
use crate::mobile::world::{Obstacle, Scene, Shape};

/// The distance in metres that the robot moves before the next chunk of a map is loaded.
const CHUNK_SPACING: f32 = 0.75;
/// With a Gazebo window, a map is loaded at least this many metres around the robot.
const MIN_WINDOW_RADIUS: f32 = 8.0;

pub struct SceneryLoader {
    scene: Scene,
    /// At the start of a step, all walls within this distance of the robot must be loaded.
    load_radius: f32,
    has_visuals: bool,
    has_started: bool,
    loaded_walls: HashSet<usize>,
    /// The robot's position when the last chunk was loaded, and when the last floor tile was loaded.
    last_chunk_position: Vec2<f32>,
    last_floor_position: Vec2<f32>,
}

impl SceneryLoader {
    pub fn new(scene: Scene, sight: f32, is_seen: bool) -> Self {
        let (start, sight) =
            (scene.start.at.into(), if is_seen { sight.max(MIN_WINDOW_RADIUS) } else { sight });
        Self {
            scene,
            load_radius: sight,
            has_visuals: is_seen,
            has_started: false,
            loaded_walls: HashSet::new(),
            last_chunk_position: start,
            last_floor_position: start,
        }
    }

    /// Returns the model to add for a robot at `robot_position`, if any.
    pub fn load_next_chunk(&mut self, robot_position: Vec2<f32>) -> Option<Model> {
        let is_first = !self.has_started;
        if !is_first && (robot_position - self.last_chunk_position).length() < CHUNK_SPACING {
            return None;
        }
        self.last_chunk_position = robot_position;
        // The rest of the floor's half side covers `CHUNK_SPACING` and the longest step, which is 10 m.
        let needs_floor =
            is_first || (robot_position - self.last_floor_position).length() > 0.3 * sdf::FLOOR_SIZE;
        if needs_floor {
            self.last_floor_position = robot_position;
        }
        let mut obstacles = std::mem::take(&mut self.scene.obstacles);
        if let Some(floorplan) = &self.scene.floorplan {
            let nearby_walls =
                floorplan.find_wall_indices_near(robot_position, self.load_radius + CHUNK_SPACING);
            obstacles.extend(
                nearby_walls
                    .filter(|&wall| self.loaded_walls.insert(wall))
                    .map(|wall| floorplan.get_wall(wall)),
            );
        }
        (needs_floor || !obstacles.is_empty()).then(|| {
            self.has_started = true;
            let floor = needs_floor.then(|| build_floor_part(robot_position));
            let parts = floor.into_iter().chain(obstacles.iter().map(build_obstacle_part)).collect();
            Model { shapes: parts, ..Model::new(&build_templates(self.has_visuals)) }
        })
    }
}

/// The floor, a unit box and a unit cylinder. All scenery consists of scaled copies of these templates.
fn build_templates(has_visuals: bool) -> String {
    let build_unit_obstacle =
        |shape| Obstacle { shape, position: [0.0; 2], yaw: 0.0, height: 1.0, clearance: 0.0 };
    let shapes = [Shape::Box { size: [1.0; 2] }, Shape::Cylinder { radius: 1.0 }];
    sdf::format_scenery([0.0; 2], &shapes.map(build_unit_obstacle), has_visuals)
}

fn build_floor_part(robot_position: Vec2<f32>) -> ShapeInstance {
    ShapeInstance {
        template_index: 0,
        scale: [1.0; 3],
        pose: Transform::from_planar_pose(robot_position.into(), 0.0),
    }
}

fn build_obstacle_part(obstacle: &Obstacle<f32>) -> ShapeInstance {
    let (pattern, [length, width]) = match obstacle.shape {
        Shape::Box { size } => (1, size),
        Shape::Cylinder { radius } => (2, [radius; 2]),
    };
    let height = sdf::compute_obstacle_height(obstacle);
    let mut transform = Transform::from_planar_pose(obstacle.position, obstacle.yaw);
    // A part is scaled about its centre.
    transform.0[2] = (f64::from(height) - 1.0) / 2.0;
    ShapeInstance { template_index: pattern, scale: [length, width, height].map(f64::from), pose: transform }
}
