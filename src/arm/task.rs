//! The arm's tasks (the proposal, sections 3.2, 3.4 and 3.5).

use std::path::Path;
use std::sync::Arc;

use super::ArmEnvironment;
use super::cell::{Placement, TARGET_COUNT};
use super::robot::{ArmReadings, ArmWorkcell};
use crate::common::Result;
use crate::common::seed::Seed;
use crate::controller::{Input, InputGroup, Interface, Symmetries};
use crate::episode::{DomainKeys, DomainTask, Environment, Referee, Simulator, TaskInfo, Verdict};
use crate::lanes::{Lanes, RandomLanes, Vec3};

/// Inputs and scores are in decimetres.
const DECIMETERS_PER_METER: f32 = 10.0;
/// The input range that methods assume.
const INPUT_RANGE: f32 = 4.0;
/// The last two seconds of each goal are sampled.
const SAMPLES_PER_GOAL: u32 = 40;
const MAX_REACH_RMS_ERROR: f32 = 0.010;
const MAX_INSERTION_ERROR: f32 = 0.005;

/// The guidance's reward for success, and its penalty for a high-speed impact or a link collision.
const SUCCESS_REWARD: f32 = 10.0;
const FAILURE_PENALTY: f32 = 30.0;
/// The score is flat near the goal, so the guidance subtracts up to this penalty over the first
/// `DISTANCE_PENALTY_RANGE` metres of error.
const MAX_DISTANCE_PENALTY: f32 = 20.0;
const DISTANCE_PENALTY_RANGE: f32 = 0.1;
/// A stiff arm that presses on a solid slides along it. A successful insertion therefore earns up to this bonus,
/// which decreases with the square root of the strain. As a penalty on every episode, the strain kept searches from
/// ever reaching the block.
const LOW_STRAIN_BONUS: f32 = 25.0;
/// The approximate strain of pressing on a solid for a whole episode.
const MAX_STRAIN: f32 = 24.0;

/// The last two measures are equations 5 and 6, which only `grab-and-insert` has.
const MEASURES: &[&str] = &["rms_error_mm", "collision_rate", "grip_rate", "grab_score", "insert_score"];
const SHARED_MEASURE_COUNT: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArmTask {
    Reach,
    Insert,
    GrabAndInsert,
}

impl DomainTask for ArmTask {
    fn build_info(&self) -> TaskInfo {
        let description = match self {
            Self::Reach => "Hold the cube on ten targets in turn, with an arm.",
            Self::Insert => "Seat the cube that an arm holds in the block's hole.",
            Self::GrabAndInsert => "Pick the cube up, and seat it in the block's hole.",
        };
        TaskInfo {
            measures: self.list_measures().iter().map(|&name| name.to_owned()).collect(),
            objectives: &self.list_measures()[SHARED_MEASURE_COUNT..],
            simulators: Simulator::ALL,
            default_robot: Some("iiwa14"),
            score_scale: Some("arm"),
            ..TaskInfo::new(self.get_name(), description, self.get_max_steps())
        }
    }

    fn build_environment(&self, keys: &mut DomainKeys, _: &Path) -> Result<Arc<dyn Environment>> {
        Ok(Arc::new(ArmEnvironment::load(*self, keys)?))
    }
}

impl ArmTask {
    pub const ALL: [Self; 3] = [Self::Reach, Self::Insert, Self::GrabAndInsert];

