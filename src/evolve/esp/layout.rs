//! Maps components, which are lists of parameters, to a network or a team.

use super::Settings;
use crate::controller::{
    Controller, Interface, Network, NetworkNode, Perceptron, Team, TeamDesign, TeamMember,
};
use crate::evolve::connectivity::{self, Gene};

/// The number of hidden nodes of the method `esp`, unless `esp.hidden` is set.
const DEFAULT_HIDDEN_COUNT: usize = 5;

pub type Component = Vec<f32>;

pub struct GenomeLayout {
    /// The controller with every parameter set to 0.
    template: Controller,
    pub slots: Vec<ComponentSlot>,
}

/// Where one component's parameters go in the controller.
pub struct ComponentSlot {
    /// The index among the controller's networks.
    network_index: usize,
    pub genes: Vec<Gene>,
}

impl GenomeLayout {
    /// A component is a hidden node, with its weights in and out (Gomez and Miikkulainen).
    pub fn for_neurons(task_interface: &Interface, settings: &Settings) -> Self {
        let hidden_count = settings.hidden.unwrap_or(DEFAULT_HIDDEN_COUNT).max(1);
        let slot = |node| ComponentSlot {
            network_index: 0,
            genes: build_neuron_genes(
                node,
                hidden_count,
                task_interface,
                settings.recurrent,
                0..task_interface.inputs.len(),
            ),
        };
        Self {
            template: Controller::Network(build_zero_network(hidden_count, task_interface)),
            slots: (0..hidden_count).map(slot).collect(),
        }
    }

    /// A component is a member or the planner (the proposal, section 4.2).
    pub fn for_team(design: TeamDesign, task_interface: &Interface, settings: &Settings) -> Self {
        let (interface, hidden_count) =
            (design.build_member_interface(task_interface), settings.hidden.unwrap_or(0));
        // The nodes that select the active member must be independent of horizontal direction too, so they
        // read the vectors' lengths instead of x and y.
        let horizontal_inputs: Vec<usize> = connectivity::find_aligned_vectors(task_interface)
            .iter()
            .flat_map(|vector| [vector.first, vector.first + 1])
            .collect();
        let arbitration_inputs =
            (0..interface.inputs.len()).filter(|input| !horizontal_inputs.contains(input));
        let member = |network| {
            let mut genes = connectivity::build_policy_genes(task_interface, hidden_count);
            genes.extend(build_arbitration_genes(
                hidden_count + task_interface.outputs.len(),
                hidden_count,
                &interface,
                settings.recurrent,
                arbitration_inputs.clone(),
            ));
            ComponentSlot { network_index: network, genes }
        };
        let mut parts: Vec<ComponentSlot> = (0..settings.networks).map(member).collect();
        let members = (0..settings.networks).map(|number| TeamMember {
            name: format!("network_{number}"),
            network: build_zero_network(hidden_count, &interface),
        });
        let mut team = Team {
            design,
            lengths: task_interface.list_length_signals(),
            members: members.collect(),
            planner: None,
        };
        if let Some(planner_interface) = team.build_planner_interface(task_interface) {
            let hidden_count = settings.planner_hidden;
            let arbitration_inputs: Vec<usize> = if design == TeamDesign::InputGrounded {
                arbitration_inputs.collect()
            } else {
                (0..planner_interface.inputs.len()).collect()
            };
            let genes = build_arbitration_genes(
                hidden_count,
                hidden_count,
                &planner_interface,
                settings.recurrent,
                arbitration_inputs.into_iter(),
            );
            parts.push(ComponentSlot { network_index: settings.networks, genes });
            team.planner = Some(build_zero_network(hidden_count, &planner_interface));
        }
        Self { template: Controller::Team(team), slots: parts }
    }

