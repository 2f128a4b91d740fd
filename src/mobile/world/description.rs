//! The world file, in metres and radians.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

use super::{FloorChoice, MapFile};
use crate::common::yaml::FormatVersion;
use crate::common::{Error, ErrorContext, Result, Source, check};
use crate::episode::{Coordinate, Quantity};

const MAX_OBSTACLES: usize = 10_000;
const MAX_LIGHTS: usize = 64;
const MAX_FLOOR_POINTS: usize = 1000;
const MAX_PATH_LENGTH: f32 = 100.0;
/// Beyond this range, an `f32` no longer resolves a tenth of a millimetre.
pub(super) const COORDINATE_RANGE: RangeInclusive<f32> = -1000.0..=1000.0;
const SIZE_RANGE: RangeInclusive<f32> = 0.001..=2000.0;
const ANGLE_RANGE: RangeInclusive<f32> = -100.0..=100.0;
const LENGTH_RANGE: RangeInclusive<f32> = 0.0..=1000.0;

const DEFAULT_OBSTACLE_HEIGHT: Quantity = Quantity::fixed(0.1);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a world with `obstacles`, `lights` and `start`")]
pub struct World {
    pub format: FormatVersion,
    /// The name in messages and reports. The default is the file's name.
    pub name: String,
    /// The path of a Nav2 map's YAML file. Its walls are added to the obstacles.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub map: Option<Source<MapFile>>,
    /// The part of the map that starts and goals are sampled from: `all`, or the regions at a list of points.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub floor: Option<FloorChoice>,
    pub obstacles: Vec<Obstacle<Quantity, Coordinate>>,
    /// The first light is the goal. On a map, lights may be omitted, and are then sampled from the free space.
    pub lights: Vec<Light<Quantity, Coordinate>>,
    /// If omitted, the start is sampled from the map's free space. Without a map, it is the origin.
    pub start: Option<WorldStart>,
    pub spacing: Spacing,
}

/// Distance constraints. A scene that violates them is sampled again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Spacing {
    /// The minimum straight-line distance between two lights.
    pub between_lights: f32,
    /// The minimum straight-line distance from a light to the start.
    pub light_to_start: f32,
    /// The minimum and maximum length of the shortest path from the start to the goal.
    pub path_to_goal: [f32; 2],
}

impl Default for Spacing {
    fn default() -> Self {
        Self { between_lights: 0.0, light_to_start: 0.0, path_to_goal: [1.0, 8.0] }
    }
}

/// `N` is a `Quantity` in a world, and an `f32` in a scene. `P` is the type of its position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Obstacle<N = Quantity, P = N> {
    pub shape: Shape<N>,
    pub position: [P; 2],
    pub yaw: N,
    pub height: N,
    /// The minimum distance from the obstacle's surface to every light and to the start.
    pub clearance: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape<N = Quantity> {
    Box { size: [N; 2] },
    Cylinder { radius: N },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, bound(deserialize = "N: Deserialize<'de> + From<f32>, P: Deserialize<'de>"))]
#[schemars(bound = "N: JsonSchema + Serialize + From<f32>, P: JsonSchema")]
#[serde(expecting = "a light such as {at: [5, 2.5], height: 1.5, intensity: 3}")]
pub struct Light<N = Quantity, P = N> {
    pub at: [P; 2],
    #[serde(default = "light_height::<N>")]
    pub height: N,
    #[serde(default = "light_intensity::<N>")]
    pub intensity: N,
}

impl<N: From<f32>> Light<N> {
    /// A light with the default height and intensity.
    pub fn from_position(position: [N; 2]) -> Self {
        Self { at: position, height: light_height(), intensity: light_intensity() }
    }
}

fn light_height<N: From<f32>>() -> N {
    1.5.into()
}

fn light_intensity<N: From<f32>>() -> N {
    3.0.into()
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    bound(deserialize = "N: Deserialize<'de> + Default, P: Deserialize<'de> + Default")
)]
#[schemars(bound = "N: JsonSchema + Serialize + Default, P: JsonSchema + Serialize + Default")]
#[serde(expecting = "a pose such as {at: [0, 2.5], yaw: 0}")]
pub struct Start<N = Quantity, P = N> {
    pub at: [P; 2],
    pub yaw: N,
}

pub type WorldStart = Start<Quantity, Coordinate>;

impl World {
    fn compute_frame_offset(&self) -> Result<[f64; 2]> {
        match &self.map {
            Some(Source::Inline(map)) => map.compute_frame_offset().add_context("map"),
            _ => Ok([0.0; 2]),
        }
    }

    /// Rejects a point that is too far from this world for the simulators' precision.
    pub fn check_point(&self, point: [f64; 2]) -> Result<()> {
        check_position(point.map(Coordinate::fixed), self.compute_frame_offset()?)
    }

