//! The domain of tasks that only a user's own evaluator nodes can run. esmac knows only their names.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::common::{Error, Result, check};
use crate::controller::{Input, Interface, Symmetries};
use crate::episode::presentation::Presentation;
use crate::episode::{DomainKeys, DomainTask, Environment, Episodes, Outcome, Quantity, Simulator, TaskInfo};
use crate::lanes::InstructionSet;

const MAX_NAMES: usize = 4096;
/// Names that already have a meaning in a controller file or a result.
const RESERVED_NAMES: [&str; 19] = [
    "bias",
    "and",
    "or",
    "always",
    "never",
    "steps_in_state",
    "simulator",
    "episodes",
    "steps",
    "fitness",
    "success_rate",
    "state_share",
    "scores",
    "score",
    "guidance",
    "size",
    "fitness_margin",
    "success_interval",
    "robustness",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a task with a `name`, `inputs` and `outputs`")]
pub struct ExternalTask {
    /// Tells evaluators which task this is.
    pub name: String,
    /// Each input's name, with its lowest and its highest value.
    pub inputs: IndexMap<String, [f32; 2]>,
    /// The outputs' names. Each output ranges from -1 to 1.
    pub outputs: Vec<String>,
    /// The names of the values that each episode reports besides its score.
    #[serde(default)]
    pub measures: Vec<String>,
    /// Each name stands for three adjacent inputs, `NAME_x`, `NAME_y` and `NAME_z`, that form a vector.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vectors: Vec<String>,
    /// Whether the three outputs are a vector in the frame of `vectors`, and all horizontal directions are equivalent.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub equivalent_horizontal_axes: bool,
}

impl ExternalTask {
    pub fn check(&self) -> Result<()> {
        check::in_range("the number of `inputs`", self.inputs.len(), 1..=MAX_NAMES)?;
        check::in_range("the number of `outputs`", self.outputs.len(), 1..=MAX_NAMES)?;
        check::in_range("the number of `measures`", self.measures.len(), 0..=MAX_NAMES)?;
        let mut used_names = Vec::from(RESERVED_NAMES);
        for name in self.inputs.keys().chain(&self.outputs).chain(&self.measures) {
            let is_identifier = name.starts_with(|character: char| character.is_ascii_alphabetic())
                && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
            check::name_length(name)?;
            if !is_identifier {
                return Err(Error::Input(format!(
                    "`{name}` must be a letter, and then letters, digits or `_`"
                )));
            }
            if used_names.contains(&name.as_str()) {
                return Err(Error::Input(format!("the name `{name}` is reserved or already in use")));
            }
            used_names.push(name);
        }
        let check_range = |(name, &[low, high]): (_, &[f32; 2])| {
            Quantity { low, high }.check(format_args!("`{name}`"), -1e6..=1e6)
        };
        self.inputs.iter().try_for_each(check_range)?;
        if self.equivalent_horizontal_axes && (self.vectors.is_empty() || self.outputs.len() != 3) {
            return Err(Error::input(
                "`equivalent_horizontal_axes` needs `vectors` and exactly three `outputs`",
            ));
        }
        self.build_interface().map(drop)
    }

    fn build_interface(&self) -> Result<Interface> {
        let build_input =
            |(name, &[low, high]): (&String, &[f32; 2])| Input { name: name.clone(), low, high };
        let mut interface =
            Interface::new(self.inputs.iter().map(build_input).collect(), self.outputs.clone());
        let Symmetries { rings, vectors: mut candidates, .. } = interface.parse_symmetries();
        let take_vector = |name: &String| {
            let first = self.inputs.get_index_of(&format!("{name}_x"));
            let index = candidates.iter().position(|vector| Some(vector.first) == first);
            index.map(|index| candidates.remove(index)).ok_or_else(|| {
                Error::Input(format!("vectors: `{name}` must be listed once, and `{name}_x`, `{name}_y` and `{name}_z` must be adjacent inputs"))
            })
        };
        let vectors = self.vectors.iter().map(take_vector).collect::<Result<_>>()?;
        interface.symmetries =
            Symmetries { rings, vectors, has_equivalent_horizontal_axes: self.equivalent_horizontal_axes };
        Ok(interface)
    }
}

impl DomainTask for ExternalTask {
    fn build_info(&self) -> TaskInfo {
        TaskInfo {
            declared_name: Some(self.name.clone()),
            measures: self.measures.clone(),
            simulators: &[Simulator::External],
            ..TaskInfo::new("external", "", u32::MAX)
        }
    }

    fn build_environment(&self, keys: &mut DomainKeys, _: &Path) -> Result<Arc<dyn Environment>> {
        Ok(Arc::new(ExternalEnvironment { task: self.clone(), keys: keys.take_named(&["robot", "worlds"]) }))
    }
}

struct ExternalEnvironment {
    task: ExternalTask,
    /// These are passed on to the evaluators.
    keys: DomainKeys,
}

impl Presentation for ExternalEnvironment {}

impl Environment for ExternalEnvironment {
    fn build_interface(&self) -> Interface {
        self.task.build_interface().expect("the task was checked when it was read")
    }

    fn run_builtin(&self, episodes: &Episodes, _: InstructionSet) -> Result<Vec<Outcome>> {
        episodes.setup.task().check_simulator(Simulator::Builtin).map(|()| Vec::new())
    }

    fn get_keys(&self) -> DomainKeys {
        self.keys.clone()
    }
}
