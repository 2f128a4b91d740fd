//! Classifies a wheeled robot's behaviour in each state.

use std::f32::consts::TAU;

use super::robot::Ring;
use super::task::Rules;
use super::world::Scene;
use super::{MobileConditions, MobileEnvironment};
use crate::common::numbers::format_nonzero;
use crate::common::seed::Seed;
use crate::controller::{Controller, InputGroup, Interface, RunningController};
use crate::episode::behavior::{Behavior, BehaviorObserver, Visits, join_with_and};
use crate::episode::{InitialConditions, Recording, Step};

/// A robot within this many metres of a light is at the light. It is also the minimum distance that is reported.
const NEAR_DISTANCE: f64 = 0.5;
/// A change in the distance to a light is reported only above this fraction of the path length.
const MIN_PROGRESS_FRACTION: f64 = 0.1;
/// A proximity reading above this indicates an obstacle. It exceeds the noise of every built-in configuration.
const OBSTACLE_THRESHOLD: f32 = 0.5;
/// An output below this magnitude hardly moves the robot.
const IDLE_OUTPUT_THRESHOLD: f64 = 0.05;
/// The minimum mean change in the turn output that counts as steering, when a light is mirrored to the other side.
const MIN_STEERING: f64 = 0.01;

pub struct WheeledObserver {
    rules: Rules,
    /// The sine of each proximity sensor's direction.
    sensor_sines: Vec<f32>,
    /// The inputs that show each light.
    light_rings: Vec<InputGroup>,
    /// Each state as a separate controller.
    isolated_states: Vec<Controller>,
    state_stats: Vec<WheeledStateStats>,
}

/// Weighted sums over the steps in which a state's outputs drove the wheels.
#[derive(Clone, Default)]
struct WheeledStateStats {
    steps: f64,
    visits: Visits,
    /// Whether the state was active while the task locked the wheels.
    was_locked: bool,
    /// `forward` and `turn` each hold the signed sum, then the sum of absolute values.
    forward: [f64; 2],
    turn: [f64; 2],
    path_length: f64,
    /// The path length outside `NEAR_DISTANCE` of every light. A robot that has arrived only circles the light.
    transit_length: f64,
    lights: Vec<LightStats>,
    steps_near_obstacles: f64,
    /// The turn output near obstacles, positive if it steers the robot away from them.
    avoidance_turn: f64,
}

#[derive(Clone, Default)]
struct LightStats {
    /// The decrease in the distance to the light, in metres.
    approach_distance: f64,
    steps_at_light: f64,
    /// How far the light is to one side. `steering` is that offset times the turn towards the light that its ring
    /// causes.
    lateral_offset: f64,
    steering: f64,
}

impl WheeledObserver {
    pub fn new(
        environment: &MobileEnvironment,
        controller: &Controller,
        sensor_interface: &Interface,
    ) -> Self {
        let (ring, rules) = (Ring::new(&environment.robot), environment.task.get_rules());
        let find_ring = |name: &&str| {
            sensor_interface
                .list_groups()
                .into_iter()
                .find(|&group| sensor_interface.get_group_name(group) == *name)
        };
        let light_rings: Vec<InputGroup> =
            rules.rings.iter().take(rules.lights).map_while(find_ring).collect();
        let stats = WheeledStateStats {
            lights: vec![LightStats::default(); light_rings.len()],
            ..WheeledStateStats::default()
        };
        Self {
            rules,
            sensor_sines: (0..ring.rim_ranges.len())
                .map(|sensor| ring.compute_angle(sensor as f32).sin())
                .collect(),
            light_rings,
            isolated_states: (0..controller.count_states())
                .map(|state| controller.isolate_state(state))
                .collect(),
            state_stats: vec![stats; controller.count_states()],
        }
    }
}

impl BehaviorObserver for WheeledObserver {
    fn add_episode(&mut self, recording: &Recording, conditions: &InitialConditions, weight: f64) {
        let scene = &conditions.get::<MobileConditions>().scenes[0];
        let locked_steps = self.rules.locked_steps as usize;
        recording
            .list_steps()
            .take(locked_steps)
            .for_each(|step| self.state_stats[step.state].was_locked = true);
        let mut probes: Vec<Option<SteeringProbe>> = self.state_stats.iter().map(|_| None).collect();
        let mut previous_state = None;
        for (step, next) in recording.list_steps().zip(recording.list_steps().skip(1)).skip(locked_steps) {
            let stats = &mut self.state_stats[step.state];
            if previous_state.replace(step.state) != Some(step.state) {
                stats.visits.add(recording.number, weight);
            }
            stats.add_outputs(step, &self.sensor_sines, weight);
            stats.add_displacement(step, next, scene, weight);
            let start_probe = || SteeringProbe::new(&self.isolated_states[step.state], &self.light_rings);
            probes[step.state].get_or_insert_with(start_probe).add_step(
                step.inputs,
                &mut stats.lights,
                weight,
            );
        }
    }

