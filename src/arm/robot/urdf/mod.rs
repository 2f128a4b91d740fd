//! Builds a chain from a URDF. The arm's joints are the moving joints between the root and the tool link.
//! Every other joint is locked, so the links form one rigid body for the base and one for each joint.

mod ends;
mod joint;
mod shapes;
mod tree;
mod xml;

use std::f64::consts::PI;

use nalgebra::{Isometry3, UnitQuaternion, Vector3};

use self::joint::BodyInertia;
use self::shapes::ShapeReader;
use self::tree::{KinematicTree, TreeJoint};
use super::{ArmFile, Chain, Joint, MAX_JOINTS};
use crate::common::{Error, ErrorContext, Result, check};
use crate::lanes::{Frame, Vec3};

#[derive(Clone, Copy)]
struct LinkPlacement {
    /// Body 0 is the base, and body 1 is the body that the first joint moves.
    body: usize,
    /// The link's pose in the body's frame.
    pose: Isometry3<f64>,
    /// Whether a locked joint, such as a finger's, lies between the link and the arm.
    is_past_locked_joint: bool,
}

impl Chain {
    /// Reads no file: `file.urdf` must hold the URDF's text.
    pub fn new(file: &ArmFile) -> Result<Self> {
        check::in_range("`cup_length`", file.cup_length, 0.005..=1.0)?;
        check::in_range("`link_radius`", file.link_radius, 0.001..=0.5)?;
        let robot = xml::parse_robot(&file.urdf)?;
        let tree = KinematicTree::new(&robot)?;
        let named_tool = ends::find_named_tool(&tree, file.tool.as_deref())?;
        let path = tree.find_path(named_tool.map_or_else(|| ends::find_last_link(&tree), Ok)?);
        let arm_joints: Vec<_> =
            tree.list_joints().filter(|(index, joint)| joint.is_moving() && path.contains(index)).collect();
        let end_name = tree.links[path[path.len() - 1]].name;
        check::in_range(
            format_args!("the number of moving joints up to link `{end_name}`"),
            arm_joints.len(),
            1..=MAX_JOINTS,
        )?;

        let (base_index, base_pose) = ends::find_base(&tree, &tree.find_path(arm_joints[0].1.parent_index));
        let (placements, origins) = compute_link_placements(&tree, &arm_joints, &base_pose)?;
        let mount = ends::Flange::new(&tree, &placements, &origins);
        let (tool_index, flange) = match named_tool {
            Some(index) if file.tool.is_some() => (index, placements[index].pose),
            Some(index) => (index, mount.align_tool0(&placements[index].pose)),
            None => mount.select_tool(),
        };
        check::in_range(
            "the distance from the last joint to the tool link",
            flange.translation.vector.norm(),
            0.0..=10.0,
        )?;

        let mut inertias = vec![BodyInertia::default(); origins.len()];
        for (link, placement) in
            tree.links.iter().zip(&placements).filter(|(_, placement)| placement.body > 0)
        {
            inertias[placement.body - 1].add_link(link, &placement.pose)?;
        }
        let mut joints = Vec::new();
        for ((&(index, joint), origin), inertia) in arm_joints.iter().zip(&origins).zip(&inertias) {
            let result = joint::read_joint(&robot, joint, tree.links[index].name, origin, inertia);
            joints.push(result.add_context(format_args!("joint `{}`", joint.name))?);
        }
        let mut arm_path = tree.find_path(tool_index);
        arm_path.retain(|&index| index >= base_index && (index > 0 || tree.links[0].name != "world"));
        let (capsules, obstacles) = ShapeReader {
            file,
            tree: &tree,
            placements: &placements,
            arm_path: &arm_path,
            origins: &origins,
            flange,
        }
        .read_shapes()?;
        Ok(Self {
            joints,
            cup: to_frame(&(flange * Isometry3::translation(0.0, 0.0, file.cup_length.into()))),
            cup_length: file.cup_length,
            base_link: tree.links[base_index].name.to_owned(),
            tool_link: tree.links[tool_index].name.to_owned(),
            tool_error: file
                .tool
                .as_ref()
                .and_then(|tool| mount.describe_sideways_tool(&tree, tool, &flange)),
            capsules,
            obstacles,
        })
    }

