//! Two poles on a cart, in SI units.

use std::array;

use esmac::common::seed::Seed;
use esmac::controller::{Controller, RunningController};

pub const INPUTS: [&str; 6] = ["cart", "long", "short", "cart_speed", "long_speed", "short_speed"];
/// The number of inputs that precede the velocities.
pub const POSITIONS: usize = 3;
/// The divisor of each input.
const SCALES: State = [4.8, 0.52, 0.52, 2.0, 2.0, 2.0];

pub const GRAVITY: f64 = 9.8;
pub const CART_MASS: f64 = 1.0;
/// The mass and half-length of each pole.
pub const POLES: [(f64, f64); 2] = [(0.1, 0.5), (0.01, 0.05)];
const TRACK_FRICTION: f64 = 0.0005;
const HINGE_FRICTION: f64 = 0.000_002;
const MAX_FORCE: f64 = 10.0;
/// The cart is always pushed, so that a controller cannot rest at the equilibrium.
const MIN_FORCE: f64 = MAX_FORCE / 256.0;

const TRACK_END: f64 = 2.4;
const MAX_POLE_ANGLE: f64 = 36.0_f64.to_radians();
pub const START: State = [0.0, 4.0_f64.to_radians(), 0.0, 0.0, 0.0, 0.0];
/// The integration step, in seconds. A control step has two integration steps.
pub const TIME_STEP: f64 = 0.01;
const STEPS_TO_SOLVE: u32 = 100_000;

/// In the order of the inputs. Angles are from upright.
pub type State = [f64; 6];

/// The score is the number of control steps survived. The controller reads the first `input_count` inputs.
pub fn run_episode(controller: &Controller, input_count: usize) -> (f32, bool) {
    let (mut running, mut state) = (RunningController::start(0.0_f32, controller, &[Seed(0)]), START);
    for step in 0..STEPS_TO_SOLVE {
        let inputs: [f32; 6] = array::from_fn(|index| (state[index] / SCALES[index]) as f32);
        let mut output = [0.0];
        running.step(&inputs[..input_count], &mut output, true);
        let push = MAX_FORCE * f64::from(output[0]);
        let force = push.abs().max(MIN_FORCE).copysign(push);
        state = advance(advance(state, force), force);
        if state[0].abs() > TRACK_END || state[1].abs() > MAX_POLE_ANGLE || state[2].abs() > MAX_POLE_ANGLE {
            return (step as f32, false);
        }
    }
    (STEPS_TO_SOLVE as f32, true)
}

/// One step of fourth-order Runge-Kutta.
pub fn advance(state: State, force: f64) -> State {
    let slope_after =
        |time: f64, slope: State| compute_derivatives(array::from_fn(|i| state[i] + time * slope[i]), force);
    let k1 = compute_derivatives(state, force);
    let k2 = slope_after(TIME_STEP / 2.0, k1);
    let k3 = slope_after(TIME_STEP / 2.0, k2);
    let k4 = slope_after(TIME_STEP, k3);
    array::from_fn(|i| state[i] + TIME_STEP / 6.0 * (k1[i] + 2.0 * (k2[i] + k3[i]) + k4[i]))
}

fn compute_derivatives(
    [_, long, short, speed, long_angular_velocity, short_angular_velocity]: State,
    force: f64,
) -> State {
    let friction = if speed == 0.0 { 0.0 } else { TRACK_FRICTION.copysign(speed) };
    let (mut total_force, mut total_mass) = (force - friction, CART_MASS);
    let poles = [(POLES[0], long, long_angular_velocity), (POLES[1], short, short_angular_velocity)].map(
        |((mass, half_length), angle, angular_velocity)| {
            let (sin, cos) = angle.sin_cos();
            let toppling = GRAVITY * sin - HINGE_FRICTION * angular_velocity / (mass * half_length);
            total_force +=
                mass * (half_length * angular_velocity * angular_velocity * sin - 0.75 * cos * toppling);
            total_mass += mass * (1.0 - 0.75 * cos * cos);
            (half_length, cos, toppling)
        },
    );
    let cart = total_force / total_mass;
    let [long, short] =
        poles.map(|(half_length, cos, toppling)| 0.75 * (toppling - cart * cos) / half_length);
    [speed, long_angular_velocity, short_angular_velocity, cart, long, short]
}
