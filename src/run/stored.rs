use std::path::{Path, PathBuf};

use super::backup::Backup;
use super::directory::{self, CHAMPION_FILE, RunDirectory};
use super::registry::CellLayout;
use super::{ControllerFile, Plan, SetupOverrides, Stats, results};
use crate::common::{ErrorContext, Result, files};
use crate::controller::Controller;
use crate::episode::Setup;

/// The contents of a run directory. The run may be finished, stopped or in progress.
pub struct StoredRun {
    pub path: PathBuf,
    pub plan: Plan,
    pub champion: Controller,
    pub champion_text: String,
    /// The plan's setup, or if the champion was edited, the setup that `esmac evaluate` reads from the champion's file.
    pub setup: Setup,
    pub stats: Vec<Stats>,
}

impl StoredRun {
    pub fn read(path: &Path) -> Result<Self> {
        let plan = Plan::new(RunDirectory::read_experiment(path, "not a run directory")?, path)
            .add_context(path.display())?;
        Self::read_with_plan(path, plan)
    }

    /// Reuses an existing `plan`, because preparing a large map is slow.
    pub fn read_with_plan(path: &Path, plan: Plan) -> Result<Self> {
        let champion_text = files::read_text(&path.join(CHAMPION_FILE))?;
        let (champion, setup) =
            load_champion(&champion_text, path, &plan).add_context(path.join(CHAMPION_FILE).display())?;
        Ok(Self {
            champion,
            setup,
            stats: RunDirectory::read_stats(path)?,
            path: path.to_owned(),
            plan,
            champion_text,
        })
    }

    /// The `champion_hash` of `result.json`.
    pub fn hash_champion(&self) -> String {
        results::hash_champion(&self.champion_text)
    }

    /// The contents of `result.json`, if any version of esmac wrote it for this champion.
    pub fn read_result(&self) -> Option<serde_json::Value> {
        results::read_result(&self.path, &self.champion_text)
    }

    /// Whether `result.json` holds this version's scores of this champion.
    pub fn has_recorded_scores(&self) -> bool {
        self.read_result().as_ref().is_some_and(results::is_current_result)
    }

    /// Stores `contents`, which the caller has read from the file `name` and is about to replace, in `backups/N/`.
    pub fn save_backup(&self, name: &str, contents: &[u8]) -> Result<()> {
        Backup::new(&self.path).save_copy(name, contents)
    }

    /// Replaces the file `name` of the run directory. It keeps its permissions when the run is extended.
    pub fn write_file(&self, name: &str, text: &str) -> Result<()> {
        directory::write_file(&self.path, name, text)
    }
}

fn load_champion(text: &str, run_directory: &Path, plan: &Plan) -> Result<(Controller, Setup)> {
    let mut file = ControllerFile::parse(text)?;
    if let Ok(champion) = file.build_controller(plan.setup.interface()) {
        // The champions of esmac 0.2.0 omit the built-in cell on any arm, and end before the keys of the faults
        // and the report.
        let write_legacy_text = || {
            let champion_cell = plan.champion_cell.filter(|cell| *cell != CellLayout::default().into());
            ControllerFile::format_champion(&champion, &Plan { champion_cell, ..plan.clone() })
        };
        let is_unedited = text == ControllerFile::format_champion(&champion, plan)
            || file.report.is_none()
                && write_legacy_text().starts_with(text)
                && results::read_result(run_directory, text).is_some();
        if is_unedited {
            return Ok((champion, plan.setup.clone()));
        }
    }
    file.resolve_paths(run_directory);
    file.load_setup(&SetupOverrides::default())
}
