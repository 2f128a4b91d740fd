use crate::common::seed::Seed;
use crate::controller::{Controller, RunningController};
use crate::lanes::Lanes;

/// The controllers that share a vector's lanes, so that jobs with few episodes leave no lane unused.
pub struct ControllerBatch<'a, L: Lanes> {
    groups: Vec<(L::Mask, RunningController<'a, L>)>,
    outputs: Vec<L>,
}

impl<'a, L: Lanes> ControllerBatch<'a, L> {
    /// Takes a controller and a seed for each lane, starting at lane 0.
    #[inline(always)]
    pub fn start(zero: L, controllers: &[&'a Controller], seeds: &[Seed], output_count: usize) -> Self {
        let (lane_indices, mut groups, mut first_lane) =
            (zero.build_lanes(|lane| lane as f32), Vec::new(), 0);
        for group in controllers.chunk_by(|&previous, &next| std::ptr::eq(previous, next)) {
            let lanes = !lane_indices.lt_scalar(first_lane as f32)
                & lane_indices.lt_scalar((first_lane + group.len()) as f32);
            groups.push((lanes, RunningController::start(zero, group[0], seeds)));
            first_lane += group.len();
        }
        Self { groups, outputs: vec![zero; output_count] }
    }

    /// Runs one control step of each controller in its lanes, and returns each lane's state.
    #[inline(always)]
    pub fn step(&mut self, inputs: &[L], outputs: &mut [L], live: L::Mask) -> L {
        if let [(_, controller)] = &mut self.groups[..] {
            return controller.step(inputs, outputs, live);
        }
        let mut state = inputs[0].splat(0.0);
        for (lanes, controller) in &mut self.groups {
            if L::any(*lanes & live) {
                state = L::select(*lanes, controller.step(inputs, &mut self.outputs, *lanes & live), state);
                for (output, &group_output) in outputs.iter_mut().zip(&self.outputs) {
                    *output = L::select(*lanes, group_output, *output);
                }
            }
        }
        state
    }
}
