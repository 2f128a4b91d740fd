//! The initial connectivity: which weights a search starts with.
//!
//! If the outputs and some inputs are vectors, the task is symmetric in the horizontal directions. So an
//! output initially reads only the same axis of each vector, x and y share their weights, and only z has a
//! bias.

use crate::controller::{InputGroup, Interface, Perceptron};

/// One parameter of a genome.
pub struct Gene {
    /// Each use of the gene: a perceptron's index, and an index into that perceptron's bias and weights.
    pub terms: Vec<(usize, usize)>,
    /// The magnitude at which the gene can change its perceptron's sum by 1.
    pub scale: f32,
}

impl Gene {
    pub fn new_bias(perceptron: usize) -> Self {
        Self { terms: vec![(perceptron, 0)], scale: 1.0 }
    }

    /// A `source` beyond the interface's inputs is a node.
    pub fn new_weight(perceptron: usize, source: usize, interface: &Interface) -> Self {
        Self { terms: vec![(perceptron, 1 + source)], scale: get_weight_scale(source, interface) }
    }
}

pub fn get_weight_scale(source: usize, interface: &Interface) -> f32 {
    interface.inputs.get(source).map_or(1.0, |input| 1.0 / input.get_max_magnitude().max(1e-6))
}

/// Returns the input vectors that have the same axes as the outputs.
pub fn find_aligned_vectors(interface: &Interface) -> Vec<InputGroup> {
    if interface.symmetries.has_equivalent_horizontal_axes {
        interface.symmetries.vectors.clone()
    } else {
        Vec::new()
    }
}

/// Builds the genes of one perceptron per output. The first of these perceptrons has the index `first_output`.
pub fn build_policy_genes(interface: &Interface, first_output: usize) -> Vec<Gene> {
    let (vectors, outputs) =
        (find_aligned_vectors(interface), first_output..first_output + interface.outputs.len());
    let biased = outputs.clone().skip(if vectors.is_empty() { 0 } else { 2 });
    let mut genes: Vec<Gene> = biased.map(Gene::new_bias).collect();
    for &InputGroup { first: x, .. } in &vectors {
        let mut horizontal = Gene::new_weight(first_output, x, interface);
        horizontal.terms.extend(Gene::new_weight(first_output + 1, x + 1, interface).terms);
        genes.extend([horizontal, Gene::new_weight(first_output + 2, x + 2, interface)]);
    }
    let is_scalar =
        |input: &usize| !vectors.iter().any(|vector| (vector.first..vector.first + 3).contains(input));
    for input in (0..interface.inputs.len()).filter(is_scalar) {
        genes.extend(outputs.clone().map(|output| Gene::new_weight(output, input, interface)));
    }
    genes
}

/// Returns the bias for `index` 0, and the weight `index - 1` otherwise.
pub fn get_parameter_mut(perceptron: &mut Perceptron, index: usize) -> &mut f32 {
    if index == 0 { &mut perceptron.bias } else { &mut perceptron.weights[index - 1] }
}
