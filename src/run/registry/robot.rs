//! How an experiment or a controller file refers to a robot.

use std::path::Path;

use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_yaml::Value;

use crate::arm::robot::{ArmFile, Chain, ControlMode};
use crate::common::embedded::{EmbeddedFiles, embed_files};
use crate::common::{Error, ErrorContext, Result, Source, files, yaml};
use crate::controller::{Controller, Interface};
use crate::episode::DomainKeys;
use crate::episode::compatibility::Difference;
use crate::mobile::robot::Robot;
use crate::{arm, mobile};

pub const BUILTIN_ROBOTS: EmbeddedFiles = embed_files!("robot" in "config/robots": "footbot", "turtlebot3-burger", "turtlebot3-burger-lds02", "turtlebot3-burger-lds03", "iiwa14");

/// A robot description. It describes an arm if it has the key `urdf`.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum AnyRobot {
    Wheeled(Robot),
    Arm(ArmFile),
}

impl AnyRobot {
    pub fn name(&self) -> &str {
        let (Self::Wheeled(Robot { name, .. }) | Self::Arm(ArmFile { name, .. })) = self;
        name
    }

    /// The nominal seconds between two control steps.
    pub fn get_period(&self) -> f32 {
        match self {
            Self::Wheeled(robot) => 1.0 / robot.proximity.rate.midpoint(),
            Self::Arm(_) => arm::robot::CONTROL_PERIOD,
        }
    }

    pub(super) fn into_keys(self) -> DomainKeys {
        match self {
            Self::Wheeled(robot) => DomainKeys::default().with("robot", Some(robot)),
            Self::Arm(arm) => DomainKeys::default().with("robot", Some(arm)),
        }
    }

    pub fn take_from(keys: &mut DomainKeys) -> Option<Self> {
        keys.take().map(Self::Wheeled).or_else(|| keys.take().map(Self::Arm))
    }

    /// Rejects `robot` if an input or an output of `controller`, which was made for `self`, means something else
    /// there. `interface` is the controller's on `robot`.
    pub fn check_compatibility(
        &self,
        robot: &Self,
        controller: &Controller,
        interface: &Interface,
        mode: Option<ControlMode>,
    ) -> Result<()> {
        let difference = match (self, robot, mode) {
            (Self::Wheeled(original), Self::Wheeled(robot), _) => {
                mobile::find_sensor_difference(controller, interface, [original, robot])
            }
            (Self::Arm(original), Self::Arm(robot), Some(mode)) => {
                arm::find_output_difference(controller, mode, [original, robot])?
            }
            _ => None,
        };
        let Some(Difference { property, values: [expected, actual] }) = difference else { return Ok(()) };
        let (original, robot) = (self.name(), robot.name());
        Err(Error::Input(format!(
            "the controller is for the robot `{original}`, and its inputs or outputs mean something else on `{robot}`: \
             {property} is {actual}, not {expected}. Evolve a controller for `{robot}`, or adapt this controller and \
             change its `robot` key"
        )))
    }

    pub fn into_wheeled(self) -> Result<Robot> {
        match self {
            Self::Wheeled(robot) => Ok(robot),
            Self::Arm(ArmFile { name, .. }) => {
                Err(Error::Input(format!("`{name}` is an arm, but a wheeled robot is needed")))
            }
        }
    }

    /// A bare URDF is read as an arm whose other keys have their defaults.
    fn parse(text: &str) -> Result<Self> {
        let as_urdf = ArmFile { urdf: text.to_owned(), ..ArmFile::default() };
        match text {
            _ if as_urdf.has_inline_urdf() => Ok(Self::Arm(as_urdf)),
            _ if yaml::parse_untyped(text)?.get("urdf").is_some() => yaml::parse(text).map(Self::Arm),
            _ => yaml::parse(text).map(Self::Wheeled),
        }
    }
}

impl<'de> Deserialize<'de> for AnyRobot {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut keys = Value::deserialize(deserializer)?;
        // Typed deserialisation reads `name: 4` as text, but the untyped `Value` holds a number.
        if let Some(name @ (Value::Number(_) | Value::Bool(_))) = keys.get_mut("name") {
            *name = yaml::to_text(name).trim_end().into();
        }
        let robot = if keys.get("urdf").is_some() {
            yaml::from_value(keys).map(Self::Arm)
        } else {
            yaml::from_value(keys).map(Self::Wheeled)
        };
        robot.map_err(D::Error::custom)
    }
}

pub type RobotSource = Source<AnyRobot>;

impl RobotSource {
    /// A relative path is resolved against `directory`.
    pub fn load(&self, directory: &Path) -> Result<AnyRobot> {
        let (mut robot, path, context) = match self {
            Self::Inline(robot) => (robot.clone(), Some(directory.join("robot")), "robot".to_owned()),
            Self::Named(name) => {
                let path = files::expand_home(name, directory);
                let (robot, context) = (
                    AnyRobot::parse(&BUILTIN_ROBOTS.read(name, directory)?).add_context(path.display())?,
                    path.display().to_string(),
                );
                (robot, Some(path).filter(|_| BUILTIN_ROBOTS.get(name).is_none()), context)
            }
        };
        let (AnyRobot::Wheeled(Robot { name, .. }) | AnyRobot::Arm(ArmFile { name, .. })) = &mut robot;
        if name.is_empty() {
            *name = Path::new(&context).file_stem().unwrap_or_default().display().to_string();
        }
        match robot {
            AnyRobot::Wheeled(robot) => robot.check().map(|()| AnyRobot::Wheeled(robot)),
            AnyRobot::Arm(arm) => {
                let is_stored_copy = matches!(self, Self::Inline(_)) && arm.has_inline_urdf();
                arm.embed_urdf(path.as_deref().and_then(Path::parent))
                    .and_then(|arm| check_arm(&arm, is_stored_copy).map(|()| AnyRobot::Arm(arm)))
            }
        }
        .add_context(context)
    }

    /// Resolves the relative path of the robot, or of its URDF, against `directory`.
    pub fn resolve_robot_paths(&mut self, directory: &Path) {
        self.resolve_path(directory, &BUILTIN_ROBOTS);
        if let Self::Inline(AnyRobot::Arm(arm)) = self
            && !arm.has_inline_urdf()
        {
            arm.urdf = files::expand_home(&arm.urdf, directory).display().to_string();
        }
    }

    /// Refers to a built-in robot by name, and inlines any other robot.
    pub fn from_robot(robot: AnyRobot) -> Self {
        let named = Self::Named(robot.name().to_owned());
        let is_builtin = BUILTIN_ROBOTS.get(robot.name()).is_some()
            && named.load(Path::new("")).is_ok_and(|builtin| builtin == robot);
        if is_builtin { named } else { Self::Inline(robot) }
    }
}

/// An arm stored in a run or a champion of esmac 0.2.0 must still load with the suction cup used in its evolution.
fn check_arm(arm: &ArmFile, is_stored_copy: bool) -> Result<()> {
    match Chain::new(arm)?.tool_error {
        Some(problem) if is_stored_copy => tracing::warn!("arm `{}`: {problem}", arm.name),
        Some(problem) => return Err(Error::Input(problem)),
        None => {}
    }
    Ok(())
}
