//! World descriptions and their geometry.
//!
//! A [`World`] is what a user writes, with ranges. An [`Arena`] is a world prepared for one robot
//! and task, and a [`Scene`] is one sample of an arena. A [`Layout`] holds a scene in each lane and answers
//! the simulators' geometric queries.

mod arena;

mod collider;
mod cuboid;
mod cylinder;
mod description;
mod enclosure;
mod floor;
mod floorplan;
mod free_space;
mod grid;
mod group;
mod layout;
mod map_file;
mod map_image;
mod path;

mod geometry;
mod regions;
mod size_counter;
mod source;
mod walls;

pub use arena::{Arena, ArenaRequirements, Scene};

pub use collider::{Collider, Segment2};
pub use description::{Light, Obstacle, Shape, Spacing, Start, World, WorldStart};
pub use floor::{FloorChoice, FloorKeyword};
pub use floorplan::Floorplan;
pub use grid::Grid;
pub use group::Sector;
pub use layout::Layout;
pub use map_file::MapFile;

pub use geometry::Ray;
pub use size_counter::WorldSizeCounter;
pub use source::{BUILTIN_WORLDS, MAX_WORLDS, WorldList, WorldSource};
