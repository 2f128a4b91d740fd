//! The latest transform between any two frames. No history is kept, so time may jump.
//!
//! A robot in a namespace follows one of two conventions. Under Nav2 its transforms are on `NAMESPACE/tf`.
//! A TurtleBot3 keeps the global `/tf`, and prefixes its frames with the namespace.

use std::collections::HashMap;
use std::time::Duration;

use nalgebra::{Isometry3, Quaternion, UnitQuaternion, Vector3};
use r2r::geometry_msgs::msg::{Transform, TransformStamped};
use r2r::tf2_msgs::msg::TFMessage;

use super::StatusResult;
use crate::common::Result;
use crate::ros::diagnostics::Status;
use crate::ros::node::{Node, NodeClock, Receiver, qos};

/// Greater than the depth of any robot's tree. This limit ends the traversal of a tree that has a cycle.
const MAX_DEPTH: usize = 100;

pub struct TransformBuffer {
    global_tree: TransformTree,
    /// Once this tree has a transform, the global tree is assumed to belong to other robots.
    namespaced_tree: Option<TransformTree>,
    timeout: Duration,
    /// The parameters `base_frame` and `map_frame`, without and with the namespace as a prefix.
    base_frames: [String; 2],
    map_frames: [String; 2],
}

struct TransformTree {
    topic: String,
    dynamic_messages: Receiver<TFMessage>,
    static_messages: Receiver<TFMessage>,
    /// Keyed by the child frame's name.
    links: HashMap<String, TransformLink>,
}

struct TransformLink {
    parent: String,
    /// None if the received transform was not finite or had an invalid rotation.
    transform: Option<Isometry3<f64>>,
    /// The time at which the transform becomes stale. None for a static transform.
    expiry_time: Option<Duration>,
}

impl TransformTree {
    fn new(node: &Node, topic: &str) -> Result<Self> {
        Ok(Self {
            topic: node.resolve_name(topic)?,
            dynamic_messages: node.subscribe(topic, qos::sensor_data().keep_last(100))?,
            static_messages: node.subscribe(&format!("{topic}_static"), qos::latched(100))?,
            links: HashMap::new(),
        })
    }

    fn receive_messages(&mut self, clock: &NodeClock, timeout: Duration) {
        for (messages, is_static) in [(&mut self.static_messages, true), (&mut self.dynamic_messages, false)]
        {
            for TransformStamped { header, child_frame_id, transform } in
                messages.drain().flat_map(|message| message.transforms)
            {
                let expiry_time =
                    (!is_static).then(|| (clock.elapsed() + timeout).saturating_sub(clock.get_age(&header)));
                let link = TransformLink {
                    parent: strip_leading_slashes(&header.frame_id).to_owned(),
                    transform: to_isometry(&transform),
                    expiry_time,
                };
                self.links.insert(strip_leading_slashes(&child_frame_id).to_owned(), link);
            }
        }
    }

    fn has_frame(&self, frame: &str) -> bool {
        self.links.contains_key(frame) || self.links.values().any(|link| link.parent == frame)
    }
}

impl TransformBuffer {
    pub fn new(node: &Node) -> Result<Self> {
        let (parameters, namespace) = (node.get_parameters(), &node.get_name().namespace);
        let list_variants = |name| {
            let frame = strip_leading_slashes(&parameters.get_text(name)).to_owned();
            let prefixed_frame = strip_leading_slashes(&format!("{namespace}/{frame}")).to_owned();
            [frame, prefixed_frame]
        };
        // A user who remaps /tf has chosen the topic.
        let has_two_trees = node.resolve_name("/tf")? == "/tf" && node.resolve_name("tf")? != "/tf";
        Ok(Self {
            global_tree: TransformTree::new(node, "/tf")?,
            namespaced_tree: has_two_trees.then(|| TransformTree::new(node, "tf")).transpose()?,
            timeout: parameters.get_duration("pose_timeout"),
            base_frames: list_variants("base_frame"),
            map_frames: list_variants("map_frame"),
        })
    }

    pub fn receive_messages(&mut self, clock: &NodeClock) {
        for tree in self.namespaced_tree.iter_mut().chain([&mut self.global_tree]) {
            tree.receive_messages(clock, self.timeout);
        }
    }

