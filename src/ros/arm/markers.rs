//! An arm and its cell in RViz.

use r2r::geometry_msgs::msg::{Pose, Quaternion};
use r2r::visualization_msgs::msg::Marker;

use crate::arm::ArmEnvironment;
use crate::arm::cell::Placement;
use crate::arm::robot::{ArmReadings, ArmWorkcell, CUP_WIDTH, ConvexSolid, Posture};
use crate::episode::{InitialConditions, Recording, Step};
use crate::lanes::Vec3;
use crate::ros::markers::{
    BLUE, EpisodeDrawing, GRAY, MAP_FRAME, PALE_GREEN, YELLOW, build_marker, build_pose,
};

pub fn draw_episode(
    ArmEnvironment { task, workcell }: &ArmEnvironment,
    recording: &Recording,
    conditions: &InitialConditions,
) -> EpisodeDrawing {
    let placements: &Vec<Placement> = conditions.get();
    let readings = task.build_initial_readings(0.0, workcell, placements);
    let locate_cup = |step: Step| {
        let cup = &step.pose[readings.joint_count..];
        build_pose([cup[0], cup[1]], cup[2], 0.0).position
    };
    EpisodeDrawing {
        surroundings: draw_cell(workcell, &readings, task.get_goal(&placements[0], 0)),
        path: recording.list_steps().map(locate_cup).collect(),
        path_width: 0.008,
    }
}

/// Draws the cell in the map frame, and each of the arm's links as a row of spheres.
pub fn draw_cell(workcell: &ArmWorkcell, readings: &ArmReadings<f32>, goal: Vec3) -> Vec<Marker> {
    let ArmWorkcell { chain, cell, .. } = workcell;
    let draw_cuboid = |namespace, Vec3([x, y, z]), half_size: Vec3, color| {
        build_marker(
            namespace,
            MAP_FRAME,
            Marker::CUBE as i32,
            build_pose([x, y], z, 0.0),
            half_size.scale_by(2.0).0,
            color,
        )
    };
    let posture = Posture::new(chain, &readings.angles);
    let draw_capsule = |[from, to]: [Vec3; 2], radius: f32| {
        let point = |index: u8| from + (to - from).scale_by(f32::from(index) / 8.0);
        let points = (0..=8).map(point).map(|Vec3([x, y, z])| build_pose([x, y], z, 0.0).position).collect();
        Marker {
            points,
            ..build_marker(
                "robot",
                MAP_FRAME,
                Marker::SPHERE_LIST as i32,
                build_pose([0.0; 2], 0.0, 0.0),
                [2.0 * radius; 3],
                BLUE,
            )
        }
    };
    let (cup, cube) = (
        [posture.cup.at, posture.cup.transform_point(Vec3([0.0, 0.0, -chain.cup_length]))],
        Vec3([cell.cube / 2.0; 3]),
    );
    (chain.capsules.iter().map(|capsule| draw_capsule(capsule.compute_segment(&posture), capsule.radius)))
        .chain([
            draw_capsule(cup, CUP_WIDTH / 2.0),
            draw_cuboid("cube", readings.cube.at, cube, YELLOW),
            draw_cuboid("goal", goal, cube, PALE_GREEN),
        ])
        .chain(chain.obstacles.iter().map(|obstacle| draw_solid(&obstacle.solid)))
        .chain(
            cell.compute_block_sides()
                .map(|(offset, half_size)| draw_cuboid("block", readings.block + offset, half_size, GRAY)),
        )
        .collect()
}

/// A solid that an arm's URDF fixes to its base.
fn draw_solid(solid: &ConvexSolid) -> Marker {
    let axes = solid.frame.axes.map(|axis| nalgebra::Vector3::from(axis.0).cast::<f64>());
    let [x, y, z, w] = nalgebra::UnitQuaternion::from_basis_unchecked(&axes).coords.into();
    let Vec3([center_x, center_y, center_z]) = solid.frame.at;
    let pose =
        Pose { orientation: Quaternion { x, y, z, w }, ..build_pose([center_x, center_y], center_z, 0.0) };
    let shape = if solid.is_cylinder { Marker::CYLINDER as i32 } else { Marker::CUBE as i32 };
    build_marker(
        "obstacles",
        MAP_FRAME,
        shape,
        pose,
        solid.half_size.0.map(|half| 2.0 * (half + solid.margin)),
        GRAY,
    )
}
