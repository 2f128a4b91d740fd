//! Samples and mutates the conditions of a machine's transitions.

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::common::seed::Generator;
use crate::controller::{Comparator, Comparison, Condition, Interface, Reduction, Signal};

/// Samples a timer, or one threshold on a vector's length, on an input, on adjacent inputs of a group, or on
/// a whole group. An input without a group is favoured, because it often indicates the current subtask.
pub fn sample_condition(interface: &Interface, generator: &mut Generator) -> Condition {
    if generator.random_bool(0.1) {
        return Condition::from_conjunction(&[sample_timer(generator)]);
    }
    let lengths: Vec<_> =
        interface.symmetries.vectors.iter().flat_map(|vector| vector.build_length_signals()).collect();
    if !lengths.is_empty() && generator.random_bool(0.9) {
        return Condition::from_conjunction(&[sample_length_comparison(&lengths, interface, generator)]);
    }
    let group = *interface
        .list_declared_groups()
        .choose_weighted(generator, |group| if group.count == 1 { 3 } else { 1 })
        .expect("a task has inputs");
    let first = generator.random_range(0..group.count);
    let neighbors = |count: usize| {
        (first..first + count.min(group.count))
            .map(|member| Signal::Input(group.first + member % group.count))
            .collect()
    };
    let signals: Vec<Signal> = match generator.random_range(0..10) {
        _ if group.count == 1 => neighbors(1),
        0..3 => neighbors(1),
        3..6 => neighbors(generator.random_range(2..=3)),
        6..9 => vec![Signal::Group(Reduction::Max, group)],
        _ => vec![Signal::Group(Reduction::Mean, group)],
    };
    let input = &interface.inputs[group.first];
    let value = input.low + (input.high - input.low) * generator.random_range(0.05..0.95);
    let compare = |comparator| {
        signals.iter().map(|&signal| Comparison { signal, comparator, value }).collect::<Vec<_>>()
    };
    // Either any signal is above the threshold, or all signals are below it.
    if generator.random_bool(0.8) {
        Condition::from_disjunction(&compare(Comparator::Above))
    } else {
        Condition::from_conjunction(&compare(Comparator::Below))
    }
}

/// Samples a comparison that is true when a vector is shorter than a threshold on a logarithmic scale.
fn sample_length_comparison(
    lengths: &[Signal],
    interface: &Interface,
    generator: &mut Generator,
) -> Comparison {
    let signal = *lengths.choose(generator).expect("`lengths` is not empty");
    let (_, max_length) = signal.get_range(interface).expect("a length has a range");
    let halvings = generator.random_range(4..=7);
    Comparison { signal, comparator: Comparator::Below, value: max_length / (1 << halvings) as f32 }
}

pub fn sample_timer(generator: &mut Generator) -> Comparison {
    Comparison {
        signal: Signal::StepsInState,
        comparator: Comparator::Above,
        value: (2 << generator.random_range(0..7)) as f32,
    }
}

/// Negates a `condition` that `sample_condition` returned.
pub fn negate_condition(condition: &Condition) -> Condition {
    let flip = |comparison: &Comparison| {
        let comparator =
            if comparison.comparator == Comparator::Above { Comparator::Below } else { Comparator::Above };
        Comparison { comparator, ..*comparison }
    };
    let flipped: Vec<Comparison> = condition.any_of.iter().flatten().map(flip).collect();
    if condition.any_of.len() > 1 {
        Condition::from_conjunction(&flipped)
    } else {
        Condition::from_disjunction(&flipped)
    }
}

/// Adds a comparison to a `condition` that is a single conjunction, or resamples the condition.
pub fn mutate_condition(condition: &mut Condition, interface: &Interface, generator: &mut Generator) {
    let sampled = sample_condition(interface, generator);
    match &mut condition.any_of[..] {
        [clause] if clause.len() < 4 && generator.random() => clause.push(sampled.any_of[0][0]),
        _ => *condition = sampled,
    }
}
