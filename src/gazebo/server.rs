//! Safe calls into `shim/shim.cpp`.
//!
//! The shim is embedded in the binary and loaded only here. So Gazebo's hundred libraries neither
//! slow the start of other commands nor share a process with ROS's libraries.

use std::cell::Cell;
use std::ffi::{CString, c_char, c_void};
use std::fs::File;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::os::fd::AsRawFd;
use std::ptr::NonNull;
use std::time::{Duration, Instant};

use libloading::Library;
use rustix::fs::{MemfdFlags, memfd_create};

use super::{Model, ShapeInstance, Transform};
use crate::common::{Error, Result};
use crate::lanes::{Frame, Vec3};

const SHIM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/shim.so"));

/// Gazebo's ID of a model, link, joint or collision. 0 is the null entity.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Entity(u64);

/// A model's SDF, parsed by Gazebo.
pub struct ParsedModel {
    root: NonNull<c_void>,
    free: unsafe extern "C" fn(*mut c_void),
}

impl Drop for ParsedModel {
    fn drop(&mut self) {
        // SAFETY: the shim allocated `root`, and every model that is created from `root` is a copy.
        unsafe { (self.free)(self.root.as_ptr()) }
    }
}

macro_rules! shim {
    ($(fn $name:ident($($argument:ty),*) $(-> $result:ty)?;)+) => {
        /// The process's one Gazebo server.
        pub struct Server {
            pub time_in_steps: Cell<Duration>,
            $($name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)+
        }

        impl Server {
            /// # Safety
            /// `library` is the shim, and is never unloaded.
            unsafe fn bind(library: &Library) -> Result<Self, libloading::Error> {
                // SAFETY: each signature is the one in shim.cpp.
                Ok(Self { time_in_steps: Cell::default(), $($name: *unsafe { library.get(stringify!($name)) }?,)+ })
            }
        }
    };
}

shim! {
    fn gz_start(*const c_char) -> bool;
    fn gz_step() -> bool;
    fn gz_parse_model(*const c_char) -> *mut c_void;
    fn gz_free_model(*mut c_void);
    fn gz_create_model(*const c_void, usize, *const Transform, *const ShapeInstance, usize) -> Entity;
    fn gz_remove(Entity);
    fn gz_find(*const c_char) -> Entity;
    fn gz_command_velocity(Entity, f64);
    fn gz_command_torque(Entity, f64);
    fn gz_watch_joint(Entity);
    fn gz_joint_state(Entity, *mut f64);
    fn gz_attach(Entity, Entity) -> Entity;
    fn gz_pose(Entity, *mut f64);
    fn gz_watch_contacts(Entity);
    fn gz_is_touching(Entity) -> bool;
    fn gz_set_rays(Entity, *const [[f64; 3]; 2], usize);
    fn gz_ray_fractions(Entity, *mut f64, usize) -> bool;
}

// SAFETY, for every call below: the server has started, each pointer is valid for the length that
// is passed with it, and the shim keeps none of them.
impl Server {
    pub fn start(world_sdf: &str) -> Result<Self> {
        let mut file =
            File::from(memfd_create("esmac-gazebo-shim", MemfdFlags::CLOEXEC).map_err(Error::failed)?);
        file.write_all(SHIM).map_err(Error::failed)?;
        // SAFETY: the file is the shim, and `ManuallyDrop` keeps it loaded.
        let server = unsafe {
            Library::new(format!("/proc/self/fd/{}", file.as_raw_fd()))
                .and_then(|shim| Self::bind(&ManuallyDrop::new(shim)))
        };
        let server = server.map_err(|error| {
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            Error::Failed(format!("cannot load the Gazebo that esmac was built with: {cause}"))
        })?;
        let started = unsafe { (server.gz_start)(to_c_string(world_sdf)?.as_ptr()) };
        started.then_some(server).ok_or_else(|| Error::failed("Gazebo did not start"))
    }

