//! Validates user input, with messages that state the valid values.

use std::fmt::Display;
use std::ops::RangeInclusive;

use super::{Error, Result};

/// A much longer name would exceed YAML's limit on key length if every character were escaped.
const MAX_NAME_LENGTH: usize = 150;

/// Rejects a `value` outside `allowed`, including NaN.
pub fn in_range<T: PartialOrd + Display>(
    label: impl Display,
    value: T,
    allowed: RangeInclusive<T>,
) -> Result<()> {
    if allowed.contains(&value) {
        return Ok(());
    }
    let (low, high) = allowed.into_inner();
    Err(Error::Input(format!("{label} is {value}, but must be from {low} to {high}")))
}

/// Calls [`in_range`] for each listed field of `$settings`, with the field's name as the label.
macro_rules! each_in_range {
    ($settings:ident, $allowed:expr, $($key:ident),+) => {
        $($crate::common::check::in_range(concat!("`", stringify!($key), "`"), $settings.$key, $allowed)?;)+
    };
}
pub(crate) use each_in_range;

/// Checks the length of a name that esmac will write to a file as a key.
pub fn name_length(name: &str) -> Result<()> {
    in_range("the number of characters in a name", name.chars().count(), 0..=MAX_NAME_LENGTH)
}

/// Replaces the middle of `text` with `...` if `text` is longer than `max_length` characters.
pub fn truncate_middle(text: &str, max_length: usize) -> String {
    let (length, half_length) = (text.chars().count(), max_length / 2);
    if length <= max_length {
        return text.to_owned();
    }
    text.chars()
        .take(half_length)
        .chain("...".chars())
        .chain(text.chars().skip(length - half_length))
        .collect()
}

/// Returns the index of `name` in `known`. `kind` is the noun that the error uses for such a name.
pub fn find_index(kind: &str, name: &str, known: &[impl AsRef<str>]) -> Result<usize> {
    let found = known.iter().position(|candidate| candidate.as_ref() == name);
    found.ok_or_else(|| Error::Input(describe_unknown_name(kind, name, known)))
}

/// Formats the error for an unknown `name`, with the closest match and the valid choices.
pub fn describe_unknown_name(kind: &str, name: &str, known: &[impl AsRef<str>]) -> String {
    let name = truncate_middle(name, MAX_NAME_LENGTH);
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    let similarity = |candidate: &str| strsim::jaro_winkler(&name.to_lowercase(), candidate);
    let nearest = known.iter().rev().max_by(|a, b| similarity(a).total_cmp(&similarity(b)));
    let suggestion = match nearest {
        Some(nearest) if similarity(nearest) > 0.7 => format!("Did you mean `{nearest}`? "),
        _ => String::new(),
    };
    format!("unknown {kind} `{name}`. {suggestion}The choices are: {}", known.join(", "))
}
