//! A Nav2 map's YAML file, and its self-contained form with the image embedded.

use std::io::Cursor;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_yaml::{Mapping, Value};

use super::description::COORDINATE_RANGE;
use super::map_image::{self, MapImage, MapMode, Thresholds};
use super::{Grid, World};
use crate::common::file_kind::FileKind;
use crate::common::{Error, ErrorContext, Result, Source, check, files, yaml};

/// The prefix of an `image` that holds the image data instead of a path.
const EMBEDDED_PREFIX: &str = "data:image/png;base64,";
/// Limits the memory for a map's walls, which grows with the number of boundary edges.
const MAX_BOUNDARY_EDGES: usize = 4_000_000;
/// A run's files hold a copy of the image, and must stay small enough to be read again.
const MAX_EMBEDDED_BYTES: usize = 2 << 20;
/// Covers UTM and Web Mercator coordinates.
const MAX_ORIGIN: f64 = 1e8;

const REQUIRED_KEYS: [&str; 6] =
    ["image", "resolution", "origin", "negate", "occupied_thresh", "free_thresh"];
const MODES: [&str; 3] = ["trinary", "scale", "raw"];
const OPTIONAL_KEYS: [&str; 2] = ["mode", "grey_is_free"];
/// These keys apply if the map's file is itself given as the world.
const WORLD_KEYS: [&str; 5] = ["obstacles", "lights", "start", "spacing", "floor"];
/// An unknown key with this Jaro-Winkler similarity to a known key is a misspelling, if its value suits that key.
const MISSPELLING_SIMILARITY: f64 = 0.92;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "a Nav2 map, with keys such as `image` and `resolution`")]
pub struct MapFile {
    pub image: String,
    /// The side length of a pixel, in metres.
    pub resolution: f32,
    /// The x, y and yaw of the lower left corner. As in Nav2, the yaw is not applied to an image file.
    #[serde(deserialize_with = "deserialize_origin")]
    pub origin: [f64; 3],
    negate: Flag,
    occupied_thresh: f32,
    free_thresh: f32,
    #[serde(default = "trinary")]
    mode: String,
    /// Whether the thresholds alone decide about the grey that usually marks unknown space.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    grey_is_free: bool,
    /// Nav2 ignores unknown keys, so other tools add their own.
    #[serde(flatten)]
    #[schemars(skip)]
    other_keys: IndexMap<String, Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`negate` must be 0, 1, true or false")]
enum Flag {
    Number(i64),
    Bool(bool),
}

fn trinary() -> String {
    "trinary".to_owned()
}

/// ROS 1's map saver writes the yaw `nan` or `-nan` for a map without an orientation.
fn deserialize_origin<'de, D: Deserializer<'de>>(deserializer: D) -> Result<[f64; 3], D::Error> {
    let (x, y, yaw) = <(f64, f64, Value)>::deserialize(deserializer)?;
    let yaw = yaw.as_f64().or_else(|| yaw.as_str()?.parse().ok());
    let yaw = yaw.ok_or_else(|| de::Error::custom("the yaw of `origin` must be a number"))?;
    Ok([x, y, if yaw.is_nan() { 0.0 } else { yaw }])
}

/// Whether `value` is valid for `key`, which is one of `OPTIONAL_KEYS` and `WORLD_KEYS`.
fn is_valid_value(key: &str, value: &Value) -> bool {
    match key {
        "mode" => value.as_str().is_some_and(|mode| MODES.contains(&mode.to_lowercase().as_str())),
        "grey_is_free" => value.is_bool(),
        _ => {
            !value.is_null()
                && yaml::from_value::<World>(Mapping::from_iter([(key.into(), value.clone())]).into()).is_ok()
        }
    }
}

/// An invalid scalar, as in `floor: 2`, belongs to another tool. An invalid list or mapping is a mistake to report.
fn is_world_entry(key: &str, value: &Value) -> bool {
    WORLD_KEYS.contains(&key) && (value.is_sequence() || value.is_mapping() || is_valid_value(key, value))
}

/// Whether `value` has the form that `key` takes in an experiment. A bare name, as in `robot: tb3`, is metadata.
fn is_experiment_entry(key: &str, value: &Value) -> bool {
    let has_any_key = |value: &Value, keys: &[&str]| keys.iter().any(|key| value.get(key).is_some());
    let extension = value.as_str().and_then(|path| Path::new(path).extension());
    let is_path =
        extension.is_some_and(|extension| ["yaml", "yml", "urdf"].iter().any(|known| extension == *known));
    match key {
        "task" => has_any_key(value, &["score", "zones"]),
        "zones" => {
            value.as_sequence().is_some_and(|zones| zones.iter().all(|zone| has_any_key(zone, &["at"])))
        }
        "goal" => has_any_key(value, &["readings", "trace"]),
        "robot" => is_path || has_any_key(value, &["urdf", "axle"]),
        "noise" => value.as_f64().is_some_and(|noise| (0.0..=1.0).contains(&noise)),
        "worlds" => is_path || value.is_sequence(),
        "map" => is_path,
        _ => false,
    }
}

impl Source<MapFile> {
    /// The map with its image embedded, so that it needs no other file. Paths are relative to `directory`.
    pub(super) fn load(&self, directory: &Path) -> Result<MapFile> {
        match self {
            Self::Inline(map) => map.embed(directory),
            Self::Named(name) => {
                let path = files::expand_home(name, directory);
                let map = MapFile::parse(&FileKind::Map.read_text(&path)?);
                map.and_then(|map| map.embed(path.parent().unwrap_or(directory))).add_context(path.display())
            }
        }
    }

