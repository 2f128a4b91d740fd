//! Draws each weight of a state at its input's position on the robot. The robot faces the top of the page.

use serde_json::json;

use crate::common::Result;
use crate::controller::{Controller, Network, NetworkNode, Perceptron};
use crate::episode::presentation::{InputLayout, InputRing};
use crate::evolve::rank_scores;
use crate::report::recording::ControllerTrial;
use crate::report::{sanitize_text, templates};

const MAX_FIGURES: usize = 8;
const MAX_DOTS: usize = 48;
const BODY_RADIUS: f32 = 20.0;
const RING_SPACING: f32 = 21.0;

/// Returns one figure for each of the state's perceptrons that reads an input.
pub fn draw_weights(
    ControllerTrial { controller, setup, .. }: ControllerTrial,
    state: usize,
) -> Result<Vec<String>> {
    let (interface, InputLayout { robot_svg, axes, rings }) =
        (setup.interface(), setup.environment().lay_out_inputs(setup.sensor_interface()));
    let radii: Vec<f32> =
        (1..=rings.len()).map(|number| BODY_RADIUS + RING_SPACING * number as f32).collect();
    let input_count = interface.inputs.len();
    let list_input_nodes = |network: &'_ Network| -> Vec<(String, Perceptron)> {
        let reads_inputs =
            |node: &&NetworkNode| node.perceptron.weights[..input_count].iter().any(|&weight| weight != 0.0);
        network
            .nodes
            .iter()
            .filter(reads_inputs)
            .map(|node| (node.name.clone(), node.perceptron.clone()))
            .collect()
    };
    let mut perceptrons = match controller {
        Controller::Machine(machine) => {
            interface.outputs.iter().cloned().zip(machine.states[state].outputs.clone()).collect()
        }
        Controller::Network(network) => list_input_nodes(network),
        Controller::Team(team) => list_input_nodes(&team.members[state].network),
    };
    perceptrons.truncate(if rings.is_empty() { 0 } else { MAX_FIGURES });
    let compute_positions = |(ring, radius): (&InputRing, &f32)| -> Vec<_> {
        ring.inputs
            .iter()
            .map(|&(input, direction)| (input, direction.map(|component| component * radius)))
            .collect()
    };
    let positions: Vec<(usize, [f32; 2])> = rings.iter().zip(&radii).flat_map(compute_positions).collect();
    let weights = perceptrons
        .iter()
        .flat_map(|(_, perceptron)| positions.iter().map(|&(input, _)| perceptron.weights[input].abs()));
    let max_weight = weights.fold(f32::MIN_POSITIVE, f32::max);
    let draw_figure = |(name, Perceptron { bias, weights }): &(String, Perceptron)| {
        let ranked_indices =
            rank_scores(&positions.iter().map(|&(input, _)| weights[input].abs().into()).collect::<Vec<_>>());
        let build_dot = |index: usize| {
            let (input, [x, y]) = positions[index];
            let (weight, radius) = (weights[input], 1.5 + 8.5 * (weights[input].abs() / max_weight).sqrt());
            json!({"x": x, "y": y, "radius": radius, "sign": i8::from(weight > 0.0) - i8::from(weight < 0.0), "title": format!("{}: {weight}", interface.inputs[input].name)})
        };
        let context = json!({
            "name": sanitize_text(name), "bias": bias.to_string(), "rings": rings, "radii": radii, "robot_svg": robot_svg,
            "reach": radii[radii.len() - 1] + 16.0, "axes": axes,
            "dots": ranked_indices.into_iter().take(MAX_DOTS).map(build_dot).collect::<Vec<_>>(),
        });
        templates::render_template("weights.svg", &context)
    };
    perceptrons.iter().map(draw_figure).collect()
}