    pub fn get_name(self) -> &'static str {
        match self {
            Self::Reach => "reach",
            Self::Insert => "insert",
            Self::GrabAndInsert => "grab-and-insert",
        }
    }

    pub fn get_max_steps(self) -> u32 {
        match self {
            Self::Reach => 600,
            Self::Insert => 160,
            Self::GrabAndInsert => 240,
        }
    }

    fn list_measures(self) -> &'static [&'static str] {
        if self == Self::GrabAndInsert { MEASURES } else { &MEASURES[..SHARED_MEASURE_COUNT] }
    }

    pub fn build_interface(self, workcell: &ArmWorkcell) -> Interface {
        let vectors: &[&str] = match self {
            Self::Reach => &["target"],
            Self::Insert => &["drop"],
            Self::GrabAndInsert => &["cube", "drop"],
        };
        let names =
            vectors.iter().flat_map(|vector| ["x", "y", "z"].map(|axis| format!("to_{vector}_{axis}")));
        let inputs = names.map(|name| Input { name, low: -INPUT_RANGE, high: INPUT_RANGE }).collect();
        let symmetries = Symmetries {
            rings: Vec::new(),
            vectors: (0..vectors.len()).map(|index| InputGroup { first: 3 * index, count: 3 }).collect(),
            has_equivalent_horizontal_axes: workcell.mode.is_ik(),
        };
        Interface { inputs, outputs: workcell.list_output_names(), symmetries }
    }

    #[inline(always)]
    pub fn build_initial_readings<L: Lanes>(
        self,
        zero: L,
        workcell: &ArmWorkcell,
        placements: &[Placement],
    ) -> ArmReadings<L> {
        ArmReadings::build_initial(
            zero,
            workcell,
            placements,
            self != Self::GrabAndInsert,
            self != Self::Reach,
        )
    }

    /// The cube's goal position in the zero-based `step`.
    pub fn get_goal(self, placement: &Placement, step: u32) -> Vec3 {
        if self == Self::Reach {
            placement.targets[(step / self.get_steps_per_goal()) as usize % TARGET_COUNT]
        } else {
            placement.hole
        }
    }

    fn get_steps_per_goal(self) -> u32 {
        self.get_max_steps() / if self == Self::Reach { TARGET_COUNT as u32 } else { 1 }
    }

    /// `to_cube` is the offset from the cup to the cube's top, and `to_goal` from the cube to its goal, in metres.
    #[inline(always)]
    pub fn fill_inputs<L: Lanes>(self, to_cube: Vec3<L>, to_goal: Vec3<L>, inputs: &mut [L]) {
        let input_count = inputs.len();
        inputs[..3].copy_from_slice(&to_cube.scale_by(DECIMETERS_PER_METER).0);
        inputs[input_count - 3..].copy_from_slice(&to_goal.scale_by(DECIMETERS_PER_METER).0);
    }
}

pub struct ArmReferee<'a, L: Lanes> {
    task: ArmTask,
    cube_side: f32,
    placements: &'a [Placement],
    /// The errors in the perceived positions of the cube and the goal.
    position_errors: [Vec3<L>; 2],
    noise: f32,
    random: RandomLanes<L>,
    step: u32,
    steps_per_goal: u32,
    goal: Vec3<L>,
    /// The sums of the sampled squared distances from the cup to the cube, and from the cube to the goal.
    squared_distance_sums: [L; 2],
    max_squared_goal_distance: L,
    /// This field and those below hold the values after each lane's last live step.
    steps: L,
    strain: L,
    cube: Vec3<L>,
    to_cube: Vec3<L>,
    is_held: L::Mask,
    has_failed: L::Mask,
}

impl<'a, L: Lanes> ArmReferee<'a, L> {
    #[inline(always)]
    pub fn new(
        zero: L,
        task: ArmTask,
        workcell: &ArmWorkcell,
        noise: f32,
        placements: &'a [Placement],
        seeds: &[Seed],
    ) -> Self {
        let zero_vector = Vec3([zero; 3]);
        Self {
            task,
            cube_side: workcell.cell.cube,
            placements,
            position_errors: [
                Vec3::gather(zero, placements, |placement| placement.position_errors[0]),
                Vec3::gather(zero, placements, |placement| placement.position_errors[1]),
            ],
            noise,
            random: RandomLanes::new(zero, seeds, "noise"),
            step: 0,
            steps_per_goal: task.get_steps_per_goal(),
            goal: zero_vector,
            squared_distance_sums: [zero; 2],
            max_squared_goal_distance: zero,
            steps: zero,
            strain: zero,
            cube: zero_vector,
            to_cube: zero_vector,
            is_held: zero.splat_mask(false),
            has_failed: zero.splat_mask(false),
        }
    }

    fn is_sampled(&self, step: u32) -> bool {
        step % self.steps_per_goal >= self.steps_per_goal - SAMPLES_PER_GOAL
    }
}

