//! The mutations of a genome's structure and parameters.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_distr::StandardNormal;

use super::genome::{Connection, ConnectionSource, NeatGenome, NodeGene};
use super::innovations::Innovations;
use super::{NetworkKind, Settings};
use crate::common::seed::{Generator, Seed};
use crate::controller::{Interface, Network, NetworkNode};
use crate::evolve::parameter::ParameterDistribution;

/// The number of random source and target pairs that are tried before a genome counts as fully connected.
const MAX_CONNECTION_ATTEMPTS: usize = 20;

pub struct NeatMutator<'a> {
    pub settings: &'a Settings,
    pub interface: &'a Interface,
    pub innovations: Innovations,
    pub generator: Generator,
    pub weight: ParameterDistribution,
}

impl<'a> NeatMutator<'a> {
    pub fn new(
        settings: &'a Settings,
        interface: &'a Interface,
        innovations: Innovations,
        seed: Seed,
    ) -> Self {
        let weight = ParameterDistribution {
            low: -settings.weight_limit,
            high: settings.weight_limit,
            initial_std_dev: Some(settings.weight_spread),
            perturb_probability: settings.weight_perturb,
            step_size: settings.weight_step,
            resample_probability: settings.weight_redraw,
        };
        Self { settings, interface, innovations, generator: seed.generator(), weight }
    }

    /// A child splits at most one connection, so it cannot get the same new node twice.
    pub fn mutate_genome(&mut self, genome: &mut NeatGenome) {
        self.mutate_weights(genome);
        if self.settings.network == NetworkKind::Ctrnn {
            self.mutate_time_constants(genome);
        }
        if self.generator.random_bool(self.settings.add_node) {
            self.add_node(genome);
        }
        if self.generator.random_bool(self.settings.add_connection) {
            self.add_connection(genome, Self::sample_source);
        }
        if self.generator.random_bool(self.settings.add_bias) {
            self.add_connection(genome, |_, _| ConnectionSource::Bias);
        }
        if self.generator.random_bool(self.settings.disable_connection)
            && let Some(connection) = self.choose_connection(genome, |_| true)
        {
            genome.insert_connection(Connection { enabled: false, ..connection });
        }
    }

    /// Each child samples a step size, so that some children explore while others refine.
    fn mutate_weights(&mut self, genome: &mut NeatGenome) {
        let halvings = self.generator.random_range(0..=self.settings.step_halvings);
        let weight = ParameterDistribution {
            step_size: self.weight.step_size / (1 << halvings) as f32,
            ..self.weight
        };
        for connection in genome.connections.iter_mut().filter(|connection| connection.enabled) {
            weight.mutate(&mut connection.weight, &mut self.generator);
        }
    }

    /// The mutation is multiplicative, because a change from 1 to 2 matters as much as a change from 10 to 20.
    fn mutate_time_constants(&mut self, genome: &mut NeatGenome) {
        let range = ParameterDistribution {
            low: NetworkNode::MIN_TIME_CONSTANT,
            high: self.settings.time_constant_limit,
            ..self.weight
        };
        for NodeGene { time_constant, .. } in &mut genome.nodes {
            if self.generator.random_bool(self.settings.time_constant_perturb) {
                let step = self.settings.time_constant_step * self.generator.sample::<f32, _>(StandardNormal);
                let factor = if step < 0.0 { 1.0 / (1.0 - step) } else { 1.0 + step };
                *time_constant = range.quantize_value(*time_constant * factor);
            }
        }
    }

    /// Splits a connection with a new node. The incoming weight is 1 and the outgoing weight is the old
    /// weight, so the network's behaviour changes little.
    fn add_node(&mut self, genome: &mut NeatGenome) {
        let hidden_count = self.count_hidden_nodes(genome);
        if hidden_count >= self.settings.max_hidden || genome.nodes.len() >= Network::MAX_NODES {
            return;
        }
        let Some(split) =
            self.choose_connection(genome, |connection| connection.from != ConnectionSource::Bias)
        else {
            return;
        };
        let id = self.innovations.get_split_node_id(&split);
        genome.nodes.insert(
            genome.find_node_index(split.to).min(hidden_count),
            NodeGene { id, time_constant: NetworkNode::MIN_TIME_CONSTANT },
        );
        genome.insert_connection(Connection { enabled: false, ..split });
        genome.insert_connection(self.innovations.create_connection(
            split.from,
            id,
            self.weight.quantize_value(1.0),
        ));
        genome.insert_connection(self.innovations.create_connection(
            ConnectionSource::Node(id),
            split.to,
            split.weight,
        ));
    }

    /// A disabled connection counts as missing, so it can be enabled again.
    fn add_connection(
        &mut self,
        genome: &mut NeatGenome,
        sample_source: fn(&mut Self, &NeatGenome) -> ConnectionSource,
    ) {
        for _ in 0..MAX_CONNECTION_ATTEMPTS {
            let from = sample_source(self, genome);
            let to = genome.nodes[self.generator.random_range(0..genome.nodes.len())].id;
            let is_duplicate =
                |existing: &Connection| existing.enabled && (existing.from, existing.to) == (from, to);
            if self.is_connection_allowed(genome, from, to) && !genome.connections.iter().any(is_duplicate) {
                return self.connect_nodes(genome, from, to);
            }
        }
    }

    /// Adds a connection with a newly sampled weight.
    pub fn connect_nodes(&mut self, genome: &mut NeatGenome, from: ConnectionSource, to: usize) {
        genome.insert_connection(self.innovations.create_connection(
            from,
            to,
            self.weight.sample_value(&mut self.generator),
        ));
    }

    /// In a feed-forward network, every connection must point forwards in the genome's node order, which
    /// prevents cycles.
    pub fn is_connection_allowed(&self, genome: &NeatGenome, from: ConnectionSource, to: usize) -> bool {
        match (self.settings.network, from) {
            (NetworkKind::FeedForward, ConnectionSource::Node(id)) => {
                genome.find_node_index(id) < genome.find_node_index(to).min(self.count_hidden_nodes(genome))
            }
            _ => true,
        }
    }

    fn sample_source(&mut self, genome: &NeatGenome) -> ConnectionSource {
        let input_count = self.interface.inputs.len();
        match self.generator.random_range(0..input_count + genome.nodes.len()) {
            input if input < input_count => ConnectionSource::Input(input),
            node => ConnectionSource::Node(genome.nodes[node - input_count].id),
        }
    }

    /// Chooses a random enabled connection that satisfies `predicate`.
    fn choose_connection(
        &mut self,
        genome: &NeatGenome,
        predicate: fn(&Connection) -> bool,
    ) -> Option<Connection> {
        let candidates =
            genome.connections.iter().filter(|connection| connection.enabled && predicate(connection));
        candidates.collect::<Vec<_>>().choose(&mut self.generator).map(|&&connection| connection)
    }

    fn count_hidden_nodes(&self, genome: &NeatGenome) -> usize {
        genome.nodes.len() - self.interface.outputs.len()
    }
}