    pub fn assemble_controller<'a>(&self, components: impl IntoIterator<Item = &'a Component>) -> Controller {
        let mut controller = self.template.clone();
        for (slot, component) in self.slots.iter().zip(components) {
            let nodes = &mut get_network_mut(&mut controller, slot.network_index)
                .expect("the template has a network for each slot")
                .nodes;
            for (gene, &value) in slot.genes.iter().zip(component) {
                for &(node, index) in &gene.terms {
                    *connectivity::get_parameter_mut(&mut nodes[node].perceptron, index) = value;
                }
            }
        }
        controller
    }

    /// Returns the components that assemble into `controller`, ignoring names, or `None` if there are none.
    pub fn extract_components(&self, controller: &Controller) -> Option<Vec<Component>> {
        let mut copy = controller.clone();
        let component = |slot: &ComponentSlot| {
            let nodes = &get_network_mut(&mut copy, slot.network_index)?.nodes;
            let value =
                |gene: &Gene| nodes.get(gene.terms[0].0)?.perceptron.iter_parameters().nth(gene.terms[0].1);
            slot.genes.iter().map(value).collect()
        };
        let components: Vec<Component> = self.slots.iter().map(component).collect::<Option<_>>()?;
        let design = |controller: &Controller| {
            if let Controller::Team(team) = controller { Some(team.design) } else { None }
        };
        let rebuilt = self.assemble_controller(&components);
        let has_time_constants =
            |index| get_network_mut(&mut copy, index).is_some_and(|network| network.has_time_constants());
        let is_same = design(controller) == design(&rebuilt)
            && controller.iter_perceptrons().eq(rebuilt.iter_perceptrons());
        (is_same && !self.slots.iter().map(|slot| slot.network_index).any(has_time_constants))
            .then_some(components)
    }
}

fn get_network_mut(controller: &mut Controller, index: usize) -> Option<&mut Network> {
    match controller {
        Controller::Network(network) => Some(network),
        Controller::Team(Team { members, planner, .. }) => {
            members.iter_mut().map(|member| &mut member.network).chain(planner).nth(index)
        }
        Controller::Machine(_) => None,
    }
}

fn build_zero_network(hidden_count: usize, interface: &Interface) -> Network {
    let source_count = interface.inputs.len() + hidden_count + interface.outputs.len();
    let names =
        (0..hidden_count).map(|number| format!("hidden_{number}")).chain(interface.outputs.iter().cloned());
    Network { nodes: names.map(|name| NetworkNode::new(name, Perceptron::silent(source_count))).collect() }
}

/// Builds the genes of the weights into the hidden node `node`, and from that node to every output.
fn build_neuron_genes(
    node: usize,
    hidden_count: usize,
    interface: &Interface,
    is_recurrent: bool,
    inputs: impl Iterator<Item = usize>,
) -> Vec<Gene> {
    let first_hidden = interface.inputs.len();
    let sources = inputs.chain((first_hidden..first_hidden + hidden_count).filter(|_| is_recurrent));
    let outputs = (hidden_count..hidden_count + interface.outputs.len())
        .map(|output| Gene::new_weight(output, first_hidden + node, interface));
    [Gene::new_bias(node)]
        .into_iter()
        .chain(sources.map(|source| Gene::new_weight(node, source, interface)))
        .chain(outputs)
        .collect()
}

/// Builds the genes of a network's nodes from `first_node` on, which read `arbitration_inputs`, and of all
/// its hidden nodes. Only the order or the sign of the outputs matters, so the weights need not be small.
fn build_arbitration_genes(
    first_node: usize,
    hidden_count: usize,
    interface: &Interface,
    is_recurrent: bool,
    arbitration_inputs: impl Iterator<Item = usize> + Clone,
) -> Vec<Gene> {
    let mut genes = Vec::new();
    for node in first_node..hidden_count + interface.outputs.len() {
        genes.push(Gene::new_bias(node));
        let self_connection = is_recurrent.then_some(interface.inputs.len() + node);
        genes.extend(
            arbitration_inputs
                .clone()
                .chain(self_connection)
                .map(|source| Gene { scale: 1.0, ..Gene::new_weight(node, source, interface) }),
        );
    }
    genes.extend((0..hidden_count).flat_map(|node| {
        build_neuron_genes(node, hidden_count, interface, is_recurrent, arbitration_inputs.clone())
    }));
    genes
}
