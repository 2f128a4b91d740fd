//! Splits jobs into chunks to distribute over threads or nodes, and joins the chunks' outcomes.

use std::ops::Range;

use super::Job;
use crate::episode::{Outcome, Simulator};
use crate::lanes::MAX_WIDTH;

/// The maximum number of episodes in a chunk or a bundle.
pub const MAX_CHUNK_EPISODES: u64 = 64;

/// A range of the episodes of one job.
#[derive(Clone, Debug, PartialEq)]
pub struct JobChunk {
    pub job_index: usize,
    pub episodes: Range<u64>,
}

impl JobChunk {
    pub fn count_episodes(&self) -> u64 {
        self.episodes.end - self.episodes.start
    }
}

/// A full chunk fills a whole number of SIMD vectors. On a slow simulator, a chunk is a single episode.
fn get_max_chunk_episodes(simulator: Simulator) -> u64 {
    if simulator.prefers_batches() { MAX_CHUNK_EPISODES } else { 1 }
}

pub fn split_jobs(jobs: &[Job], simulator: Simulator) -> Vec<JobChunk> {
    let chunk_size = get_max_chunk_episodes(simulator);
    let split_job = |(job_index, Job { episodes, .. }): (usize, &Job)| {
        let end = episodes.end;
        let build_chunk = move |start: u64| JobChunk {
            job_index,
            episodes: start..end.min(start.saturating_add(chunk_size)),
        };
        episodes.clone().step_by(chunk_size as usize).map(build_chunk)
    };
    jobs.iter().enumerate().flat_map(split_job).collect()
}

/// Groups consecutive chunks that fit in one SIMD vector together. Any other chunk forms a bundle by itself.
pub fn bundle_chunks(mut chunks: &[JobChunk], simulator: Simulator) -> Vec<&[JobChunk]> {
    let (width, mut bundles) = (get_max_chunk_episodes(simulator).min(MAX_WIDTH as u64), Vec::new());
    while !chunks.is_empty() {
        let mut episode_count = 0;
        let fitting_chunks = chunks.iter().take_while(|chunk| {
            episode_count += chunk.count_episodes();
            episode_count <= width
        });
        bundles.extend(chunks.split_off(..fitting_chunks.count().max(1)));
    }
    bundles
}

/// Regroups by job the `outcomes` of all chunks, which are in chunk order.
pub fn join_outcomes(jobs: &[Job], outcomes: impl IntoIterator<Item = Vec<Outcome>>) -> Vec<Vec<Outcome>> {
    let mut outcomes = outcomes.into_iter().flatten();
    let take_job_outcomes = |Job { episodes, .. }: &Job| {
        let mut job_outcomes = Vec::with_capacity(episodes.clone().count());
        job_outcomes.extend(outcomes.by_ref().take(episodes.clone().count()));
        job_outcomes
    };
    jobs.iter().map(take_job_outcomes).collect()
}
