//! How a domain describes what each state of a controller does.

use super::{InitialConditions, Recording};

pub trait BehaviorObserver {
    /// `conditions` are those of this episode alone.
    fn add_episode(&mut self, recording: &Recording, conditions: &InitialConditions, weight: f64);

    /// `None` if the state was active only in steps that ended an episode.
    fn describe(&self, state: usize) -> Option<Behavior>;
}

/// What a state was observed to do.
pub struct Behavior {
    pub label: String,
    pub sentence: String,
}

/// How often a state was entered, and in how many episodes.
#[derive(Clone, Default)]
pub struct Visits {
    pub count: f64,
    pub episode_count: f64,
    last_episode: Option<u64>,
}

impl Visits {
    /// Returns whether this is the episode's first visit.
    pub fn add(&mut self, episode: u64, weight: f64) -> bool {
        let is_first = self.last_episode.replace(episode) != Some(episode);
        self.count += weight;
        self.episode_count += weight * f64::from(is_first);
        is_first
    }

    /// The words that follow a mean over the visits, if that mean differs from the mean over the episodes.
    pub fn get_unit(&self) -> &'static str {
        if self.count > self.episode_count { " per visit" } else { "" }
    }
}

/// "a", "a and b", or "a, b and c".
pub fn join_with_and(parts: &[String]) -> String {
    match parts {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => parts.concat(),
    }
}
