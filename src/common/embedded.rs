//! Files that are compiled in, so that an installed binary runs from any directory.

use std::path::Path;

use super::file_kind::FileKind;
use super::{Error, Result, check, files};

pub struct EmbeddedFiles {
    pub kind: &'static str,
    /// The name and text of each file. Each text starts with a comment line that describes the file.
    pub files: &'static [(&'static str, &'static str)],
}

/// Builds an `EmbeddedFiles` from the named YAML files in a directory of the package.
macro_rules! embed_files {
    ($kind:literal in $directory:literal: $($name:literal),+ $(,)?) => {
        $crate::common::embedded::EmbeddedFiles {
            kind: $kind,
            files: &[$((
                $name,
                include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $directory, "/", $name, ".yaml")),
            )),+],
        }
    };
}
pub(crate) use embed_files;

impl EmbeddedFiles {
    pub fn get(&self, name: &str) -> Option<&'static str> {
        self.files.iter().find(|(known, _)| *known == name).map(|(_, text)| *text)
    }

    /// Whether `name` is a path relative to `directory`, and not a built-in name, valid or misspelt.
    pub fn is_path(&self, name: &str, directory: &Path) -> bool {
        self.get(name).is_none() && (name.contains(['/', '.']) || directory.join(name).exists())
    }

    /// Reads the built-in file `name`, or else the file at the path `name`, relative to `directory`.
    pub fn read(&self, name: &str, directory: &Path) -> Result<String> {
        if let Some(text) = self.get(name) {
            return Ok(text.to_owned());
        }
        if self.is_path(name, directory) {
            let path = files::expand_home(name, directory);
            return FileKind::from_name(self.kind)
                .map_or_else(|| files::read_text(&path), |kind| kind.read_text(&path));
        }
        let names: Vec<_> = self.files.iter().map(|(name, _)| *name).collect();
        Err(Error::Input(check::describe_unknown_name(self.kind, name, &names) + ", or the path of a file"))
    }

    pub fn list_descriptions(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.files
            .iter()
            .map(|(name, text)| (*name, text.lines().next().unwrap_or_default().trim_start_matches("# ")))
    }
}
