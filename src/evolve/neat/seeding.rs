//! The genomes of the first generation, which are sampled or converted from a user's network.

use rand::RngExt;

use super::genome::{ConnectionSource, NeatGenome, NodeGene};
use super::mutation::NeatMutator;
use super::{Connectivity, NetworkKind};
use crate::common::{Error, ErrorContext, Result, check};
use crate::controller::{Controller, NetworkNode};

impl NeatMutator<'_> {
    pub fn sample_genome(&mut self) -> NeatGenome {
        let (input_count, output_count) = (self.interface.inputs.len(), self.interface.outputs.len());
        let nodes = (0..output_count)
            .map(|id| NodeGene { id, time_constant: NetworkNode::MIN_TIME_CONSTANT })
            .collect();
        let mut genome = NeatGenome { nodes, connections: Vec::new() };
        for output in 0..output_count {
            let period = input_count.min(output_count);
            let connected_inputs = match self.settings.connectivity {
                Connectivity::Full => (0..input_count).step_by(1),
                Connectivity::Partial => (output % period..input_count).step_by(period),
                Connectivity::Minimal => {
                    (self.generator.random_range(0..input_count)..input_count).step_by(input_count)
                }
            };
            for from in self
                .settings
                .initial_bias
                .then_some(ConnectionSource::Bias)
                .into_iter()
                .chain(connected_inputs.map(ConnectionSource::Input))
            {
                self.connect_nodes(&mut genome, from, output);
            }
        }
        genome
    }

    /// Rejects a network that the settings could not have produced, because mutation would then damage it.
    pub fn encode_controller(&mut self, controller: &Controller) -> Result<NeatGenome> {
        let Controller::Network(network) = controller else {
            return Err(Error::input(
                "`neat` can start from a network, but not from a state machine or a team",
            ));
        };
        if network.has_time_constants() && self.settings.network != NetworkKind::Ctrnn {
            return Err(Error::input("a network with time constants needs `neat.network: ctrnn`"));
        }
        let hidden_count = network.nodes.len() - self.interface.outputs.len();
        let gene = |(index, node): (usize, &NetworkNode)| NodeGene {
            id: index.checked_sub(hidden_count).unwrap_or_else(|| self.innovations.allocate_node_id()),
            time_constant: node.time_constant,
        };
        let nodes: Vec<NodeGene> = network.nodes.iter().enumerate().map(gene).collect();
        let sources: Vec<ConnectionSource> = [ConnectionSource::Bias]
            .into_iter()
            .chain((0..self.interface.inputs.len()).map(ConnectionSource::Input))
            .chain(nodes.iter().map(|node| ConnectionSource::Node(node.id)))
            .collect();
        let mut genome = NeatGenome { nodes: nodes.clone(), connections: Vec::new() };
        for (node, NodeGene { id, .. }) in network.nodes.iter().zip(nodes) {
            self.check_limits(node)?;
            for (&from, weight) in
                sources.iter().zip(node.perceptron.iter_parameters()).filter(|term| term.1 != 0.0)
            {
                if !self.is_connection_allowed(&genome, from, id) {
                    return Err(Error::Input(format!(
                        "`{}` reads itself, a later node or an output, which needs `neat.network: recurrent`",
                        node.name
                    )));
                }
                genome.insert_connection(self.innovations.create_connection(from, id, weight));
            }
        }
        Ok(genome)
    }

    fn check_limits(&self, NetworkNode { name, perceptron, time_constant }: &NetworkNode) -> Result<()> {
        let (weight_range, time_constant_range) = (
            self.weight.low..=self.weight.high,
            NetworkNode::MIN_TIME_CONSTANT..=self.settings.time_constant_limit,
        );
        for weight in perceptron.iter_parameters() {
            check::in_range(format_args!("a weight of `{name}`"), weight, weight_range.clone())
                .add_context("`neat.weight_limit`")?;
        }
        check::in_range(format_args!("the time constant of `{name}`"), *time_constant, time_constant_range)
            .add_context("`neat.time_constant_limit`")
    }
}
