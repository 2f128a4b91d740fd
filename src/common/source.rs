use std::fmt;
use std::marker::PhantomData;
use std::path::Path;

use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::{Deserialize, Deserializer, Serialize, de};

use super::embedded::EmbeddedFiles;
use super::files;

/// How one file refers to the contents of another.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Source<T> {
    /// A built-in name or a path.
    Named(String),
    Inline(T),
}

impl<T> Source<T> {
    /// Prefixes a relative path with `directory`. A built-in name is unchanged.
    pub fn resolve_path(&mut self, directory: &Path, builtin_files: &EmbeddedFiles) {
        if let Self::Named(name) = self
            && builtin_files.is_path(name, directory)
        {
            *name = files::expand_home(name, directory).display().to_string();
        }
    }
}

// An untagged enum would lose both the line and the cause of an error.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for Source<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(SourceVisitor(PhantomData))
    }
}

struct SourceVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for SourceVisitor<T> {
    type Value = Source<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a built-in name, a path, or a file's contents inline")
    }

    fn visit_str<E>(self, name: &str) -> Result<Source<T>, E> {
        Ok(Source::Named(name.to_owned()))
    }

    fn visit_map<M: de::MapAccess<'de>>(self, map: M) -> Result<Source<T>, M::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(Source::Inline)
    }
}
