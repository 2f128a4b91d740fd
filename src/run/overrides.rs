use std::fmt;
use std::str::FromStr;

use serde::de::DeserializeOwned;
use serde_yaml::Value;

use super::Experiment;
use crate::common::{Error, ErrorContext, Result, check, yaml};

const MAX_DISPLAY_LENGTH: usize = 300;
/// A command-line value between one of these pairs is YAML.
const DELIMITERS: [(char, char); 4] = [('[', ']'), ('{', '}'), ('"', '"'), ('\'', '\'')];

/// `KEY=VALUE`, where the key may have dots.
#[derive(Clone, Debug, PartialEq)]
pub struct Override {
    pub key: String,
    value: String,
    /// Whether `value` is plain text, in which `#`, `:` and YAML's other indicators have no meaning.
    is_literal: bool,
}

impl Override {
    /// `value` is YAML.
    pub fn new(key: &str, value: impl fmt::Display) -> Self {
        Self { key: key.to_owned(), value: value.to_string(), is_literal: false }
    }

    /// Parses several overrides that are separated by spaces, commas or semicolons outside brackets and quotes.
    pub fn parse_list(text: &str) -> Result<Vec<Self>> {
        let (mut depth, mut quote, mut is_escaped, mut previous) = (0_usize, None, false, ' ');
        let is_separator = |character: char| {
            // Inside a word, as in `bob's`, a quote or a bracket is an ordinary character.
            let starts_value = previous == '=' || depth > 0 && "[{,:".contains(previous);
            let follows_quote = previous == '\'' && character == '\'';
            if !character.is_whitespace() || depth == 0 {
                previous = character;
            }
            match (quote, character) {
                (Some(_), _) if std::mem::take(&mut is_escaped) => {}
                (Some('"'), '\\') => is_escaped = true,
                (Some(open), _) => quote = (character != open).then_some(open),
                (None, '"' | '\'') if starts_value || follows_quote => quote = Some(character),
                (None, '[' | '{') if starts_value || depth > 0 => depth += 1,
                (None, ']' | '}') => depth = depth.saturating_sub(1),
                (None, _) => return depth == 0 && (character.is_whitespace() || ",;".contains(character)),
            }
            false
        };
        text.split(is_separator).filter(|part| !part.is_empty()).map(str::parse).collect()
    }

    pub(super) fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        self.deserialize_with(yaml::from_value).add_context(self)
    }

    /// The value `null` removes the key, which selects its default.
    pub(super) fn apply(&self, experiment: &Experiment) -> Result<Experiment> {
        let set_value = |value: Value| {
            check::in_range("the depth of nesting", self.key.split('.').count(), 1..=yaml::MAX_NESTING)?;
            let mut tree = serde_yaml::to_value(experiment).expect("an experiment is plain data");
            if value.is_null() && remove_key(&mut tree, &self.key) {
                return yaml::from_value(tree);
            }
            let (mut node, is_null) = (&mut tree, value.is_null());
            for key in self.key.split('.') {
                if !node.is_mapping() && !node.is_null() {
                    return Err(Error::Input(format!(
                        "there is no key `{key}`: its parent is not a mapping"
                    )));
                }
                node = &mut node[key];
            }
            *node = value;
            match yaml::from_value(tree) {
                Err(error) if yaml::is_unknown_key(&error) => Err(error),
                // The key is absent, so it has its default already.
                _ if is_null => Ok(experiment.clone()),
                result => result,
            }
        };
        self.deserialize_with(set_value).add_context(self)
    }

    /// The key's type decides whether a value such as `123` is a number or text.
    fn deserialize_with<T>(&self, deserialize: impl Fn(Value) -> Result<T>) -> Result<T> {
        let text = Value::from(self.value.as_str());
        let value = if self.is_literal {
            let is_scalar = |value: &Value| {
                value.is_number() || value.is_bool() || ["null", "~"].contains(&self.value.as_str())
            };
            let is_word = self
                .value
                .chars()
                .all(|character| character.is_alphanumeric() || "+-._~".contains(character));
            let scalar = yaml::parse_untyped(&self.value).ok().filter(|value| is_word && is_scalar(value));
            scalar.unwrap_or_else(|| text.clone())
        } else {
            yaml::parse_value(&self.value)?
        };
        match value {
            Value::Number(_) | Value::Bool(_) => {
                deserialize(value).or_else(|error| deserialize(text).or(Err(error)))
            }
            _ => deserialize(value),
        }
    }
}

/// Returns whether `tree` had the key at the dotted `path`.
fn remove_key(tree: &mut Value, path: &str) -> bool {
    match path.split_once('.') {
        Some((key, rest)) => tree.get_mut(key).is_some_and(|section| remove_key(section, rest)),
        None => tree.as_mapping_mut().is_some_and(|mapping| mapping.shift_remove(path).is_some()),
    }
}

/// Parses a command-line argument. The value is YAML only inside brackets, braces or quotes.
impl FromStr for Override {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some((key, value)) = text.split_once('=').filter(|(_, value)| !value.trim().is_empty()) else {
            return Err(Error::Input(format!("`{text}` is not KEY=VALUE")));
        };
        let value = value.trim();
        let is_yaml = DELIMITERS.iter().any(|&(open, close)| {
            // An unclosed bracket is a syntax error, whereas `[old] lab.yaml` is a file name.
            value.starts_with(open) && (value.ends_with(close) || !value.contains(close))
        });
        let key_override = Self { is_literal: !is_yaml, ..Self::new(key.trim(), value) };
        if is_yaml && yaml::has_comment(value) {
            return Err(Error::Input(format!(
                "{key_override}: `#` starts a YAML comment here. Put the text that contains it in quotes"
            )));
        }
        Ok(key_override)
    }
}

impl fmt::Display for Override {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .write_str(&check::truncate_middle(&format!("{}={}", self.key, self.value), MAX_DISPLAY_LENGTH))
    }
}
