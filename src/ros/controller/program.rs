use std::path::Path;

use crate::common::{Error, ErrorContext, Result, files};
use crate::controller::{Controller, Interface};
use crate::episode::{Goal, Setup, ValidatedGoal};
use crate::ros::node::Parameters;
use crate::ros::registry;
use crate::run::registry::{AnyRobot, SetupConfig};
use crate::run::{BUILTIN_CONTROLLERS, ControllerFile, SetupOverrides};

/// A controller file, loaded and validated.
pub struct ControllerProgram {
    pub source: String,
    pub controller: Controller,
    pub interface: Interface,
    /// The interface without the inputs that hold a goal's readings.
    pub sensor_interface: Interface,
    pub goal: Option<ValidatedGoal>,
    pub robot: AnyRobot,
    pub config: SetupConfig,
    /// See [`registry::load_robot`].
    pub setup: Option<Setup>,
}

impl ControllerProgram {
    pub fn from_parameters(parameters: &Parameters) -> Result<Self> {
        let build_error =
            || Error::input("parameter `controller` is missing: give the path of a controller file");
        Self::load(&parameters.get_given_text("controller").ok_or_else(build_error)?, parameters)
    }

    /// Loads the file that a service call names. The file must be for the same robot as this program.
    pub fn load_replacement(&self, source: &str, parameters: &Parameters) -> Result<Self> {
        // Only YAML files are read: a parse error would reveal another file's contents, and a pipe would block.
        let path = files::expand_home(source, Path::new(""));
        let is_yaml = path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml");
        if BUILTIN_CONTROLLERS.is_path(source, Path::new("")) && !(is_yaml && path.is_file()) {
            return Err(Error::Input(format!("{source}: there is no such .yaml file")));
        }
        let next = Self::load(source, parameters)?;
        if next.robot != self.robot {
            let (new_robot, current_robot) = (next.robot.name(), self.robot.name());
            return Err(Error::Input(format!(
                "{source}: its robot, `{new_robot}`, differs from this node's `{current_robot}`"
            )));
        }
        Ok(next)
    }

    fn load(source: &str, parameters: &Parameters) -> Result<Self> {
        let file = ControllerFile::load_with_resolved_paths(source)?;
        let build_program = || {
            let choice =
                SetupOverrides { robot: parameters.get_given_text("robot"), ..SetupOverrides::default() };
            let config = file.build_setup_config(&choice);
            let (robot, sensed, setup) = registry::load_robot(&config)?;
            let validate =
                |goal: Goal| goal.validate(Path::new(""), &sensed, config.task.max_steps, robot.get_period());
            let goal = config.goal.clone().map(validate).transpose()?;
            let interface =
                goal.as_ref().map_or_else(|| sensed.clone(), |goal| goal.extend_interface(&sensed));
            let controller = file.build_controller(&interface)?;
            file.check_robot(&controller, &interface, &robot)?;
            Ok(Self {
                source: source.to_owned(),
                controller,
                interface,
                sensor_interface: sensed,
                goal,
                robot,
                config,
                setup,
            })
        };
        build_program().add_context(source)
    }
}
