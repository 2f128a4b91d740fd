//! The traits that a domain implements, the episode loop, and the parts that all domains share.
//!
//! A [`Domain`] is one kind of robot. Each of its [`Task`]s builds an [`Environment`] from the keys of an
//! experiment or a controller file. A [`Setup`] adds the noise, the faults and the goal, and [`Episodes`] runs
//! controllers in that setup.

pub mod behavior;
pub mod compatibility;
mod controller_batch;
mod delay;
mod environment;
pub mod faults;
mod goal;
mod goal_trace;
mod keys;
mod outcome;
pub mod presentation;
mod quantity;
mod recording;
mod referee;
mod runner;
mod setup;
mod simulator;
mod task;

pub use delay::Delay;
pub use environment::{Conditions, Environment, InitialConditions, RobotSummary};
pub use goal::{Goal, GoalErrorTracker, Setpoint, ValidatedGoal};
pub use keys::DomainKeys;
pub use outcome::{Outcome, Summary};
pub use quantity::{Coordinate, Quantity};
pub use recording::{Recording, Step};
pub use referee::{InlineVec, Referee, Verdict};
pub use runner::Episodes;
pub use setup::Setup;
pub use simulator::{Readings, Simulation, Simulator};
pub use task::{Domain, DomainTask, Task, TaskInfo};
