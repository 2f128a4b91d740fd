//! Converts `<collision>` elements into the capsules of the arm's links and the obstacles around the arm.

use nalgebra::{Isometry3, Point3, Vector3};

use super::ends::MIN_OFFSET;
use super::tree::{KinematicTree, TreeLink};
use super::xml::Element;
use super::{LinkPlacement, to_frame, to_vec3};
use crate::arm::robot::{ArmFile, Capsule, ConvexSolid, FixedObstacle};
use crate::common::{Error, ErrorContext, Result, check};
use crate::lanes::Frame;

/// Each pair of shapes may be tested in every step.
const MAX_SHAPES: usize = 1000;
/// A flat shape becomes up to this many parallel capsules.
const MAX_STRIPS: f64 = 8.0;
/// A shape of the base that is farther from the first joint, horizontally, is an obstacle.
const BASE_RADIUS: f64 = 0.2;

/// A box, or a cylinder about its z axis, inflated by `margin`. A sphere has only a margin.
#[derive(Clone, Copy)]
struct Primitive {
    pose: Isometry3<f64>,
    half_size: Vector3<f64>,
    is_cylinder: bool,
    margin: f64,
}

pub struct ShapeReader<'a> {
    pub file: &'a ArmFile,
    pub tree: &'a KinematicTree<'a>,
    pub placements: &'a [LinkPlacement],
    /// The links from the base to the tool, without a `world` link.
    pub arm_path: &'a [usize],
    /// Each joint's pose in the body before it.
    pub origins: &'a [Isometry3<f64>],
    /// The pose of the cup's mount in the last body.
    pub flange: Isometry3<f64>,
}

impl ShapeReader<'_> {
    /// The capsules are sorted by body.
    pub fn read_shapes(&self) -> Result<(Vec<Capsule>, Vec<FixedObstacle>)> {
        let count = self.tree.links.iter().flat_map(|link| link.element.find_children("collision")).count();
        check::in_range("the number of <collision> shapes", count, 0..=MAX_SHAPES)?;
        let (mut capsules, mut obstacles) = (Vec::new(), Vec::new());
        for body in 0..=self.origins.len() {
            let (mut has_mesh, mut has_primitive) = (false, false);
            for (index, link) in
                self.tree.links.iter().enumerate().filter(|(index, _)| self.placements[*index].body == body)
            {
                let mut read_link = || {
                    for collision in link.element.find_children("collision") {
                        match read_primitive(collision, &self.placements[index].pose)? {
                            Some(primitive) if body == 0 => {
                                has_primitive |=
                                    self.add_base_shape(index, &primitive, &mut capsules, &mut obstacles);
                            }
                            Some(primitive) => {
                                has_primitive |= self.arm_path.contains(&index);
                                capsules.extend(self.convert_primitive(index, &primitive)?);
                            }
                            None => match self.approximate_side_mesh(index, link)? {
                                Some(capsule) => capsules.push(capsule),
                                None => has_mesh = true,
                            },
                        }
                    }
                    Ok(())
                };
                let result: Result<()> = read_link();
                result.add_context(format_args!("link `{}`", link.name))?;
            }
            if has_mesh || !has_primitive {
                let before_flange = self.flange * Point3::new(0.0, 0.0, -f64::from(self.file.link_radius));
                let end =
                    self.origins.get(body).map_or(before_flange.coords, |origin| origin.translation.vector);
                capsules.push(self.create_mesh_capsule(body, [Vector3::zeros(), end]));
            }
        }
        check::in_range(
            "the number of capsules for its <collision> shapes",
            capsules.len(),
            0..=2 * MAX_SHAPES,
        )?;
        Ok((capsules, obstacles))
    }

    /// Returns whether the shape is part of the arm's own base.
    fn add_base_shape(
        &self,
        link_index: usize,
        primitive: &Primitive,
        capsules: &mut Vec<Capsule>,
        obstacles: &mut Vec<FixedObstacle>,
    ) -> bool {
        let offset = primitive.pose.translation.vector - self.origins[0].translation.vector;
        let is_base = self.arm_path.contains(&link_index) && offset.xy().norm() < BASE_RADIUS;
        let strips = primitive.split_into_capsules(0);
        if is_base && primitive.is_cylinder && strips.len() == 1 {
            capsules.extend(strips);
        } else if primitive.compute_extent(&Isometry3::identity()) > MIN_OFFSET {
            // The table hides any shape that ends below its surface.
            let Primitive { pose, half_size, is_cylinder, margin } = *primitive;
            let solid = ConvexSolid {
                frame: to_frame(&pose),
                half_size: to_vec3(half_size),
                is_cylinder,
                margin: margin as f32,
            };
            obstacles.push(FixedObstacle {
                link_name: self.tree.links[link_index].name.to_owned(),
                is_base,
                solid,
            });
        }
        is_base
    }

    fn convert_primitive(&self, link_index: usize, primitive: &Primitive) -> Result<Vec<Capsule>> {
        let LinkPlacement { body, is_past_locked_joint, .. } = self.placements[link_index];
        let (capsules, extent) =
            (primitive.split_into_capsules(body), primitive.compute_extent(&self.flange));
        let is_past_tip = body == self.origins.len() && extent >= self.file.cup_length.into();
        if is_past_tip && !is_past_locked_joint {
            let tool = self.tree.links[self.arm_path[self.arm_path.len() - 1]].name;
            let length = (extent * 100.0).ceil() / 100.0 + 0.01;
            return Err(Error::Input(format!(
                "its <collision> extends {extent:.3} m past the tool link `{tool}`, which covers the cup's tip. \
                 Give a YAML robot file with `{{urdf: FILE, cup_length: {length:.2}}}`, or with another `tool`"
            )));
        }
        // The cup replaces fingers that are longer than it is.
        let extent = if is_past_tip || extent < 1e-6 { 0.0 } else { extent as f32 };
        Ok(capsules.into_iter().map(|capsule| self.shorten_at_flange(capsule, extent)).collect())
    }

    /// A capsule from its parent to a mesh link that branches off the arm. Returns `None` for a mesh
    /// that the capsule between two of the arm's joints represents.
    fn approximate_side_mesh(&self, link_index: usize, link: &TreeLink) -> Result<Option<Capsule>> {
        let LinkPlacement { body, pose, is_past_locked_joint } = self.placements[link_index];
        let parent_index = link.joint.map_or(0, |joint| joint.parent_index);
        let ends = [self.placements[parent_index].pose, pose].map(|pose| pose.translation.vector);
        let is_at_parent = (ends[1] - ends[0]).norm() < MIN_OFFSET && !is_past_locked_joint;
        if self.arm_path.contains(&link_index) || (is_at_parent && self.arm_path.contains(&parent_index)) {
            return Ok(None);
        }
        if body == 0 && !is_past_locked_joint {
            return Err(Error::input(
                "it is an obstacle beside the arm, but its <collision> is a <mesh>, which is never opened. \
                 Replace the mesh with a <box>, <cylinder> or <sphere>, or remove the <collision>",
            ));
        }
        Ok(Some(self.create_mesh_capsule(body, ends)))
    }

    fn create_mesh_capsule(&self, body: usize, ends: [Vector3<f64>; 2]) -> Capsule {
        self.shorten_at_flange(
            Capsule { link: body, ends: ends.map(to_vec3), radius: self.file.link_radius },
            0.0,
        )
    }

    /// Keeps the round end of a capsule of the last body from extending more than `extent` past the flange.
    fn shorten_at_flange(&self, capsule: Capsule, extent: f32) -> Capsule {
        if capsule.link < self.origins.len() {
            return capsule;
        }
        let Frame { axes: [_, _, outward], at } = to_frame(&self.flange);
        let shorten = |end| end - outward * ((outward.dot(end - at) + capsule.radius) - extent).max(0.0);
        Capsule { ends: capsule.ends.map(shorten), ..capsule }
    }
}

