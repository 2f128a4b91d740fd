//! Formats a scene and the robot as SDF. Only numbers from a user's file are inserted, never text.

use crate::gazebo::sdf::{Physics, format_world};
use crate::mobile::robot::Body;
use crate::mobile::world::{Light, Obstacle, Scene, Shape, Start};

/// Rays need the collision detector `bullet`.
pub const PHYSICS: Physics = Physics { time_step: 0.01, collision_detector: "bullet" };

pub const BASE_LINK: &str = "base_link";
pub const BODY: &str = "body";
pub const WHEEL_JOINTS: [&str; 2] = ["left_wheel_joint", "right_wheel_joint"];

/// The wheels are spheres, which roll more evenly than cylinders. They protrude from the body, so they are set to
/// collide only with the floor.
pub const WHEEL_RADIUS: f32 = 0.029;
/// The foot-bot's mass. It has little effect, because the wheels are velocity-controlled.
const MASS: f32 = 1.68;
const WHEEL_MASS: f32 = 0.04;
const WHEEL_SURFACE: &str = "<surface><contact><collide_bitmask>1</collide_bitmask></contact></surface>";
const OBSTACLE_SURFACE: &str = "<surface><contact><collide_bitmask>2</collide_bitmask></contact></surface>";

const CASTER_RADIUS: f32 = 0.014;
/// The casters hover just off the floor, which leaves the weight on the wheels.
const CASTER_LIFT: f32 = 0.0005;
const CASTER_SURFACE: &str = "<surface><friction><ode><mu>0</mu><mu2>0</mu2></ode></friction>\
    <contact><collide_bitmask>1</collide_bitmask></contact></surface>";

const GROUND_CLEARANCE: f32 = 0.01;
/// This is also the minimum height of an obstacle, because in a planar world every obstacle can be detected and hit.
const ROBOT_HEIGHT: f32 = 0.1;
/// The rays pass above the wheels.
pub const RAY_HEIGHT: f32 = 0.07;
/// The centre of mass is low, so that the robot does not tip when it accelerates.
const CENTER_OF_MASS_HEIGHT: f32 = 0.015;
/// The wheels start slightly inside the floor. Wheels that only just touched the floor would fall at first.
const START_HEIGHT: f32 = -0.0001;

/// The side length of a floor tile. Contacts with an infinite plane are less accurate.
pub const FLOOR_SIZE: f32 = 64.0;

/// A whole world that `gz sim` opens.
pub fn format_standalone_world(scene: &Scene, body: &Body) -> String {
    let walls = scene.floorplan.iter().flat_map(|floorplan| floorplan.walls());
    let obstacles: Vec<_> = scene.obstacles.iter().copied().chain(walls).collect();
    let lights = scene.lights.iter().enumerate().map(format_light);
    let models = [format_scenery(scene.start.at, &obstacles, true), format_robot(&scene.start, body)];
    format_world(PHYSICS, &models.into_iter().chain(lights).collect::<String>())
}

pub fn compute_obstacle_height(obstacle: &Obstacle<f32>) -> f32 {
    obstacle.height.max(ROBOT_HEIGHT)
}

/// A static model: a floor tile centred on `[x, y]`, then the obstacles. The model loads faster without visuals.
pub fn format_scenery([x, y]: [f32; 2], obstacles: &[Obstacle<f32>], has_visuals: bool) -> String {
    let select_color = |color| has_visuals.then_some(color);
    let format_obstacle = |(index, obstacle): (usize, &Obstacle<f32>)| {
        let (&Obstacle { shape, position: [x, y], yaw, .. }, height) =
            (obstacle, compute_obstacle_height(obstacle));
        let geometry = match shape {
            Shape::Box { size: [length, width] } => format_box(length, width, height),
            Shape::Cylinder { radius } => format_cylinder(radius, height),
        };
        format_shape(
            &format!("obstacle_{index}"),
            [x, y, height / 2.0, yaw],
            &geometry,
            select_color("0.4 0.4 0.45"),
            OBSTACLE_SURFACE,
        )
    };
    let obstacles: String = obstacles.iter().enumerate().map(format_obstacle).collect();
    let floor_geometry = format_box(FLOOR_SIZE, FLOOR_SIZE, 1.0);
    let floor = format_shape("floor", [x, y, -0.5, 0.0], &floor_geometry, select_color("0.9 0.9 0.9"), "");
    format!(
        r#"
    <model name="scenery">
      <static>true</static>
      <link name="scenery">{floor}{obstacles}
      </link>
    </model>"#
    )
}

