//! Keeps what a resumed run would otherwise overwrite, in `backups/N/` of the run directory.

use std::fs;
use std::path::{Path, PathBuf};

use crate::common::Result;
use crate::common::files::{self, map_write_error};

const BACKUPS: &str = "backups";

/// A set of files that belong together. Its directory is created with its first file.
pub struct Backup<'a> {
    run_directory: &'a Path,
    directory: Option<PathBuf>,
}

impl<'a> Backup<'a> {
    pub fn new(run_directory: &'a Path) -> Self {
        Self { run_directory, directory: None }
    }

    /// Stores `contents`, which the caller has read from the file `name` and is about to replace.
    pub fn save_copy(&mut self, name: &str, contents: &[u8]) -> Result<()> {
        let (source, destination) = (self.run_directory.join(name), self.prepare_destination(name)?);
        files::replace_from_template(&destination, &source, contents)?;
        tracing::info!("the previous {} is kept as {}", source.display(), destination.display());
        Ok(())
    }

    /// Moves the file `name` out of the run directory, if it exists.
    pub fn move_file(&mut self, name: &str) -> Result<()> {
        let source = self.run_directory.join(name);
        if !source.is_file() {
            return Ok(());
        }
        let destination = self.prepare_destination(name)?;
        // A relative link would point elsewhere from the backup directory.
        let moved = match source.is_symlink() {
            true => fs::copy(&source, &destination).and_then(|_| fs::remove_file(&source)),
            false => fs::rename(&source, &destination),
        };
        moved.map_err(map_write_error(&destination))
    }

    fn prepare_destination(&mut self, name: &str) -> Result<PathBuf> {
        let directory = self.directory.get_or_insert_with(|| {
            let last_number = list_backup_numbers(self.run_directory).last().copied().unwrap_or(0);
            self.run_directory.join(format!("{BACKUPS}/{}", u64::from(last_number) + 1))
        });
        let destination = directory.join(name);
        let parent = destination.parent().expect("it is in the backup directory");
        fs::create_dir_all(parent).map_err(map_write_error(parent)).map(|()| destination.clone())
    }
}

/// The most recent backup of the file `name`.
pub fn find_latest_backup(run_directory: &Path, name: &str) -> Option<PathBuf> {
    let numbers = list_backup_numbers(run_directory).into_iter().rev();
    numbers.map(|number| run_directory.join(format!("{BACKUPS}/{number}/{name}"))).find(|path| path.exists())
}

/// In ascending order.
fn list_backup_numbers(run_directory: &Path) -> Vec<u32> {
    let entries = run_directory.join(BACKUPS).read_dir().into_iter().flatten().flatten();
    let mut numbers: Vec<u32> =
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    numbers.sort_unstable();
    numbers
}