    /// Checks that every value is in range. [`super::Arena::new`] checks that valid scenes can be sampled.
    pub fn check(&self) -> Result<()> {
        let offset = self.compute_frame_offset()?;
        match &self.floor {
            Some(_) if self.map.is_none() => return Err(Error::input("`floor` needs a `map`")),
            Some(FloorChoice::Points(points)) => {
                check::in_range("the number of points in `floor`", points.len(), 1..=MAX_FLOOR_POINTS)?;
            }
            _ => {}
        }
        check::in_range("the number of obstacles", self.obstacles.len(), 0..=MAX_OBSTACLES)?;
        for (index, obstacle) in self.obstacles.iter().enumerate() {
            obstacle.check(offset).add_context(format_args!("obstacles[{index}]"))?;
        }
        check::in_range("the number of lights", self.lights.len(), 0..=MAX_LIGHTS)?;
        for (index, light) in self.lights.iter().enumerate() {
            light.check(offset).add_context(format_args!("lights[{index}]"))?;
        }
        check::in_range("`spacing.between_lights`", self.spacing.between_lights, LENGTH_RANGE)?;
        check::in_range("`spacing.light_to_start`", self.spacing.light_to_start, LENGTH_RANGE)?;
        let [low, high] = self.spacing.path_to_goal;
        Quantity { low, high }.check("`spacing.path_to_goal`", 0.0..=MAX_PATH_LENGTH)?;
        let Some(Start { at: position, yaw }) = self.start else { return Ok(()) };
        check_position(position, offset).and(yaw.check("`yaw`", ANGLE_RANGE)).add_context("start")
    }
}

impl Obstacle<Quantity, Coordinate> {
    fn check(&self, offset: [f64; 2]) -> Result<()> {
        match self.shape {
            Shape::Box { size } => size.iter().try_for_each(|side| side.check("a side", SIZE_RANGE))?,
            Shape::Cylinder { radius } => radius.check("the radius", SIZE_RANGE)?,
        }
        check_position(self.position, offset)?;
        self.yaw.check("`yaw`", ANGLE_RANGE)?;
        check::in_range("`clearance`", self.clearance, LENGTH_RANGE)?;
        self.height.check("`height`", LENGTH_RANGE)
    }
}

impl Light<Quantity, Coordinate> {
    fn check(&self, offset: [f64; 2]) -> Result<()> {
        check_position(self.at, offset)?;
        self.height.check("`height`", LENGTH_RANGE)?;
        self.intensity.check("`intensity`", 0.001..=1e6)
    }
}

fn check_position([x, y]: [Coordinate; 2], offset: [f64; 2]) -> Result<()> {
    let [x_range, y_range] = offset.map(|center| {
        center + f64::from(*COORDINATE_RANGE.start())..=center + f64::from(*COORDINATE_RANGE.end())
    });
    x.check("x", x_range).and(y.check("y", y_range))
}

/// An obstacle as it is written: the shape's name is a key beside the others.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an obstacle such as {box: [1, 0.5], at: [2, 3]}")]
struct ObstacleKeys {
    /// The lengths of a box's sides.
    #[serde(skip_serializing_if = "Option::is_none")]
    r#box: Option<[Quantity; 2]>,
    /// A cylinder's radius.
    #[serde(skip_serializing_if = "Option::is_none")]
    cylinder: Option<Quantity>,
    /// The position of the obstacle's centre.
    at: [Coordinate; 2],
    yaw: Option<Quantity>,
    height: Option<Quantity>,
    #[serde(default)]
    clearance: f32,
}

impl JsonSchema for Obstacle<Quantity, Coordinate> {
    fn schema_name() -> Cow<'static, str> {
        "Obstacle".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        ObstacleKeys::json_schema(generator)
    }
}

impl Serialize for Obstacle<Quantity, Coordinate> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (r#box, cylinder) = match self.shape {
            Shape::Box { size } => (Some(size), None),
            Shape::Cylinder { radius } => (None, Some(radius)),
        };
        let (yaw, height) = (Some(self.yaw), Some(self.height));
        ObstacleKeys { r#box, cylinder, at: self.position, yaw, height, clearance: self.clearance }
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Obstacle<Quantity, Coordinate> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let keys = ObstacleKeys::deserialize(deserializer)?;
        let shape = match (keys.r#box, keys.cylinder) {
            (Some(size), None) => Shape::Box { size },
            (None, Some(radius)) => Shape::Cylinder { radius },
            _ => return Err(serde::de::Error::custom("an obstacle needs either `box` or `cylinder`")),
        };
        let (yaw, height) = (keys.yaw.unwrap_or_default(), keys.height.unwrap_or(DEFAULT_OBSTACLE_HEIGHT));
        Ok(Self { shape, position: keys.at, yaw, height, clearance: keys.clearance })
    }
}
