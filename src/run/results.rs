//! The champion of a run directory, and the files that describe it.
//!
//! Two invariants hold whenever the process is killed. A finished or edited champion is never lost, and
//! the files that describe a champion leave the directory before that champion does.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::backup::Backup;
use super::directory::{self, CHAMPION_FILE};
use super::front;
use crate::common::files::{self, map_write_error};
use crate::common::{Result, VERSION};

pub const RESULT_FILE: &str = "result.json";
pub const REPORT_FILE: &str = "report.html";
/// Exists from the first generation until the champion is chosen. Its lines are the hashes of the interim
/// champions, which distinguish them from a file that the user has edited.
const JOURNAL_FILE: &str = ".esmac-unfinished";

/// The `champion_hash` of `result.json`.
pub fn hash_champion(text: impl AsRef<[u8]>) -> String {
    format!("{:016x}", xxh3_64(text.as_ref()))
}

/// The contents of `result.json`, if any version of esmac wrote it for the champion with this text.
pub fn read_result(run_directory: &Path, champion_text: impl AsRef<[u8]>) -> Option<Value> {
    let result: Value =
        serde_json::from_str(&files::read_text(&run_directory.join(RESULT_FILE)).ok()?).ok()?;
    (result["champion_hash"] == hash_champion(champion_text)).then_some(result)
}

/// Whether this version of esmac measured the scores of `result`. Version 0.2.0 recorded no version.
pub fn is_current_result(result: &Value) -> bool {
    result["esmac_version"] == VERSION
}

pub struct ResultFiles {
    directory: PathBuf,
    /// Whether this process has written a champion.
    has_written: bool,
}

impl ResultFiles {
    pub fn new(directory: &Path) -> Self {
        Self { directory: directory.to_owned(), has_written: false }
    }

    /// Whether the champion was chosen and scored, and no generation has been evolved since.
    pub fn is_finished(&self) -> bool {
        self.has_file(RESULT_FILE) && self.has_file(CHAMPION_FILE) && !self.has_file(JOURNAL_FILE)
    }

    pub fn mark_unfinished(&self) -> Result<()> {
        if self.has_file(JOURNAL_FILE) {
            Ok(())
        } else {
            directory::write_file(&self.directory, JOURNAL_FILE, "")
        }
    }

    /// Writes the best controller so far, unless the run is being extended and so has a finished champion.
    pub fn write_interim_champion(&mut self, text: &str) -> Result<()> {
        let previous = self.read_champion()?;
        if previous.is_some() && self.has_file(RESULT_FILE) || previous.as_deref() == Some(text.as_bytes()) {
            return Ok(());
        }
        // A page that `esmac report` writes during the run is a snapshot that the user is about to open.
        let outdated = if self.has_written { Vec::new() } else { self.list_result_files() };
        self.replace_champion(previous.as_deref(), text, &outdated)
    }

    /// Writes the chosen champion, and the names and texts of `front_files`.
    pub fn write_final_champion(&mut self, text: &str, front_files: &[(String, String)]) -> Result<()> {
        let previous = self.read_champion()?;
        // After a kill in this function, the existing files of the front are those that it is about to rewrite.
        let is_repeated = !self.has_file(RESULT_FILE) && previous.as_deref() == Some(text.as_bytes());
        let mut outdated = self.list_result_files();
        outdated.retain(|name| !(is_repeated && front_files.iter().any(|(new_name, _)| new_name == name)));
        self.replace_champion(previous.as_deref(), text, &outdated)?;
        self.write_front(front_files)?;
        let journal = self.directory.join(JOURNAL_FILE);
        fs::remove_file(&journal).map_err(map_write_error(&journal))
    }

    /// Keeps the champion of a finished run. Scores that belong to another champion or to another version of esmac
    /// are backed up.
    pub fn keep_champion(&self, text: &str, front_files: &[(String, String)]) -> Result<()> {
        let recorded = read_result(&self.directory, text);
        if !recorded.as_ref().is_some_and(is_current_result) {
            let cause =
                if recorded.is_some() { "was scored by another version of esmac" } else { "was edited" };
            tracing::info!("{} {cause}, so it is scored again", self.directory.join(CHAMPION_FILE).display());
            let mut backup = Backup::new(&self.directory);
            backup.move_file(REPORT_FILE)?;
            // Without this file the run would count as unfinished, so it is replaced and never removed.
            let result = directory::read_file(&self.directory, RESULT_FILE)?.unwrap_or_default();
            backup.save_copy(RESULT_FILE, &result)?;
        }
        if self.has_file(front::TABLE_FILE) { Ok(()) } else { self.write_front(front_files) }
    }

    fn replace_champion(&mut self, previous: Option<&[u8]>, text: &str, outdated: &[String]) -> Result<()> {
        let (path, journal) = (self.directory.join(CHAMPION_FILE), self.directory.join(JOURNAL_FILE));
        let mut backup = Backup::new(&self.directory);
        let mut is_user_link = false;
        if let Some(previous) = previous {
            let hashes = directory::read_file(&self.directory, JOURNAL_FILE)?.unwrap_or_default();
            let hash = hash_champion(previous);
            let is_interim = hashes.rsplit(|&byte| byte == b'\n').any(|line| line == hash.as_bytes());
            if self.has_file(RESULT_FILE) || !(is_interim || previous == text.as_bytes()) {
                backup.save_copy(CHAMPION_FILE, previous)?;
                is_user_link = path.is_symlink() && read_result(&self.directory, previous).is_none();
            }
        }
        self.mark_unfinished()?;
        outdated.iter().try_for_each(|name| backup.move_file(name))?;
        let appended = File::options().append(true).open(&journal);
        appended
            .and_then(|mut file| file.write_all((hash_champion(text) + "\n").as_bytes()))
            .map_err(map_write_error(&journal))?;
        // A link to another controller, such as a member of the front, must not overwrite that controller.
        if is_user_link {
            fs::remove_file(&path).map_err(map_write_error(&path))?;
        }
        self.has_written = true;
        directory::write_file(&self.directory, CHAMPION_FILE, text)
    }

    /// A different file with one of these names is the user's, and is backed up.
    fn write_front(&self, front_files: &[(String, String)]) -> Result<()> {
        let mut backup = Backup::new(&self.directory);
        for (name, text) in front_files {
            if let Some(previous) = directory::read_file(&self.directory, name)?
                && previous != text.as_bytes()
            {
                backup.save_copy(name, &previous)?;
            }
            directory::write_file(&self.directory, name, text)?;
        }
        Ok(())
    }

    /// The names of the files that belong to the current champion.
    fn list_result_files(&self) -> Vec<String> {
        [vec![REPORT_FILE.to_owned(), RESULT_FILE.to_owned()], front::list_files(&self.directory)].concat()
    }

    fn read_champion(&self) -> Result<Option<Vec<u8>>> {
        directory::read_file(&self.directory, CHAMPION_FILE)
    }

    fn has_file(&self, name: &str) -> bool {
        self.directory.join(name).exists()
    }
}
