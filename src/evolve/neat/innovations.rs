//! Historical markings: the same change gets the same number in every genome.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::genome::{Connection, ConnectionSource, NeatGenome};

/// The next unused innovation number and node identifier. Neither is ever reused.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct InnovationCounters {
    pub innovation: u64,
    pub node: usize,
}

/// The innovations of one generation. They are rebuilt for each generation, so that they do not grow with the run.
pub struct Innovations {
    pub next: InnovationCounters,
    innovation_by_endpoints: BTreeMap<(ConnectionSource, usize), u64>,
    node_by_split: BTreeMap<u64, usize>,
}

impl Innovations {
    pub fn new(next: InnovationCounters, population: &[NeatGenome]) -> Self {
        let mut by_ends = BTreeMap::new();
        for connection in population.iter().flat_map(|genome| &genome.connections) {
            by_ends.insert((connection.from, connection.to), connection.innovation);
        }
        Self { next, innovation_by_endpoints: by_ends, node_by_split: BTreeMap::new() }
    }

    pub fn create_connection(&mut self, from: ConnectionSource, to: usize, weight: f32) -> Connection {
        let innovation = *self.innovation_by_endpoints.entry((from, to)).or_insert_with(|| {
            self.next.innovation += 1;
            self.next.innovation - 1
        });
        Connection { innovation, from, to, weight, enabled: true }
    }

    pub fn allocate_node_id(&mut self) -> usize {
        self.next.node += 1;
        self.next.node - 1
    }

    /// Returns the identifier of the node that splits the connection `split` in this generation.
    pub fn get_split_node_id(&mut self, split: &Connection) -> usize {
        let id =
            self.node_by_split.get(&split.innovation).copied().unwrap_or_else(|| self.allocate_node_id());
        self.node_by_split.insert(split.innovation, id);
        id
    }
}