fn format_light((index, &Light { at: [x, y], height, .. }): (usize, &Light<f32>)) -> String {
    format!(
        r#"
    <light name="light_{index}" type="point">
      <pose>{x} {y} {height} 0 0 0</pose>
      <diffuse>1 0.95 0.8 1</diffuse>
      <attenuation><range>30</range><linear>0.1</linear></attenuation>
    </light>"#
    )
}

pub fn format_robot(&Start { at: [x, y], yaw }: &Start<f32>, &Body { radius, axle, .. }: &Body) -> String {
    let body_height = ROBOT_HEIGHT - GROUND_CLEARANCE;
    let body_center = [0.0, 0.0, GROUND_CLEARANCE + body_height / 2.0, 0.0];
    let body =
        format_shape(BODY, body_center, &format_cylinder(radius, body_height), Some("0.1 0.4 0.8"), "");
    let format_caster = |name, x| {
        let center = [x, 0.0, CASTER_RADIUS + CASTER_LIFT, 0.0];
        format_shape(name, center, &format_sphere(CASTER_RADIUS), Some("0.1 0.1 0.1"), CASTER_SURFACE)
    };
    let casters = format_caster("front_caster", axle / 2.0) + &format_caster("rear_caster", -axle / 2.0);
    let mass = MASS - 2.0 * WHEEL_MASS;
    let yaw_inertia = mass * radius * radius / 2.0;
    let tilt_inertia = yaw_inertia / 2.0 + mass * body_height * body_height / 12.0;
    let inertial = format_inertial(mass, CENTER_OF_MASS_HEIGHT, tilt_inertia, yaw_inertia);
    let wheels = format_wheel(WHEEL_JOINTS[0], axle / 2.0) + &format_wheel(WHEEL_JOINTS[1], -axle / 2.0);
    format!(
        r#"
    <model name="robot">
      <pose>{x} {y} {START_HEIGHT} 0 0 {yaw}</pose>
      <link name="{BASE_LINK}">{inertial}{body}{casters}
      </link>{wheels}
    </model>"#
    )
}

fn format_wheel(joint: &str, y: f32) -> String {
    let link = joint.trim_end_matches("_joint");
    let moment = 0.4 * WHEEL_MASS * WHEEL_RADIUS * WHEEL_RADIUS;
    let inertial = format_inertial(WHEEL_MASS, 0.0, moment, moment);
    let tire =
        format_shape("tyre", [0.0; 4], &format_sphere(WHEEL_RADIUS), Some("0.1 0.1 0.1"), WHEEL_SURFACE);
    format!(
        r#"
      <link name="{link}">
        <pose>0 {y} {WHEEL_RADIUS} 0 0 0</pose>{inertial}{tire}
      </link>
      <joint name="{joint}" type="revolute">
        <parent>{BASE_LINK}</parent>
        <child>{link}</child>
        <axis><xyz>0 1 0</xyz></axis>
      </joint>"#
    )
}

fn format_inertial(mass: f32, height: f32, tilt_inertia: f32, yaw_inertia: f32) -> String {
    format!(
        r"
        <inertial>
          <pose>0 0 {height} 0 0 0</pose>
          <mass>{mass}</mass>
          <inertia><ixx>{tilt_inertia}</ixx><iyy>{tilt_inertia}</iyy><izz>{yaw_inertia}</izz></inertia>
        </inertial>"
    )
}

/// A collision element, and also a visual element if there is a `color`.
fn format_shape(
    name: &str,
    [x, y, z, yaw]: [f32; 4],
    geometry: &str,
    color: Option<&str>,
    surface: &str,
) -> String {
    let shape = format!("<pose>{x} {y} {z} 0 0 {yaw}</pose><geometry>{geometry}</geometry>");
    let visual = color.map_or_else(String::new, |color| {
        let material =
            format!("<material><ambient>{color} 1</ambient><diffuse>{color} 1</diffuse></material>");
        format!("\n        <visual name=\"{name}_visual\">{shape}{material}</visual>")
    });
    format!("\n        <collision name=\"{name}\">{shape}{surface}</collision>{visual}")
}

fn format_cylinder(radius: f32, height: f32) -> String {
    format!("<cylinder><radius>{radius}</radius><length>{height}</length></cylinder>")
}

fn format_box(length: f32, width: f32, height: f32) -> String {
    format!("<box><size>{length} {width} {height}</size></box>")
}

fn format_sphere(radius: f32) -> String {
    format!("<sphere><radius>{radius}</radius></sphere>")
}
