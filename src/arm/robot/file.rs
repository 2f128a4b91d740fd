use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::common::yaml::FormatVersion;
use crate::common::{ErrorContext, Result, files};

const BUILTIN_URDF: (&str, &str) = ("iiwa14.urdf", include_str!("../../../config/robots/iiwa14.urdf"));

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "an arm, with keys such as `urdf` and `cup_length`")]
pub struct ArmFile {
    pub format: FormatVersion,
    /// The name in messages and reports. The default is the file's name.
    pub name: String,
    /// The path of a URDF file, or its text.
    pub urdf: String,
    /// The link at which the arm ends, and along whose z axis the cup points. The default is `tool0`, or else
    /// the last link along the flange, before any gripper joint.
    pub tool: Option<String>,
    pub cup_length: f32,
    /// The assumed radius of a link whose collision shape is a mesh.
    pub link_radius: f32,
}

impl Default for ArmFile {
    fn default() -> Self {
        Self {
            format: FormatVersion,
            name: String::new(),
            urdf: String::new(),
            tool: None,
            cup_length: 0.05,
            link_radius: 0.05,
        }
    }
}

impl ArmFile {
    pub fn has_inline_urdf(&self) -> bool {
        self.urdf.trim_start().starts_with('<')
    }

    /// Replaces the URDF's path with its text. The path is relative to `directory`, which is `None` for a built-in
    /// arm.
    pub fn embed_urdf(self, directory: Option<&Path>) -> Result<Self> {
        let urdf = match directory {
            _ if self.has_inline_urdf() => return Ok(self),
            None if self.urdf == BUILTIN_URDF.0 => BUILTIN_URDF.1.to_owned(),
            _ => files::read_text(&files::expand_home(&self.urdf, directory.unwrap_or(Path::new(""))))
                .add_context("urdf")?,
        };
        Ok(Self { urdf, ..self })
    }
}
