//! Parses and serialises YAML. All other modules do so through this module.

mod blanks;
mod events;
mod limits;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_yaml::Value;

pub use self::limits::MAX_NESTING;
use super::{Error, Result, check};

/// serde quotes an invalid value in full, and that value can be the whole file.
const MAX_MESSAGE_LENGTH: usize = 1000;
const FLOAT_DESCRIPTION: &str = "a number";
const INTEGER_DESCRIPTION: &str = "a whole number such as 12";

/// The `format` key of a file. There is one version so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "u32", into = "u32")]
pub struct FormatVersion;

impl FormatVersion {
    pub const CURRENT: u32 = 1;
}

impl From<FormatVersion> for u32 {
    fn from(_: FormatVersion) -> Self {
        FormatVersion::CURRENT
    }
}

impl TryFrom<u32> for FormatVersion {
    type Error = String;

    fn try_from(number: u32) -> Result<Self, String> {
        match number {
            Self::CURRENT => Ok(Self),
            _ => Err(format!("format {number} is unknown: this esmac reads format {}", Self::CURRENT)),
        }
    }
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    parse_extensible(text, |_| true)
}

/// Parses a format that other tools extend. A top-level key for which `is_known` is false may have blank values.
pub fn parse_extensible<T: DeserializeOwned>(text: &str, is_known: impl Fn(&str) -> bool) -> Result<T> {
    // Only an untyped parse rejects a duplicate key, and only a typed parse reports an invalid key's line.
    let value = parse_untyped(text)?;
    blanks::check_blanks(text, is_known)?;
    if value.is_null() {
        return Err(Error::input("the file is empty"));
    }
    serde_yaml::from_str(text).map_err(convert_error)
}

/// As [`parse_untyped`], but a blank value is an error.
pub fn parse_value(text: &str) -> Result<Value> {
    let value = parse_untyped(text)?;
    blanks::check_blanks(text, |_| true).map(|()| value)
}

/// Whether a `#` in `text` starts a comment, and so is part of no scalar.
pub fn has_comment(text: &str) -> bool {
    let count_hashes = |event: events::Event| match event.kind {
        events::EventKind::Scalar { text, .. } => text.matches('#').count(),
        _ => 0,
    };
    text.contains('#')
        && limits::check_limits(text).is_ok()
        && events::Events::new(text).map(count_hashes).sum::<usize>() < text.matches('#').count()
}

/// Checks the size limits and parses `text`. Every YAML text passes through this function.
pub fn parse_untyped(text: &str) -> Result<Value> {
    limits::check_limits(text)?;
    serde_yaml::from_str(text).map_err(|error| match describe_invalid_whitespace(text) {
        Some(hint) => Error::Input(format!("{}. {hint}", convert_error(error))),
        None => convert_error(error),
    })
}

/// Describes the first tab or no-break space that can cause a syntax error. Editors do not show these characters.
fn describe_invalid_whitespace(text: &str) -> Option<String> {
    (1..).zip(text.lines()).find_map(|(line_number, line)| {
        let name = match line.trim_start_matches(' ') {
            rest if rest.starts_with('\t') => "tab",
            rest if rest.starts_with('\u{a0}') || rest.contains(":\u{a0}") => "no-break space",
            _ => return None,
        };
        Some(format!("Line {line_number} has a {name} where YAML needs plain spaces"))
    })
}

pub fn from_value<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_yaml::from_value(value).map_err(convert_error)
}

pub fn to_text(value: &impl Serialize) -> String {
    serde_yaml::to_string(value).expect("esmac's types are plain data")
}

/// Formats `text` as a YAML scalar that parses back to `text`, in a flow collection too.
pub fn format_scalar(text: &str) -> String {
    let is_word = text.chars().all(|character| character.is_alphanumeric() || "_-().".contains(character));
    if is_word {
        return to_text(&text).trim_end().to_owned();
    }
    // JSON does not escape these characters, but YAML rejects them or treats them as line breaks.
    let escape = |character: char| match character {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(character))
        }
        _ => character.to_string(),
    };
    serde_json::json!(text).to_string().chars().map(escape).collect()
}

/// Whether an `error` of [`from_value`] is about a key that its type does not have.
pub fn is_unknown_key(error: &Error) -> bool {
    error.to_string().contains("unknown key `")
}

/// Adds the closest valid name to serde's "unknown field `a`, expected one of `b`, `c`".
fn convert_error(error: serde_yaml::Error) -> Error {
    let message = error.to_string();
    for (serde_prefix, kind) in [("unknown field `", "key"), ("unknown variant `", "name")] {
        if let Some((path, rest)) = message.split_once(serde_prefix)
            && let Some((name, expected)) = rest.split_once("`, expected ")
        {
            let known: Vec<&str> = expected.split('`').skip(1).step_by(2).collect();
            let line =
                error.location().map(|location| format!("line {}: ", location.line())).unwrap_or_default();
            return Error::Input(format!("{line}{path}{}", check::describe_unknown_name(kind, name, &known)));
        }
    }
    let types = [
        ("f32", FLOAT_DESCRIPTION),
        ("f64", FLOAT_DESCRIPTION),
        ("u32", INTEGER_DESCRIPTION),
        ("u64", INTEGER_DESCRIPTION),
        ("usize", INTEGER_DESCRIPTION),
    ];
    Error::Input(types.iter().fold(
        check::truncate_middle(&message, MAX_MESSAGE_LENGTH),
        |message, (rust_type, description)| {
            message.replace(&format!("expected {rust_type}"), &format!("expected {description}"))
        },
    ))
}