/// Returns `None` for a mesh.
fn read_primitive(collision: &Element, link_pose: &Isometry3<f64>) -> Result<Option<Primitive>> {
    let [shape] = &collision.require_child("geometry")?.children[..] else {
        return Err(Error::input("the <geometry> of its <collision> must have exactly one shape"));
    };
    let read_size = |attribute| shape.require_numbers(attribute).map(|[size]| size);
    let (size, is_cylinder, margin) = match shape.name.as_str() {
        "mesh" => return Ok(None),
        "box" => (shape.require_numbers("size")?, false, 0.0),
        "sphere" => ([0.0; 3], true, read_size("radius")?),
        "capsule" | "drake:capsule" => ([0.0, 0.0, read_size("length")?], true, read_size("radius")?),
        "cylinder" => {
            ([2.0 * read_size("radius")?, 2.0 * read_size("radius")?, read_size("length")?], true, 0.0)
        }
        other => {
            return Err(Error::Input(check::describe_unknown_name(
                "<collision> shape",
                other,
                &["box", "cylinder", "sphere", "capsule", "mesh"],
            )));
        }
    };
    if !size.iter().chain([&margin]).all(|size| (0.0..=1e4).contains(size)) {
        return Err(Error::input("a <collision> needs finite sizes, from 0 to 10000 m"));
    }
    let pose = link_pose * collision.read_origin()?;
    Ok(Some(Primitive { pose, half_size: Vector3::from(size) / 2.0, is_cylinder, margin }))
}

impl Primitive {
    /// The highest z coordinate of its points in the frame `reference`.
    fn compute_extent(&self, reference: &Isometry3<f64>) -> f64 {
        let pose = reference.inv_mul(&self.pose);
        let extents = (pose.rotation.inverse() * Vector3::z()).abs().component_mul(&self.half_size);
        let extent = if self.is_cylinder { extents.xy().norm() + extents.z } else { extents.sum() };
        pose.translation.z + extent + self.margin
    }

    /// One capsule for an elongated shape, and several side by side for a plate or a disc.
    fn split_into_capsules(&self, body: usize) -> Vec<Capsule> {
        let Self { pose, half_size, is_cylinder, margin } = *self;
        let create_capsule = |center: Vector3<f64>, half_axis: Vector3<f64>, radius: f64| Capsule {
            link: body,
            ends: [center - half_axis, center + half_axis]
                .map(|end| to_vec3((pose * Point3::from(end)).coords)),
            radius: radius as f32,
        };
        if is_cylinder && 2.0 * half_size.z >= half_size.x {
            let half_axis = Vector3::z() * (half_size.z - half_size.x / 2.0);
            return vec![create_capsule(Vector3::zeros(), half_axis, half_size.x + margin)];
        }
        let mut axes = [0, 1, 2];
        axes.sort_by(|&first, &second| half_size[second].total_cmp(&half_size[first]));
        let [length, width, thickness] = axes.map(|axis| half_size[axis]);
        let strip_count = (width / thickness.max(1e-9)).floor().clamp(1.0, MAX_STRIPS);
        let radius = width / strip_count;
        let create_strip = |strip: u32| {
            let offset = radius * f64::from(2 * strip + 1) - width;
            let length = if is_cylinder { (length * length - offset * offset).sqrt() } else { length };
            create_capsule(
                Vector3::ith(axes[1], offset),
                Vector3::ith(axes[0], length - radius / 2.0),
                radius,
            )
        };
        (0..strip_count as u32).map(create_strip).collect()
    }
}
