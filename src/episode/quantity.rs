use std::borrow::Cow;
use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use rand::RngExt;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::common::seed::Generator;
use crate::common::{Error, Result, check};

/// A number in a world or a robot: fixed, or sampled for each episode.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Quantity<F = f32> {
    pub low: F,
    pub high: F,
}

/// An x or a y in a world's frame. `f32` would round a UTM coordinate to half a metre.
pub type Coordinate = Quantity<f64>;

impl Coordinate {
    /// The range relative to `offset`, at the simulators' precision.
    pub fn localize(self, offset: f64) -> Quantity {
        Quantity { low: (self.low - offset) as f32, high: (self.high - offset) as f32 }
    }
}

impl<F: Copy + PartialOrd + Display> Quantity<F> {
    pub const fn fixed(value: F) -> Self {
        Self { low: value, high: value }
    }

    pub fn is_fixed(self) -> bool {
        self.low == self.high
    }

    pub fn check(self, label: impl Display, allowed: RangeInclusive<F>) -> Result<()> {
        let Self { low, high } = self;
        check::in_range(&label, low, allowed.clone())?;
        check::in_range(&label, high, allowed)?;
        if low > high {
            return Err(Error::Input(format!(
                "{label} has the reversed range [{low}, {high}]: put the lower bound first"
            )));
        }
        Ok(())
    }
}

impl Quantity {
    #[must_use]
    pub fn shift(self, offset: f32) -> Self {
        Self { low: self.low + offset, high: self.high + offset }
    }

    pub fn midpoint(self) -> f32 {
        f32::midpoint(self.low, self.high)
    }

    pub fn sample(self, generator: &mut Generator) -> f32 {
        if self.is_fixed() { self.low } else { self.low + (self.high - self.low) * generator.random::<f32>() }
    }
}

impl<F: Copy + From<f32>> From<f32> for Quantity<F> {
    fn from(value: f32) -> Self {
        Self { low: value.into(), high: value.into() }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Range<F> {
    /// The lowest and the highest value. Each episode samples a value between them.
    uniform: [F; 2],
}

impl<F> JsonSchema for Quantity<F> {
    fn schema_name() -> Cow<'static, str> {
        "Quantity".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"type": "number"}, Range::<f32>::json_schema(generator)]})
    }
}

impl<F: Copy + PartialOrd + Display + Serialize> Serialize for Quantity<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.is_fixed() {
            return self.low.serialize(serializer);
        }
        Range { uniform: [self.low, self.high] }.serialize(serializer)
    }
}

// An untagged enum would lose both the line and the cause of an error.
impl<'de> Deserialize<'de> for Coordinate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NumberOrRange)
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Coordinate::deserialize(deserializer).map(|range| range.localize(0.0))
    }
}

struct NumberOrRange;

impl<'de> de::Visitor<'de> for NumberOrRange {
    type Value = Quantity<f64>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a number, or a range such as {uniform: [1, 2]}")
    }

    fn visit_f64<E>(self, value: f64) -> Result<Self::Value, E> {
        Ok(Quantity::fixed(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Self::Value, E> {
        Ok(Quantity::fixed(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Self::Value, E> {
        Ok(Quantity::fixed(value as f64))
    }

    fn visit_map<M: de::MapAccess<'de>>(self, map: M) -> Result<Self::Value, M::Error> {
        let Range { uniform: [low, high] } = Range::deserialize(MapAccessDeserializer::new(map))?;
        Ok(Quantity { low, high })
    }
}
