use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::Signal;
use crate::common::{Error, Result};

/// A task's inputs and outputs. A controller or a method knows nothing else about the task.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Interface {
    pub inputs: Vec<Input>,
    /// Every output is in the range -1 to 1.
    pub outputs: Vec<String>,
    pub symmetries: Symmetries,
}

/// What a task declares about the structure of its inputs and outputs. Any method may use it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Symmetries {
    /// Inputs that are one kind of sensor in adjacent directions.
    pub rings: Vec<InputGroup>,
    /// Inputs that are the x, y and z of a vector.
    pub vectors: Vec<InputGroup>,
    /// Whether the three outputs are a vector in the frame of `vectors`, and all horizontal directions are equivalent.
    pub has_equivalent_horizontal_axes: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    pub name: String,
    pub low: f32,
    pub high: f32,
}

impl AsRef<str> for Input {
    fn as_ref(&self) -> &str {
        &self.name
    }
}

/// Consecutive inputs: a ring such as `prox_0` to `prox_11`, or the components of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InputGroup {
    pub first: usize,
    pub count: usize,
}

impl InputGroup {
    /// A vector's length, and its horizontal length.
    pub fn build_length_signals(self) -> [Signal; 2] {
        [Signal::Length(self), Signal::Length(Self { count: 2, ..self })]
    }

    #[inline(always)]
    pub fn slice_inputs<T>(self, inputs: &[T]) -> &[T] {
        &inputs[self.first..][..self.count]
    }
}

impl Input {
    /// The largest absolute value of the input.
    pub fn get_max_magnitude(&self) -> f32 {
        self.low.abs().max(self.high.abs())
    }

    /// The name without its numeric suffix, such as `prox` for `prox_3`.
    pub fn get_group_name(&self) -> &str {
        let numbered = self.name.rsplit_once('_').filter(|(_, number)| number.parse::<u32>().is_ok());
        numbered.map_or(&self.name, |(stem, _)| stem)
    }
}

impl Interface {
    /// It declares no symmetries.
    pub fn new(inputs: Vec<Input>, outputs: Vec<String>) -> Self {
        Self { inputs, outputs, symmetries: Symmetries::default() }
    }

    /// The declared rings, and a group of size 1 for every other input.
    pub fn list_declared_groups(&self) -> Vec<InputGroup> {
        let (mut groups, mut first) = (Vec::new(), 0);
        while first < self.inputs.len() {
            let ring = self.symmetries.rings.iter().find(|ring| ring.first == first);
            groups.push(ring.copied().unwrap_or(InputGroup { first, count: 1 }));
            first += ring.map_or(1, |ring| ring.count);
        }
        groups
    }

    /// Rejects a declared group that a controller file could not name.
    pub fn check_symmetries(&self) -> Result<()> {
        let (declared, named) = (&self.symmetries, self.parse_symmetries());
        let is_valid = declared.rings.iter().all(|ring| named.rings.contains(ring))
            && declared.vectors.iter().all(|vector| named.vectors.contains(vector))
            && (!declared.has_equivalent_horizontal_axes || self.outputs.len() == 3);
        is_valid.then_some(()).ok_or_else(|| Error::input(
            "a task's declared ring needs inputs named like `a_0` and `a_1`, a vector needs `a_x`, `a_y` and `a_z`, \
             and equivalent axes need three outputs"))
    }

    /// The symmetries that the names suggest, for code that reads a file. A method must not call it.
    pub fn parse_symmetries(&self) -> Symmetries {
        // A signal such as `max(a)` can refer only to the first group with that name.
        let mut names = HashSet::new();
        Symmetries {
            rings: self
                .list_groups()
                .into_iter()
                .filter(|&group| names.insert(self.get_group_name(group)))
                .collect(),
            vectors: self.list_vectors(),
            has_equivalent_horizontal_axes: self.outputs == ["x", "y", "z"],
        }
    }

    pub fn get_group_name(&self, group: InputGroup) -> &str {
        self.inputs[group.first].get_group_name()
    }

    /// Finds every three consecutive inputs that are named like `to_cube_x`, `to_cube_y` and `to_cube_z`.
    pub fn list_vectors(&self) -> Vec<InputGroup> {
        let is_vector = |components: &[Input]| {
            let [x, y, z] = [(0, "_x"), (1, "_y"), (2, "_z")]
                .map(|(index, suffix)| components[index].name.strip_suffix(suffix));
            x.is_some() && x == y && y == z
        };
        let windows = self.inputs.windows(3).enumerate();
        windows
            .filter(|(_, components)| is_vector(components))
            .map(|(first, _)| InputGroup { first, count: 3 })
            .collect()
    }

    /// The lengths that a controller file can name.
    pub fn list_length_signals(&self) -> Vec<Signal> {
        self.list_vectors().into_iter().flat_map(InputGroup::build_length_signals).collect()
    }

    /// Splits the inputs into groups by name. An input outside any ring forms a group of size 1.
    pub fn list_groups(&self) -> Vec<InputGroup> {
        let mut first = 0;
        let build_group = |members: &[Input]| {
            first += members.len();
            InputGroup { first: first - members.len(), count: members.len() }
        };
        self.inputs.chunk_by(|a, b| a.get_group_name() == b.get_group_name()).map(build_group).collect()
    }
}