    pub fn step(&self) -> Result<()> {
        let (start_time, has_stepped) = (Instant::now(), unsafe { (self.gz_step)() });
        self.time_in_steps.set(self.time_in_steps.get() + start_time.elapsed());
        has_stepped.then_some(()).ok_or_else(|| Error::failed("Gazebo did not step"))
    }

    pub fn parse_model(&self, sdf: &str) -> Result<ParsedModel> {
        let root = NonNull::new(unsafe { (self.gz_parse_model)(to_c_string(sdf)?.as_ptr()) });
        Ok(ParsedModel {
            root: root.ok_or_else(|| Error::failed("Gazebo could not parse a model's SDF"))?,
            free: self.gz_free_model,
        })
    }

    /// `parsed` is the model's SDF, whose first link has the templates of the shape instances. `number` is appended
    /// to the name of a model with shape instances, since several models may share one SDF text.
    pub fn create_model(&self, parsed: &ParsedModel, number: usize, model: &Model) -> Entity {
        let Model { pose, shapes, .. } = model;
        unsafe { (self.gz_create_model)(parsed.root.as_ptr(), number, pose, shapes.as_ptr(), shapes.len()) }
    }

    /// Takes effect in the next step.
    pub fn remove_entity(&self, model: Entity) {
        unsafe { (self.gz_remove)(model) }
    }

    pub fn find_entity(&self, name: &str) -> Result<Entity> {
        match unsafe { (self.gz_find)(to_c_string(name)?.as_ptr()) } {
            Entity(0) => Err(Error::Failed(format!("Gazebo has no entity named `{name}`"))),
            entity => Ok(entity),
        }
    }

    /// The command applies for one step.
    pub fn command_velocity(&self, joint: Entity, radians_per_second: f64) {
        unsafe { (self.gz_command_velocity)(joint, radians_per_second) }
    }

    /// The command applies for one step.
    pub fn command_torque(&self, joint: Entity, torque: f64) {
        unsafe { (self.gz_command_torque)(joint, torque) }
    }

    pub fn enable_joint_state(&self, joint: Entity) {
        unsafe { (self.gz_watch_joint)(joint) }
    }

    /// The joint's angle and speed after a step. Call [`Self::enable_joint_state`] first.
    pub fn get_joint_state(&self, joint: Entity) -> [f64; 2] {
        let mut state = [0.0; 2];
        unsafe { (self.gz_joint_state)(joint, state.as_mut_ptr()) };
        state
    }

    /// Returns the joint that fixes one link to the other.
    pub fn attach_links(&self, parent: Entity, child: Entity) -> Entity {
        unsafe { (self.gz_attach)(parent, child) }
    }

    pub fn get_frame(&self, entity: Entity) -> Frame {
        let mut vectors = [[0.0; 3]; 4];
        unsafe { (self.gz_pose)(entity, vectors.as_flattened_mut().as_mut_ptr()) };
        let [x, y, z, position] = vectors.map(|vector| Vec3(vector.map(|component| component as f32)));
        Frame { axes: [x, y, z], at: position }
    }

    pub fn enable_contacts(&self, collision: Entity) {
        unsafe { (self.gz_watch_contacts)(collision) }
    }

    /// Whether the collision shape touched anything in the last step. Call [`Self::enable_contacts`] first.
    pub fn is_touching(&self, collision: Entity) -> bool {
        unsafe { (self.gz_is_touching)(collision) }
    }

    /// The start and end of the rays that each step casts, in the entity's frame.
    pub fn set_rays(&self, entity: Entity, rays: &[[[f64; 3]; 2]]) {
        unsafe { (self.gz_set_rays)(entity, rays.as_ptr(), rays.len()) }
    }

    /// The fraction of each ray's length at which the ray hit something. NaN is a miss.
    pub fn get_ray_fractions(&self, entity: Entity, count: usize) -> Result<Vec<f64>> {
        let mut fractions = vec![0.0; count];
        let were_cast = unsafe { (self.gz_ray_fractions)(entity, fractions.as_mut_ptr(), count) };
        were_cast.then_some(fractions).ok_or_else(|| Error::failed("Gazebo's physics engine cast no rays"))
    }
}

fn to_c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(Error::failed)
}
