//! Converts between enum variants and their serialised names, for the command line, messages and logs.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Result, yaml};

pub fn to_name(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().expect("a unit variant serialises to a string").to_owned()
}

pub fn from_name<T: DeserializeOwned>(name: &str) -> Result<T> {
    yaml::from_value(name.into())
}
