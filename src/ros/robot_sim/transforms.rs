//! A simulated robot's transforms.

use std::time::Duration;

use r2r::Publisher;
use r2r::geometry_msgs::msg::{Point, Pose, Transform, TransformStamped, Vector3};
use r2r::tf2_msgs::msg::TFMessage;

use crate::common::Result;
use crate::ros::markers::build_pose;
use crate::ros::node::{Node, build_header, qos};

/// Each link is `(parent, child, position, yaw)`. The transforms stay available until the publisher is dropped.
pub fn publish_static(node: &Node, links: &[(&str, &str, [f32; 2], f32)]) -> Result<Publisher<TFMessage>> {
    let publisher = node.create_publisher("tf_static", qos::latched(1))?;
    let transforms = links.iter().map(|&(parent, child, position, yaw)| {
        build_transform(Duration::ZERO, parent, child, build_pose(position, 0.0, yaw))
    });
    publisher.publish(&TFMessage { transforms: transforms.collect() })?;
    Ok(publisher)
}

pub fn build_transform(
    time: Duration,
    parent: &str,
    child: &str,
    Pose { position: Point { x, y, z }, orientation }: Pose,
) -> TransformStamped {
    TransformStamped {
        header: build_header(time, parent),
        child_frame_id: child.to_owned(),
        transform: Transform { translation: Vector3 { x, y, z }, rotation: orientation },
    }
}
