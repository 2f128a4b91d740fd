//! Broken sensors and noisy actuators, for any robot.

use rand::RngExt;
use rand::seq::index::sample;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::common::seed::Seed;
use crate::common::{Error, Result, check};
use crate::controller::Input;
use crate::lanes::{Lanes, RandomLanes};

/// The numbers of broken inputs. Each episode samples which inputs are broken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BrokenSensors {
    /// The number of inputs that keep one random value of their range for the whole episode.
    pub stuck: u32,
    /// The number of inputs that take a new random value of their range at every step.
    pub random: u32,
}

impl BrokenSensors {
    fn check(self, inputs: &[Input]) -> Result<()> {
        check::in_range("the number of broken sensors", self.count_inputs(), 0..=inputs.len())
    }

    fn count_inputs(self) -> usize {
        self.stuck as usize + self.random as usize
    }
}

/// The faults to inject into a robot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FaultConfig {
    pub broken_sensors: BrokenSensors,
    /// Each output is multiplied by 1 - |N(0, `actuation_noise`)|.
    pub actuation_noise: f32,
    /// An arm's joints, numbered from 1. Each episode samples one of them, which is stopped in half of the steps.
    pub malfunctioning_joints: Vec<usize>,
    /// The index of the broken input, instead of a sampled index. It is not stored in any file or message.
    #[serde(skip)]
    pub broken_input: Option<usize>,
}

impl FaultConfig {
    pub fn check(&self, inputs: &[Input], joint_count: usize) -> Result<()> {
        self.broken_sensors.check(inputs)?;
        check::in_range("`actuation_noise`", self.actuation_noise, 0.0..=1.0)?;
        if joint_count == 0 && !self.malfunctioning_joints.is_empty() {
            return Err(Error::input("`malfunctioning_joints` applies only to an arm"));
        }
        check::in_range("the length of `malfunctioning_joints`", self.malfunctioning_joints.len(), 0..=100)?;
        self.malfunctioning_joints
            .iter()
            .try_for_each(|&joint| check::in_range("a malfunctioning joint", joint, 1..=joint_count))
    }
}

/// The faults of an episode in each lane.
pub struct FaultInjector<L: Lanes> {
    faults: Vec<SensorFault<L>>,
    actuation_noise: f32,
    random: RandomLanes<L>,
}

/// The input with this index reads a uniform random value within `amplitude` of `center`.
struct SensorFault<L> {
    input: L,
    center: L,
    amplitude: L,
}

impl<L: Lanes> FaultInjector<L> {
    #[inline(always)]
    pub fn new(zero: L, config: &FaultConfig, inputs: &[Input], seeds: &[Seed]) -> Self {
        let broken = config.broken_sensors;
        let sample_faults = |seed: &Seed| -> Vec<SensorFault<f32>> {
            let mut generator = seed.named("broken sensors").generator();
            let sample_fault = |(index, input): (u32, usize)| {
                let input = config.broken_input.unwrap_or(input);
                let Input { low, high, .. } = inputs[input];
                let (fraction, amplitude) =
                    if index < broken.stuck { (generator.random(), 0.0) } else { (0.5, 0.5) };
                SensorFault {
                    input: input as f32,
                    center: low + (high - low) * fraction,
                    amplitude: (high - low) * amplitude,
                }
            };
            (0..)
                .zip(sample(
                    &mut seed.named("which sensors").generator(),
                    inputs.len(),
                    broken.count_inputs(),
                ))
                .map(sample_fault)
                .collect()
        };
        let sampled_faults: Vec<_> =
            seeds.iter().filter(|_| broken.count_inputs() > 0).map(sample_faults).collect();
        let gather_fault = |index: usize| SensorFault {
            input: zero.gather(&sampled_faults, |faults| faults[index].input),
            center: zero.gather(&sampled_faults, |faults| faults[index].center),
            amplitude: zero.gather(&sampled_faults, |faults| faults[index].amplitude),
        };
        Self {
            faults: (0..broken.count_inputs()).map(gather_fault).collect(),
            actuation_noise: config.actuation_noise,
            random: RandomLanes::new(zero, seeds, "rubbish"),
        }
    }

    /// Approximates a normal sample by the sum of six uniform samples.
    #[inline(always)]
    pub fn apply_actuation_noise(&mut self, outputs: &mut [L]) {
        for output in outputs.iter_mut().filter(|_| self.actuation_noise > 0.0) {
            let mut normal = output.splat(0.0);
            for _ in 0..3 {
                let [first, second] =
                    self.random.sample_pair(self.actuation_noise * std::f32::consts::FRAC_1_SQRT_2);
                normal = normal + first + second;
            }
            *output = *output * (-normal.abs() + 1.0).clamp_min(-1.0);
        }
    }

    #[inline(always)]
    pub fn apply_sensor_faults(&mut self, inputs: &mut [L]) {
        for fault in &self.faults {
            let faulty_value = fault.center + fault.amplitude * self.random.sample_pair(1.0)[0];
            for (index, input) in inputs.iter_mut().enumerate() {
                *input = L::select(fault.input.eq(faulty_value.splat(index as f32)), faulty_value, *input);
            }
        }
    }
}