    /// Checks what the mode `joint-torque` needs beyond kinematics.
    pub fn check_dynamics(&self) -> Result<()> {
        for Joint { name, link, max_torque: torque, mass, moments, acceleration_limit, .. } in &self.joints {
            if !(1e-3..=1e6).contains(torque) {
                return Err(Error::Input(format!(
                    "joint `{name}` needs an `effort` from 0.001 to 1000000 in its <limit>"
                )));
            }
            if !(*mass > 0.0 && moments.iter().all(|&moment| moment > 0.0)) {
                return Err(Error::Input(format!(
                    "link `{link}` needs an <inertial> with a mass and moments above 0"
                )));
            }
            // Drake's attribute limits planned trajectories, and this mode plans none.
            if let Some(limit) = acceleration_limit.filter(|limit| !limit.attribute.starts_with("drake:")) {
                return Err(Error::Input(format!(
                    "torque commands cannot respect the `{}` in the <limit> of joint `{name}`. Remove that \
                     attribute, or use another `mode`",
                    limit.attribute
                )));
            }
        }
        Ok(())
    }
}

/// Returns each link's placement, and each arm joint's pose in the body before it, with its axis as z.
fn compute_link_placements(
    tree: &KinematicTree,
    arm_joints: &[(usize, &TreeJoint)],
    base_pose: &Isometry3<f64>,
) -> Result<(Vec<LinkPlacement>, Vec<Isometry3<f64>>)> {
    let mut placements =
        vec![LinkPlacement { body: 0, pose: base_pose.inverse(), is_past_locked_joint: false }];
    let mut origins = Vec::new();
    for (index, joint) in tree.list_joints() {
        let parent = placements[joint.parent_index];
        let pose = parent.pose * joint.origin;
        let mut compute_placement = || {
            if !joint.is_moving() {
                return Ok(LinkPlacement { pose, ..parent });
            }
            if arm_joints.iter().all(|&(arm_index, _)| arm_index != index) {
                check_independent(tree, index, joint, arm_joints)?;
                let pose = pose * joint::read_locked_transform(tree, joint)?;
                return Ok(LinkPlacement { pose, is_past_locked_joint: true, ..parent });
            }
            joint::check_arm_joint(joint)?;
            let rotation = rotate_z_onto(&joint::read_axis(joint)?);
            origins.push(pose * rotation);
            Ok(LinkPlacement {
                body: origins.len(),
                pose: Isometry3::identity() * rotation.inverse(),
                ..parent
            })
        };
        let placement: Result<_> = compute_placement();
        placements.push(placement.add_context(format_args!("joint `{}`", joint.name))?);
    }
    Ok((placements, origins))
}

/// Rejects a side branch with a mass or a shape that moves with the arm, since it cannot be locked.
fn check_independent(
    tree: &KinematicTree,
    link_index: usize,
    joint: &TreeJoint,
    arm_joints: &[(usize, &TreeJoint)],
) -> Result<()> {
    let Some((_, source)) = arm_joints.iter().find(|(_, source)| Some(source.name) == joint.mimicked_joint)
    else {
        return Ok(());
    };
    let has_effect = |index: usize| {
        tree.links[index]
            .element
            .children
            .iter()
            .any(|child| ["inertial", "collision"].contains(&child.name.as_str()))
            && tree.find_path(index).contains(&link_index)
    };
    if !(link_index..tree.links.len()).any(has_effect) {
        return Ok(());
    }
    Err(Error::Input(format!(
        "it has a <mimic> of the arm's joint `{}`, but a side branch cannot move with the arm. Make it `fixed`",
        source.name
    )))
}

fn rotate_z_onto(direction: &Vector3<f64>) -> UnitQuaternion<f64> {
    UnitQuaternion::rotation_between(&Vector3::z(), direction)
        .unwrap_or_else(|| UnitQuaternion::from_axis_angle(&Vector3::x_axis(), PI))
}

/// The values are rounded, so that machines whose sines differ in the last bit still agree.
fn to_vec3(vector: Vector3<f64>) -> Vec3 {
    Vec3([0, 1, 2].map(|axis| ((vector[axis] * 1e9).round() / 1e9) as f32 + 0.0))
}

fn to_frame(pose: &Isometry3<f64>) -> Frame {
    Frame {
        axes: [0, 1, 2].map(|axis| to_vec3(pose.rotation * Vector3::ith(axis, 1.0))),
        at: to_vec3(pose.translation.vector),
    }
}