    /// Resolves the map's path relative to `directory`.
    pub(super) fn resolve_map_path(&mut self, directory: &Path) {
        match self {
            Self::Named(path) => *path = files::expand_home(path, directory).display().to_string(),
            Self::Inline(map) if map.is_embedded() => {}
            Self::Inline(map) => {
                map.image = map_image::resolve_path(&map.image, directory).display().to_string();
            }
        }
    }
}

impl MapFile {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let known_keys = [&REQUIRED_KEYS[..], &OPTIONAL_KEYS, &WORLD_KEYS].concat();
        yaml::parse_extensible(text, |key| known_keys.contains(&key))
    }

    /// A map whose `image` is embedded, and is white where it is free.
    pub fn from_embedded_image(image: String, resolution: f32, origin: [f64; 3]) -> Self {
        Self {
            image,
            resolution,
            origin,
            negate: Flag::Number(0),
            occupied_thresh: 0.65,
            free_thresh: 0.25,
            mode: trinary(),
            grey_is_free: false,
            other_keys: IndexMap::new(),
        }
    }

    fn is_embedded(&self) -> bool {
        self.image.starts_with(EMBEDDED_PREFIX)
    }

    /// Removes the keys that describe a world and not its map.
    pub(super) fn take_world_keys(&mut self) -> Mapping {
        let has_name = self.other_keys.get("name").is_some_and(Value::is_string);
        let is_present =
            |key: &&str| self.other_keys.get(*key).is_some_and(|value| is_world_entry(key, value));
        let keys: Vec<&str> =
            WORLD_KEYS.into_iter().filter(is_present).chain(has_name.then_some("name")).collect();
        keys.into_iter().filter_map(|key| Some((key.into(), self.other_keys.shift_remove(key)?))).collect()
    }

    /// Rejects a key that was meant to change the result.
    fn check_other_keys(&self) -> Result<()> {
        for (key, value) in &self.other_keys {
            let is_similar = |known: &&&str| {
                strsim::jaro_winkler(&key.to_lowercase(), known) >= MISSPELLING_SIMILARITY
                    && is_valid_value(known, value)
            };
            let cause = if is_world_entry(key, value) {
                "belongs to the world: move it beside the `map` key that refers to this map".to_owned()
            } else if is_experiment_entry(key, value) {
                "has no effect in a map: move it to the experiment file".to_owned()
            } else if key == "<<" {
                "is a merge key, which is not supported: write the merged keys out".to_owned()
            } else if let Some(known) = OPTIONAL_KEYS.iter().chain(&WORLD_KEYS).find(is_similar) {
                format!("is unknown. Did you mean `{known}`?")
            } else {
                tracing::info!("the map's key `{}` is ignored, as in Nav2", check::truncate_middle(key, 100));
                continue;
            };
            return Err(Error::Input(format!("the key `{key}` {cause}")));
        }
        Ok(())
    }

    fn embed(&self, directory: &Path) -> Result<Self> {
        self.check_other_keys()?;
        self.check_placement()?;
        let [x, y, yaw] = self.origin;
        if self.is_embedded() {
            // The positions in a stored world refer to the rotated map, so its yaw has to stay.
            if yaw != 0.0 {
                tracing::warn!(
                    "the embedded map is rotated by the yaw {yaw} of its `origin`, which Nav2 ignores, so its \
                     positions differ from the robot's `map` frame. Use the original map file instead"
                );
            }
            if *self == Self::from_embedded_image(self.image.clone(), self.resolution, self.origin) {
                return Ok(self.clone());
            }
            return self.embed_image(&self.decode_embedded_image()?, self.origin);
        }
        let path = map_image::resolve_path(&self.image, directory);
        if !path.exists() {
            return Err(Error::Input(format!(
                "{}: No such file. Set `image` to the image's path, relative to the map's YAML file",
                path.display()
            )));
        }
        let image = MapImage::open(&path, self.resolution).add_context(path.display())?;
        if yaw != 0.0 {
            tracing::warn!(
                "{}: the yaw {yaw} of `origin` is not applied, because AMCL and Nav2's costmaps ignore it",
                path.display()
            );
        }
        self.embed_image(&image, [x, y, 0.0])
    }

