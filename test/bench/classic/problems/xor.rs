use esmac::common::seed::Seed;
use esmac::controller::{Controller, RunningController};

pub const INPUTS: [&str; 2] = ["a", "b"];

/// The score is (4 - the summed error)^2, with the output read from 0 to 1. Success is all four
/// answers on the right side of one half.
pub fn run_episode(controller: &Controller) -> (f32, bool) {
    let errors = [([0.0, 0.0], 0.0), ([0.0, 1.0], 1.0), ([1.0, 0.0], 1.0), ([1.0, 1.0], 0.0)].map(
        |(inputs, expected)| {
            // Each case starts afresh, so that a network with memory cannot learn their order.
            let mut output = [0.0_f32];
            RunningController::start(0.0, controller, &[Seed(0)]).step(&inputs, &mut output, true);
            ((output[0] + 1.0) / 2.0 - expected).abs()
        },
    );
    let margin = 4.0 - errors.iter().sum::<f32>();
    (margin * margin, errors.iter().all(|&error| error < 0.5))
}