    pub fn get_base_frame(&self) -> &str {
        let [frame, prefixed_frame] = &self.base_frames;
        if frame != prefixed_frame && self.get_tree().has_frame(prefixed_frame) {
            prefixed_frame
        } else {
            frame
        }
    }

    /// Robots with prefixed frames may share one map, or have a map each.
    pub fn get_map_frame(&self) -> &str {
        let ([frame, prefixed_frame], base) = (&self.map_frames, self.get_base_frame());
        if !self.is_in_subtree(base, frame) && self.is_in_subtree(base, prefixed_frame) {
            prefixed_frame
        } else {
            frame
        }
    }

    fn get_tree(&self) -> &TransformTree {
        self.namespaced_tree.as_ref().filter(|tree| !tree.links.is_empty()).unwrap_or(&self.global_tree)
    }

    /// The frame itself, its parent, and so on.
    fn iterate_ancestors<'a>(&'a self, frame: &'a str) -> impl Iterator<Item = &'a str> {
        let parent = |frame: &&str| self.get_tree().links.get(*frame).map(|link| link.parent.as_str());
        std::iter::successors(Some(strip_leading_slashes(frame)), parent).take(MAX_DEPTH)
    }

    pub fn is_in_subtree(&self, frame: &str, root_frame: &str) -> bool {
        self.iterate_ancestors(frame).any(|ancestor| ancestor == strip_leading_slashes(root_frame))
    }

    /// The pose of `frame` in `reference_frame`. None if no chain of transforms connects the two frames.
    pub fn find_transform(
        &self,
        frame: &str,
        reference_frame: &str,
        clock: &NodeClock,
    ) -> StatusResult<Option<Isometry3<f64>>> {
        let Some(common_ancestor) =
            self.iterate_ancestors(frame).find(|ancestor| self.is_in_subtree(reference_frame, ancestor))
        else {
            return Ok(None);
        };
        let find_pose_in_ancestor = |frame| {
            let mut descendants =
                self.iterate_ancestors(frame).take_while(|ancestor| *ancestor != common_ancestor);
            descendants.try_fold(Isometry3::identity(), |pose, child| {
                Ok(self.get_link_transform(child, clock)? * pose)
            })
        };
        Ok(Some(find_pose_in_ancestor(reference_frame)?.inv_mul(&find_pose_in_ancestor(frame)?)))
    }

    pub fn require_transform(
        &self,
        frame: &str,
        reference_frame: &str,
        clock: &NodeClock,
    ) -> StatusResult<Isometry3<f64>> {
        let build_error = || {
            Status::error(format!(
                "{} does not lead from `{reference_frame}` to `{frame}`",
                self.get_tree().topic
            ))
        };
        self.find_transform(frame, reference_frame, clock)?.ok_or_else(build_error)
    }

    fn get_link_transform(&self, child: &str, clock: &NodeClock) -> StatusResult<Isometry3<f64>> {
        let TransformLink { parent, transform, expiry_time } = &self.get_tree().links[child];
        let build_error = |fault| {
            Status::error(format!("on {}, `{parent}` to `{child}` is {fault}", self.get_tree().topic))
        };
        if expiry_time.is_some_and(|time| clock.elapsed() >= time) {
            return Err(build_error("stale"));
        }
        transform.ok_or_else(|| build_error("not a number"))
    }
}

/// The direction of the pose's x axis, projected onto the horizontal plane.
pub fn compute_yaw(pose: &Isometry3<f64>) -> f32 {
    let x_axis = pose.rotation * Vector3::x();
    x_axis.y.atan2(x_axis.x) as f32
}

/// ROS 1 began a frame's name with a slash, and some drivers still do.
fn strip_leading_slashes(frame: &str) -> &str {
    frame.trim_start_matches('/')
}

fn to_isometry(
    Transform { translation: offset, rotation: quaternion }: &Transform,
) -> Option<Isometry3<f64>> {
    let rotation = UnitQuaternion::try_new(
        Quaternion::new(quaternion.w, quaternion.x, quaternion.y, quaternion.z),
        0.1,
    )?;
    let translation = Vector3::new(offset.x, offset.y, offset.z);
    let is_finite = translation.iter().chain(&rotation.coords).all(|&value| (value as f32).is_finite());
    is_finite.then(|| Isometry3::from_parts(translation.into(), rotation))
}
