//! The built-in simulator of a round robot in a plane, with one episode in each lane.

mod arcs;
mod argos;

mod contact;
mod rangefinder;

use self::arcs::ArcDrive;
use self::argos::ArgosDrive;

use self::rangefinder::Rangefinder;
use super::robot::trajectory::MAX_LENGTH_RATIO;
use super::robot::{Body, Drive, Robot, Twist, WheeledReadings, WheeledSimulation, Wheels};
use super::world::{Layout, Scene};
use crate::common::Result;
use crate::episode::{Delay, Simulation};
use crate::lanes::{Lanes, outlined};

pub struct BuiltinWheeled<'a, L: Lanes> {
    layout: Layout<L>,
    body: Body<L>,
    wheels: Wheels<L>,
    delay: Delay<L>,
    drive: DriveModel<'a, L>,
    max_step_length: L,
    rangefinder: Rangefinder<L>,
    readings: WheeledReadings<L>,
}

enum DriveModel<'a, L> {
    Arcs(ArcDrive<'a, L>),
    Argos(ArgosDrive<'a, L>),
}

impl<'a, L: Lanes> BuiltinWheeled<'a, L> {
    /// Each body starts at rest, at the start pose of its scene.
    #[inline(always)]
    pub fn new(zero: L, robot: &Robot, bodies: &[Body], scenes: &'a [Scene]) -> Self {
        outlined!(zero, Self::from_scenes(zero, robot, bodies, scenes))
    }

    #[inline(always)]
    fn from_scenes(zero: L, robot: &Robot, bodies: &[Body], scenes: &'a [Scene]) -> Self {
        let body = Body::gather(zero, bodies);
        let mut simulation = Self {
            layout: Layout::new(zero, scenes),
            wheels: Wheels::new(&body),
            delay: Delay::for_wheels(robot, &body),
            drive: match robot.drive {
                Drive::Arcs => DriveModel::Arcs(ArcDrive::at_rest(robot, &body, scenes)),
                Drive::Argos => DriveModel::Argos(ArgosDrive::at_rest(robot, &body, scenes)),
            },
            max_step_length: body.max_speed * body.period * MAX_LENGTH_RATIO,
            rangefinder: Rangefinder::new(zero, robot, &body),
            readings: WheeledReadings::from_scenes(zero, scenes, robot.proximity.sensors),
            body,
        };
        let readings = &mut simulation.readings;
        readings.gap_squared = simulation.layout.move_to(readings.pose.position, zero.splat_mask(true));
        readings.collided = readings.gap_squared.lt(body.radius * body.radius);
        simulation.update_sensors(zero.splat_mask(true));
        simulation
    }

    #[inline(always)]
    fn update_sensors(&mut self, live: L::Mask) {
        self.readings.update_occlusion(&self.layout, live);
        let WheeledReadings { pose, ranges, .. } = &mut self.readings;
        self.rangefinder.measure_ranges(&mut self.layout, &self.body, pose, ranges, live);
    }
}

impl<L: Lanes> Simulation<L> for BuiltinWheeled<'_, L> {
    type Readings = WheeledReadings<L>;

    #[inline(always)]
    fn readings(&self) -> &Self::Readings {
        &self.readings
    }

    #[inline(always)]
    fn advance(&mut self, outputs: &[L], live: L::Mask) -> Result<()> {
        outlined!(outputs[0], self.drive(self.wheels.compute_command(outputs), live))
    }
}

impl<L: Lanes> WheeledSimulation<L> for BuiltinWheeled<'_, L> {
    #[inline(always)]
    fn drive(&mut self, command: Twist<L>, live: L::Mask) -> Result<()> {
        let (command, readings) = (self.delay.delay_twist(command), &mut self.readings);
        readings.trajectory.begin_step(readings.pose.position, self.max_step_length);
        match &mut self.drive {
            DriveModel::Arcs(arcs) => arcs.advance(readings, &mut self.layout, &self.wheels, command, live),
            DriveModel::Argos(argos) => argos.advance(readings, &mut self.layout, command, live),
        }
        self.update_sensors(live);
        Ok(())
    }
}
