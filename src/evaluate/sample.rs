//! The episodes that a reported statistic is measured on, chosen and weighted so that every world counts equally.

use std::ops::Range;

use super::{Job, Series};
use crate::controller::Controller;

/// A given number of a series' episodes. Episode `n` of a series is in world `n % world_count`.
///
/// With at least one episode per world, the sample is the first episodes, and weights make up for an incomplete
/// last round. With fewer, its worlds are spread over the whole list, and every world is equally likely to be chosen.
/// A single episode is always episode 0, which a replay and an exported C file repeat.
#[derive(Clone, Debug)]
pub struct EpisodeSample {
    episode_count: u64,
    world_count: u64,
    /// The episode numbers in ascending order, if there are fewer episodes than worlds.
    spread_episodes: Vec<u64>,
}

impl EpisodeSample {
    pub fn new(series: Series, episode_count: u64) -> Self {
        let (world_count, mut spread_episodes) = (series.setup.count_worlds(), Vec::new());
        if (2..world_count).contains(&episode_count) {
            let (offset, stride) = (series.seed.named("worlds").0 % world_count, choose_stride(world_count));
            spread_episodes.extend((0..episode_count).map(|index| (offset + index * stride) % world_count));
            spread_episodes.sort_unstable();
        }
        Self { episode_count, world_count, spread_episodes }
    }

    pub fn count_episodes(&self) -> u64 {
        self.episode_count
    }

    /// The number in the series of the sample's episode `index`.
    pub fn get_episode(&self, index: u64) -> u64 {
        self.spread_episodes.get(index as usize).copied().unwrap_or(index)
    }

    /// The relative weight of the sample's episode `index`. It is a whole number, so that rates are exact.
    pub fn get_weight(&self, index: u64) -> f64 {
        let (round_count, remainder) =
            (self.episode_count / self.world_count, self.episode_count % self.world_count);
        if round_count == 0 || remainder == 0 {
            return 1.0;
        }
        (round_count + u64::from(index % self.world_count >= remainder)) as f64
    }

    /// Jobs whose outcomes, concatenated, are those of the sample's episodes `indices`.
    pub fn build_jobs(&self, controller: &Controller, indices: Range<u64>) -> Vec<Job> {
        let build_job = |episodes| Job { controller: controller.clone(), episodes };
        if self.spread_episodes.is_empty() {
            return vec![build_job(indices)];
        }
        let episodes = &self.spread_episodes[indices.start as usize..indices.end as usize];
        let consecutive = episodes.chunk_by(|first, second| first + 1 == *second);
        consecutive.map(|episodes| build_job(episodes[0]..episodes[0] + episodes.len() as u64)).collect()
    }
}

/// The stride is coprime to `world_count`, so that a periodic list of worlds is sampled evenly. It is close to the
/// golden section of `world_count`, so that a sorted list is also sampled evenly.
fn choose_stride(world_count: u64) -> u64 {
    let golden_section = (0.618 * world_count as f64).round() as u64;
    let is_coprime = |stride: &u64| {
        (2..=*stride).all(|factor| !(stride.is_multiple_of(factor) && world_count.is_multiple_of(factor)))
    };
    (golden_section..).find(is_coprime).expect("world_count + 1 is coprime to world_count")
}

/// Moves a generation's jobs to later episodes, so that they begin in a random world. Otherwise a method whose
/// generations lie a multiple of the world count apart would train on the first worlds alone.
pub fn rotate_worlds(series: Series, generation: u64, jobs: &mut [Job]) {
    let world_count = series.setup.count_worlds();
    if jobs.iter().all(|job| (job.episodes.end - job.episodes.start).is_multiple_of(world_count)) {
        return;
    }
    // The shift grows with the generation, so that no two generations share an episode.
    let shift = generation * world_count + series.seed.named("worlds").numbered(generation).0 % world_count;
    jobs.iter_mut().for_each(|job| job.episodes = job.episodes.start + shift..job.episodes.end + shift);
}
