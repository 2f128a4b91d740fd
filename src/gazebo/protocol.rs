//! The protocol between esmac and the child process that hosts Gazebo. Each message is one line of JSON.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use nalgebra::UnitQuaternion;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::sdf;

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Replaces every model with `models`, and starts the driver with this name. The response is empty.
    Begin { driver: String, models: Vec<Model>, arguments: Box<RawValue> },
    /// Adds `models`, and passes `command` to the driver. The response is the driver's report.
    Step { models: Vec<Model>, command: Box<RawValue> },
}

/// Parsing takes as long as a hundred control steps. So what differs between episodes is kept out of
/// the SDF where possible, and the host parses each SDF text only once.
#[derive(Serialize, Deserialize)]
pub struct Model {
    pub sdf: String,
    pub pose: Transform,
    /// If not empty, these replace the shapes of the model's first link.
    pub shapes: Vec<ShapeInstance>,
}

impl Model {
    /// `element` is the text of a `<model>` element.
    pub fn new(element: &str) -> Self {
        Self {
            sdf: sdf::format_document(element),
            pose: Transform::from_planar_pose([0.0; 2], 0.0),
            shapes: Vec::new(),
        }
    }
}

/// A copy of a box or a cylinder in the SDF, scaled along its local axes and then transformed.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[repr(C)]
pub struct ShapeInstance {
    /// The original shape's index in its link.
    pub template_index: u64,
    pub scale: [f64; 3],
    pub pose: Transform,
}

/// A rotation about the origin and then a translation: x, y and z, and the quaternion's x, y, z and w.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Transform(pub [f64; 7]);

impl Transform {
    pub fn new(translation: [f32; 3], rotation: UnitQuaternion<f64>) -> Self {
        let [x, y, z] = translation.map(f64::from);
        Self([x, y, z, rotation.i, rotation.j, rotation.k, rotation.w])
    }

    pub fn from_planar_pose([x, y]: [f32; 2], yaw: f32) -> Self {
        Self::new([x, y, 0.0], UnitQuaternion::from_euler_angles(0.0, 0.0, yaw.into()))
    }
}

pub struct Channel(BufReader<UnixStream>);

impl Channel {
    pub fn new(socket: UnixStream) -> Self {
        Self(BufReader::new(socket))
    }

    pub fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let line = serde_json::to_string(message)? + "\n";
        self.0.get_mut().write_all(line.as_bytes())
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut line = String::new();
        match self.0.read_line(&mut line)? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => Ok(serde_json::from_str(&line)?),
        }
    }
}
