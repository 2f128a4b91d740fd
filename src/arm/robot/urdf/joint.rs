//! A joint's limits and dynamics, and the inertia of the body that it moves.

use std::f64::consts::TAU;

use nalgebra::{Isometry3, Matrix3, Translation3, UnitQuaternion, Vector3};

use super::tree::{KinematicTree, TreeJoint, TreeLink};
use super::xml::Element;
use super::{to_frame, to_vec3};
use crate::arm::robot::{AccelerationLimit, CONTROL_PERIOD, Joint};
use crate::common::{Error, ErrorContext, Result, check};

/// Exporters write a position limit beyond this value, in radians, to mean "unlimited".
const MAX_ANGLE: f64 = 100.0;

pub fn read_axis(joint: &TreeJoint) -> Result<Vector3<f64>> {
    let axis = joint.element.find_child("axis")?.map(|axis| axis.read_numbers("xyz")).transpose()?;
    let axis = Vector3::from(axis.flatten().unwrap_or([1.0, 0.0, 0.0])).try_normalize(1e-6);
    axis.filter(|axis| axis.norm() > 0.5)
        .ok_or_else(|| Error::input("its <axis> needs a finite `xyz` other than 0 0 0"))
}

pub fn check_arm_joint(joint: &TreeJoint) -> Result<()> {
    let remedy =
        "Make it `fixed`, or end the arm before it with a YAML robot file: `{urdf: FILE, tool: LINK}`";
    match (joint.joint_type, joint.mimicked_joint) {
        (_, Some(other)) => Err(Error::Input(format!(
            "it has a <mimic> of joint `{other}`, but each joint of the arm must move independently. {remedy}"
        ))),
        ("revolute" | "continuous", None) => Ok(()),
        (other, None) => Err(Error::Input(format!(
            "it is {other}, but each joint of the arm must be revolute, continuous or fixed. {remedy}"
        ))),
    }
}

/// The transform of a joint that is not part of the arm. It is locked at 0, or at the nearest limit.
pub fn read_locked_transform(tree: &KinematicTree, joint: &TreeJoint) -> Result<Isometry3<f64>> {
    let read_position = |joint: &TreeJoint| -> Result<f64> {
        let limit = joint.element.find_child("limit")?.filter(|_| joint.joint_type != "continuous");
        let (lower, upper) = (read_optional(limit, "lower")?, read_optional(limit, "upper")?);
        Ok(lower.unwrap_or(0.0).max(0.0).min(upper.unwrap_or(f64::INFINITY)))
    };
    let position = match tree.list_joints().find(|(_, other)| Some(other.name) == joint.mimicked_joint) {
        Some((_, source)) => {
            let mimic = joint.element.find_child("mimic")?;
            read_position(source)? * read_optional(mimic, "multiplier")?.unwrap_or(1.0)
                + read_optional(mimic, "offset")?.unwrap_or(0.0)
        }
        None => read_position(joint)?,
    };
    check::in_range("the position at which it is locked", position, -MAX_ANGLE..=MAX_ANGLE)?;
    Ok(match joint.joint_type {
        _ if position == 0.0 => Isometry3::identity(),
        "prismatic" => Translation3::from(read_axis(joint)? * position).into(),
        "revolute" | "continuous" => {
            Isometry3::identity() * UnitQuaternion::new(read_axis(joint)? * position)
        }
        _ => Isometry3::identity(),
    })
}

fn read_optional(element: Option<&Element>, attribute: &str) -> Result<Option<f64>> {
    Ok(element.map(|element| element.read_number(attribute)).transpose()?.flatten())
}

/// Reads a limit or a gain. Returns infinity if it is absent or not positive, since exporters write 0 or -1 for
/// "none".
fn read_positive(element: Option<&Element>, attribute: &str) -> Result<f64> {
    Ok(read_optional(element, attribute)?.filter(|&value| value > 0.0).unwrap_or(f64::INFINITY))
}

