//! Detects a robot that keeps driving without getting nearer to its goal.

pub struct ProgressMonitor {
    /// In metres.
    min_progress: f32,
    best_distance: f32,
    seconds_without_progress: f32,
}

impl ProgressMonitor {
    pub fn new(min_progress: f32) -> Self {
        Self { min_progress, best_distance: f32::INFINITY, seconds_without_progress: 0.0 }
    }

    pub fn restart(&mut self) {
        *self = Self::new(self.min_progress);
    }

    /// Records `seconds` of driving that ended at `distance`, and returns the seconds since the last progress.
    pub fn record_step(&mut self, distance: f32, seconds: f32) -> f32 {
        self.seconds_without_progress += seconds;
        if distance <= self.best_distance - self.min_progress {
            (self.best_distance, self.seconds_without_progress) = (distance, 0.0);
        }
        self.seconds_without_progress
    }
}
