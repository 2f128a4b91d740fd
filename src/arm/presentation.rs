//! How reports show an arm.

use serde_json::{Value, json};

use super::ArmEnvironment;
use super::behavior::ArmBehaviorObserver;
use super::cell::Placement;
use super::phases::{self, PHASES};
use super::robot::{ArmWorkcell, CONTROL_PERIOD, MAX_JOINTS, Posture};
use super::task::ArmTask;
use crate::common::to_name;
use crate::controller::{Controller, InputGroup, Interface};
use crate::episode::behavior::BehaviorObserver;
use crate::episode::presentation::{InputLayout, InputRing, NextStep, Presentation, to_millimeters};
use crate::episode::{InitialConditions, Recording, Setup, Step};
use crate::lanes::Vec3;

/// The directions of x, y and z in the diagram of the inputs.
const AXES: [[f32; 2]; 3] = [[-0.866, 0.5], [0.866, 0.5], [0.0, -1.0]];
const CUP_SVG: &str =
    r##"<path d="M-5 -22h10v14h4v4h-18v-4h4z" fill="#7b8794"/><path d="M-9 -3h18v18h-18z" fill="#f7d070"/>"##;

impl Presentation for ArmEnvironment {
    fn list_robot_properties(&self) -> Vec<(&'static str, &str)> {
        vec![("tool_link", self.workcell.get_tool_link())]
    }

    fn describe_outputs(&self) -> Option<String> {
        Some(format!("The outputs are in the mode {}.", to_name(self.workcell.mode)))
    }

    fn has_bounded_inputs(&self) -> bool {
        false
    }

    fn observe_behavior<'a>(
        &'a self,
        controller: &'a Controller,
        setup: &'a Setup,
    ) -> Option<Box<dyn BehaviorObserver + 'a>> {
        Some(Box::new(ArmBehaviorObserver::new(self, controller, setup.interface())))
    }

    fn list_phase_names(&self) -> &'static [&'static str] {
        if self.task == ArmTask::Reach { &[] } else { &PHASES }
    }

    fn label_phases(&self, recording: &Recording) -> Vec<usize> {
        phases::label_phases(recording, self).unwrap_or_default()
    }

    fn get_replay_script(&self) -> Option<&'static str> {
        Some(include_str!("replay.js"))
    }

    fn build_replay(&self, recording: &Recording, conditions: &InitialConditions) -> Value {
        let (task, ArmWorkcell { chain, cell, .. }) = (self.task, &self.workcell);
        let (placement, joint_count) = (&conditions.get::<Vec<Placement>>()[0], chain.joints.len());
        let convert_point = |Vec3(point): Vec3| point.map(to_millimeters);
        let build_frame = |(step_index, Step { pose, .. }): (usize, Step)| {
            let mut angles = [0.0; MAX_JOINTS];
            angles[..joint_count].copy_from_slice(&pose[..joint_count]);
            let posture = Posture::new(chain, &angles);
            let flange = posture.cup.transform_point(Vec3([0.0, 0.0, -chain.cup_length]));
            let joints = posture.links[..joint_count].iter().map(|link| link.at).chain([flange]);
            let mut links: Vec<[i64; 3]> =
                [Vec3::default()].into_iter().chain(joints).map(convert_point).collect();
            links.dedup();
            let cube = [0, 1, 2].map(|axis| to_millimeters(pose[joint_count + 3 + axis]));
            json!([
                links,
                convert_point(posture.cup.at),
                cube,
                convert_point(task.get_goal(placement, step_index as u32))
            ])
        };
        let sides = cell.compute_block_sides().map(|(offset, half_size)| {
            [convert_point(placement.hole + offset), convert_point(half_size.scale_by(2.0))]
        });
        json!({
            "period": CONTROL_PERIOD, "cube": to_millimeters(cell.cube),
            "block": if task == ArmTask::Reach { &[] } else { &sides[..] },
            "postures": recording.list_frames().map(build_frame).collect::<Vec<_>>(),
        })
    }

    fn lay_out_inputs(&self, sensor_interface: &Interface) -> InputLayout {
        let build_ring = |vector: InputGroup| InputRing {
            name: sensor_interface.inputs[vector.first].name.trim_end_matches("_x").to_owned(),
            inputs: (vector.first..).zip(AXES).collect(),
        };
        InputLayout {
            robot_svg: CUP_SVG,
            axes: &AXES,
            rings: sensor_interface.list_vectors().into_iter().map(build_ring).collect(),
        }
    }

    fn suggest_next_step(&self, setup: &Setup) -> NextStep {
        let (condition, options) = match self.task {
            ArmTask::Insert | ArmTask::GrabAndInsert => return NextStep::Replay,
            _ if setup.faults().malfunctioning_joints.is_empty() => {
                ("with a malfunctioning joint", "--malfunctioning-joints 1,2,4")
            }
            _ => ("without the malfunctioning joints", "--malfunctioning-joints none"),
        };
        NextStep::Evaluate { condition, options }
    }
}
