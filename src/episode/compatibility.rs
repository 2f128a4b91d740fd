//! Compares two robots, whose inputs or outputs may have the same names but different meanings.

use std::f32::consts::{PI, TAU};

/// The tolerances admit a value that was rounded or calibrated. Their units are radians, metres and a fraction.
pub const ANGLE_TOLERANCE: f32 = 0.005;
pub const POSITION_TOLERANCE: f32 = 0.005;
const RELATIVE_TOLERANCE: f32 = 0.01;

/// A property, with its value on the original robot and on the other robot.
pub struct Difference {
    pub property: String,
    pub values: [String; 2],
}

pub fn compare_exactly<T: PartialEq + ToString>(property: String, values: [T; 2]) -> Option<Difference> {
    (values[0] != values[1]).then(|| Difference { property, values: values.map(|value| value.to_string()) })
}

pub fn compare_angles(property: String, angles: [f32; 2]) -> Option<Difference> {
    let error = (angles[0] - angles[1] + PI).rem_euclid(TAU) - PI;
    let values = angles.map(|angle| format!("{:.1} degrees", angle.to_degrees()));
    (error.abs() > ANGLE_TOLERANCE).then_some(Difference { property, values })
}

pub fn compare_magnitudes(property: String, values: [f32; 2]) -> Option<Difference> {
    let is_close = (values[0] - values[1]).abs() <= RELATIVE_TOLERANCE * values[0].abs();
    compare_exactly(property, values).filter(|_| !is_close)
}
