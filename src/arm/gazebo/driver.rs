//! Simulates an arm's servos and suction cup at every physics step.

use super::{ArmDriverArguments, ArmReport, sdf};
use crate::arm::robot::{ArmCommand, ArmReadings, ContactState, Joints, MAX_JOINTS};
use crate::common::Result;
use crate::gazebo::{Driver, Entity, Server};
use crate::lanes::Vec3;

pub struct ArmDriver {
    start: ArmDriverArguments,
    joints: Vec<Entity>,
    last_link: Entity,
    cube_link: Entity,
    /// The collision shapes of the cup and the cube.
    shapes: [Entity; 2],
    /// The joint that holds the cube.
    suction_joint: Option<Entity>,
    speeds: Joints,
    contact: ContactState<f32>,
    readings: ArmReadings<f32>,
}

impl Driver for ArmDriver {
    const NAME: &str = super::DRIVER_NAME;

    type Arguments = ArmDriverArguments;
    type Command = ArmCommand;
    type Report = ArmReport;

    fn start(server: &Server, start: ArmDriverArguments) -> Result<Self> {
        let joints = (0..start.joint_count)
            .map(|index| server.find_entity(&sdf::format_joint_name(index)))
            .collect::<Result<Vec<_>>>()?;
        let (last_link, cube_link) = (
            server.find_entity(&sdf::format_link_name(start.joint_count))?,
            server.find_entity(sdf::CUBE_LINK)?,
        );
        let shapes = [server.find_entity(sdf::CUP)?, server.find_entity(sdf::CUBE)?];
        joints.iter().for_each(|&joint| server.enable_joint_state(joint));
        shapes.iter().for_each(|&shape| server.enable_contacts(shape));
        let readings = ArmReadings {
            joint_count: start.joint_count,
            angles: start.home,
            cup: server.get_frame(last_link).compose(&start.cup),
            cube: server.get_frame(cube_link),
            block: Vec3::default(),
            is_held: start.is_held,
            has_failed: false,
            strain: 0.0,
        };
        let suction = start.is_held.then(|| server.attach_links(last_link, cube_link));
        Ok(Self {
            start,
            joints,
            last_link,
            cube_link,
            shapes,
            suction_joint: suction,
            speeds: [0.0; MAX_JOINTS],
            contact: ContactState::at_rest(0.0),
            readings,
        })
    }

    fn finish(&mut self, server: &Server) -> Result<()> {
        let Some(suction) = self.suction_joint else { return Ok(()) };
        server.remove_entity(suction);
        server.step()
    }

    fn execute_command(&mut self, server: &Server, command: ArmCommand) -> Result<ArmReport> {
        let (servos, readings) = (self.start.servos, &mut self.readings);
        let mut path = vec![readings.angles];
        for substep in 0..servos.substep_count {
            let measured_speeds = self.speeds;
            servos.update_speeds(&command, substep, &readings.angles, &mut self.speeds);
            for (index, &joint) in self.joints.iter().enumerate() {
                match self.start.is_torque_controlled {
                    true if command.stalled_joint != index as f32 => {
                        let torque = servos.limits[index].limit_torque(
                            command.to[index],
                            readings.angles[index],
                            measured_speeds[index],
                        );
                        server.command_torque(joint, torque.into())
                    }
                    true => server.command_velocity(joint, 0.0),
                    false => server.command_velocity(joint, self.speeds[index].into()),
                }
            }
            server.step()?;

            let (position, commanded) = (readings.get_tool_position(), self.speeds);
            for (index, &joint) in self.joints.iter().enumerate() {
                let [angle, speed] = server.get_joint_state(joint);
                (readings.angles[index], self.speeds[index]) =
                    (self.start.home[index] + angle as f32, speed as f32);
            }
            path.push(readings.angles);
            (readings.cup, readings.cube) =
                (server.get_frame(self.last_link).compose(&self.start.cup), server.get_frame(self.cube_link));
            // A held cube may lie against the cup.
            let is_touching = server.is_touching(self.shapes[usize::from(readings.is_held)]);
            if is_touching && !self.start.is_torque_controlled {
                let speed_errors =
                    commanded.iter().zip(self.speeds).map(|(commanded, speed)| (commanded - speed).abs());
                readings.strain += speed_errors.sum::<f32>() * servos.substep_seconds;
            }
            let touch = ContactState {
                is_touching,
                velocity: (readings.get_tool_position() - position).scale_by(1.0 / servos.substep_seconds),
            };
            readings.has_failed |= touch.is_hard_impact(&std::mem::replace(&mut self.contact, touch));
            if !readings.is_held && readings.can_grip(self.start.cube_side) {
                (self.suction_joint, readings.is_held) =
                    (Some(server.attach_links(self.last_link, self.cube_link)), true);
            }
        }
        let ArmReadings { cup, cube, is_held, has_failed, strain, .. } = *readings;
        Ok(ArmReport { path, cup, cube, is_held, has_hard_impact: has_failed, strain })
    }
}
