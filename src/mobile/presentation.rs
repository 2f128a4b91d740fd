//! How reports show a wheeled robot.

use std::f32::consts::TAU;

use serde_json::{Value, json};

use super::behavior::WheeledObserver;
use super::robot::Ring;
use super::world::{Light, Obstacle, Shape};
use super::{MobileConditions, MobileEnvironment};
use crate::controller::{Controller, InputGroup, Interface};
use crate::episode::behavior::BehaviorObserver;
use crate::episode::presentation::{InputLayout, InputRing, NextStep, Presentation, to_millimeters};
use crate::episode::{InitialConditions, Recording, Setup, Step};
use crate::lanes::Vec2;

/// A replay shows at most this many of a map's walls, nearest to the start first.
const MAX_WALLS: usize = 2000;
/// How far past the path a map is shown, in metres.
const MAP_MARGIN: f32 = 2.0;
const ROBOT_SVG: &str = r##"<circle r="20" fill="#e4e7eb"/><path d="M-24 -9h5v18h-5zM19 -9h5v18h-5zM0 -15l7 12h-14z" fill="#7b8794"/>"##;

impl Presentation for MobileEnvironment {
    fn describe_outputs(&self) -> Option<String> {
        Some(format!("An output of 1 is a wheel speed of {} m/s.", self.robot.max_speed.midpoint()))
    }

    fn observe_behavior<'a>(
        &'a self,
        controller: &'a Controller,
        setup: &'a Setup,
    ) -> Option<Box<dyn BehaviorObserver + 'a>> {
        Some(Box::new(WheeledObserver::new(self, controller, setup.sensor_interface())))
    }

    fn get_replay_script(&self) -> Option<&'static str> {
        Some(include_str!("replay.js"))
    }

    fn build_replay(&self, recording: &Recording, conditions: &InitialConditions) -> Value {
        let MobileConditions { scenes, bodies } = conditions.get();
        let (scene, start) = (&scenes[0], Vec2::from(scenes[0].start.at));
        let points = recording
            .list_steps()
            .map(|step| [step.pose[0], step.pose[1]])
            .chain(scene.lights.iter().map(|light| light.at));
        let max_distance = points.map(|point| (Vec2::from(point) - start).length()).fold(0.0, f32::max);
        let walls = scene.floorplan.iter().flat_map(|floorplan| {
            floorplan
                .find_wall_indices_near(start, 1.5 * max_distance + 2.0 * MAP_MARGIN)
                .take(MAX_WALLS)
                .map(|index| floorplan.get_wall(index))
        });
        let serialize_obstacle = |Obstacle { shape, position: [x, y], yaw, .. }| match shape {
            Shape::Box { size: [length, width] } => json!([
                to_millimeters(x),
                to_millimeters(y),
                to_millimeters(length),
                to_millimeters(width),
                to_degrees(yaw)
            ]),
            Shape::Cylinder { radius } => {
                json!([to_millimeters(x), to_millimeters(y), to_millimeters(radius)])
            }
        };
        let serialize_light =
            |(light, ring): (&Light<f32>, _)| json!({"at": light.at.map(to_millimeters), "name": ring});
        let zones = self.task.get_zones().iter().map(|zone| {
            let center = scene.localize(zone.at);
            [center.x, center.y, zone.radius].map(to_millimeters)
        });
        let serialize_pose = |(_, Step { pose, .. })| {
            json!([to_millimeters(pose[0]), to_millimeters(pose[1]), to_degrees(pose[2]).round() as i64])
        };
        json!({
            "period": bodies[0].period, "radius": to_millimeters(bodies[0].radius),
            "zones": zones.collect::<Vec<_>>(),
            "margin": to_millimeters(if scene.floorplan.is_some() { MAP_MARGIN } else { 0.3 }),
            "obstacles": scene.obstacles.iter().copied().map(serialize_obstacle).collect::<Vec<_>>(),
            "walls": walls.map(serialize_obstacle).collect::<Vec<_>>(),
            "lights": scene.lights.iter().zip(self.task.get_rules().rings).map(serialize_light).collect::<Vec<_>>(),
            "poses": recording.list_frames().map(serialize_pose).collect::<Vec<_>>(),
        })
    }

    fn lay_out_inputs(&self, sensor_interface: &Interface) -> InputLayout {
        let proximity = Ring::new(&self.robot);
        let build_ring = |group: InputGroup| {
            let locate_sensor = |sensor: usize| {
                let even_angle = (sensor as f32 + 0.5) * TAU / group.count as f32;
                let (sine, cosine) =
                    if group.first == 0 { proximity.compute_angle(sensor as f32) } else { even_angle }
                        .sin_cos();
                (group.first + sensor, [-sine, -cosine])
            };
            InputRing {
                name: sensor_interface.get_group_name(group).to_owned(),
                inputs: (0..group.count).map(locate_sensor).collect(),
            }
        };
        let groups =
            sensor_interface.list_groups().into_iter().filter(|group| group.first == 0 || group.count > 1);
        InputLayout { robot_svg: ROBOT_SVG, axes: &[], rings: groups.map(build_ring).collect() }
    }

    fn suggest_next_step(&self, setup: &Setup) -> NextStep {
        match setup.task().name {
            "phototaxis" => NextStep::Evaluate {
                condition: "in a world that it may not have seen",
                options: "--world scenario-5",
            },
            "go-to-goal" | "composed" => NextStep::Replay,
            _ => NextStep::BROKEN_SENSOR,
        }
    }
}

fn to_degrees(radians: f32) -> f64 {
    (10.0 * f64::from(radians).to_degrees()).round() / 10.0
}
