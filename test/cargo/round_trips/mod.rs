//! Every file that esmac writes parses to an equal value, which serialises to the same bytes.

mod controllers;
mod descriptions;
mod runs;

use proptest::prelude::*;

/// Generates arbitrary strings, and strings with a special meaning in YAML.
fn generate_name() -> impl Strategy<Value = String> {
    prop_oneof![
        r"(?s).{0,12}",
        r"null|Null|~|true|no|1|007|1e3|0x1F|1_000|\.inf|\.nan|-|--|---|\.\.\.|<<|-\.5|\(a\)",
        r#"[-=:#&*!|>'"%@`,{}\[\]?\\a \t\r\n\x00\x7f\u{85}\u{a0}\u{2028}\u{feff}\u{ffff}]{1,4}"#,
        r"[a \u{85}]{150}",
    ]
}

/// Generates numbers within ±`limit`, including integers and very small magnitudes.
fn generate_number(limit: f32) -> impl Strategy<Value = f32> {
    let any_size = any::<f32>().prop_map(move |number| number % limit);
    prop_oneof![-limit..=limit, any_size, (-1..=1_i8).prop_map(f32::from)]
}
