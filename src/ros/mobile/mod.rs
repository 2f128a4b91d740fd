//! A wheeled robot's topics: on the controller node, on `robot_sim` and in RViz.

pub mod hardware;
pub mod markers;
pub mod simulator;
mod topics;
pub mod velocity;
pub mod watchdog;
