use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::common::seed::Generator;

/// The source of a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ConnectionSource {
    Bias,
    Input(usize),
    /// A node's identifier. An output node's identifier is its index in the interface.
    Node(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NeatGenome {
    /// In evaluation order: the hidden nodes, and then the outputs.
    pub nodes: Vec<NodeGene>,
    /// Sorted by innovation number.
    pub connections: Vec<Connection>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeGene {
    pub id: usize,
    pub time_constant: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Connection {
    pub innovation: u64,
    pub from: ConnectionSource,
    pub to: usize,
    pub weight: f32,
    pub enabled: bool,
}

impl Connection {
    /// Whether the connection is part of the network.
    pub fn is_active(&self) -> bool {
        self.enabled && self.weight != 0.0
    }
}

impl NeatGenome {
    /// Returns the index in `nodes` of the node with the identifier `id`.
    pub fn find_node_index(&self, id: usize) -> usize {
        self.nodes.iter().position(|node| node.id == id).expect("a connection refers to existing nodes")
    }

    /// Inserts `connection`, or replaces the connection with the same innovation number.
    pub fn insert_connection(&mut self, connection: Connection) {
        match self.search_innovation(connection.innovation) {
            Ok(index) => self.connections[index] = connection,
            Err(index) => self.connections.insert(index, connection),
        }
    }

    fn search_innovation(&self, innovation: u64) -> Result<usize, usize> {
        self.connections.binary_search_by_key(&innovation, |connection| connection.innovation)
    }

    fn find_matching_connection(&self, connection: &Connection) -> Option<&Connection> {
        self.search_innovation(connection.innovation).ok().map(|index| &self.connections[index])
    }

    /// Returns the number of connections that only one genome has, and the mean weight difference of the
    /// matching connections.
    pub fn compare_connections(&self, other: &Self) -> (usize, f64) {
        let (mut match_count, mut total_difference, mut remaining) = (0, 0.0, &other.connections[..]);
        for connection in &self.connections {
            while let [other_connection, later @ ..] = remaining
                && other_connection.innovation <= connection.innovation
            {
                if other_connection.innovation == connection.innovation {
                    match_count += 1;
                    total_difference += f64::from((connection.weight - other_connection.weight).abs());
                }
                remaining = later;
            }
        }
        (
            self.connections.len() + other.connections.len() - 2 * match_count,
            total_difference / match_count.max(1) as f64,
        )
    }

    /// Takes each matching gene from a random parent. The structure comes from `self`, the fitter parent, so
    /// the child is valid if `self` is valid.
    pub fn cross_with(&self, other: &Self, generator: &mut Generator) -> Self {
        let mut child = self.clone();
        for connection in &mut child.connections {
            if let Some(other_gene) =
                other.find_matching_connection(connection).filter(|_| generator.random())
            {
                *connection = *other_gene;
            }
        }
        for node in &mut child.nodes {
            if let Some(other_gene) =
                other.nodes.iter().find(|other_gene| other_gene.id == node.id).filter(|_| generator.random())
            {
                *node = *other_gene;
            }
        }
        child
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::common::seed::Seed;

    fn build_genome(genes: &[(u64, f32)]) -> NeatGenome {
        let connection = |&(innovation, weight): &(u64, f32)| Connection {
            innovation,
            from: ConnectionSource::Input(innovation as usize),
            to: 0,
            weight,
            enabled: true,
        };
        NeatGenome {
            nodes: vec![NodeGene { id: 0, time_constant: 1.0 }],
            connections: genes.iter().map(connection).collect(),
        }
    }

    #[test]
    fn genes_are_compared_by_innovation_number() {
        let (a, b) = (
            build_genome(&[(0, 1.0), (1, 9.0), (3, 0.5)]),
            build_genome(&[(0, 2.0), (2, 9.0), (3, -1.5), (4, 9.0)]),
        );
        assert_eq!(
            [a.compare_connections(&b), b.compare_connections(&a), a.compare_connections(&a)],
            [(3, 1.5), (3, 1.5), (0, 0.0)]
        );
    }

    #[test]
    fn a_child_has_the_fitter_parents_genes_with_matching_weights_from_either() {
        let (fitter, other) = (build_genome(&[(0, 1.0), (1, 2.0)]), build_genome(&[(0, 3.0), (2, 4.0)]));
        let mut generator = Seed(0).generator();
        let children: Vec<NeatGenome> = (0..200).map(|_| fitter.cross_with(&other, &mut generator)).collect();
        let count = |genome: &NeatGenome| children.iter().filter(|&child| child == genome).count();
        let mixed = count(&build_genome(&[(0, 3.0), (1, 2.0)]));
        assert!((70..130).contains(&mixed) && mixed + count(&fitter) == 200);
    }
}
