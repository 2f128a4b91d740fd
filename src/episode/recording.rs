//! An episode's trace, step by step.

use super::Outcome;

const MAX_REPLAY_FRAMES: usize = 600;

/// One traced episode.
pub struct Recording {
    pub number: u64,
    pub outcome: Outcome,
    /// The number of pose values, inputs and outputs in each step.
    pub widths: [usize; 3],
}

#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub state: usize,
    pub pose: &'a [f32],
    pub inputs: &'a [f32],
    pub outputs: &'a [f32],
}

impl Recording {
    pub fn list_steps(&self) -> impl Iterator<Item = Step<'_>> + Clone {
        let [pose_count, input_count, output_count] = self.widths;
        self.outcome.trace.chunks(1 + pose_count + input_count + output_count).map(move |row| {
            let (pose, rest) = row[1..].split_at(pose_count);
            let (inputs, outputs) = rest.split_at(input_count);
            Step { state: row[0] as usize, pose, inputs, outputs }
        })
    }

    /// The steps that a replay shows, with their indices: evenly spaced steps, and the last step.
    pub fn list_frames(&self) -> impl Iterator<Item = (usize, Step<'_>)> {
        let step_count = self.outcome.count_steps() as usize;
        let stride = step_count.div_ceil(MAX_REPLAY_FRAMES);
        self.list_steps().enumerate().filter(move |(index, _)| index % stride == 0 || index + 1 == step_count)
    }
}
