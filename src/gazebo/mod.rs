//! Gazebo as a simulator: a robot moved by its physics, with its rays and contacts.
//!
//! A server keeps global state, starts threads and can crash, so each server runs in a child process.
//! [`Child`] is the parent's interface to it, and `host` is the child's code. The task and the controller run in
//! the parent.

mod child;
#[cfg(feature = "gazebo")]
mod driver;
#[cfg(feature = "gazebo")]
mod host;
mod protocol;
pub mod sdf;
#[cfg(feature = "gazebo")]
mod server;

pub use child::{Child, HOST_COMMAND};
#[cfg(feature = "gazebo")]
pub use driver::{Driver, DriverEntry};
#[cfg(feature = "gazebo")]
pub use host::serve;
pub use protocol::{Model, ShapeInstance, Transform};
#[cfg(feature = "gazebo")]
pub use server::{Entity, Server};

use crate::common::Error;

pub fn build_missing_error() -> Error {
    Error::input(
        "this esmac was built without Gazebo. Install gz-sim 8, 9 or 10 (such as \
         `apt install ros-jazzy-gz-sim-vendor`, or `libgz-sim8` from conda-forge), then build again with \
         `cargo build --release --features gazebo`, or with `colcon build --cmake-force-configure`. \
         docs/gazebo.md has the steps",
    )
}