    fn describe(&self, state: usize) -> Option<Behavior> {
        let (stats, rings) = (&self.state_stats[state], self.rules.rings);
        if stats.steps == 0.0 {
            let sentence = "waits while the wheels are locked".to_owned();
            return stats.was_locked.then(|| Behavior { label: "wait".to_owned(), sentence });
        }
        let (mut label, motion) = stats.classify_motion();
        let (mut parts, mut light_label) = (vec![motion.to_owned()], None);
        // A robot with outputs of 0 can coast, but the previous state caused that motion.
        if let Some(light) = stats.find_main_light().filter(|_| label != "wait") {
            let (ring, approach) = (rings[light], stats.lights[light].approach_distance / stats.visits.count);
            let (distance_text, unit) = (
                format_nonzero(approach.abs(), if approach.abs() < 1.0 { 2 } else { 1 }),
                stats.visits.get_unit(),
            );
            let (verb, heading, change, preposition) = if approach > 0.0 {
                ("seek", "towards", "nearer", "to")
            } else {
                ("leave", "away from", "farther", "from")
            };
            if stats.is_steering(light) {
                parts.push(format!("steers {heading} `{ring}` ({distance_text} m {change}{unit})"));
                light_label = Some(format!("{verb}-{ring}"));
            } else {
                parts.push(format!("ends up {distance_text} m {change} {preposition} `{ring}`{unit}"));
            }
        }
        if let Some(light) = stats.lights.iter().position(|light| light.steps_at_light > 0.4 * stats.steps) {
            parts.push(format!("stays at `{}`", rings[light]));
            light_label.get_or_insert(format!("stay-at-{}", rings[light]));
        }
        let obstacle_fraction = stats.steps_near_obstacles / stats.steps;
        // A state that reads no proximity input can appear to avoid obstacles by chance.
        let reads_proximity = self.isolated_states[state].iter_perceptrons().any(|perceptron| {
            perceptron.weights.iter().take(self.sensor_sines.len()).any(|&weight| weight != 0.0)
        });
        let can_avoid = reads_proximity || (obstacle_fraction > 0.6 && self.state_stats.len() > 1);
        let avoids =
            can_avoid && obstacle_fraction > 0.02 && stats.avoidance_turn > 0.1 * stats.steps_near_obstacles;
        if obstacle_fraction > 0.6 {
            parts[0] += " beside obstacles";
            label = if avoids && label != "wait" { "avoid" } else { label };
        }
        if avoids {
            parts.push(format!(
                "turns away from {}",
                if obstacle_fraction > 0.6 && parts.len() == 1 { "them" } else { "obstacles" }
            ));
        }
        Some(Behavior {
            label: light_label.unwrap_or_else(|| label.to_owned()),
            sentence: join_with_and(&parts),
        })
    }
}

impl WheeledStateStats {
    /// `sensor_sines` holds the sine of each proximity sensor's direction.
    fn add_outputs(&mut self, Step { inputs, outputs, .. }: Step, sensor_sines: &[f32], weight: f64) {
        let (forward, turn) = (f64::from(outputs[0].midpoint(outputs[1])), compute_turn(outputs));
        self.steps += weight;
        self.forward = [self.forward[0] + weight * forward, self.forward[1] + weight * forward.abs()];
        self.turn = [self.turn[0] + weight * turn, self.turn[1] + weight * turn.abs()];
        let mut detections =
            inputs.iter().zip(sensor_sines).filter(|(reading, _)| **reading > OBSTACLE_THRESHOLD).peekable();
        if detections.peek().is_some() {
            let side: f32 = detections.map(|(reading, sine)| reading * sine).sum();
            self.steps_near_obstacles += weight;
            self.avoidance_turn -= weight
                * turn
                * f64::from(side.signum())
                * if forward < -IDLE_OUTPUT_THRESHOLD { -1.0 } else { 1.0 };
        }
    }

    fn add_displacement(&mut self, step: Step, next: Step, scene: &Scene, weight: f64) {
        let measure_distance =
            |from: Step, [x, y]: [f32; 2]| f64::from((from.pose[0] - x).hypot(from.pose[1] - y));
        let mut is_at_a_light = false;
        for (stats, light) in self.lights.iter_mut().zip(&scene.lights) {
            let start_distance = measure_distance(step, light.at);
            stats.approach_distance += weight * (start_distance - measure_distance(next, light.at));
            stats.steps_at_light += weight * f64::from(start_distance < NEAR_DISTANCE);
            is_at_a_light |= start_distance < NEAR_DISTANCE;
        }
        let length = weight * measure_distance(step, [next.pose[0], next.pose[1]]);
        self.path_length += length;
        self.transit_length += if is_at_a_light { 0.0 } else { length };
    }

