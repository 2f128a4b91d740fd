use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::perceptron::add_weighted;
use super::{Interface, Perceptron};
use crate::common::{Error, Result, check};
use crate::lanes::{Lanes, math};

/// A step computes the nodes in order, each as tanh(bias + weighted values). The values are the inputs and then
/// the nodes, so a node that reads itself or a later node gets the previous step's value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Network {
    /// The last nodes are the outputs, in the task's order.
    pub nodes: Vec<NetworkNode>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NetworkNode {
    pub name: String,
    pub perceptron: Perceptron,
    /// In control steps. A step adds (tanh - value) / `time_constant` to the node's value, which is one Euler
    /// step of a continuous-time network. With a time constant of 1, the value equals the tanh.
    #[serde(default = "default_time_constant")]
    pub time_constant: f32,
}

fn default_time_constant() -> f32 {
    NetworkNode::MIN_TIME_CONSTANT
}

impl NetworkNode {
    /// The time constant of a node that does not lag.
    pub const MIN_TIME_CONSTANT: f32 = 1.0;
    /// With a much larger time constant, a step's change would be lost to rounding.
    pub const MAX_TIME_CONSTANT: f32 = 10_000.0;
    /// The key of the time constant in a file, unless an input or a node has that name.
    pub(super) const TIME_CONSTANT_KEY: &str = "time_constant";

    pub fn new(name: String, perceptron: Perceptron) -> Self {
        Self { name, perceptron, time_constant: Self::MIN_TIME_CONSTANT }
    }

    pub fn has_lag(&self) -> bool {
        self.time_constant != Self::MIN_TIME_CONSTANT
    }
}

impl Network {
    pub const MAX_NODES: usize = 512;

    /// The names of the values that a node can read: the inputs, then the nodes.
    pub fn list_sources<'a>(&'a self, interface: &'a Interface) -> Vec<&'a str> {
        interface
            .inputs
            .iter()
            .map(AsRef::as_ref)
            .chain(self.nodes.iter().map(|node| node.name.as_str()))
            .collect()
    }

    pub fn iter_perceptrons(&self) -> impl Iterator<Item = &Perceptron> {
        self.nodes.iter().map(|node| &node.perceptron)
    }

    pub fn has_time_constants(&self) -> bool {
        self.nodes.iter().any(NetworkNode::has_lag)
    }

    pub(super) fn check(&self, interface: &Interface) -> Result<()> {
        check::in_range("the number of nodes", self.nodes.len(), interface.outputs.len()..=Self::MAX_NODES)?;
        let sources = self.list_sources(interface);
        for (index, NetworkNode { name, perceptron, time_constant }) in self.nodes.iter().enumerate() {
            check::name_length(name)?;
            if name == "bias" || sources[..interface.inputs.len() + index].contains(&name.as_str()) {
                return Err(Error::Input(format!(
                    "a node cannot be named `{name}`, because that name is reserved or already in use"
                )));
            }
            perceptron.check(name, &sources)?;
            let subject = format_args!("the time constant of `{name}`");
            check::in_range(
                subject,
                *time_constant,
                NetworkNode::MIN_TIME_CONSTANT..=NetworkNode::MAX_TIME_CONSTANT,
            )?;
        }
        if self.has_time_constants() && sources.contains(&NetworkNode::TIME_CONSTANT_KEY) {
            return Err(Error::input(
                "in a network with time constants, no input or node can be named `time_constant`",
            ));
        }
        Ok(())
    }
}

/// A network in a sparse form that holds only the nonzero weights.
pub struct RunningNetwork<L> {
    nodes: Vec<CompiledNode>,
    spans: Vec<WeightSpan>,
    weights: Vec<f32>,
    values: Vec<L>,
}

struct CompiledNode {
    bias: f32,
    /// 1 / the time constant, if the node lags.
    rate: Option<f32>,
    spans: Range<usize>,
}

/// Consecutive values that a node reads. A node of a dense layer has a single span, and so needs no index per weight.
struct WeightSpan {
    first_value: usize,
    first_weight: usize,
    length: usize,
}

impl WeightSpan {
    /// Adds blocks of a constant length, which the compiler unrolls. The order of summation is unchanged.
    #[inline(always)]
    fn add_to_sum<L: Lanes>(&self, mut sum: L, values: &[L], weights: &[f32]) -> L {
        const BLOCK: usize = 12;
        let (mut values, mut weights) =
            (&values[self.first_value..][..self.length], &weights[self.first_weight..][..self.length]);
        while values.len() >= BLOCK {
            sum = add_weighted(sum, &values[..BLOCK], &weights[..BLOCK]);
            (values, weights) = (&values[BLOCK..], &weights[BLOCK..]);
        }
        add_weighted(sum, values, weights)
    }
}

impl<L: Lanes> RunningNetwork<L> {
    #[inline(always)]
    pub(super) fn start(zero: L, network: &Network) -> Self {
        let values = vec![zero; network.nodes[0].perceptron.weights.len()];
        let (node_count, weight_count) =
            (network.nodes.len(), network.iter_perceptrons().map(Perceptron::count_weights).sum());
        let mut running = Self {
            nodes: Vec::with_capacity(node_count),
            spans: Vec::with_capacity(weight_count),
            weights: Vec::with_capacity(weight_count),
            values,
        };
        network.nodes.iter().for_each(|node| running.compile_node(node));
        running
    }

    fn compile_node(&mut self, node: &NetworkNode) {
        let (first_span, mut source) = (self.spans.len(), 0);
        for weights in node.perceptron.weights.split(|&weight| weight == 0.0) {
            if !weights.is_empty() {
                self.spans.push(WeightSpan {
                    first_value: source,
                    first_weight: self.weights.len(),
                    length: weights.len(),
                });
                self.weights.extend_from_slice(weights);
            }
            source += weights.len() + 1;
        }
        self.nodes.push(CompiledNode {
            bias: node.perceptron.bias,
            rate: node.has_lag().then(|| 1.0 / node.time_constant),
            spans: first_span..self.spans.len(),
        });
    }

    #[inline(always)]
    pub(super) fn step(&mut self, inputs: &[L], outputs: &mut [L]) {
        let (values, weights) = (&mut self.values[..], &self.weights[..]);
        values[..inputs.len()].copy_from_slice(inputs);
        for (index, node) in (inputs.len()..).zip(&self.nodes) {
            let mut sum = inputs[0].splat(node.bias);
            for span in &self.spans[node.spans.clone()] {
                sum = span.add_to_sum(sum, values, weights);
            }
            let target = math::tanh(sum);
            values[index] = match node.rate {
                Some(rate) => values[index] + (target - values[index]) * rate,
                None => target,
            };
        }
        outputs.copy_from_slice(&values[values.len() - outputs.len()..]);
    }
}
