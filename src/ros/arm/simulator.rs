//! Simulates an arm with the topics that ros2_control and a camera would publish.

use std::time::Duration;

use r2r::Publisher;
use r2r::geometry_msgs::msg::PoseStamped;
use r2r::sensor_msgs::msg::JointState;
use r2r::std_msgs::msg::Float64MultiArray;

use super::JOINT_COMMAND_TOPIC;
use super::markers::draw_cell;
use crate::arm::ArmEnvironment;
use crate::arm::builtin::BuiltinArm;
use crate::arm::cell::Placement;
use crate::arm::gazebo::GazeboArm;
use crate::arm::robot::{ArmCommand, ArmReadings, ArmWorkcell, CONTROL_PERIOD};
use crate::arm::simulation::ArmSimulation;
use crate::arm::task::{ArmReferee, ArmTask};
use crate::common::Result;
use crate::common::seed::Seed;
use crate::episode::Referee;
use crate::gazebo::Child;
use crate::lanes::Vec3;
use crate::ros::markers::{BASE_FRAME, MAP_FRAME, build_pose};
use crate::ros::node::{Receiver, build_header, qos};
use crate::ros::robot_sim::transforms::publish_static;
use crate::ros::robot_sim::{SceneDisplay, SimulationControl};

/// The number of joint state and command updates in each control step.
const TICKS_PER_STEP: u32 = 5;
const TICK_SECONDS: f32 = CONTROL_PERIOD / TICKS_PER_STEP as f32;

/// Runs one episode after another. The workcell must be in a mode with servos.
pub async fn run_episodes(
    control: &mut SimulationControl<'_>,
    &ArmEnvironment { task, ref workcell }: &ArmEnvironment,
    series: Seed,
    mut gazebo: Option<Child>,
) -> Result<()> {
    let node = control.node;
    // All of these frames coincide with the cell's frame. The markers use the first two frames.
    let mut frames = vec![MAP_FRAME, BASE_FRAME];
    frames.extend(Some(&*workcell.chain.base_link).filter(|frame| ![MAP_FRAME, BASE_FRAME].contains(frame)));
    let links: Vec<_> = frames.windows(2).map(|pair| (pair[0], pair[1], [0.0; 2], 0.0)).collect();
    let _tf_static = publish_static(node, &links)?;
    let mut runner = ArmEpisodeRunner {
        task,
        workcell,
        joint_states: node.create_publisher("joint_states", qos::reliable(1))?,
        object_poses: [
            node.create_publisher("cube_pose", qos::reliable(1))?,
            node.create_publisher("goal_pose", qos::reliable(1))?,
        ],
        commands: node.subscribe(JOINT_COMMAND_TOPIC, qos::sensor_data())?,
        display: SceneDisplay::new(node)?,
    };
    let stop = node.get_stop();
    for seed in (0..).map(|episode| series.numbered(episode)).take_while(|_| !stop.is_requested()) {
        let placement = [workcell.cell.sample_placement(seed)];
        let readings = task.build_initial_readings(0.0, workcell, &placement);
        match &mut gazebo {
            Some(child) => {
                runner
                    .run_episode(
                        control,
                        GazeboArm::new(child, workcell, readings, TICK_SECONDS)?,
                        &placement,
                        seed,
                    )
                    .await
            }
            None => {
                runner
                    .run_episode(control, BuiltinArm::new(workcell, readings, TICK_SECONDS), &placement, seed)
                    .await
            }
        }?;
    }
    Ok(())
}

struct ArmEpisodeRunner<'a> {
    task: ArmTask,
    workcell: &'a ArmWorkcell,
    joint_states: Publisher<JointState>,
    /// The poses of the cube and its goal.
    object_poses: [Publisher<PoseStamped>; 2],
    commands: Receiver<Float64MultiArray>,
    display: SceneDisplay,
}

impl ArmEpisodeRunner<'_> {
    /// An episode begins with the first command. The arm keeps executing commands after the episode ends.
    async fn run_episode(
        &mut self,
        control: &mut SimulationControl<'_>,
        mut arm: impl ArmSimulation<f32>,
        placement: &[Placement; 1],
        seed: Seed,
    ) -> Result<()> {
        let mut referee = ArmReferee::new(0.0, self.task, self.workcell, 0.0, placement, &[seed]);
        let mut inputs = vec![0.0; self.task.build_interface(self.workcell).inputs.len()];
        let mut command =
            ArmCommand { from: self.workcell.home, to: self.workcell.home, stalled_joint: -1.0 };
        let (mut tick_count, mut has_started, mut has_ended) = (0, false, false);
        // Discard the commands that were sent for the previous episode.
        self.commands.drain().for_each(drop);
        loop {
            let goal = self.task.get_goal(&placement[0], tick_count / TICKS_PER_STEP);
            self.publish_readings(
                control.advance_clock(TICK_SECONDS)?,
                arm.get_readings(),
                goal,
                placement[0].position_errors,
            )?;
            if tick_count.is_multiple_of(TICKS_PER_STEP) {
                self.display.show_scene(draw_cell(self.workcell, arm.get_readings(), goal))?;
            }
            let is_running = has_started && !has_ended;
            let receive_command = || {
                let is_valid = |angles: &Vec<f64>| {
                    angles.len() == arm.get_readings().joint_count
                        && angles.iter().all(|angle| angle.is_finite())
                };
                let Some(angles) = self.commands.try_receive().map(|message| message.data).filter(is_valid)
                else {
                    return Ok(false);
                };
                command.to.iter_mut().zip(angles).for_each(|(to, angle)| *to = angle.clamp(-1e3, 1e3) as f32);
                has_started = true;
                Ok(true)
            };
            if !control.wait_for_tick(is_running, receive_command).await? {
                return Ok(());
            }
            if !has_started {
                continue;
            }
            if !has_ended && tick_count.is_multiple_of(TICKS_PER_STEP) {
                referee.observe(arm.get_readings(), &mut inputs);
                has_ended = referee.score(arm.get_readings(), true)
                    || tick_count / TICKS_PER_STEP + 1 == self.task.get_max_steps();
                if has_ended {
                    control.publish_outcome(referee.verdict(0), true, tick_count / TICKS_PER_STEP + 1)?;
                }
            }
            arm.execute_command(&command, true)?;
            (command.from, tick_count) = (command.to, tick_count + 1);
        }
    }

    fn publish_readings(
        &self,
        time: Duration,
        readings: &ArmReadings<f32>,
        goal: Vec3,
        errors: [Vec3; 2],
    ) -> Result<()> {
        for ((publisher, position), error) in
            self.object_poses.iter().zip([readings.cube.at, goal]).zip(errors)
        {
            let [x, y, z] = (position + error).0;
            publisher.publish(&PoseStamped {
                header: build_header(time, &self.workcell.chain.base_link),
                pose: build_pose([x, y], z, 0.0),
            })?;
        }
        Ok(self.joint_states.publish(&JointState {
            header: build_header(time, BASE_FRAME),
            name: self.workcell.chain.joints.iter().map(|joint| joint.name.clone()).collect(),
            position: readings.angles[..readings.joint_count].iter().map(|&angle| angle.into()).collect(),
            ..JointState::default()
        })?)
    }
}
