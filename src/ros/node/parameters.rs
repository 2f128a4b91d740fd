//! A node's declared parameters and their current values.

use std::cell::RefCell;
use std::time::Duration;

use indexmap::IndexMap;
use r2r::ParameterValue as Value;

use super::arguments::ParameterOverride;
use super::overrides::Scope;
use super::{NodeOptions, qos};
use crate::common::{Error, Result, check, to_name};

/// A shared key within this edit distance of a declared name is probably misspelled.
const MAX_TYPO_DISTANCE: usize = 2;

const COMMON_DECLARATIONS: &[Declaration] = &[
    Declaration::bool("use_sim_time", "Take the time from /clock."),
    Declaration::text(
        "discovery",
        "",
        "Who can reach the node: localhost, subnet, or inherit to follow the environment.",
    ),
];

#[derive(Clone, Copy)]
pub struct Declaration {
    /// A name that ends in a dot matches every name with that prefix.
    pub(super) name: &'static str,
    pub(super) description: &'static str,
    pub(super) kind: ParameterKind,
    pub(super) is_writable: bool,
}

#[derive(Clone, Copy)]
pub(super) enum ParameterKind {
    Bool,
    Integer { default: i64, range: [i64; 2] },
    Double { default: f64, range: [f64; 2] },
    Text { default: &'static str },
    TextList,
}

impl Declaration {
    /// The default is false.
    pub const fn bool(name: &'static str, description: &'static str) -> Self {
        Self { name, description, kind: ParameterKind::Bool, is_writable: false }
    }

    pub const fn integer(
        name: &'static str,
        default: i64,
        range: [i64; 2],
        description: &'static str,
    ) -> Self {
        Self { name, description, kind: ParameterKind::Integer { default, range }, is_writable: false }
    }

    pub const fn double(
        name: &'static str,
        default: f64,
        range: [f64; 2],
        description: &'static str,
    ) -> Self {
        Self { name, description, kind: ParameterKind::Double { default, range }, is_writable: false }
    }

    /// Declares a timeout in seconds.
    pub const fn timeout(name: &'static str, default: f64, description: &'static str) -> Self {
        Self::double(name, default, [0.01, 3600.0], description)
    }

    pub const fn text(name: &'static str, default: &'static str, description: &'static str) -> Self {
        Self { name, description, kind: ParameterKind::Text { default }, is_writable: false }
    }

    pub const fn text_list(name: &'static str, description: &'static str) -> Self {
        Self { name, description, kind: ParameterKind::TextList, is_writable: false }
    }

    /// Allows changes at run time. The node must read the parameter at each use, so that a change applies at once.
    pub const fn writable(self) -> Self {
        Self { is_writable: true, ..self }
    }

    fn get_default(&self) -> Value {
        match self.kind {
            ParameterKind::Bool => Value::Bool(false),
            ParameterKind::Integer { default, .. } => Value::Integer(default),
            ParameterKind::Double { default, .. } => Value::Double(default),
            ParameterKind::Text { default } => Value::String(default.to_owned()),
            ParameterKind::TextList => Value::StringArray(Vec::new()),
        }
    }

