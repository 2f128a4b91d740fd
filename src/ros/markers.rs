//! Builds RViz's markers.

use std::time::Duration;

use r2r::geometry_msgs::msg::{Point, Pose, Quaternion, Vector3};

use r2r::std_msgs::msg::ColorRGBA;
use r2r::visualization_msgs::msg::{Marker, MarkerArray};

use super::node::build_header;

pub const MAP_FRAME: &str = "map";
pub const BASE_FRAME: &str = "base_link";

pub const GRAY: [f32; 4] = [0.4, 0.4, 0.45, 1.0];
pub const BLUE: [f32; 4] = [0.1, 0.4, 0.8, 1.0];
pub const YELLOW: [f32; 4] = [1.0, 0.8, 0.1, 1.0];
pub const PALE_GREEN: [f32; 4] = [0.2, 0.8, 0.3, 0.5];

/// An episode's surroundings, and the robot's position in each step.
pub struct EpisodeDrawing {
    pub surroundings: Vec<Marker>,
    pub path: Vec<Point>,
    pub path_width: f32,
}

/// An array that deletes all earlier markers and then adds `markers`.
pub fn build_replacement_array(markers: impl Iterator<Item = Marker>) -> MarkerArray {
    let delete_all = Marker { action: Marker::DELETEALL as i32, ..Marker::default() };
    MarkerArray {
        markers: (0..)
            .zip([delete_all].into_iter().chain(markers))
            .map(|(id, marker)| Marker { id, ..marker })
            .collect(),
    }
}

pub fn build_pose([x, y]: [f32; 2], z: f32, yaw: f32) -> Pose {
    let (sine, cosine) = (f64::from(yaw) / 2.0).sin_cos();
    Pose {
        position: Point { x: x.into(), y: y.into(), z: z.into() },
        orientation: Quaternion { x: 0.0, y: 0.0, z: sine, w: cosine },
    }
}

pub fn build_marker(
    namespace: &str,
    frame: &str,
    kind: i32,
    pose: Pose,
    size: [f32; 3],
    [r, g, b, a]: [f32; 4],
) -> Marker {
    let [x, y, z] = size.map(f64::from);
    Marker {
        header: build_header(Duration::ZERO, frame),
        ns: namespace.to_owned(),
        type_: kind,
        pose,
        scale: Vector3 { x, y, z },
        color: ColorRGBA { r, g, b, a },
        frame_locked: frame == BASE_FRAME,
        ..Marker::default()
    }
}
