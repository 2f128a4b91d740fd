//! Finds the two ends of the arm in a URDF's tree: its base link and its tool link.

use nalgebra::{Isometry3, Vector3};

use super::tree::{KinematicTree, TreeJoint, contains_any};
use super::{LinkPlacement, rotate_z_onto};
use crate::common::{Error, ErrorContext, Result, check};

/// A smaller offset, in metres, counts as none.
pub const MIN_OFFSET: f64 = 1e-3;
/// Two unit vectors with a larger dot product count as parallel.
const PARALLEL_THRESHOLD: f64 = 0.999;
/// Two unit vectors with a smaller absolute dot product count as perpendicular.
const PERPENDICULAR_THRESHOLD: f64 = 0.05;
/// A link within this many metres of the flange's axis is a frame of the flange, and not the end of a bracket.
const MAX_AXIS_DISTANCE: f64 = 0.02;
const FINGER_WORDS: [&str; 5] = ["finger", "jaw", "knuckle", "claw", "thumb"];
const SENSOR_WORDS: [&str; 4] = ["camera", "optical", "lidar", "imu_"];
/// A link with one of these words in its name supports the arm, and is not its base.
const SUPPORT_WORDS: [&str; 7] = ["table", "desk", "bench", "workbench", "pedestal", "stand", "cart"];
/// A base that is tilted by up to this many radians, as by a calibration, stands on the table.
const MAX_BASE_TILT: f64 = 0.1;
const MAX_LISTED_LINKS: usize = 12;

/// The index of the link that `tool` names, or else of the only link named `tool0`, with any prefix.
pub fn find_named_tool(tree: &KinematicTree, tool: Option<&str>) -> Result<Option<usize>> {
    let names: Vec<&str> = tree.links.iter().map(|link| link.name).collect();
    if let Some(tool) = tool {
        return check::find_index("link", tool, &names).add_context("tool").map(Some);
    }
    let is_moved = |index| tree.find_path(index).iter().any(|&link| tree.links[link].has_moving_joint());
    let mut matches = (0..names.len()).filter(|&index| names[index].ends_with("tool0") && is_moved(index));
    let exact_match = matches.clone().find(|&index| names[index] == "tool0");
    Ok(exact_match.or(matches.next().filter(|_| matches.next().is_none())))
}

/// Follows the moving joints from the root up to a gripper. Returns the index of the last joint's child link.
pub fn find_last_link(tree: &KinematicTree) -> Result<usize> {
    // For each link: the maximum number of moving joints on a path that starts with its joint, and the first
    // link of its rigid body.
    let (mut depths, mut bodies) = (vec![0_usize; tree.links.len()], vec![0; tree.links.len()]);
    for (index, joint) in tree.list_joints().rev() {
        depths[index] += usize::from(joint.is_moving());
        depths[joint.parent_index] = depths[joint.parent_index].max(depths[index]);
    }
    for (index, joint) in tree.list_joints() {
        bodies[index] = if joint.is_moving() { index } else { bodies[joint.parent_index] };
    }
    let (mut last_index, mut joint_count) = (0, 0);
    loop {
        let mut branches: Vec<_> = (tree.list_joints())
            .filter(|(_, joint)| joint.is_moving() && bodies[joint.parent_index] == last_index)
            .filter(|&(index, joint)| joint_count < 3 || !is_gripper_joint(tree, index, joint))
            .collect();
        branches.sort_by_key(|&(index, _)| std::cmp::Reverse(depths[index]));
        last_index = match branches[..] {
            [] => return Ok(last_index),
            [(index, _)] => index,
            [(longest, _), (second, _), ..] if depths[longest] >= depths[second] + 2 => longest,
            [(longest, first_joint), (second, second_joint), ..] => {
                let is_finger =
                    |joint: &TreeJoint| joint.joint_type == "prismatic" || joint.mimicked_joint.is_some();
                let has_fingers = branches.iter().filter(|(_, joint)| !is_finger(joint)).count() <= 1
                    && (is_finger(first_joint) || first_joint.joint_type == second_joint.joint_type);
                let is_symmetric = depths[longest] == depths[second];
                if joint_count >= 3 && is_symmetric && (has_fingers || joint_count >= 6) {
                    return Ok(last_index);
                }
                return Err(build_branch_error(tree, [first_joint, second_joint], joint_count, &depths));
            }
        };
        joint_count += 1;
    }
}

/// Recognises a gripper joint by its name, its child link's name, or a parent link named `flange`.
fn is_gripper_joint(tree: &KinematicTree, link_index: usize, joint: &TreeJoint) -> bool {
    let parent = &tree.links[joint.parent_index];
    contains_any(joint.name, &["gripper"])
        || contains_any(joint.name, &FINGER_WORDS)
        || contains_any(tree.links[link_index].name, &FINGER_WORDS)
        || (parent.name.ends_with("flange") && !parent.has_moving_joint())
}

