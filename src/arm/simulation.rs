use super::robot::{ArmCommand, ArmReadings, ArmWorkcell, CommandGenerator};
use crate::common::Result;
use crate::episode::Simulation;
use crate::lanes::Lanes;

/// A simulated arm that accepts the same joint commands as a real arm.
pub trait ArmSimulation<L: Lanes> {
    fn get_readings(&self) -> &ArmReadings<L>;

    /// Simulates `command` for the period given at construction. Afterwards, the readings of lanes that are not
    /// `live` are unspecified.
    fn execute_command(&mut self, command: &ArmCommand<L>, live: L::Mask) -> Result<()>;
}

/// A simulated arm, with the pipeline that converts a controller's outputs into joint commands.
pub struct DrivenArm<'a, L: Lanes, S> {
    pub workcell: &'a ArmWorkcell,
    pub command_generator: CommandGenerator<L>,
    pub arm: S,
}

impl<L: Lanes, S: ArmSimulation<L>> Simulation<L> for DrivenArm<'_, L, S> {
    type Readings = ArmReadings<L>;

    #[inline(always)]
    fn readings(&self) -> &Self::Readings {
        self.arm.get_readings()
    }

    #[inline(always)]
    fn advance(&mut self, outputs: &[L], live: L::Mask) -> Result<()> {
        let readings = self.arm.get_readings();
        self.arm.execute_command(
            self.command_generator.compute_command(self.workcell, outputs, &readings.angles, readings.cup.at),
            live,
        )
    }
}
