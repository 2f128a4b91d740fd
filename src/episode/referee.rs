//! How a task observes and scores an episode, on any simulator.

use crate::lanes::Lanes;

/// Observes and scores one episode in each lane. Its methods are on the hot path: see [`crate::lanes`]
/// on inlining.
pub trait Referee<L: Lanes> {
    /// The data that the referee needs from a simulator.
    type Readings;

    /// Fills in the controller's inputs.
    fn observe(&mut self, readings: &Self::Readings, inputs: &mut [L]);

    /// Scores this step in the `live` lanes, and returns the lanes whose episodes end.
    fn score(&mut self, readings: &Self::Readings, live: L::Mask) -> L::Mask;

    fn verdict(&self, lane: usize) -> Verdict;
}

/// A list that stores up to 4 items inline. Heap allocations would be costly over millions of episodes.
pub type InlineVec<T> = smallvec::SmallVec<[T; 4]>;

/// A task's assessment of one finished episode.
#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    pub score: f32,
    /// The score with terms for success and safety, for a method to select on.
    pub guidance: f32,
    pub success: bool,
    pub measures: InlineVec<f32>,
}
