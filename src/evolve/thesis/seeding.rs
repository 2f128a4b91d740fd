//! Converts a user's controller to a genome (section 5.2.1).

use super::ThesisVariant;
use super::genome::{Gate, LinkGene, StateGene, ThesisGenome};
use super::mutation::ThesisMutator;
use crate::common::{Error, Result};
use crate::controller::{Condition, Controller, Machine, Network, Perceptron};

impl ThesisMutator<'_> {
    /// Keeps the parts of `controller` that this variant's genome can represent. Missing links are sampled
    /// randomly.
    pub fn encode_controller(&mut self, controller: &Controller) -> Result<ThesisGenome> {
        match (controller, self.variant) {
            (Controller::Network(network), ThesisVariant::HiddenLayer) => self.encode_network(network),
            (Controller::Team(_), _) => Err(Error::input("the thesis' methods cannot start from a team")),
            (Controller::Network(_), _) => {
                Err(Error::input("of the thesis' methods, only `hidden-layer` can start from a network"))
            }
            (Controller::Machine(machine), ThesisVariant::HiddenLayer) => {
                Ok(self.encode_outputs_as_network(&machine.states[machine.start].outputs))
            }
            (Controller::Machine(machine), ThesisVariant::Perceptron) => {
                Ok(build_single_state_genome(machine.states[machine.start].outputs.clone()))
            }
            (Controller::Machine(machine), _) => Ok(self.encode_machine(machine)),
        }
    }

    fn encode_machine(&mut self, machine: &Machine) -> ThesisGenome {
        let state_count = machine.states.len();
        let id = |state: usize| (state + state_count - machine.start) % state_count;
        let mut genome = ThesisGenome::default();
        for (index, state) in machine.states.iter().enumerate().cycle().skip(machine.start).take(state_count)
        {
            genome.states.push(StateGene { id: id(index), units: state.outputs.clone() });
            let link = |to, gate| LinkGene { from: id(index), to: id(to), enabled: true, gate };
            if self.variant.has_selectors() {
                genome.links.extend(
                    state.selector.iter().map(|choice| link(choice.to, Gate::Vote(choice.vote.clone()))),
                );
            } else {
                for transition in &state.transitions {
                    genome.links.extend(
                        encode_condition(&transition.when).into_iter().map(|gate| link(transition.to, gate)),
                    );
                }
            }
        }
        // A transition that the user left out starts disabled, so that the machine behaves as given.
        for link in self.sample_all_links(state_count) {
            if genome.find_matching_link(&link).is_none() {
                genome.links.push(LinkGene { enabled: self.variant.has_selectors(), ..link });
            }
        }
        genome
    }

    /// The first hidden units are the perceptrons `outputs`, and each output unit forwards one hidden unit.
    fn encode_outputs_as_network(&mut self, outputs: &[Perceptron]) -> ThesisGenome {
        let mut units = self.sample_state(0).units;
        let hidden_count = units.len() - outputs.len();
        for (index, perceptron) in outputs.iter().enumerate() {
            units[index % hidden_count] = perceptron.clone();
            units[hidden_count + index] = Perceptron::silent(hidden_count);
            units[hidden_count + index].weights[index % hidden_count] = 1.5;
        }
        build_single_state_genome(units)
    }

    fn encode_network(&self, network: &Network) -> Result<ThesisGenome> {
        if network.has_time_constants() {
            return Err(Error::input("`hidden-layer` cannot start from a network with time constants"));
        }
        let (input_count, hidden_count) =
            (self.interface.inputs.len(), network.nodes.len() - self.interface.outputs.len());
        let unit = |(index, Perceptron { bias, weights }): (usize, &Perceptron)| {
            let layer =
                if index < hidden_count { 0..input_count } else { input_count..input_count + hidden_count };
            let is_layered =
                weights.iter().enumerate().all(|(source, &weight)| weight == 0.0 || layer.contains(&source));
            is_layered.then(|| Perceptron { bias: *bias, weights: weights[layer].to_vec() })
        };
        let units: Option<Vec<_>> =
            network.nodes.iter().map(|node| &node.perceptron).enumerate().map(unit).collect();
        let message = "`hidden-layer` needs hidden nodes that read only inputs, \
                       and outputs that read only hidden nodes";
        units.map(build_single_state_genome).ok_or_else(|| Error::input(message))
    }
}

fn build_single_state_genome(units: Vec<Perceptron>) -> ThesisGenome {
    ThesisGenome { states: vec![StateGene { id: 0, units }], links: Vec::new() }
}

/// A gene holds a plain AND or a plain OR, so an OR of ANDs takes several.
fn encode_condition(Condition { any_of }: &Condition) -> Vec<Gate> {
    if any_of.len() > 1 && any_of.iter().all(|clause| clause.len() == 1) {
        return vec![Gate::Conditions { needs_all: false, comparisons: any_of.concat() }];
    }
    any_of.iter().map(|clause| Gate::Conditions { needs_all: true, comparisons: clause.clone() }).collect()
}
