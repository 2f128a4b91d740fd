use std::sync::LazyLock;

use esmac::controller::{
    Comparator, Comparison, Condition, Controller, Interface, Machine, Network, NetworkNode, Perceptron,
    Reduction, SelectorEntry, Signal, State, Team, TeamDesign, TeamMember, TieBreak, Transition,
};
use esmac::run::{ControllerFile, Plan, SimulatorMode};
use proptest::collection::{btree_set, vec};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::{generate_name, generate_number};
use crate::support::build_proptest_config;

/// A wheeled robot has rings, and an arm has vectors.
static PLANS: LazyLock<[Plan; 2]> = LazyLock::new(|| {
    ["phototaxis", "grab-and-insert"].map(|name| Plan::load(name, &[], || SimulatorMode::Builtin).unwrap())
});

fn generate_names(count: std::ops::Range<usize>) -> impl Strategy<Value = Vec<String>> {
    btree_set(generate_name(), count).prop_map(Vec::from_iter).prop_shuffle()
}

fn generate_perceptron(width: usize) -> impl Strategy<Value = Perceptron> + use<> {
    let weight = prop_oneof![Just(0.0), generate_number(1e6)];
    (generate_number(1e6), vec(weight, width)).prop_map(|(bias, weights)| Perceptron { bias, weights })
}

fn generate_condition(interface: &Interface) -> impl Strategy<Value = Condition> + use<> {
    let groups = interface.list_groups().into_iter().map(|group| Signal::Group(Reduction::Mean, group));
    let inputs = (0..interface.inputs.len()).map(Signal::Input);
    let signals: Vec<_> =
        inputs.chain(groups).chain(interface.list_length_signals()).chain([Signal::StepsInState]).collect();
    let comparison = (select(signals), select(&Comparator::ALL[..]), any::<f32>())
        .prop_map(|(signal, comparator, value)| Comparison { signal, comparator, value });
    vec(vec(comparison, 0..3), 0..3).prop_map(|any_of| Condition { any_of })
}

fn generate_state(name: String, count: usize, interface: &Interface) -> impl Strategy<Value = State> + use<> {
    let width = interface.inputs.len();
    let transition = (0..count, generate_condition(interface)).prop_map(|(to, when)| Transition { to, when });
    let targets = subsequence(Vec::from_iter(0..count), 0..=count).prop_shuffle();
    let selector = (targets, vec(generate_perceptron(width), count)).prop_map(|(targets, votes)| {
        targets.into_iter().zip(votes).map(|(to, vote)| SelectorEntry { to, vote }).collect::<Vec<_>>()
    });
    let switching_rules =
        prop_oneof![(vec(transition, 0..3), Just(Vec::new())), (Just(Vec::new()), selector)];
    (vec(generate_perceptron(width), interface.outputs.len()), switching_rules).prop_map(
        move |(outputs, (transitions, selector))| State {
            name: name.clone(),
            outputs,
            transitions,
            selector,
        },
    )
}

fn generate_machine(interface: &'static Interface) -> impl Strategy<Value = Machine> {
    generate_names(1..5).prop_flat_map(|names| {
        let states: Vec<_> =
            names.iter().map(|name| generate_state(name.clone(), names.len(), interface)).collect();
        (0..names.len(), select(&[TieBreak::First, TieBreak::Random][..]), states)
            .prop_map(|(start, ties, states)| Machine { start, ties, states })
    })
}

fn generate_network(interface: Interface) -> impl Strategy<Value = Network> {
    generate_names(0..3).prop_flat_map(move |mut names| {
        names.retain(|name| !interface.outputs.contains(name));
        names.extend(interface.outputs.iter().cloned());
        let width = interface.inputs.len() + names.len();
        let node = |name| {
            (
                Just(name),
                generate_perceptron(width),
                prop_oneof![Just(NetworkNode::MIN_TIME_CONSTANT), 1.0..NetworkNode::MAX_TIME_CONSTANT],
            )
                .prop_map(|(name, perceptron, time_constant)| NetworkNode {
                    name,
                    perceptron,
                    time_constant,
                })
        };
        names.into_iter().map(node).collect::<Vec<_>>().prop_map(|nodes| Network { nodes })
    })
}

fn generate_team(task: &'static Interface) -> impl Strategy<Value = Team> {
    let designs =
        select(&[TeamDesign::SelfRegulating, TeamDesign::InputGrounded, TeamDesign::AsnAssisted][..]);
    (designs, generate_names(1..4)).prop_flat_map(move |(design, names)| {
        let member = |name| {
            (Just(name), generate_network(design.build_member_interface(task)))
                .prop_map(|(name, network)| TeamMember { name, network })
        };
        let planner = match design.build_planner_interface(task, names.clone()) {
            Some(interface) => generate_network(interface).prop_map(Some).boxed(),
            None => Just(None).boxed(),
        };
        (names.into_iter().map(member).collect::<Vec<_>>(), planner).prop_map(move |(members, planner)| {
            Team { design, lengths: task.list_length_signals(), members, planner }
        })
    })
}

/// Generates an index into `PLANS`, and a controller for that plan.
fn generate_controller() -> impl Strategy<Value = (usize, Controller)> {
    (0..PLANS.len()).prop_flat_map(|plan| {
        let interface = PLANS[plan].setup.interface();
        let kinds = prop_oneof![
            generate_machine(interface).prop_map(Controller::Machine),
            generate_network(interface.clone()).prop_map(Controller::Network),
            generate_team(interface).prop_map(Controller::Team),
        ];
        (Just(plan), kinds)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, ..build_proptest_config() })]

    #[test]
    fn machines_networks_and_teams_round_trip_with_any_names((plan, original) in generate_controller()) {
        let (plan, interface) = (&PLANS[plan], PLANS[plan].setup.interface());
        prop_assume!(original.check(interface).is_ok());
        let text = ControllerFile::format_champion(&original, plan);
        let read = ControllerFile::parse(&text).and_then(|file| file.build_controller(interface)).expect(&text);
        prop_assert_eq!(ControllerFile::format_champion(&read, plan), text);
        prop_assert_eq!(read, original);
    }
}
