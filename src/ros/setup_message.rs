//! Converts a setup to and from its message.

use std::path::Path;

use super::msg;
use crate::common::{Error, Result, files, yaml};
use crate::controller::Input;
use crate::episode::Setup;
use crate::run::registry::SetupConfig;

pub fn write_setup(setup: &Setup) -> msg::Setup {
    let (task, (description, hash)) = (setup.task(), SetupConfig::serialize_setup(setup));
    let write_input = |Input { name, low, high }| msg::Input { name, low, high };
    msg::Setup {
        hash,
        task: task.get_display_name().to_owned(),
        is_external: !task.has_builtin_simulator(),
        inputs: setup.interface().inputs.iter().cloned().map(write_input).collect(),
        outputs: setup.interface().outputs.clone(),
        measures: task.measures.clone(),
        description,
    }
}

/// The caller must have called [`files::deny_reads`], because the description can name any path.
pub fn read_setup(message: &msg::Setup) -> Result<Setup> {
    files::check_readable(&message.description)?;
    let setup = yaml::parse::<SetupConfig>(&message.description)?.load(Path::new(""))?;
    if SetupConfig::hash_setup(&setup) != message.hash {
        return Err(Error::input("its `hash` is not the hash of its `description`"));
    }
    Ok(setup)
}