impl<L: Lanes> Referee<L> for ArmReferee<'_, L> {
    type Readings = ArmReadings<L>;

    #[inline(always)]
    fn observe(&mut self, readings: &Self::Readings, inputs: &mut [L]) {
        if self.step.is_multiple_of(self.steps_per_goal) {
            self.goal = Vec3::gather(self.max_squared_goal_distance, self.placements, |placement| {
                self.task.get_goal(placement, self.step)
            });
        }
        let to_cube = readings.compute_cube_offset(self.cube_side) + self.position_errors[0];
        self.task.fill_inputs(
            to_cube,
            self.goal + self.position_errors[1] - readings.cube.at - self.position_errors[0],
            inputs,
        );
        for input in inputs.iter_mut().filter(|_| self.noise > 0.0) {
            *input = *input + self.random.sample_pair(self.noise)[0];
        }
    }

    #[inline(always)]
    fn score(&mut self, readings: &Self::Readings, live: L::Mask) -> L::Mask {
        self.cube = readings.cube.at.select_or(live, self.cube);
        self.to_cube = readings.compute_cube_offset(self.cube_side).select_or(live, self.to_cube);
        self.is_held = self.is_held | (readings.is_held & live);
        self.has_failed = self.has_failed | (readings.has_failed & live);
        self.strain = L::select(live, readings.strain, self.strain);
        if self.is_sampled(self.step) {
            let to_goal = self.goal - self.cube;
            self.squared_distance_sums[0] =
                self.squared_distance_sums[0] + self.to_cube.dot(self.to_cube).zero_unless(live);
            self.squared_distance_sums[1] =
                self.squared_distance_sums[1] + to_goal.dot(to_goal).zero_unless(live);
            self.max_squared_goal_distance =
                self.max_squared_goal_distance.max(to_goal.dot(to_goal).zero_unless(live));
        }
        self.step += 1;
        self.steps = L::select(live, self.steps + 1.0, self.steps);
        readings.has_failed
    }

    /// A failure stops the arm, so the remaining samples use the positions at the time of the failure.
    fn verdict(&self, lane: usize) -> Verdict {
        let (steps, [mut to_cube, mut to_goal]) =
            (self.task.get_max_steps(), self.squared_distance_sums.map(|sum| sum.get_lane(lane)));
        let (cube, last_cube_offset) = (self.cube.get_lane(lane), self.to_cube.get_lane(lane));
        for end_step in (self.steps_per_goal..=steps).step_by(self.steps_per_goal as usize) {
            let missing_samples =
                end_step.saturating_sub(self.steps.get_lane(lane) as u32).min(SAMPLES_PER_GOAL) as f32;
            let goal_offset = self.task.get_goal(&self.placements[lane], end_step - 1) - cube;
            (to_cube, to_goal) = (
                to_cube + missing_samples * last_cube_offset.dot(last_cube_offset),
                to_goal + missing_samples * goal_offset.dot(goal_offset),
            );
        }
        let [to_cube, to_goal] =
            [to_cube, to_goal].map(|sum| sum / (SAMPLES_PER_GOAL * steps / self.steps_per_goal) as f32);
        let compute_score =
            |mean_square: f32| 100.0 / (1.0 + mean_square * DECIMETERS_PER_METER * DECIMETERS_PER_METER);
        let compute_penalty =
            |mean_square: f32| MAX_DISTANCE_PENALTY * (mean_square.sqrt() / DISTANCE_PENALTY_RANGE).min(1.0);
        let (score, distance_penalty) = match self.task {
            ArmTask::GrabAndInsert => (
                f32::midpoint(compute_score(to_cube), compute_score(to_goal)),
                compute_penalty(to_cube) + compute_penalty(to_goal),
            ),
            _ => (compute_score(to_goal), compute_penalty(to_goal)),
        };
        let has_failed = L::test_lane(self.has_failed, lane);
        let is_at_goal = if self.task == ArmTask::Reach {
            to_goal.sqrt() < MAX_REACH_RMS_ERROR
        } else {
            self.max_squared_goal_distance.get_lane(lane).sqrt() <= MAX_INSERTION_ERROR
        };
        let success = is_at_goal && !has_failed;
        let low_strain_factor = 1.0 - (self.strain.get_lane(lane) / MAX_STRAIN).min(1.0).sqrt();
        let reward = SUCCESS_REWARD
            + if self.task == ArmTask::Reach { 0.0 } else { LOW_STRAIN_BONUS * low_strain_factor };
        let is_held = L::test_lane(self.is_held, lane);
        let measures = [
            1000.0 * to_goal.sqrt(),
            has_failed.into(),
            is_held.into(),
            compute_score(to_cube),
            compute_score(to_goal),
        ];
        Verdict {
            score,
            guidance: score - distance_penalty + reward * f32::from(success)
                - FAILURE_PENALTY * f32::from(has_failed),
            success,
            measures: measures[..self.task.list_measures().len()].into(),
        }
    }
}
