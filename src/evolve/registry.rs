//! The registry of methods: the built-in methods, and those that a program registers.

use std::sync::RwLock;

use super::thesis::{Thesis, ThesisVariant};
use super::{Method, Problem, esmac, esp, neat};
use crate::common::{Result, check};

#[derive(Clone, Copy)]
pub struct Entry {
    pub name: &'static str,
    pub description: &'static str,
    /// The default for an experiment that does not set a budget.
    pub budget: Budget,
    pub build: fn(Problem) -> Result<Box<dyn Method>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    pub generations: u64,
    pub population: usize,
    /// The number of episodes for each genome in each generation.
    pub episodes: u64,
}

/// The budget in appendix A of the thesis.
const THESIS_BUDGET: Budget = Budget { generations: 100, population: 100, episodes: 4 };

macro_rules! thesis {
    ($name:literal, $variant:ident, $description:literal) => {
        Entry {
            name: $name,
            description: $description,
            budget: THESIS_BUDGET,
            build: |problem| Ok(Box::new(Thesis::new(ThesisVariant::$variant, problem)?)),
        }
    };
}

const BUILTIN_METHODS: [Entry; 8] = [
    esmac::ENTRY,
    thesis!("standard", Standard, "The thesis' standard ESMAC: a fully connected machine of a fixed size."),
    thesis!("selector", Selector, "The thesis' selector ESMAC: a perceptron picks the next state."),
    thesis!(
        "adaptive",
        Adaptive,
        "The thesis' adaptive ESMAC: adds and removes states and transitions, with speciation."
    ),
    thesis!(
        "adaptive-selector",
        AdaptiveSelector,
        "Adaptive ESMAC with selectors, which the thesis proposes."
    ),
    thesis!("perceptron", Perceptron, "The thesis' baseline of one state."),
    thesis!("hidden-layer", HiddenLayer, "The thesis' baseline of a network with one hidden layer."),
    neat::ENTRY,
];

static REGISTERED_METHODS: RwLock<Vec<Entry>> = RwLock::new(Vec::new());

/// Makes a method available to every experiment and study that this process reads from now on.
pub fn register(entry: Entry) {
    REGISTERED_METHODS.write().expect("no thread panics with the lock").push(entry);
}

pub fn list_methods() -> Vec<Entry> {
    [&BUILTIN_METHODS[..], &esp::ENTRIES, &REGISTERED_METHODS.read().expect("no thread panics with the lock")]
        .concat()
}

pub fn find_method(name: &str) -> Result<Entry> {
    let entries = list_methods();
    let names: Vec<&str> = entries.iter().map(|entry| entry.name).collect();
    Ok(entries[check::find_index("method", name, &names)?])
}
