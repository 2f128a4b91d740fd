use std::fmt::Debug;

use esmac::arm::robot::ArmFile;
use esmac::common::{Source, yaml};
use esmac::episode::{Coordinate, Quantity};
use esmac::mobile::robot::{Drive, ProximityConfig, Robot, SensorCoverage, SensorResponse};
use esmac::mobile::world::{
    FloorChoice, FloorKeyword, Light, MapFile, Obstacle, Shape, Spacing, Start, World,
};
use esmac::run::registry::AnyRobot;
use proptest::array::{uniform2, uniform3, uniform4};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{generate_name, generate_number};
use crate::support::build_proptest_config;

fn assert_yaml_round_trip<T: Serialize + DeserializeOwned + PartialEq + Debug>(original: &T) {
    let text = yaml::to_text(original);
    let read: T = yaml::parse(&text).expect(&text);
    assert_eq!((&read, yaml::to_text(&read)), (original, text));
}

fn generate_quantity() -> impl Strategy<Value = Quantity> {
    let range = uniform2(generate_number(1e3)).prop_map(|[a, b]| Quantity { low: a.min(b), high: a.max(b) });
    prop_oneof![generate_number(1e3).prop_map(Quantity::fixed), range]
}

fn generate_start() -> impl Strategy<Value = Start> {
    (uniform2(generate_quantity()), generate_quantity()).prop_map(|(at, yaw)| Start { at, yaw })
}

fn generate_position() -> impl Strategy<Value = [Coordinate; 2]> {
    uniform2(
        (-1e7..1e7, prop_oneof![Just(0.0), 0.0..10.0])
            .prop_map(|(low, width): (f64, f64)| Quantity { low, high: low + width }),
    )
}

fn generate_world() -> impl Strategy<Value = World> {
    let shape = prop_oneof![
        uniform2(generate_quantity()).prop_map(|size| Shape::Box { size }),
        generate_quantity().prop_map(|radius| Shape::Cylinder { radius }),
    ];
    let obstacle =
        (shape, generate_position(), generate_quantity(), generate_quantity(), generate_number(1e3))
            .prop_map(|(shape, at, yaw, height, clearance)| Obstacle {
                shape,
                position: at,
                yaw,
                height,
                clearance,
            });
    let light = (generate_position(), uniform2(generate_quantity()))
        .prop_map(|(at, [height, intensity])| Light { at, height, intensity });
    let spacing = uniform4(generate_number(100.0)).prop_map(
        |[between_lights, light_to_start, min_length, max_length]| Spacing {
            between_lights,
            light_to_start,
            path_to_goal: [min_length, max_length],
        },
    );
    let map = (generate_name(), generate_number(10.0), uniform3(-1e7..1e7)).prop_map(
        |(image, resolution, origin)| Source::Inline(MapFile::from_embedded_image(image, resolution, origin)),
    );
    let start = (generate_position(), generate_quantity()).prop_map(|(at, yaw)| Start { at, yaw });
    let floor = prop_oneof![
        Just(FloorChoice::Keyword(FloorKeyword::All)),
        vec(uniform2(-1e7..1e7), 1..3).prop_map(FloorChoice::Points)
    ];
    (
        generate_name(),
        option::of(map),
        option::of(floor),
        vec(obstacle, 0..4),
        vec(light, 0..3),
        option::of(start),
        spacing,
    )
        .prop_map(|(name, map, floor, obstacles, lights, start, spacing)| World {
            name,
            map,
            floor,
            obstacles,
            lights,
            start,
            spacing,
            ..World::default()
        })
}

prop_compose! {
    fn generate_proximity()(
        [sensors, beams] in uniform2(1..=1440_usize),
        covers in select(&[SensorCoverage::Sectors, SensorCoverage::Rays][..]),
        response in select(&[SensorResponse::Linear, SensorResponse::Exponential][..]),
        [spacing, first_angle] in uniform2(option::of(generate_number(6.0))),
        reach in generate_number(100.0),
        [rate, min_range, max_range] in uniform3(generate_quantity()),
        mount in generate_start(),
    ) -> ProximityConfig {
        ProximityConfig { sensors, covers, spacing, first_angle, response, reach, rate, min_range, max_range, mount, beams }
    }
}

prop_compose! {
    fn generate_wheeled_robot()(
        name in generate_name(),
        [radius, axle, max_speed, latency] in uniform4(generate_quantity()),
        [max_turn_rate, max_acceleration] in uniform2(option::of(generate_quantity())),
        drive in select(&[Drive::Arcs, Drive::Argos][..]),
        proximity in generate_proximity(),
        light_sensors in 2..=1440_usize,
    ) -> Robot {
        let format = yaml::FormatVersion;
        Robot { format, name, radius, axle, max_speed, max_turn_rate, max_acceleration, latency, drive, proximity, light_sensors }
    }
}

prop_compose! {
    fn generate_arm()(
        name in generate_name(),
        lines in vec(generate_name(), 0..5),
        tool in option::of(generate_name()),
        [cup_length, link_radius] in uniform2(generate_number(1.0)),
    ) -> ArmFile {
        ArmFile { format: yaml::FormatVersion, name, urdf: lines.join("\n"), tool, cup_length, link_radius }
    }
}

proptest! {
    #![proptest_config(build_proptest_config())]

    #[test]
    fn world_round_trips(world in generate_world()) {
        assert_yaml_round_trip(&world);
    }

    #[test]
    fn robot_round_trips(
        robot in prop_oneof![
            generate_wheeled_robot().prop_map(AnyRobot::Wheeled),
            generate_arm().prop_map(AnyRobot::Arm),
        ],
    ) {
        assert_yaml_round_trip(&robot);
    }

    #[test]
    fn random_yaml_parses_or_gives_input_error(
        text in r#"([-:,?#|>'"\\\[\]{}!% \t\n]|&a|&b|\*a|\*b|: |- |---|lights|at|1|é|\u{feff}){0,24}"#,
    ) {
        prop_assert_eq!(yaml::parse::<World>(&text).err().map_or(2, |error| error.get_exit_status()), 2);
    }
}