pub fn read_joint(
    robot: &Element,
    joint: &TreeJoint,
    link_name: &str,
    origin: &Isometry3<f64>,
    inertia: &BodyInertia,
) -> Result<Joint> {
    let is_continuous = joint.joint_type == "continuous";
    let limit = joint.element.find_child("limit")?.ok_or_else(|| {
        let range = if is_continuous { "" } else { r#"lower="-3.14" upper="3.14" "# };
        Error::Input(format!(
            r#"its <limit> is missing: add one such as <limit {range}velocity="2" effort="50"/>"#
        ))
    })?;
    let safety = joint.element.find_child("safety_controller")?;
    let [low, high] = read_range(robot, joint, limit, safety)?;
    let get_command_limit = |interface| {
        let [low, high] = find_command_limits(robot, joint.name, interface);
        Some((-low).min(high)).filter(|&limit| limit > 0.0).unwrap_or(f64::INFINITY)
    };
    let [velocity] = limit.require_numbers("velocity")?;
    check::in_range("the `velocity` of its <limit>", velocity, 1e-3..=1e3)?;
    check::in_range("the length of its <origin>", origin.translation.vector.norm(), 0.0..=10.0)?;
    let read_dynamics = |attribute| {
        let value = read_optional(joint.element.find_child("dynamics")?, attribute)?.unwrap_or(0.0);
        check::in_range(format_args!("the `{attribute}` of its <dynamics>"), value, 0.0..=1e4)
            .map(|()| value as f32)
    };
    let BodyInertia { mass, first_moment, about_origin } = *inertia;
    let center = if mass > 0.0 { first_moment / mass } else { first_moment };
    let principal = (about_origin - compute_point_inertia(center) * mass).symmetric_eigen();
    Ok(Joint {
        name: joint.name.to_owned(),
        link: link_name.to_owned(),
        origin: to_frame(origin),
        is_continuous,
        low: low as f32,
        high: high as f32,
        max_speed: velocity.min(get_command_limit("velocity")) as f32,
        max_torque: read_positive(Some(limit), "effort")?.min(get_command_limit("effort")) as f32,
        acceleration_limit: read_acceleration_limit(limit)?,
        position_gain: read_positive(safety.filter(|_| !is_continuous), "k_position")? as f32,
        velocity_gain: read_positive(safety, "k_velocity")? as f32,
        damping: read_dynamics("damping")?,
        friction: read_dynamics("friction")?,
        mass: mass as f32,
        center_of_mass: to_vec3(center),
        principal_axes: [0, 1, 2].map(|axis| to_vec3(principal.eigenvectors.column(axis).into())),
        moments: to_vec3(principal.eigenvalues).0,
    })
}

/// The intersection of the hard limits, the soft limits and the limits of the position command.
fn read_range(
    robot: &Element,
    joint: &TreeJoint,
    limit: &Element,
    safety: Option<&Element>,
) -> Result<[f64; 2]> {
    let [mut low, mut high] = [f64::NEG_INFINITY, f64::INFINITY];
    let mut intersect = |source: &str, [lower, upper]: [f64; 2]| {
        (low, high) = (low.max(lower), high.min(upper));
        if low < high {
            return Ok(());
        }
        Err(Error::Input(format!(
            "{source} leave it no range: the lower limit {low} must be below the upper limit {high}"
        )))
    };
    if joint.joint_type != "continuous" {
        let (lower, upper) = (limit.read_number("lower")?, limit.read_number("upper")?);
        if lower.is_none() && upper.is_none() {
            return Err(Error::input(
                "its <limit> has no `lower` and `upper`: add them, or make the joint `continuous`",
            ));
        }
        intersect("the `lower` and `upper` of its <limit>", [lower.unwrap_or(0.0), upper.unwrap_or(0.0)])?;
    }
    let soft_limits = [
        read_optional(safety, "soft_lower_limit")?.unwrap_or(f64::NEG_INFINITY),
        read_optional(safety, "soft_upper_limit")?.unwrap_or(f64::INFINITY),
    ];
    // Exporters write two zeros for "none".
    if soft_limits != [0.0; 2] {
        intersect("the soft limits of its <safety_controller>", soft_limits)?;
    }
    intersect(
        "the `min` and `max` of its <command_interface>",
        find_command_limits(robot, joint.name, "position"),
    )?;
    let low = if low < -MAX_ANGLE { high.min(0.0) - TAU } else { low };
    let high = if high > MAX_ANGLE { low.max(0.0) + TAU } else { high };
    check::in_range(
        "the middle of its range, in radians,",
        f64::midpoint(low, high),
        -MAX_ANGLE..=MAX_ANGLE,
    )?;
    Ok([low, high])
}

/// The `min` and `max` that `<ros2_control>` gives for one command interface, where they are numbers.
fn find_command_limits(robot: &Element, joint_name: &str, interface: &str) -> [f64; 2] {
    let has_name = |element: &Element, name| element.get_attribute("name") == Some(name);
    let is_enabled = |element: &Element| {
        element.find_children("limits").all(|limits| limits.get_attribute("enable") != Some("false"))
    };
    let parameters = (robot.find_children("ros2_control").flat_map(|system| system.find_children("joint")))
        .filter(|joint| has_name(joint, joint_name) && is_enabled(joint))
        .flat_map(|joint| joint.find_children("command_interface"))
        .filter(|command| has_name(command, interface) && is_enabled(command))
        .flat_map(|command| command.find_children("param"));
    parameters.fold([f64::NEG_INFINITY, f64::INFINITY], |[low, high], parameter| {
        match (parameter.get_attribute("name"), parameter.text.parse::<f64>()) {
            (Some("min"), Ok(value)) => [low.max(value), high],
            (Some("max"), Ok(value)) => [low, high.min(value)],
            _ => [low, high],
        }
    })
}

fn read_acceleration_limit(limit: &Element) -> Result<Option<AccelerationLimit>> {
    let attributes = ["acceleration", "deceleration", "jerk", "drake:acceleration"];
    let mut values = [f64::INFINITY; 4];
    for (value, attribute) in values.iter_mut().zip(attributes) {
        *value = read_positive(Some(limit), attribute)?;
    }
    let Some(first) = values.iter().position(|value| value.is_finite()) else { return Ok(None) };
    let [acceleration, deceleration, jerk, drake_acceleration] = values;
    // With this bound, even a reversal of the acceleration within one control step respects `jerk`.
    let common_limit = (jerk * f64::from(CONTROL_PERIOD) / 2.0).min(drake_acceleration).min(1e6);
    Ok(Some(AccelerationLimit {
        attribute: attributes[first],
        acceleration: acceleration.min(common_limit) as f32,
        deceleration: (if deceleration.is_finite() { deceleration } else { acceleration }).min(common_limit)
            as f32,
    }))
}

/// The sum of the `<inertial>` elements of a rigid body's links, in the body's frame.
#[derive(Clone, Copy, Default)]
pub struct BodyInertia {
    mass: f64,
    first_moment: Vector3<f64>,
    about_origin: Matrix3<f64>,
}

impl BodyInertia {
    /// A link without an `<inertial>` is massless, and a link without an `<inertia>` is a point mass.
    pub fn add_link(&mut self, link: &TreeLink, pose: &Isometry3<f64>) -> Result<()> {
        let mut add = || {
            let Some(inertial) = link.element.find_child("inertial")? else { return Ok(()) };
            let mass = read_optional(inertial.find_child("mass")?, "value")?.unwrap_or(0.0);
            check::in_range("its <mass>", mass, 0.0..=1e6)?;
            let mut tensor = Matrix3::zeros();
            for (attribute, row, column) in
                [("ixx", 0, 0), ("iyy", 1, 1), ("izz", 2, 2), ("ixy", 0, 1), ("ixz", 0, 2), ("iyz", 1, 2)]
            {
                let value = read_optional(inertial.find_child("inertia")?, attribute)?.unwrap_or(0.0);
                let lowest = if row == column { 0.0 } else { -1e6 };
                check::in_range(format_args!("the `{attribute}` of its <inertia>"), value, lowest..=1e6)?;
                (tensor[(row, column)], tensor[(column, row)]) = (value, value);
            }
            let pose = pose * inertial.read_origin()?;
            let (rotation, center) = (pose.rotation.to_rotation_matrix(), pose.translation.vector);
            self.mass += mass;
            self.first_moment += center * mass;
            self.about_origin +=
                rotation * tensor * rotation.transpose() + compute_point_inertia(center) * mass;
            check::in_range("the size of its inertia", self.mass + self.about_origin.norm(), 0.0..=1e6)
        };
        add().add_context(format_args!("link `{}`", link.name))
    }
}

/// The inertia tensor of a unit mass at `position`, about the origin.
fn compute_point_inertia(position: Vector3<f64>) -> Matrix3<f64> {
    Matrix3::identity() * position.norm_squared() - position * position.transpose()
}
