use serde::{Deserialize, Serialize};

use super::{InputGroup, Interface};
use crate::common::{Error, Result, check, from_name, to_name};
use crate::lanes::Lanes;

const STEPS_IN_STATE: &str = "steps_in_state";
const FUNCTIONS: [&str; 5] = ["max", "min", "mean", "length", "horizontal"];

/// The value that a comparison tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Signal {
    Input(usize),
    Group(Reduction, InputGroup),
    /// The length of a vector, or of its first two components, which are horizontal.
    Length(InputGroup),
    /// The number of control steps since the current state was entered.
    StepsInState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reduction {
    Max,
    Min,
    Mean,
}

impl Signal {
    #[inline(always)]
    pub fn read<L: Lanes>(self, inputs: &[L], steps_in_state: L) -> L {
        match self {
            Self::Input(input) => inputs[input],
            Self::StepsInState => steps_in_state,
            Self::Length(vector) => {
                let mut squared_length = steps_in_state.splat(0.0);
                for &component in vector.slice_inputs(inputs) {
                    squared_length = squared_length + component * component;
                }
                squared_length.sqrt()
            }
            Self::Group(reduction, group) => {
                let members = group.slice_inputs(inputs);
                let mut result = members[0];
                for &member in &members[1..] {
                    result = match reduction {
                        Reduction::Max => result.max(member),
                        Reduction::Min => result.min(member),
                        Reduction::Mean => result + member,
                    };
                }
                if reduction == Reduction::Mean { result / result.splat(group.count as f32) } else { result }
            }
        }
    }

    /// The signal's minimum and maximum. A length is assumed to be bounded by its first component's magnitude.
    pub fn get_range(self, interface: &Interface) -> Option<(f32, f32)> {
        match self {
            Self::Input(first) | Self::Group(_, InputGroup { first, .. }) => {
                Some((interface.inputs[first].low, interface.inputs[first].high))
            }
            Self::Length(vector) => Some((0.0, interface.inputs[vector.first].get_max_magnitude())),
            Self::StepsInState => None,
        }
    }

    /// Parses a signal such as `prox_0`, `max(prox)`, `length(to_cube)` or `steps_in_state`.
    pub fn parse(text: &str, interface: &Interface) -> Result<Self> {
        if let Some((function, name)) = text.strip_suffix(')').and_then(|call| call.split_once('(')) {
            check::find_index("function", function, &FUNCTIONS)?;
            let Ok(reduction) = from_name(function) else {
                let lengths = interface.list_length_signals();
                let names: Vec<String> = lengths.iter().map(|length| length.to_text(interface)).collect();
                if names.is_empty() {
                    return Err(Error::Input(format!("`{text}` needs the inputs `{name}_x`, `_y` and `_z`")));
                }
                return Ok(lengths[check::find_index("length", text, &names)?]);
            };
            let groups = interface.list_groups();
            let names: Vec<&str> = groups.iter().map(|group| interface.get_group_name(*group)).collect();
            return Ok(Self::Group(reduction, groups[check::find_index("group of inputs", name, &names)?]));
        }
        if let Some(input) = interface.inputs.iter().position(|input| input.name == text) {
            return Ok(Self::Input(input));
        }
        if text == STEPS_IN_STATE {
            return Ok(Self::StepsInState);
        }
        let known_names: Vec<&str> =
            interface.inputs.iter().map(AsRef::as_ref).chain([STEPS_IN_STATE]).collect();
        Err(Error::Input(check::describe_unknown_name("input", text, &known_names)))
    }

    pub fn to_text(self, interface: &Interface) -> String {
        match self {
            Self::Input(input) => interface.inputs[input].name.clone(),
            Self::Group(reduction, group) => {
                format!("{}({})", to_name(reduction), interface.get_group_name(group))
            }
            Self::Length(InputGroup { first, count }) => {
                let (function, x_name) =
                    (if count == 2 { "horizontal" } else { "length" }, &interface.inputs[first].name);
                format!("{function}({})", &x_name[..x_name.len() - "_x".len()])
            }
            Self::StepsInState => STEPS_IN_STATE.to_owned(),
        }
    }
}
