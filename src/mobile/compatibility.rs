//! Finds an input that a controller reads and whose meaning differs between two robots.

use std::collections::BTreeSet;

use super::robot::{Ring, Robot, SensorCoverage};
use crate::common::to_name;
use crate::controller::{Controller, InputGroup, Interface, Network, Perceptron, Signal, State, TeamDesign};
use crate::episode::compatibility::{Difference, compare_angles, compare_exactly, compare_magnitudes};

pub fn find_sensor_difference(
    controller: &Controller,
    interface: &Interface,
    robots: [&Robot; 2],
) -> Option<Difference> {
    let (rings, proximities) = (robots.map(Ring::new), robots.map(|robot| &robot.proximity));
    // The proximity ring comes first, so an input's index is its index in the ring.
    let reduces_whole_ring = list_signals(controller)
        .any(|signal| matches!(signal, Signal::Group(_, InputGroup { first: 0, .. })));
    list_used_inputs(controller, interface).into_iter().find_map(|index| {
        let input = &interface.inputs[index];
        let (name, ring_name) = (&input.name, input.get_group_name());
        // An input outside any ring, or an input that holds a goal's reading, does not depend on the robot.
        if ring_name == name || ring_name.starts_with("goal_") {
            return None;
        }
        if ring_name != Robot::PROXIMITY {
            let property = format!("`light_sensors`, which gives `{name}` its direction,");
            return compare_exactly(property, robots.map(|robot| robot.light_sensors));
        }
        let sensor_counts = proximities.map(|proximity| proximity.sensors);
        let needs_same_count = index >= sensor_counts[0] || reduces_whole_ring;
        let has_sectors = proximities[0].covers == SensorCoverage::Sectors;
        let differences = [
            compare_exactly("`proximity.sensors`".to_owned(), sensor_counts).filter(|_| needs_same_count),
            compare_angles(
                format!("the direction of `{name}`"),
                rings.each_ref().map(|ring| ring.compute_angle(index as f32)),
            ),
            compare_exactly(
                "`proximity.covers`".to_owned(),
                proximities.map(|proximity| to_name(proximity.covers)),
            ),
            compare_angles(
                format!("the sector width of `{name}`"),
                rings.each_ref().map(|ring| ring.spacing),
            )
            .filter(|_| has_sectors),
            compare_magnitudes("`proximity.reach`".to_owned(), proximities.map(|proximity| proximity.reach)),
            compare_exactly(
                "`proximity.response`".to_owned(),
                proximities.map(|proximity| to_name(proximity.response)),
            ),
        ];
        differences.into_iter().flatten().next()
    })
}

/// The indices of the inputs that have a weight other than 0, or that a condition compares.
fn list_used_inputs(controller: &Controller, interface: &Interface) -> BTreeSet<usize> {
    let perceptrons: Vec<&Perceptron> = match controller {
        // This design's planner reads the members' preferences, and no input.
        Controller::Team(team) if team.design == TeamDesign::AsnAssisted => {
            team.members.iter().map(|member| &member.network).flat_map(Network::iter_perceptrons).collect()
        }
        _ => controller.iter_perceptrons().collect(),
    };
    let weights = perceptrons
        .into_iter()
        .flat_map(|perceptron| perceptron.weights.iter().zip(0..interface.inputs.len()));
    let compared = list_signals(controller).flat_map(|signal| match signal {
        Signal::Input(index) => index..index + 1,
        Signal::Group(_, group) | Signal::Length(group) => group.first..group.first + group.count,
        Signal::StepsInState => 0..0,
    });
    weights.filter(|(weight, _)| **weight != 0.0).map(|(_, index)| index).chain(compared).collect()
}

fn list_signals(controller: &Controller) -> impl Iterator<Item = Signal> {
    let states = if let Controller::Machine(machine) = controller { &machine.states[..] } else { &[] };
    states.iter().flat_map(State::iter_comparisons).map(|comparison| comparison.signal)
}
