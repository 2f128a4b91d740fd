//! An arm and its cell as SDF. Links and joints are named by index, so no text from a URDF reaches the SDF. Each
//! joint's angle is 0 in the home pose.

use nalgebra::{Matrix3, Rotation3, UnitQuaternion, Vector3};

use crate::arm::robot::{
    ArmReadings, ArmWorkcell, CUP_WIDTH, Capsule, ControlMode, FixedObstacle, Joint, Posture,
};
use crate::gazebo::{Model, ShapeInstance, Transform};
use crate::lanes::{Frame, Vec3};

pub const PHYSICS_STEP: f32 = 0.005;
pub const CUP: &str = "cup";
pub const CUBE: &str = "cube";
pub const CUBE_LINK: &str = "cube_link";

const SERVO_LIMIT_MARGIN: f32 = 100.0;
/// DART needs every link to have an inertia, which the servo modes do not require of a URDF.
const MIN_MASS: f32 = 0.01;
const MIN_MOMENT: f32 = 1e-4;

pub fn format_joint_name(index: usize) -> String {
    format!("joint_{}", index + 1)
}

/// Link 0 is the base.
pub fn format_link_name(index: usize) -> String {
    format!("link_{index}")
}

pub fn build_models(workcell: &ArmWorkcell, readings: &ArmReadings<f32>) -> Vec<Model> {
    let ArmWorkcell { cell, .. } = workcell;
    let table = format_box(
        "table",
        &Frame::from_position(Vec3([0.0, 0.0, -0.05])),
        Vec3([2.0, 2.0, 0.05]),
        "0.8 0.7 0.5",
        workcell,
    );
    let format_side = |(index, (offset, half_size))| {
        format_box(
            &format!("block_{index}"),
            &Frame::from_position(offset),
            half_size,
            "0.2 0.2 0.25",
            workcell,
        )
    };
    let block: String = cell.compute_block_sides().into_iter().enumerate().map(format_side).collect();
    let static_model =
        format!(r#"<model name="cell"><static>true</static><link name="cell">{table}{block}</link></model>"#);

    let shape = format_box(CUBE, &Frame::IDENTITY, Vec3([cell.cube / 2.0; 3]), "1 1 1", workcell);
    let inertial =
        format_inertial(cell.cube_mass, &Frame::IDENTITY, [cell.cube_mass * cell.cube * cell.cube / 6.0; 3]);
    let cube =
        format!(r#"<model name="cube_model"><link name="{CUBE_LINK}">{inertial}{shape}</link></model>"#);

    let poses = [Frame::IDENTITY]
        .into_iter()
        .chain(cell.compute_block_sides().map(|_| Frame::from_position(readings.block)));
    let build_part = |(pattern, frame)| ShapeInstance {
        template_index: pattern,
        scale: [1.0; 3],
        pose: to_transform(&frame),
    };
    let parts = (0..).zip(poses).map(build_part).collect();
    vec![
        Model { shapes: parts, ..Model::new(&static_model) },
        Model { pose: to_transform(&readings.cube), ..Model::new(&cube) },
        Model::new(&format_arm(workcell)),
    ]
}

fn format_arm(workcell: &ArmWorkcell) -> String {
    let ArmWorkcell { chain, home, .. } = workcell;
    let posture = Posture::new(chain, home);
    let format_visuals = |link| {
        chain
            .capsules
            .iter()
            .enumerate()
            .filter(|(_, capsule)| capsule.link == link)
            .map(format_capsule)
            .collect::<String>()
    };
    let mut text = format!(
        r#"<model name="arm"><link name="link_0">{}</link>
        <joint name="mount" type="fixed"><parent>world</parent><child>link_0</child></joint>"#,
        format_visuals(0) + &chain.obstacles.iter().enumerate().map(format_obstacle).collect::<String>()
    );
    for (index, joint) in chain.joints.iter().enumerate() {
        let Joint { max_speed: speed, damping, friction, principal_axes: [x, y, _], .. } = *joint;
        let mass = if joint.mass > 0.0 { joint.mass } else { MIN_MASS };
        let moments = correct_moments(joint.moments);
        let effort = if joint.max_torque.is_finite() { joint.max_torque } else { -1.0 };
        let mut contents =
            format_inertial(mass, &Frame { axes: [x, y, x.cross(y)], at: joint.center_of_mass }, moments)
                + &format_visuals(index + 1);
        if index + 1 == chain.joints.len() {
            let center = Frame {
                at: chain.cup.transform_point(Vec3([0.0, 0.0, -chain.cup_length / 2.0])),
                ..chain.cup
            };
            contents += &format_box(
                CUP,
                &center,
                Vec3([CUP_WIDTH, CUP_WIDTH, chain.cup_length]).scale_by(0.5),
                "0.1 0.1 0.1",
                workcell,
            );
        }
        let (name, parent, child) =
            (format_joint_name(index), format_link_name(index), format_link_name(index + 1));
        // In DART, a joint under a velocity command never leaves a limit once it reaches it. The limits are therefore
        // widened here, and the servos enforce them.
        let margin = if workcell.mode == ControlMode::JointTorque { 0.0 } else { SERVO_LIMIT_MARGIN };
        let (lower, upper) = (joint.low - home[index] - margin, joint.high - home[index] + margin);
        let (speed, link_pose) = (speed + margin, format_pose(&posture.links[index]));
        text += &format!(
            r#"
        <link name="{child}">{link_pose}{contents}</link>
        <joint name="{name}" type="revolute"><parent>{parent}</parent><child>{child}</child>
          <axis><xyz>0 0 1</xyz><dynamics><damping>{damping}</damping><friction>{friction}</friction></dynamics>
            <limit><lower>{lower}</lower><upper>{upper}</upper><velocity>{speed}</velocity><effort>{effort}</effort></limit>
          </axis>
        </joint>"#
        );
    }
    text + "</model>"
}

/// SDF rejects moments that are not positive or that violate the triangle inequality.
fn correct_moments(moments: [f32; 3]) -> [f32; 3] {
    let moments = moments.map(|moment| if moment > 0.0 { moment } else { MIN_MOMENT });
    let excess = 2.0 * moments.into_iter().fold(0.0, f32::max) - moments.iter().sum::<f32>();
    moments.map(|moment| moment + 1.01 * excess.max(0.0))
}

/// An obstacle has only a visual, as a link does, because the first contact with it ends the episode.
fn format_obstacle((index, FixedObstacle { solid, .. }): (usize, &FixedObstacle)) -> String {
    let ([x, y, z], margin) = (solid.half_size.scale_by(2.0).0.map(|size| size.max(1e-3)), solid.margin);
    let geometry = match solid.is_cylinder {
        false => format!("<box><size>{x} {y} {z}</size></box>"),
        true if margin > 0.0 => format!("<capsule><radius>{margin}</radius><length>{z}</length></capsule>"),
        true => format!("<cylinder><radius>{}</radius><length>{z}</length></cylinder>", x / 2.0),
    };
    format_visual(
        &format!("obstacle_{index}"),
        &format!("{}<geometry>{geometry}</geometry>", format_pose(&solid.frame)),
        "0.6 0.6 0.6",
    )
}

fn to_transform(Frame { axes, at }: &Frame) -> Transform {
    let matrix = Matrix3::from_fn(|row, column| f64::from(axes[column].0[row]));
    Transform::new(at.0, UnitQuaternion::from_rotation_matrix(&Rotation3::from_matrix_unchecked(matrix)))
}

fn format_pose(frame: &Frame) -> String {
    format_transform(to_transform(frame))
}

fn format_transform(Transform([x, y, z, i, j, k, w]): Transform) -> String {
    format!(r#"<pose rotation_format="quat_xyzw">{x} {y} {z} {i} {j} {k} {w}</pose>"#)
}

fn format_inertial(mass: f32, frame: &Frame, [ixx, iyy, izz]: [f32; 3]) -> String {
    let inertia = format!("<inertia><ixx>{ixx}</ixx><iyy>{iyy}</iyy><izz>{izz}</izz></inertia>");
    format!("<inertial>{}<mass>{mass}</mass>{inertia}</inertial>", format_pose(frame))
}

fn format_box(name: &str, frame: &Frame, half_size: Vec3, color: &str, workcell: &ArmWorkcell) -> String {
    let ([x, y, z], friction) = (half_size.scale_by(2.0).0, workcell.cell.friction);
    let shape = format!("{}<geometry><box><size>{x} {y} {z}</size></box></geometry>", format_pose(frame));
    let surface = format!(
        "<surface><friction><ode><mu>{friction}</mu><mu2>{friction}</mu2></ode></friction></surface>"
    );
    format!(r#"<collision name="{name}">{shape}{surface}</collision>"#) + &format_visual(name, &shape, color)
}

/// A link has only a visual. Its first contact ends the episode, so it needs no collision shape.
fn format_capsule((index, &Capsule { ends: [from, to], radius, .. }): (usize, &Capsule)) -> String {
    let rotation = UnitQuaternion::rotation_between(&Vector3::z(), &Vector3::from((to - from).0).cast())
        .unwrap_or_default();
    let (pose_element, length) = (
        format_transform(Transform::new((from + to).scale_by(0.5).0, rotation)),
        (to - from).length().max(1e-3),
    );
    let shape = format!(
        "{pose_element}<geometry><capsule><radius>{radius}</radius><length>{length}</length></capsule></geometry>"
    );
    format_visual(&format!("capsule_{index}"), &shape, "1 0.5 0.1")
}

fn format_visual(name: &str, shape: &str, color: &str) -> String {
    format!(
        r#"<visual name="{name}_visual">{shape}<material><ambient>{color} 1</ambient><diffuse>{color} 1</diffuse></material></visual>"#
    )
}
