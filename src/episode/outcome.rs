use super::{InlineVec, Verdict};

/// The result of one episode.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub verdict: Verdict,
    /// The control steps spent in each state.
    pub state_steps: InlineVec<u32>,
    /// If a trace was requested, a row for each step: the state's index, the pose, inputs, outputs.
    pub trace: Vec<f32>,
}

impl Outcome {
    pub fn count_steps(&self) -> u64 {
        self.state_steps.iter().map(|&steps| u64::from(steps)).sum()
    }
}

/// Weighted totals over one controller's episodes. Add them in episode order, so that the sums are reproducible.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    pub episode_count: u64,
    step_count: u64,
    total_weight: f64,
    successes: f64,
    score: f64,
    squared_score: f64,
    guidance: f64,
    measures: Vec<f64>,
    state_steps: Vec<f64>,
}

impl Summary {
    pub fn from_outcomes(outcomes: &[Outcome]) -> Self {
        let mut summary = Self::default();
        summary.add(outcomes);
        summary
    }

    pub fn add(&mut self, outcomes: &[Outcome]) {
        outcomes.iter().for_each(|outcome| self.add_weighted(outcome, 1.0));
    }

    /// The `weight` applies to every mean, but not to the counts of episodes and steps.
    #[inline]
    pub fn add_weighted(&mut self, outcome: &Outcome, weight: f64) {
        let verdict = &outcome.verdict;
        self.episode_count += 1;
        self.step_count += outcome.count_steps();
        self.total_weight += weight;
        self.successes += weight * f64::from(verdict.success);
        self.score += weight * f64::from(verdict.score);
        self.squared_score += weight * f64::from(verdict.score).powi(2);
        self.guidance += weight * f64::from(verdict.guidance);
        add_each(&mut self.measures, &verdict.measures, weight);
        add_each(&mut self.state_steps, &outcome.state_steps, weight);
    }

    pub fn step_count(&self) -> u64 {
        self.step_count
    }

    /// The mean of the task's own score.
    pub fn compute_fitness(&self) -> f64 {
        self.score / self.total_weight
    }

    /// The sample standard deviation of the scores.
    pub fn compute_standard_deviation(&self) -> f64 {
        let mean_weight = self.total_weight / self.episode_count as f64;
        let squared_error = (self.squared_score - self.score * self.compute_fitness()).max(0.0) / mean_weight;
        (squared_error / (self.episode_count as f64 - 1.0)).sqrt()
    }

    pub fn guidance(&self) -> f64 {
        self.guidance / self.total_weight
    }

    /// The result is meaningful only if [`super::TaskInfo::defines_success`].
    pub fn compute_success_rate(&self) -> f64 {
        self.successes / self.total_weight
    }

    /// The mean of each of the task's measures.
    pub fn measures(&self) -> impl Iterator<Item = f64> {
        self.measures.iter().map(|total| total / self.total_weight)
    }

    /// The fraction of all steps spent in each state.
    pub fn compute_state_shares(&self) -> impl Iterator<Item = f64> {
        let total_steps: f64 = self.state_steps.iter().sum();
        self.state_steps.iter().map(move |steps| steps / total_steps)
    }

    /// The fractions are sorted in descending order.
    pub fn compute_sorted_state_shares(&self) -> Vec<f64> {
        let mut shares: Vec<f64> = self.compute_state_shares().collect();
        shares.sort_by(|a, b| b.total_cmp(a));
        shares
    }

    pub fn count_used_states(&self) -> usize {
        self.state_steps.iter().filter(|&&steps| steps > 0.0).count()
    }
}

fn add_each<T: Copy + Into<f64>>(totals: &mut Vec<f64>, values: &[T], weight: f64) {
    totals.resize(values.len(), 0.0);
    for (total, &value) in totals.iter_mut().zip(values) {
        *total += weight * value.into();
    }
}
