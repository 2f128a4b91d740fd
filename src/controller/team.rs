//! A team of action sequence networks, with one active member at a time (the proposal, section 4.1).

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::network::RunningNetwork;
use super::{Input, Interface, Network, Signal, Symmetries};
use crate::common::{Error, ErrorContext, Result, check, to_name};
use crate::lanes::Lanes;

/// The outputs by which a member requests activation and signals that it has finished.
pub const PREFERENCES: [&str; 2] = ["activation", "termination"];
pub(super) const UNEXPECTED_PLANNER_MESSAGE: &str = "the design `self-regulating` has no `planner`";
/// The vote of a member that cannot be selected. It is below any network output.
const EXCLUDED_VOTE: f32 = -2.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Team {
    pub design: TeamDesign,
    /// The task's [`Interface::list_length_signals`], which the networks read after the inputs.
    pub lengths: Vec<Signal>,
    pub members: Vec<TeamMember>,
    /// The planner has an output for each member.
    pub planner: Option<Network>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TeamMember {
    pub name: String,
    pub network: Network,
}

/// How the active member is selected (section 4.1.3).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TeamDesign {
    /// A member stays active until its termination is above 0. Then the member with the highest activation takes
    /// over, among the members whose termination is not above 0.
    SelfRegulating,
    /// A planner that reads the inputs.
    InputGrounded,
    /// A planner that reads the members' preferences.
    AsnAssisted,
}

impl TeamDesign {
    /// The inputs and outputs of each member.
    pub fn build_member_interface(self, task: &Interface) -> Interface {
        let build_length_input = |signal: Signal| {
            let (low, high) = signal.get_range(task).expect("a length has a range");
            Input { name: signal.to_text(task), low, high }
        };
        let preferences = PREFERENCES.into_iter().filter(|_| self != Self::InputGrounded).map(str::to_owned);
        Interface {
            inputs: task
                .inputs
                .iter()
                .cloned()
                .chain(task.list_length_signals().into_iter().map(build_length_input))
                .collect(),
            outputs: task.outputs.iter().cloned().chain(preferences).collect(),
            symmetries: Symmetries::default(),
        }
    }

    /// The inputs and outputs of the planner for these `members`, or `None` if the design has no planner.
    pub fn build_planner_interface(self, task: &Interface, members: Vec<String>) -> Option<Interface> {
        let build_preference_inputs = |member: &String| {
            PREFERENCES.map(|preference| Input {
                name: format!("{member}.{preference}"),
                low: -1.0,
                high: 1.0,
            })
        };
        let inputs = match self {
            Self::SelfRegulating => return None,
            Self::InputGrounded => self.build_member_interface(task).inputs,
            Self::AsnAssisted => members.iter().flat_map(build_preference_inputs).collect(),
        };
        Some(Interface::new(inputs, members))
    }
}

impl Team {
    pub const MAX_MEMBERS: usize = 64;

    pub fn build_planner_interface(&self, task: &Interface) -> Option<Interface> {
        self.design
            .build_planner_interface(task, self.members.iter().map(|member| member.name.clone()).collect())
    }

    /// The members' networks, then the planner.
    pub fn iter_networks(&self) -> impl Iterator<Item = &Network> {
        self.members.iter().map(|member| &member.network).chain(&self.planner)
    }

    pub(super) fn check(&self, task: &Interface) -> Result<()> {
        check::in_range("the number of `networks`", self.members.len(), 1..=Self::MAX_MEMBERS)?;
        if self.lengths != task.list_length_signals() {
            return Err(Error::input("the team's `lengths` do not match the task's vector inputs"));
        }
        let interface = self.design.build_member_interface(task);
        for TeamMember { name, network } in &self.members {
            check::name_length(name)?;
            network.check(&interface).add_context(format_args!("network `{name}`"))?;
        }
        match (&self.planner, self.build_planner_interface(task)) {
            (Some(planner), Some(interface)) => planner.check(&interface).add_context("planner"),
            (None, None) => Ok(()),
            (Some(_), None) => Err(Error::input(UNEXPECTED_PLANNER_MESSAGE)),
            _ => Err(Error::Input(format!("the design `{}` needs a `planner`", to_name(self.design)))),
        }
    }
}

