//! How an experiment or a controller file refers to a world.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_yaml::Mapping;

use super::{MapFile, World, WorldSizeCounter, WorldStart};
use crate::common::embedded::{EmbeddedFiles, embed_files};
use crate::common::{ErrorContext, Result, Source, check, files, yaml};

pub const BUILTIN_WORLDS: EmbeddedFiles = embed_files!("world" in "worlds":
    "random-obstacles", "scenario-1", "scenario-2", "scenario-3", "scenario-4", "scenario-5", "scenario-6",
    "come-and-go", "two-lights", "two-lights-and-boxes", "clutter", "gaps", "trap-wide", "trap-deep", "pocket",
);

pub const MAX_WORLDS: usize = 1000;

pub type WorldSource = Source<World>;

impl WorldSource {
    /// Reads the world and its map, checks its values, and passes it to `convert`. Paths are relative to `directory`.
    pub fn load<T>(&self, directory: &Path, convert: impl FnOnce(World) -> Result<T>) -> Result<T> {
        let (mut world, path, context) = match self {
            Self::Inline(world) => (world.clone(), directory.join("_"), format!("world `{}`", world.name)),
            Self::Named(name) => {
                let path = files::expand_home(name, directory);
                let mut world =
                    parse_world(&BUILTIN_WORLDS.read(name, directory)?).add_context(path.display())?;
                if world.name.is_empty() {
                    world.name = path.file_stem().unwrap_or_default().display().to_string();
                }
                (world, path.clone(), path.display().to_string())
            }
        };
        if let Some(map) = &mut world.map {
            *map = Source::Inline(map.load(path.parent().unwrap_or(directory)).add_context(&context)?);
        }
        world.check().and_then(|()| convert(world)).add_context(context)
    }
}

/// A Nav2 map file is accepted as a world, and may hold a world's keys beside the map's.
fn parse_world(text: &str) -> Result<World> {
    let document = yaml::parse_untyped(text)?;
    if ["image", "resolution"].iter().all(|key| document.get(key).is_none()) {
        return yaml::parse(text);
    }
    let mut map = MapFile::parse(text)?;
    let mut world = World::default();
    // One key at a time, because an error from a parsed value has no line or path.
    let mut keys = Mapping::new();
    for (key, value) in map.take_world_keys() {
        let name = key.as_str().unwrap_or_default().to_owned();
        keys.insert(key, value);
        world = yaml::from_value(keys.clone().into()).add_context(name)?;
    }
    Ok(World { map: Some(Source::Inline(map)), ..world })
}

/// The key `worlds`: a list, or a single world.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WorldList(pub Vec<WorldSource>);

impl WorldList {
    pub fn from_names(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(names.into_iter().map(|name| WorldSource::Named(name.into())).collect())
    }

    /// Resolves each path relative to `directory`.
    pub fn resolve_paths(&mut self, directory: &Path) {
        for source in &mut self.0 {
            source.resolve_path(directory, &BUILTIN_WORLDS);
            if let Source::Inline(World { map: Some(map), .. }) = source {
                map.resolve_map_path(directory);
            }
        }
    }

    /// Loads each world, with `start` in place of its own, and passes it to `prepare`. Paths start at `directory`.
    pub fn load_each<T>(
        &self,
        directory: &Path,
        start: Option<WorldStart>,
        prepare: impl Fn(World) -> Result<T>,
    ) -> Result<Vec<T>> {
        check::in_range("the number of worlds", self.0.len(), 0..=MAX_WORLDS)?;
        let mut totals = WorldSizeCounter::default();
        let mut prepare_world = |world: World| {
            totals.add_world(&world)?;
            let world = World { start: start.or(world.start), ..world };
            world.check().and_then(|()| prepare(world))
        };
        self.0.iter().map(|source| source.load(directory, &mut prepare_world)).collect()
    }

    /// A list of these `worlds` that needs no other file: built-in worlds by name, and other worlds inline.
    pub fn from_worlds<'a>(worlds: impl IntoIterator<Item = &'a World>) -> Self {
        let to_source = |world: &World| {
            let named = WorldSource::Named(world.name.clone());
            let is_builtin = BUILTIN_WORLDS.get(&world.name).is_some()
                && named.load(Path::new(""), Ok).is_ok_and(|builtin| builtin == *world);
            if is_builtin { named } else { Source::Inline(world.clone()) }
        };
        Self(worlds.into_iter().map(to_source).collect())
    }
}

impl JsonSchema for WorldList {
    fn schema_name() -> Cow<'static, str> {
        "Worlds".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let world_schema = generator.subschema_for::<WorldSource>();
        json_schema!({"anyOf": [world_schema, {"type": "array", "items": world_schema}]})
    }
}

impl<'de> Deserialize<'de> for WorldList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrMany).map(WorldList)
    }
}

struct OneOrMany;

impl<'de> de::Visitor<'de> for OneOrMany {
    type Value = Vec<WorldSource>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a world or a list of worlds")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Self::Value, E> {
        Ok(vec![Source::Named(name.to_owned())])
    }

    fn visit_map<M: de::MapAccess<'de>>(self, map: M) -> Result<Self::Value, M::Error> {
        Ok(vec![Source::deserialize(MapAccessDeserializer::new(map))?])
    }

    fn visit_seq<S: de::SeqAccess<'de>>(self, sequence: S) -> Result<Self::Value, S::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(sequence))
    }
}
