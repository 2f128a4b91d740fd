//! A state machine as one C99 file.

use std::str::FromStr;

use serde_json::json;

use super::c_conditions::{format_condition, format_float};
use crate::common::seed::Seed;
use crate::common::{Error, Result, VERSION};
use crate::controller::{Controller, EQUALITY_TOLERANCE, Perceptron, TieBreak};
use crate::episode::Setup;
use crate::lanes::RandomLanes;
use crate::report::explain::Explanation;
use crate::report::templates;
use crate::run::derive_report_seed;

const TERMS_PER_LINE: usize = 3;
const MAX_PREFIX_LENGTH: usize = 32;

/// The prefix of every name in the C file, before an underscore. It is in upper case in constants.
#[derive(Clone)]
pub struct Prefix(String);

impl Default for Prefix {
    fn default() -> Self {
        Self("esmac".to_owned())
    }
}

impl FromStr for Prefix {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_identifier = text.starts_with(|character: char| character.is_ascii_alphabetic())
            && text.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
        if !is_identifier || text.len() > MAX_PREFIX_LENGTH {
            return Err(Error::Input(format!(
                "a prefix must start with an ASCII letter, and have at most {MAX_PREFIX_LENGTH} letters, digits and underscores"
            )));
        }
        Ok(Self(text.trim_end_matches('_').to_owned()))
    }
}

pub fn generate_c(
    controller: &Controller,
    setup: &Setup,
    explanation: &Explanation,
    Prefix(prefix): &Prefix,
) -> Result<String> {
    let Controller::Machine(machine) = controller else {
        return Err(Error::Input(format!(
            "only a state machine can be written as C, and this is of the kind `{}`",
            explanation.kind
        )));
    };
    let interface = setup.interface();
    let inputs = build_constant_names(prefix, "IN", interface.inputs.iter().map(AsRef::as_ref));
    let outputs = build_constant_names(prefix, "OUT", interface.outputs.iter().map(String::as_str));
    let state_constants = build_constant_names(
        prefix,
        "STATE",
        (0..machine.states.len()).map(|state| explanation.get_label(state)),
    );
    let serialize_state = |index: usize| {
        let (state, summary) =
            (&machine.states[index], &explanation.states[explanation.find_display_index(index)]);
        let transitions = state.transitions.iter().map(|transition| {
            json!({
                "to": state_constants[transition.to], "test": format_condition(&transition.when, &inputs, prefix),
                "text": transition.when.to_text(interface),
            })
        });
        let choices = state.selector.iter().map(
            |choice| json!({"to": state_constants[choice.to], "sum": format_sum(&choice.vote, &inputs)}),
        );
        let control_laws = outputs
            .iter()
            .zip(&state.outputs)
            .map(|(name, perceptron)| json!({"output": name, "sum": format_sum(perceptron, &inputs)}));
        json!({
            "constant": state_constants[index], "name": format_string_literal(&state.name), "behaviour": summary.behaviour,
            "transitions": transitions.collect::<Vec<_>>(), "choices": choices.collect::<Vec<_>>(),
            "laws": control_laws.collect::<Vec<_>>(),
        })
    };
    let states: Vec<_> = (0..machine.states.len()).map(serialize_state).collect();
    let conditions = machine
        .states
        .iter()
        .flat_map(|state| &state.transitions)
        .map(|transition| format_condition(&transition.when, &inputs, prefix));
    let rate = setup.environment().get_robot().map(|robot| robot.control_rate.midpoint());
    let limits = setup.environment().describe_outputs().unwrap_or_default();
    // The random state is that of the first episode of `esmac evaluate`, and of the controller node.
    let random_state =
        RandomLanes::new(0.0_f32, &[derive_report_seed(Seed(0)).numbered(0)], TieBreak::STREAM).get_state();
    let context = json!({
        "prefix": prefix, "PREFIX": prefix.to_uppercase(), "version": VERSION, "task": explanation.task, "rate": rate.map(|rate| rate.to_string()), "limits": limits,
        "locked_steps": setup.task().locked_steps, "inputs": inputs, "outputs": outputs, "states": states,
        "start": state_constants[machine.start], "tests": conditions.collect::<String>(),
        "equal_within": format_float(EQUALITY_TOLERANCE),
        "luck": (machine.ties == TieBreak::Random).then_some(random_state),
    });
    templates::render_template("machine.c", &context)
}

/// Unique names for an enum's constants, made of letters, digits and `_` only.
fn build_constant_names<'a>(prefix: &str, kind: &str, names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut constants: Vec<String> = Vec::new();
    for name in names {
        let characters = name
            .chars()
            .take(40)
            .map(|character| if character.is_ascii_alphanumeric() { character } else { '_' });
        let mut constant = format!("{prefix}_{kind}_{}", characters.collect::<String>()).to_uppercase();
        while constants.contains(&constant) {
            constant += &format!("_{}", constants.len());
        }
        constants.push(constant);
    }
    constants
}

/// A C string literal in which quotes, trigraphs and line breaks are escaped.
fn format_string_literal(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b" _-".contains(&byte);
    let escape_byte =
        |byte: u8| if is_plain(byte) { char::from(byte).to_string() } else { format!("\\{byte:03o}") };
    format!("\"{}\"", text.bytes().map(escape_byte).collect::<String>())
}

/// The terms are in esmac's order, so that the sum has the same rounding errors.
fn format_sum(Perceptron { bias, weights }: &Perceptron, inputs: &[String]) -> String {
    let mut text = format_float(*bias);
    for (index, (weight, input)) in
        weights.iter().zip(inputs).filter(|(weight, _)| **weight != 0.0).enumerate()
    {
        let line_break = if index > 0 && index % TERMS_PER_LINE == 0 { "\n           " } else { "" };
        text += &format!(
            "{line_break} {} {} * in[{input}]",
            if *weight < 0.0 { '-' } else { '+' },
            format_float(weight.abs())
        );
    }
    text
}