fn build_branch_error(
    tree: &KinematicTree,
    branches: [&TreeJoint; 2],
    joint_count: usize,
    depths: &[usize],
) -> Error {
    let is_wheel = |&(index, joint): &(usize, &TreeJoint)| {
        depths[index] == 1
            && joint.is_moving()
            && (joint.joint_type == "continuous" || contains_any(joint.name, &["wheel"]))
    };
    let mut wheels = tree.list_joints().filter(is_wheel).map(|(_, joint)| joint.name);
    if let (true, Some(first), Some(second)) =
        (joint_count < 2 && depths[0] < 4, wheels.next(), wheels.next())
    {
        return Error::Input(format!(
            "this URDF describes a wheeled robot, with the wheel joints `{first}` and `{second}`, but a URDF is \
             read only for an arm. Give a wheeled robot as a YAML robot file (see docs/robots.md), or by a \
             built-in name such as `turtlebot3-burger`"
        ));
    }
    let fork_index = branches[0].parent_index;
    let is_leaf = |&index: &usize| tree.list_joints().all(|(_, joint)| joint.parent_index != index);
    // Each branch of the tree, without its gripper.
    let is_arm_link = |&index: &usize| {
        let is_finger =
            |joint: TreeJoint| joint.joint_type == "prismatic" || is_gripper_joint(tree, index, &joint);
        !tree.links[index]
            .joint
            .is_some_and(|joint| joint.is_moving() && depths[index] < 3 && is_finger(joint))
    };
    let cut_path = |leaf| tree.find_path(leaf).into_iter().take_while(is_arm_link).collect::<Vec<_>>();
    let mut paths: Vec<_> = (0..tree.links.len()).filter(is_leaf).map(cut_path).collect();
    paths.extend((joint_count > 0).then(|| tree.find_path(fork_index)));
    let count_joints =
        |path: &[usize]| path.iter().filter(|&&index| tree.links[index].has_moving_joint()).count();
    paths.sort_by_cached_key(|path| (std::cmp::Reverse(count_joints(path)), path.last().copied()));
    paths.dedup();
    let ends = paths.iter().filter(|path| count_joints(path) > 0).filter_map(|path| path.last());
    let candidates: Vec<_> =
        ends.take(MAX_LISTED_LINKS).map(|&index| format!("`{}`", tree.links[index].name)).collect();
    Error::Input(format!(
        "it branches at link `{}`, into the joints `{}` and `{}`. Name the link that carries the cup in a YAML \
         robot file, as in `{{urdf: FILE, tool: LINK}}`. The candidate links are: {}",
        tree.links[fork_index].name,
        branches[0].name,
        branches[1].name,
        candidates.join(", ")
    ))
}

/// The link that stands on the table, and its pose in the root's frame. `mount_path` has the links
/// from the root to the parent of the first moving joint.
pub fn find_base(tree: &KinematicTree, mount_path: &[usize]) -> (usize, Isometry3<f64>) {
    let get_origin = |index: usize| tree.links[index].joint.map(|joint| joint.origin).unwrap_or_default();
    let is_named_base = |&index: &usize| {
        let link = &tree.links[index];
        let is_frame_only = link.element.children.is_empty() && mount_path.last() != Some(&index);
        let name = link.name.to_lowercase();
        let is_support = name
            .split(|character: char| !character.is_alphabetic())
            .any(|word| SUPPORT_WORDS.contains(&word));
        !is_support && (name.ends_with('0') || (name.contains("base") && !is_frame_only))
    };
    let named_index = mount_path.iter().rposition(is_named_base).unwrap_or(mount_path.len() - 1);
    // Links at the same position are alternative frames of the base, and the first link is the reference.
    let is_displaced = |&index: &usize| get_origin(index).translation.vector.norm() > 1e-9;
    let base_index = mount_path[..=named_index].iter().rposition(is_displaced).unwrap_or(0);
    let compose_origins = |end: usize| {
        mount_path[..=end].iter().fold(Isometry3::identity(), |pose, &index| pose * get_origin(index))
    };
    // An arm on a wall or a ceiling does not stand on the table, which is then at the root.
    let is_upright = |end| (compose_origins(end).rotation * Vector3::z()).z > MAX_BASE_TILT.cos();
    if is_upright(base_index) {
        (mount_path[base_index], compose_origins(base_index))
    } else {
        (0, Isometry3::identity())
    }
}

/// The flange, in the last joint's frame.
pub struct Flange {
    /// The links that may carry the cup, by index, with their poses.
    candidates: Vec<(usize, Isometry3<f64>)>,
    outward: Vector3<f64>,
}

impl Flange {
    /// `origins` are the poses of the arm's joints, which rotate about their z axes.
    pub fn new(tree: &KinematicTree, placements: &[LinkPlacement], origins: &[Isometry3<f64>]) -> Self {
        let is_candidate = |&index: &usize| {
            let (link, placement) = (&tree.links[index], &placements[index]);
            placement.body == origins.len()
                && !placement.is_past_locked_joint
                && (link.has_moving_joint() || !contains_any(link.name, &SENSOR_WORDS))
        };
        let candidates: Vec<_> =
            (0..placements.len()).filter(is_candidate).map(|index| (index, placements[index].pose)).collect();
        Self { outward: find_outward_direction(&candidates, origins), candidates }
    }

