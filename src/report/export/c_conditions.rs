//! Formats conditions as C expressions that give exactly the same results as esmac.

use crate::common::to_name;
use crate::controller::{Comparator, Comparison, Condition, EQUALITY_TOLERANCE, InputGroup, Signal};

pub fn format_float(value: f32) -> String {
    format!("{value:?}f")
}

/// `inputs` are the names of the inputs' constants, and `prefix` starts the name of each function.
pub fn format_condition(condition: &Condition, inputs: &[String], prefix: &str) -> String {
    let format_clause = |comparisons: &Vec<Comparison>| {
        let parts: Vec<String> =
            comparisons.iter().map(|item| format_comparison(item, inputs, prefix)).collect();
        match parts.len() {
            0 => "1".to_owned(),
            2.. if condition.any_of.len() > 1 => format!("({})", parts.join(" && ")),
            _ => parts.join(" && "),
        }
    };
    let clauses: Vec<String> = condition.any_of.iter().map(format_clause).collect();
    if clauses.is_empty() { "0".to_owned() } else { clauses.join(" || ") }
}

fn format_comparison(
    &Comparison { signal, comparator, value }: &Comparison,
    inputs: &[String],
    prefix: &str,
) -> String {
    let format_call = |function: &str, InputGroup { first, count }| {
        format!("{prefix}_{function}_of(&in[{}], {count})", inputs[first])
    };
    let reading = match signal {
        Signal::Input(input) => format!("in[{}]", inputs[input]),
        Signal::Group(reduction, group) => format_call(&to_name(reduction), group),
        Signal::StepsInState => "machine->steps_in_state".to_owned(),
        Signal::Length(vector) => {
            return format_length_comparison(&format_call("square", vector), comparator, value);
        }
    };
    match comparator {
        Comparator::Equal => format!("{prefix}_is_near({reading}, {})", format_float(value)),
        _ => format!("{reading} {} {}", comparator.to_symbol(), format_float(value)),
    }
}

/// Compares the square of a length instead of the length, so that the C code needs no square root.
fn format_length_comparison(square: &str, comparator: Comparator, value: f32) -> String {
    let format_threshold = |predicate: &dyn Fn(f32) -> bool| format_float(find_min_square(predicate));
    match comparator {
        Comparator::Below => format!("{square} < {}", format_threshold(&|length| length >= value)),
        Comparator::AtMost => format!("{square} < {}", format_threshold(&|length| length > value)),
        Comparator::AtLeast => format!("{square} >= {}", format_threshold(&|length| length >= value)),
        Comparator::Above => format!("{square} >= {}", format_threshold(&|length| length > value)),
        Comparator::Equal => format!(
            "({square} >= {} && {square} < {})",
            format_threshold(&|length| length - value > -EQUALITY_TOLERANCE),
            format_threshold(&|length| length - value >= EQUALITY_TOLERANCE),
        ),
    }
}

/// The smallest `f32` whose square root satisfies `predicate`. Positive floats are ordered like their bit patterns.
fn find_min_square(predicate: &dyn Fn(f32) -> bool) -> f32 {
    let (mut low, mut high) = (0, f32::MAX.to_bits());
    while low < high {
        let middle = low.midpoint(high);
        if predicate(f32::from_bits(middle).sqrt()) { high = middle } else { low = middle + 1 }
    }
    f32::from_bits(low)
}
