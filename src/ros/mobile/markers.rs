//! A wheeled robot's world in RViz.

use std::time::Duration;

use r2r::geometry_msgs::msg::Pose;
use r2r::nav_msgs::msg::{MapMetaData, OccupancyGrid};
use r2r::visualization_msgs::msg::Marker;

use crate::episode::{InitialConditions, Recording};
use crate::mobile::task::Zone;
use crate::mobile::world::{Grid, Obstacle, Scene, Shape};
use crate::mobile::{MobileConditions, MobileEnvironment};
use crate::ros::markers::{EpisodeDrawing, GRAY, MAP_FRAME, PALE_GREEN, YELLOW, build_marker, build_pose};
use crate::ros::node::build_header;

pub fn draw_episode(
    environment: &MobileEnvironment,
    recording: &Recording,
    conditions: &InitialConditions,
) -> EpisodeDrawing {
    EpisodeDrawing {
        surroundings: draw_scene(
            &conditions.get::<MobileConditions>().scenes[0],
            environment.task.get_zones(),
        ),
        path: recording
            .list_steps()
            .map(|step| build_pose([step.pose[0], step.pose[1]], 0.05, 0.0).position)
            .collect(),
        path_width: 0.05,
    }
}

pub fn draw_first_map(conditions: &InitialConditions) -> Option<OccupancyGrid> {
    conditions.get::<MobileConditions>().scenes[0]
        .floorplan
        .as_ref()
        .map(|floorplan| draw_grid(&floorplan.grid))
}

/// Draws everything in the scene except its map.
pub fn draw_scene(scene: &Scene, zones: &[Zone]) -> Vec<Marker> {
    let draw_obstacle = |&Obstacle { shape, position, yaw, height, .. }| {
        let (marker_type, [length, width]) = match shape {
            Shape::Box { size } => (Marker::CUBE as i32, size),
            Shape::Cylinder { radius } => (Marker::CYLINDER as i32, [2.0 * radius; 2]),
        };
        build_marker(
            "obstacles",
            MAP_FRAME,
            marker_type,
            build_pose(position, height / 2.0, yaw),
            [length, width, f32::max(height, 0.01)],
            GRAY,
        )
    };
    let draw_light = |position| {
        build_marker(
            "lights",
            MAP_FRAME,
            Marker::SPHERE as i32,
            build_pose(position, 0.1, 0.0),
            [0.2; 3],
            YELLOW,
        )
    };
    (scene.obstacles.iter().map(draw_obstacle))
        .chain(scene.lights.iter().map(|light| draw_light(light.at)))
        .chain(zones.iter().map(|&zone| {
            draw_disc("zones", MAP_FRAME, scene.localize(zone.at).into(), zone.radius, 0.01, PALE_GREEN)
        }))
        .collect()
}

pub fn draw_disc(
    namespace: &str,
    frame: &str,
    position: [f32; 2],
    radius: f32,
    height: f32,
    color: [f32; 4],
) -> Marker {
    build_marker(
        namespace,
        frame,
        Marker::CYLINDER as i32,
        build_pose(position, height / 2.0, 0.0),
        [2.0 * radius, 2.0 * radius, height],
        color,
    )
}

pub fn draw_grid(grid: &Grid) -> OccupancyGrid {
    OccupancyGrid {
        header: build_header(Duration::ZERO, MAP_FRAME),
        info: MapMetaData {
            resolution: grid.resolution,
            width: grid.width as u32,
            height: grid.height as u32,
            origin: build_pose(grid.origin.into(), 0.0, grid.yaw),
            ..MapMetaData::default()
        },
        data: grid.free.iter().map(|&is_free| if is_free { 0 } else { 100 }).collect(),
    }
}

/// Converts `pose` from a scene's frame to its world's frame. The frames differ on a map with a distant origin.
pub fn shift_pose(pose: &mut Pose, [x, y]: [f64; 2]) {
    (pose.position.x, pose.position.y) = (pose.position.x + x, pose.position.y + y);
}