    /// Converts a value to the declared type. A launch argument is always text, and YAML makes `1` an integer.
    fn convert(&self, name: &str, value: &Value) -> Result<Value> {
        let text = format_value(value).ok_or_else(|| {
            Error::Input(format!(
                "parameter `{name}` cannot have a value of the type `{}`",
                value.type_name()
            ))
        })?;
        let reject =
            |expected| Error::Input(format!("parameter `{name}` is `{text}`, but must be {expected}"));
        let label = format!("parameter `{name}`");
        Ok(match self.kind {
            ParameterKind::Bool => {
                Value::Bool(text.to_lowercase().parse().map_err(|_| reject("true or false"))?)
            }
            // A seed may be too large for ROS's integers.
            ParameterKind::Integer { range: [_, i64::MAX], .. }
                if text.parse().is_ok_and(|number: u64| number > i64::MAX as u64) =>
            {
                Value::String(text)
            }
            ParameterKind::Integer { range: [low, high], .. } => {
                let number = text.parse().map_err(|_| reject("an integer"))?;
                check::in_range(label, number, low..=high).map(|()| Value::Integer(number))?
            }
            ParameterKind::Double { range: [low, high], .. } => {
                let number = text.parse().map_err(|_| reject("a number"))?;
                check::in_range(label, number, low..=high).map(|()| Value::Double(number))?
            }
            ParameterKind::Text { .. } => Value::String(text),
            ParameterKind::TextList => {
                Value::StringArray(text.split_whitespace().map(str::to_owned).collect())
            }
        })
    }
}

fn format_value(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::StringArray(texts) => Some(texts.join(" ")),
        Value::Bool(value) => Some(value.to_string()),
        Value::Integer(value) => Some(value.to_string()),
        Value::Double(value) => Some(value.to_string()),
        _ => None,
    }
}

#[derive(Clone)]
pub(super) struct ParameterEntry {
    pub declaration: Declaration,
    pub value: Value,
    /// None while the value is the default.
    scope: Option<Scope>,
}

/// A getter panics if the node did not declare the parameter with that type.
pub struct Parameters {
    entries: RefCell<IndexMap<String, ParameterEntry>>,
    /// The names that `/parameter_events` has yet to announce as changed.
    changed_names: RefCell<Vec<String>>,
}

impl Parameters {
    /// A later override takes precedence over an earlier override.
    pub(super) fn new(options: &NodeOptions, overrides: Vec<(ParameterOverride, Scope)>) -> Result<Self> {
        let declarations = [options.parameters, COMMON_DECLARATIONS].concat();
        let mut entries = IndexMap::new();
        for &declaration in declarations.iter().filter(|declaration| !declaration.name.ends_with('.')) {
            let entry = ParameterEntry { declaration, value: declaration.get_default(), scope: None };
            entries.insert(declaration.name.to_owned(), entry);
        }
        entries["discovery"].value = Value::String(to_name(options.discovery));

        let mut latest_overrides = IndexMap::new();
        for (entry, scope) in overrides {
            let Some(declaration) = find_declaration(&declarations, &entry.name, scope)? else { continue };
            let is_blank = entry.value == Value::NotSet || entry.value == Value::String(String::new());
            if !is_blank {
                latest_overrides.insert(entry.name.clone(), (entry, declaration, scope));
            }
        }
        for (name, (ParameterOverride { value, typed_text, .. }, declaration, scope)) in latest_overrides {
            let is_typed_scalar = matches!(value, Value::Bool(_) | Value::Integer(_) | Value::Double(_));
            let takes_typed_text =
                matches!(declaration.kind, ParameterKind::Text { .. } | ParameterKind::Integer { .. });
            let value =
                typed_text.filter(|_| is_typed_scalar && takes_typed_text).map_or(value, Value::String);
            let value = declaration.convert(&name, &value)?;
            entries.insert(name, ParameterEntry { declaration, value, scope: Some(scope) });
        }
        Ok(Self { entries: RefCell::new(entries), changed_names: RefCell::default() })
    }

    pub fn get_bool(&self, name: &str) -> bool {
        self.get_value(name)
    }

    pub fn get_integer(&self, name: &str) -> i64 {
        self.get_value(name)
    }

    pub fn get_float(&self, name: &str) -> f32 {
        self.get_value::<f64>(name) as f32
    }

    pub fn get_duration(&self, name: &str) -> Duration {
        Duration::from_secs_f64(self.get_value(name))
    }

    pub fn get_text(&self, name: &str) -> String {
        self.get_value(name)
    }

    /// Empty if the user gave no value.
    pub fn get_text_list(&self, name: &str) -> Vec<String> {
        if self.is_given(name) { self.get_value(name) } else { Vec::new() }
    }