/// Every network runs in every step, so that a recurrent network updates its memory while it is inactive.
pub struct RunningTeam<'a, L> {
    team: &'a Team,
    members: Vec<RunningNetwork<L>>,
    planner: Option<RunningNetwork<L>>,
    /// The inputs, then the lengths.
    member_inputs: Vec<L>,
    /// The members' outputs, concatenated.
    member_outputs: Vec<L>,
    preferences: Vec<L>,
    votes: Vec<L>,
    /// The index of each lane's active member, or -1 before the first step.
    active_member: L,
}

impl<'a, L: Lanes> RunningTeam<'a, L> {
    #[inline(always)]
    pub(super) fn start(zero: L, team: &'a Team) -> Self {
        let (member_count, first_network) = (team.members.len(), &team.members[0].network);
        let max_node_count = team.iter_networks().map(|network| network.nodes.len()).max().unwrap_or(0);
        Self {
            team,
            members: team.members.iter().map(|member| RunningNetwork::start(zero, &member.network)).collect(),
            planner: team.planner.as_ref().map(|planner| RunningNetwork::start(zero, planner)),
            member_inputs: vec![
                zero;
                first_network.nodes[0].perceptron.weights.len() - first_network.nodes.len()
            ],
            member_outputs: vec![zero; member_count * max_node_count],
            preferences: vec![zero; member_count * PREFERENCES.len()],
            votes: vec![zero; member_count],
            active_member: zero.splat(-1.0),
        }
    }

    /// Selects the active member and writes its outputs to `outputs`. Returns that member's index.
    #[inline(always)]
    pub(super) fn step(&mut self, inputs: &[L], outputs: &mut [L]) -> L {
        let (task_inputs, lengths) = self.member_inputs.split_at_mut(inputs.len());
        task_inputs.copy_from_slice(inputs);
        for (length, signal) in lengths.iter_mut().zip(&self.team.lengths) {
            *length = signal.read(inputs, self.active_member);
        }
        let has_preferences = self.team.design != TeamDesign::InputGrounded;
        let output_count = outputs.len() + if has_preferences { PREFERENCES.len() } else { 0 };
        for (index, (member, member_outputs)) in
            self.members.iter_mut().zip(self.member_outputs.chunks_mut(output_count)).enumerate()
        {
            member.step(&self.member_inputs, member_outputs);
            if let [activation, termination] = member_outputs[outputs.len()..] {
                (self.preferences[2 * index], self.preferences[2 * index + 1]) = (activation, termination);
            }
        }
        match &mut self.planner {
            Some(planner) => planner
                .step(if has_preferences { &self.preferences } else { &self.member_inputs }, &mut self.votes),
            None => self.compute_self_regulation_votes(),
        }
        // On a tie, the first member wins. If all members are excluded, the active member does not change.
        let mut max_vote = self.active_member.splat(EXCLUDED_VOTE);
        self.active_member = self.active_member.clamp_min(0.0);
        for (index, &vote) in self.votes.iter().enumerate() {
            self.active_member = L::select(max_vote.lt(vote), vote.splat(index as f32), self.active_member);
            max_vote = max_vote.max(vote);
        }
        for (index, member_outputs) in
            self.member_outputs.chunks(output_count).take(self.members.len()).enumerate()
        {
            let is_active = self.active_member.eq(self.active_member.splat(index as f32));
            for (output, &value) in outputs.iter_mut().zip(member_outputs) {
                *output = L::select(is_active, value, *output);
            }
        }
        self.active_member
    }

    /// Computes the votes of the static module that replaces the planner in a self-regulating team.
    #[inline(always)]
    fn compute_self_regulation_votes(&mut self) {
        for (index, (vote, preferences)) in self.votes.iter_mut().zip(self.preferences.chunks(2)).enumerate()
        {
            let is_active = self.active_member.eq(self.active_member.splat(index as f32));
            let priority = L::select(is_active, vote.splat(-EXCLUDED_VOTE), preferences[0]);
            *vote = L::select(preferences[1].gt_scalar(0.0), vote.splat(EXCLUDED_VOTE), priority);
        }
    }
}
