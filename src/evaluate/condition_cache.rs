use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::Series;
use super::chunk::{JobChunk, MAX_CHUNK_EPISODES};
use crate::common::Result;
use crate::episode::InitialConditions;

/// Conditions that do not fit are sampled again for each job.
const MAX_CACHE_BYTES: usize = 200_000_000;

type CacheEntry = OnceLock<Result<Arc<InitialConditions>>>;

/// Samples the initial conditions once for jobs that run the same episodes. On a map, sampling a scene costs more
/// than running the episode.
#[derive(Default)]
pub struct ConditionCache(HashMap<Vec<Range<u64>>, CacheEntry>);

impl ConditionCache {
    /// Keeps only the entries that `bundles` share with each other or with the bundles of the previous call.
    pub(super) fn update_entries(&mut self, series: Series, bundles: &[&[JobChunk]]) {
        let mut use_counts: HashMap<_, usize> = HashMap::new();
        bundles.iter().for_each(|bundle| *use_counts.entry(list_episode_ranges(bundle)).or_default() += 1);
        self.0.retain(|episodes, _| use_counts.contains_key(episodes));
        let capacity = MAX_CACHE_BYTES
            / series.setup.environment().estimate_condition_bytes()
            / MAX_CHUNK_EPISODES as usize;
        for (episodes, _) in use_counts.into_iter().filter(|&(_, count)| count > 1 || bundles.len() == 1) {
            if self.0.len() < capacity {
                self.0.entry(episodes).or_default();
            }
        }
    }

    /// Samples every entry in advance, so that no thread later blocks while another thread samples.
    pub(super) fn sample_entries(&self, series: Series) {
        let entries: Vec<_> = self.0.iter().collect();
        entries.par_iter().with_max_len(1).for_each(|(episodes, entry)| {
            entry.get_or_init(|| sample_conditions(series, episodes));
        });
    }

    pub(super) fn get_or_sample(
        &self,
        series: Series,
        bundle: &[JobChunk],
    ) -> Result<Arc<InitialConditions>> {
        let episodes = list_episode_ranges(bundle);
        let sample = || sample_conditions(series, &episodes);
        self.0.get(&episodes).map_or_else(sample, |entry| entry.get_or_init(sample).clone())
    }
}

fn sample_conditions(series: Series, episodes: &[Range<u64>]) -> Result<Arc<InitialConditions>> {
    series.setup.sample_conditions(series.seed, episodes.iter().cloned().flatten()).map(Arc::new)
}

fn list_episode_ranges(bundle: &[JobChunk]) -> Vec<Range<u64>> {
    bundle.iter().map(|chunk| chunk.episodes.clone()).collect()
}
