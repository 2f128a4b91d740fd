//! Converts a genome to its network.

use super::genome::{ConnectionSource, NeatGenome};
use crate::controller::{Controller, Interface, Network, NetworkNode, Perceptron};

impl NeatGenome {
    /// Omits the nodes that have no path to an output.
    pub fn to_controller(&self, interface: &Interface) -> Controller {
        let (input_count, output_count) = (interface.inputs.len(), interface.outputs.len());
        let kept = self.find_required_nodes(output_count);
        let kept_index = |id| kept.iter().position(|&kept| kept == id);
        let is_unused = |name: &String| {
            !interface.outputs.contains(name) && interface.inputs.iter().all(|input| input.name != *name)
        };
        let hidden_names = (0_usize..).map(|number| format!("hidden_{number}")).filter(is_unused);
        let names = hidden_names.take(kept.len() - output_count).chain(interface.outputs.iter().cloned());
        let node = |(name, &id)| NetworkNode {
            name,
            perceptron: Perceptron::silent(input_count + kept.len()),
            time_constant: self.nodes[self.find_node_index(id)].time_constant,
        };
        let mut nodes: Vec<NetworkNode> = names.zip(&kept).map(node).collect();
        for connection in self.connections.iter().filter(|connection| connection.is_active()) {
            let Some(to) = kept_index(connection.to) else { continue };
            let Perceptron { bias, weights } = &mut nodes[to].perceptron;
            *match connection.from {
                ConnectionSource::Bias => bias,
                ConnectionSource::Input(input) => &mut weights[input],
                ConnectionSource::Node(id) => {
                    &mut weights[input_count + kept_index(id).expect("the source of a kept node is kept")]
                }
            } = connection.weight;
        }
        Controller::Network(Network { nodes })
    }

    /// Returns the identifiers of the outputs and of all nodes that they depend on, in the genome's order.
    fn find_required_nodes(&self, output_count: usize) -> Vec<usize> {
        let (mut found, mut visited_count): (Vec<usize>, _) = ((0..output_count).collect(), 0);
        while let Some(&to) = found.get(visited_count) {
            for connection in
                self.connections.iter().filter(|connection| connection.to == to && connection.is_active())
            {
                if let ConnectionSource::Node(id) = connection.from
                    && !found.contains(&id)
                {
                    found.push(id);
                }
            }
            visited_count += 1;
        }
        self.nodes.iter().map(|node| node.id).filter(|id| found.contains(id)).collect()
    }
}