    fn embed_image(&self, image: &MapImage, origin: [f64; 3]) -> Result<Self> {
        let thresholds = self.get_thresholds()?;
        let unknown_shades =
            if self.grey_is_free { Vec::new() } else { image.find_unknown_shades(&thresholds) };
        for shade in &unknown_shades {
            tracing::info!(
                "the map's grey {shade} is treated as unknown space, although its thresholds make it free. \
                 If it is floor, add `grey_is_free: true` to the map's YAML file"
            );
        }
        let png = map_image::encode_png(&image.classify(&thresholds, &unknown_shades), image.width())?;
        check::in_range("the map's compressed size in bytes", png.len(), 0..=MAX_EMBEDDED_BYTES)?;
        Ok(Self::from_embedded_image(
            format!("{EMBEDDED_PREFIX}{}", BASE64_STANDARD.encode(png)),
            self.resolution,
            origin,
        ))
    }

    fn check_placement(&self) -> Result<()> {
        let [x, y, yaw] = self.origin;
        check::in_range("`resolution`", self.resolution, 0.001..=10.0)?;
        check::in_range("the x of `origin`", x, -MAX_ORIGIN..=MAX_ORIGIN)?;
        check::in_range("the y of `origin`", y, -MAX_ORIGIN..=MAX_ORIGIN)?;
        check::in_range("the yaw of `origin`", yaw, -100.0..=100.0)
    }

    fn get_thresholds(&self) -> Result<Thresholds> {
        let mode_index = check::find_index("mode", &self.mode.to_lowercase(), &MODES)?;
        check::in_range("`occupied_thresh`", self.occupied_thresh, 0.0..=1.0)?;
        check::in_range("`free_thresh`", self.free_thresh, 0.0..=self.occupied_thresh)?;
        Ok(Thresholds {
            mode: [MapMode::Trinary, MapMode::Scale, MapMode::Raw][mode_index],
            is_negated: !matches!(self.negate, Flag::Number(0) | Flag::Bool(false)),
            occupied: self.occupied_thresh,
            free: self.free_thresh,
        })
    }

    /// The point of the map's frame that the simulators use as (0, 0). It is (0, 0) itself unless the map
    /// lies too far out for `f32`, as in UTM. Then it is the map's centre, in whole metres.
    pub(super) fn compute_frame_offset(&self) -> Result<[f64; 2]> {
        self.check_placement()?;
        let sides = self.read_dimensions()?.map(|pixels| f64::from(pixels) * f64::from(self.resolution));
        let is_near = |axis: usize| {
            [0.0, sides[axis]]
                .iter()
                .all(|side| COORDINATE_RANGE.contains(&((self.origin[axis] + side) as f32)))
        };
        if self.origin[2] != 0.0 || is_near(0) && is_near(1) {
            return Ok([0.0; 2]);
        }
        Ok([0, 1].map(|axis| (self.origin[axis] + sides[axis] / 2.0).round()))
    }

    /// Opens no file, so it is safe to call on a map received from the network.
    pub fn build_grid(&self) -> Result<Grid> {
        let frame_offset = self.compute_frame_offset()?;
        let image = self.decode_embedded_image()?;
        let cells = image.classify(&self.get_thresholds()?, &[]);
        let grid = Grid::new(&cells, image.width(), self.resolution, self.origin, frame_offset);
        let mut corners = grid.get_corners().into_iter().flat_map(<[f32; 2]>::from);
        corners.try_for_each(|value| {
            check::in_range("a coordinate of the map's corners", value, COORDINATE_RANGE)
        })?;
        let label = "the number of edges between free and solid pixels";
        check::in_range(label, grid.count_boundary_edges(), 0..=MAX_BOUNDARY_EDGES).map(|()| grid)
    }

    /// Reads the width and height from the image's header. The `image` must be embedded.
    pub(super) fn read_dimensions(&self) -> Result<[u32; 2]> {
        map_image::read_dimensions(self.decode_base64()?).add_context("image")
    }

    fn decode_base64(&self) -> Result<Cursor<Vec<u8>>> {
        let text = self
            .image
            .strip_prefix(EMBEDDED_PREFIX)
            .ok_or_else(|| Error::input("`image` is not embedded"))?;
        BASE64_STANDARD.decode(text).map(Cursor::new).map_err(Error::input).add_context("image")
    }

    fn decode_embedded_image(&self) -> Result<MapImage> {
        MapImage::decode(self.decode_base64()?, self.resolution).add_context("image")
    }
}
