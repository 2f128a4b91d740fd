//! Publishes a run's progress for viewers such as rqt and RViz.

use r2r::Publisher;

use super::paths::PathPublisher;
use crate::common::{Result, StopFlag, to_name};
use crate::controller::{Controller, Interface};
use crate::ros::node::{self, Node, NodeClock};
use crate::ros::{evolution_topics, genome_message, msg};
use crate::run::{Plan, RunObserver, Score, Stats};

pub struct ProgressPublisher<'a> {
    stats: Publisher<msg::Stats>,
    champion: Publisher<msg::Champion>,
    clock: &'a NodeClock,
    defines_success: bool,
    interface: Interface,
    paths: PathPublisher,
    /// Whether the service `stop` has been called.
    finish_request: StopFlag,
}

impl<'a> ProgressPublisher<'a> {
    pub fn new(node: &'a Node, plan: &Plan, finish_request: StopFlag) -> Result<Self> {
        Ok(Self {
            stats: evolution_topics::STATS.create_publisher(node, None)?,
            champion: evolution_topics::CHAMPION.create_publisher(node, None)?,
            clock: node.get_clock(),
            defines_success: plan.setup.task().defines_success,
            interface: plan.setup.interface().clone(),
            paths: PathPublisher::new(node, plan)?,
            finish_request,
        })
    }

    pub fn has_subscribers(&self) -> bool {
        node::count_subscribers(&self.stats) > 0 || self.paths.has_subscribers()
    }

    /// Waits for the last champion and the response to `stop` to be delivered, if a subscriber or a caller expects
    /// them.
    pub fn wait_for_delivery(&self) {
        let has_champion_subscriber = node::count_subscribers(&self.champion) > 0;
        if has_champion_subscriber || self.has_subscribers() || self.finish_request.is_requested() {
            std::thread::sleep(node::LINGER_TIME);
        }
    }
}

impl RunObserver for ProgressPublisher<'_> {
    fn on_generation(&mut self, stats: &Stats) -> Result<()> {
        let message = msg::Stats {
            header: self.clock.build_header(""),
            generation: stats.generation,
            simulator: to_name(stats.simulator),
            total_episodes: stats.total_episodes,
            total_steps: stats.total_steps,
            best_fitness: stats.best_fitness,
            best_success_rate: stats.best_success_rate,
            mean_fitness: stats.mean_fitness,
            mean_success_rate: stats.mean_success_rate,
            best_states: stats.best_states,
            best_states_used: stats.best_states_used,
            best_main_state_share: stats.best_main_state_share,
            best_second_state_share: stats.best_second_state_share,
            best_third_state_share: stats.best_third_state_share,
            mean_states_used: stats.mean_states_used,
            mean_main_state_share: stats.mean_main_state_share,
            species: stats.species,
        };
        Ok(self.stats.publish(&message)?)
    }

    fn should_stop_early(&self) -> bool {
        self.finish_request.is_requested()
    }

    fn on_champion(
        &mut self,
        generation: u64,
        controller: &Controller,
        file: &str,
        scores: &[Score],
    ) -> Result<()> {
        let build_score = |Score { simulator, summary }: &Score| msg::Score {
            simulator: to_name(simulator),
            episodes: summary.episode_count,
            fitness: summary.compute_fitness(),
            success_rate: if self.defines_success { summary.compute_success_rate() } else { f64::NAN },
        };
        let message = msg::Champion {
            header: self.clock.build_header(""),
            generation,
            genome: genome_message::write_genome(controller.clone(), &self.interface),
            file: file.to_owned(),
            scores: scores.iter().map(build_score).collect(),
        };
        self.champion.publish(&message)?;
        self.paths.publish_paths(controller, !scores.is_empty())
    }
}