    /// A value of any type as text, if the user gave one.
    pub fn get_given_text(&self, name: &str) -> Option<String> {
        self.entries
            .borrow()
            .get(name)
            .filter(|entry| entry.scope.is_some())
            .and_then(|entry| format_value(&entry.value))
    }

    pub fn is_given(&self, name: &str) -> bool {
        self.entries.borrow().get(name).is_some_and(|entry| entry.scope.is_some())
    }

    pub fn list_names(&self, prefix: &str) -> Vec<String> {
        self.entries.borrow().keys().filter(|name| name.starts_with(prefix)).cloned().collect()
    }

    /// Sets a default that depends on a file or on another parameter. Does nothing if the user gave a value.
    pub fn set_default(&self, name: &str, value: impl ToString) {
        let entry = &mut self.entries.borrow_mut()[name];
        if entry.scope.is_none()
            && let Ok(value) = entry.declaration.convert(name, &Value::String(value.to_string()))
        {
            entry.value = value;
        }
    }

    /// Sets all of the values, or none if any is rejected.
    pub fn set_values(&self, values: impl IntoIterator<Item = (String, Value)>) -> Result<()> {
        let convert = |(name, value): (String, Value)| {
            let Some(ParameterEntry { declaration, .. }) = self.find_entry(&name) else {
                return Err(Error::Input(check::describe_unknown_name(
                    "parameter",
                    &name,
                    &self.list_names(""),
                )));
            };
            if !declaration.is_writable {
                return Err(Error::Input(format!(
                    "parameter `{name}` is read-only: restart the node to change it"
                )));
            }
            let entry = ParameterEntry {
                declaration,
                value: declaration.convert(&name, &value)?,
                scope: Some(Scope::Own),
            };
            Ok((name, entry))
        };
        for (name, entry) in values.into_iter().map(convert).collect::<Result<Vec<_>>>()? {
            self.entries.borrow_mut().insert(name.clone(), entry);
            self.changed_names.borrow_mut().push(name);
        }
        Ok(())
    }

    /// Updates a read-only parameter whose value the node has changed itself, such as after a service call.
    pub fn record_text(&self, name: &str, text: &str) {
        self.entries.borrow_mut()[name].value = Value::String(text.to_owned());
        self.changed_names.borrow_mut().push(name.to_owned());
    }

    pub(super) fn take_changed_names(&self) -> Vec<String> {
        self.changed_names.take()
    }

    pub(super) fn find_entry(&self, name: &str) -> Option<ParameterEntry> {
        self.entries.borrow().get(name).cloned()
    }

    fn get_value<T>(&self, name: &str) -> T
    where
        Value: TryInto<T, Error = r2r::WrongParameterType>,
    {
        self.entries.borrow()[name].value.clone().try_into().expect("the getter matches the declared type")
    }
}

/// Returns None for another node's key under a shared wildcard.
fn find_declaration(declarations: &[Declaration], name: &str, scope: Scope) -> Result<Option<Declaration>> {
    let is_declared = |declaration: &&Declaration| match declaration.name.ends_with('.') {
        true => name.starts_with(declaration.name),
        false => name == declaration.name,
    };
    if let Some(declaration) =
        declarations.iter().find(is_declared).copied().or_else(|| qos::declare_override(name))
    {
        return Ok(Some(declaration));
    }
    let names: Vec<&str> = declarations.iter().map(|declaration| declaration.name).collect();
    if scope == Scope::Own {
        return Err(Error::Input(match name.starts_with(qos::OVERRIDE_PREFIX) {
            true => qos::describe_invalid_override(name),
            false => check::describe_unknown_name("parameter", name, &names),
        }));
    }
    if let Some(similar_name) = names
        .iter()
        .find(|declared_name| strsim::damerau_levenshtein(name, declared_name) <= MAX_TYPO_DISTANCE)
    {
        tracing::warn!(
            "the shared parameter `{name}` is unknown and ignored. Did you mean `{similar_name}`?"
        );
    }
    Ok(None)
}