    /// Returns a label and a phrase.
    fn classify_motion(&self) -> (&'static str, &'static str) {
        let ([forward, speed], [turn, turn_magnitude]) =
            (self.forward.map(|sum| sum / self.steps), self.turn.map(|sum| sum / self.steps));
        let is_local = self.path_length < NEAR_DISTANCE * self.visits.count;
        match () {
            () if speed == 0.0 && turn_magnitude == 0.0 => ("wait", "stands still"),
            () if speed < IDLE_OUTPUT_THRESHOLD && turn_magnitude < IDLE_OUTPUT_THRESHOLD && is_local => {
                ("wait", "hardly moves")
            }
            () if turn_magnitude > 4.0 * speed && turn > 0.5 * turn_magnitude => ("spin", "spins left"),
            () if turn_magnitude > 4.0 * speed && turn < -0.5 * turn_magnitude => ("spin", "spins right"),
            () if turn_magnitude > 4.0 * speed => ("spin", "spins left and right"),
            () if forward > 0.5 * speed => ("drive", "drives forward"),
            () if forward < -0.5 * speed => ("reverse", "drives backwards"),
            () => ("shuffle", "drives back and forth"),
        }
    }

    /// Selects among the lights whose distance changes significantly. It prefers a light that the state steers
    /// by, and then the light with the largest approach distance.
    fn find_main_light(&self) -> Option<usize> {
        let min_approach =
            (NEAR_DISTANCE * self.visits.episode_count).max(MIN_PROGRESS_FRACTION * self.transit_length);
        let candidates =
            (0..self.lights.len()).filter(|&light| self.lights[light].approach_distance.abs() > min_approach);
        candidates.max_by(|&a, &b| {
            self.is_steering(a)
                .cmp(&self.is_steering(b))
                .then(self.lights[a].approach_distance.total_cmp(&self.lights[b].approach_distance))
        })
    }

    /// Whether the light's ring turns the robot's course in the direction in which the distance changes.
    fn is_steering(&self, light: usize) -> bool {
        let LightStats { approach_distance: gain, lateral_offset: offset, steering, .. } = self.lights[light];
        steering * self.forward[0].signum() * gain.signum() > MIN_STEERING * offset
    }
}

/// Runs a state on the recorded inputs, and on copies in which one light is mirrored to the robot's other side. The
/// difference between the turns is what that light causes.
struct SteeringProbe<'a> {
    original: RunningController<'a, f32>,
    mirrored: Vec<MirroredRing<'a>>,
    inputs: Vec<f32>,
}

struct MirroredRing<'a> {
    ring: InputGroup,
    /// The sine of each sensor's direction.
    sensor_sines: Vec<f32>,
    running: RunningController<'a, f32>,
}

impl<'a> SteeringProbe<'a> {
    fn new(state: &'a Controller, light_rings: &[InputGroup]) -> Self {
        let start = || RunningController::start(0.0, state, &[Seed(0)]);
        let mirror = |&ring: &InputGroup| {
            let leftness =
                (0..ring.count).map(|sensor| ((sensor as f32 + 0.5) * TAU / ring.count as f32).sin());
            MirroredRing { ring, sensor_sines: leftness.collect(), running: start() }
        };
        Self { original: start(), mirrored: light_rings.iter().map(mirror).collect(), inputs: Vec::new() }
    }

    fn add_step(&mut self, inputs: &[f32], light_stats: &mut [LightStats], weight: f64) {
        let mut outputs = [0.0; 2];
        self.original.step(inputs, &mut outputs, true);
        let turn = compute_turn(&outputs);
        for (MirroredRing { ring, sensor_sines: leftness, running }, stats) in
            self.mirrored.iter_mut().zip(light_stats)
        {
            inputs.clone_into(&mut self.inputs);
            self.inputs[ring.first..][..ring.count].reverse();
            running.step(&self.inputs, &mut outputs, true);
            let side: f32 =
                ring.slice_inputs(inputs).iter().zip(leftness).map(|(reading, sine)| reading * *sine).sum();
            stats.lateral_offset += weight * f64::from(side.abs());
            stats.steering += weight * f64::from(side) * (turn - compute_turn(&outputs));
        }
    }
}

/// Positive to the left.
fn compute_turn(outputs: &[f32]) -> f64 {
    f64::from(outputs[1] - outputs[0]) / 2.0
}
