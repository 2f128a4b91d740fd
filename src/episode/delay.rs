use crate::lanes::Lanes;

/// A robot's latency. A step in which one command replaces another uses their time-weighted mean.
pub struct Delay<L> {
    /// The values of the latest commands, the newest first, and each command's fraction of a step.
    history: Vec<L>,
    weights: Vec<L>,
}

impl<L: Lanes> Delay<L> {
    /// Delays commands by `steps` control steps, which is at most `max_steps` in every episode.
    #[inline(always)]
    pub fn new(steps: L, max_steps: f32, initial_command: &[L]) -> Self {
        let mut weights = Vec::new();
        for age in (0..=max_steps.ceil() as u32).filter(|_| max_steps > 0.0) {
            weights.push((-(steps - age as f32).abs() + 1.0).clamp_min(0.0));
        }
        Self { history: initial_command.repeat(weights.len()), weights }
    }

    #[inline(always)]
    pub fn delay_command(&mut self, command: &mut [L]) {
        if self.weights.is_empty() {
            return;
        }
        let width = command.len();
        self.history.rotate_right(width);
        self.history[..width].copy_from_slice(command);
        command.fill(self.weights[0].splat(0.0));
        for (past_command, &weight) in self.history.chunks(width).zip(&self.weights) {
            for (mean, &value) in command.iter_mut().zip(past_command) {
                *mean = *mean + value * weight;
            }
        }
    }
}