    /// Selects the link farthest out along the flange. Returns its index, and its pose with the z axis
    /// along the flange.
    pub fn select_tool(&self) -> (usize, Isometry3<f64>) {
        let (index, pose) = self.find_outermost_link();
        (index, self.align_pose(&pose))
    }

    /// The pose of a `tool0` link, with its z axis along the flange unless the link ends an angled bracket.
    pub fn align_tool0(&self, pose: &Isometry3<f64>) -> Isometry3<f64> {
        // Unless it points back at the last joint, a `tool0` on the flange's axis defines the outward direction.
        let is_reversed = self.compute_alignment(pose) < -PARALLEL_THRESHOLD
            && pose.translation.vector.dot(&(pose.rotation * Vector3::z())) > -MIN_OFFSET;
        if is_reversed || self.is_on_bracket(pose) { *pose } else { self.align_pose(pose) }
    }

    /// The cause and the remedy, if the z axis of the link that `tool` names is perpendicular to the flange.
    pub fn describe_sideways_tool(
        &self,
        tree: &KinematicTree,
        tool: &str,
        pose: &Isometry3<f64>,
    ) -> Option<String> {
        if self.compute_alignment(pose).abs() > PERPENDICULAR_THRESHOLD || self.is_on_bracket(pose) {
            return None;
        }
        let (index, outermost_pose) = self.find_outermost_link();
        let remedy = match self.is_aligned(&outermost_pose) {
            true => format!("Write `tool: {}`, or remove `tool`", tree.links[index].name),
            false => "Remove `tool`, or name a link whose z axis points out of the flange".to_owned(),
        };
        Some(format!(
            "`tool`: the cup points along the z axis of link `{tool}`, which is perpendicular to the flange. {remedy}. \
             For a cup that is mounted sideways, move the link at least {MAX_AXIS_DISTANCE} m along its z axis"
        ))
    }

    fn find_outermost_link(&self) -> (usize, Isometry3<f64>) {
        let rank = |(_, pose): &(usize, Isometry3<f64>)| {
            let distance = (pose.translation.vector.dot(&self.outward) / MIN_OFFSET).round() as i64;
            let is_on_axis = pose.translation.vector.cross(&self.outward).norm() < MAX_AXIS_DISTANCE;
            (self.is_aligned(pose) || is_on_axis, distance, self.is_aligned(pose), is_on_axis)
        };
        self.candidates.iter().copied().max_by_key(rank).expect("the last joint has a child link")
    }

    /// The cosine of the angle between the z axis of `pose` and the outward direction.
    fn compute_alignment(&self, pose: &Isometry3<f64>) -> f64 {
        (pose.rotation * Vector3::z()).dot(&self.outward)
    }

    fn is_aligned(&self, pose: &Isometry3<f64>) -> bool {
        self.compute_alignment(pose) > PARALLEL_THRESHOLD
    }

    /// Whether `pose` is displaced from the flange's axis in the direction of its own z axis.
    fn is_on_bracket(&self, pose: &Isometry3<f64>) -> bool {
        let offset = pose.translation.vector;
        let radial_offset = offset - self.outward * offset.dot(&self.outward);
        radial_offset.dot(&(pose.rotation * Vector3::z())) > MAX_AXIS_DISTANCE - MIN_OFFSET
    }

    fn align_pose(&self, pose: &Isometry3<f64>) -> Isometry3<f64> {
        if self.is_aligned(pose) {
            *pose
        } else {
            pose * rotate_z_onto(&(pose.rotation.inverse() * self.outward))
        }
    }
}

/// The direction in which the flange faces, in the last joint's frame.
fn find_outward_direction(
    candidates: &[(usize, Isometry3<f64>)],
    origins: &[Isometry3<f64>],
) -> Vector3<f64> {
    let offsets = || candidates.iter().map(|(_, pose)| pose.translation.vector);
    let compare_lengths =
        |first: &Vector3<f64>, second: &Vector3<f64>| first.norm().total_cmp(&second.norm());
    let is_axial = |offset: &Vector3<f64>| offset.z.abs() > offset.xy().norm().max(MIN_OFFSET);
    if let Some(offset) = offsets().filter(is_axial).max_by(compare_lengths) {
        return Vector3::z() * offset.z.signum();
    }
    // An arm with few joints may end in a pitch joint, whose link extends across the axis.
    if let Some(offset) =
        offsets().max_by(compare_lengths).filter(|offset| origins.len() < 6 && offset.norm() > MIN_OFFSET)
    {
        let axis = offset.xy().iamax();
        return Vector3::ith(axis, offset[axis].signum());
    }
    let mut earlier_joint = Isometry3::identity();
    for origin in origins.iter().rev() {
        earlier_joint *= origin.inverse();
        if is_axial(&earlier_joint.translation.vector) {
            return Vector3::z() * -earlier_joint.translation.z.signum();
        }
    }
    Vector3::z() * if (candidates[0].1.rotation * Vector3::z()).z < -PARALLEL_THRESHOLD { -1.0 } else { 1.0 }
}
