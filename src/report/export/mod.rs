//! Exports a controller for other tools, as a diagram or as C.

mod c;
mod c_conditions;
mod diagram;
mod graphs;

pub use c::{Prefix, generate_c};
pub use diagram::generate_svg;
pub use graphs::{generate_dot, generate_mermaid};
