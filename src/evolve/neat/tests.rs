//! Invariants of every genome, for any settings and scores.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::genome::{Connection, ConnectionSource, NodeGene};
use super::{Connectivity, Method, Neat, NeatGenome, NetworkKind, Problem, Settings};
use crate::common::seed::Seed;
use crate::controller::{Controller, Input, Interface};
use crate::episode::{Outcome, Verdict};

/// The first input has the name that the first hidden node would get.
fn build_interface(inputs: usize, outputs: usize) -> Interface {
    let input = |index| Input { name: format!("hidden_{}", 2 * index), low: -1.0, high: 1.0 };
    Interface {
        inputs: (0..inputs).map(input).collect(),
        outputs: (0..outputs).map(|index| format!("out_{index}")).collect(),
        ..Interface::default()
    }
}

fn build_neat(interface: Interface, population: usize, seed: u64, neat: Settings) -> Neat {
    let (select_on, esmac, thesis) = Default::default();
    Neat::new(Problem {
        interface,
        population,
        select_on,
        seed: Seed(seed),
        start_from: None,
        objectives: Vec::new(),
        esmac,
        esp: Default::default(),
        neat,
        thesis,
    })
    .unwrap()
}

fn build_outcomes(score: f32) -> Vec<Outcome> {
    let verdict = Verdict { score, guidance: score, success: false, measures: Default::default() };
    vec![Outcome { verdict, state_steps: vec![1].into(), trace: Vec::new() }]
}

fn assert_valid(genome: &NeatGenome, Problem { interface, neat: settings, .. }: &Problem) {
    let ids: Vec<usize> = genome.nodes.iter().map(|node| node.id).collect();
    let hidden_count = ids.len() - interface.outputs.len();
    assert_eq!(ids.iter().collect::<BTreeSet<_>>().len(), ids.len());
    assert!(
        hidden_count <= settings.max_hidden
            && ids[hidden_count..].iter().copied().eq(0..interface.outputs.len())
    );
    assert!(genome.connections.is_sorted_by(|a, b| a.innovation < b.innovation));
    for connection in &genome.connections {
        assert!(ids.contains(&connection.to) && connection.weight.abs() <= settings.weight_limit);
        if let ConnectionSource::Node(from) = connection.from {
            let is_forward = genome.find_node_index(from) < genome.find_node_index(connection.to);
            assert!(is_forward || settings.network != NetworkKind::FeedForward);
        }
    }
    let max_time_constant =
        if settings.network == NetworkKind::Ctrnn { settings.time_constant_limit } else { 1.0 };
    assert!(genome.nodes.iter().all(|node| (1.0..=max_time_constant).contains(&node.time_constant)));
    genome.to_controller(interface).check(interface).unwrap();
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn every_generation_has_the_exact_size_valid_genomes_and_the_previous_best(
        seed: u64, population in 2..60_usize, inputs in 1..5_usize, outputs in 1..5_usize,
        network in select(&[NetworkKind::FeedForward, NetworkKind::Recurrent, NetworkKind::Ctrnn][..]),
        connectivity in select(&[Connectivity::Full, Connectivity::Partial, Connectivity::Minimal][..]),
        initial_bias: bool, elites in 1..4_usize, stagnation in 1..5_u64, weight_limit in 0.5..3.0_f32,
        [add_node, add_connection, add_bias, disable_connection, crossover, interspecies] in [const { 0.0..=1.0 }; 6],
    ) {
        let settings = Settings {
            network, connectivity, initial_bias, elites, stagnation, weight_limit,
            max_hidden: 8, time_constant_limit: 2.0,
            add_node, add_connection, add_bias, disable_connection, crossover, interspecies, ..Settings::default()
        };
        let mut method = build_neat(build_interface(inputs, outputs), population, seed, settings);
        let mut ends_by_innovation = BTreeMap::new();
        for generation in 0..30 {
            // The scores include many ties, negative values and NaN. In some generations every score is NaN.
            let scores = if generation % 7 == 0 { [f32::NAN; 5] } else { [1.0, -3.0, 1.0, f32::NAN, 7.0] };
            let outcomes: Vec<_> =
                (0..population).map(|index| build_outcomes(scores[(index * 3 + generation) % 5])).collect();
            method.tell(&outcomes).unwrap();
            method.restore(&method.save()).unwrap();

            let genomes = &method.progress.population;
            prop_assert_eq!(genomes.len(), population);
            prop_assert!(genomes.contains(&method.progress.leaders[0]));
            genomes.iter().for_each(|genome| assert_valid(genome, &method.problem));
            let mut innovation_by_ends = BTreeMap::new();
            for &Connection { innovation, from, to, .. } in genomes.iter().flat_map(|genome| &genome.connections) {
                prop_assert_eq!(*ends_by_innovation.entry(innovation).or_insert((from, to)), (from, to));
                prop_assert_eq!(*innovation_by_ends.entry((from, to)).or_insert(innovation), innovation);
            }
        }
    }
}

#[test]
fn connectivity_determines_the_initial_inputs_of_each_output() {
    let list_inputs = |connectivity, inputs, outputs| -> Vec<Vec<usize>> {
        let settings = Settings { connectivity, initial_bias: false, ..Settings::default() };
        let genome =
            build_neat(build_interface(inputs, outputs), 2, 0, settings).progress.population.remove(0);
        let mut inputs_by_output = vec![Vec::new(); outputs];
        for Connection { from, to, .. } in genome.connections {
            let ConnectionSource::Input(input) = from else { panic!("{from:?} is not an input") };
            inputs_by_output[to].push(input);
        }
        inputs_by_output
    };
    assert_eq!(list_inputs(Connectivity::Full, 3, 2), [[0, 1, 2], [0, 1, 2]]);
    assert_eq!(list_inputs(Connectivity::Partial, 6, 3), [[0, 3], [1, 4], [2, 5]]);
    assert_eq!(list_inputs(Connectivity::Partial, 3, 7), [[0], [1], [2], [0], [1], [2], [0]]);
    let minimal = list_inputs(Connectivity::Minimal, 3, 30);
    assert!(minimal.iter().all(|inputs| inputs.len() == 1));
    assert_eq!(minimal.concat().into_iter().collect::<BTreeSet<_>>().len(), 3);
}

#[test]
fn nodes_that_reach_no_output_are_left_out_of_the_network() {
    let genes = [
        (ConnectionSource::Input(0), 5, true),
        (ConnectionSource::Node(5), 0, false),
        (ConnectionSource::Node(5), 6, true),
        (ConnectionSource::Node(6), 5, true),
        (ConnectionSource::Bias, 7, true),
        (ConnectionSource::Node(7), 8, true),
        (ConnectionSource::Node(8), 0, true),
    ];
    let connection =
        |((from, to, enabled), innovation)| Connection { innovation, from, to, weight: 2.0, enabled };
    let genome = NeatGenome {
        nodes: [5, 7, 6, 8, 0].map(|id| NodeGene { id, time_constant: 1.0 }).to_vec(),
        connections: genes.into_iter().zip(0..).map(connection).collect(),
    };
    let Controller::Network(network) = genome.to_controller(&build_interface(1, 1)) else {
        panic!("no network")
    };
    let numbers: Vec<Vec<f32>> =
        network.nodes.iter().map(|node| node.perceptron.iter_parameters().collect()).collect();
    assert_eq!(numbers, [[2.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 2.0, 0.0, 0.0], [0.0, 0.0, 0.0, 2.0, 0.0]]);
}
