//! The run directory. The run can be resumed after its process is killed at any moment.

use std::fs::{self, DirEntry, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::backup::{self, Backup};
use super::checkpoint::Checkpoint;
use super::stats_file::{self, STATS_FILE};
use super::{Experiment, Stats};
use crate::common::files::{self, TEMPORARY_FILE_PREFIX, map_write_error};
use crate::common::{Error, ErrorContext, Result, yaml};

const EXPERIMENT_FILE: &str = "experiment.yaml";
pub const CHAMPION_FILE: &str = "champion.yaml";
const CHECKPOINT_FILE: &str = "checkpoint.json";
const PREVIOUS_CHECKPOINT_FILE: &str = "checkpoint.previous.json";

/// More than the checkpoint or the statistics of the largest experiment.
pub const MAX_FILE_BYTES: u64 = 64 << 30;

/// The parent directory of runs that have no explicit output directory.
const RUNS_DIRECTORY: &str = "runs";

pub struct RunDirectory {
    path: PathBuf,
    /// Excludes a second run until this process ends. The lock is on the directory, because a program that
    /// saves a file may replace its inode.
    _lock: File,
}

impl RunDirectory {
    pub fn create(output_directory: Option<&Path>, experiment: &Experiment) -> Result<Self> {
        let path = match output_directory {
            Some(path) if is_uninitialized_run(path) => path.to_owned(),
            _ => create_output_directory(output_directory, experiment.name.as_deref().unwrap_or("run"))?,
        };
        let directory = Self::lock(path)?;
        // Another run found the directory empty at the same moment, and has already released the lock.
        if Self::contains_run(&directory.path) {
            return Err(build_not_empty_error(&directory.path));
        }
        directory.remove_temporary_files()?;
        write_file(&directory.path, EXPERIMENT_FILE, yaml::to_text(experiment)).map(|()| directory)
    }

    pub fn open(path: &Path) -> Result<(Self, Experiment)> {
        let experiment = Self::read_experiment(path, "no run to resume")?;
        Ok((Self::lock(path.to_owned())?, experiment))
    }

    /// `context` prefixes the error if the file cannot be read.
    pub fn read_experiment(path: &Path, context: &str) -> Result<Experiment> {
        let file = path.join(EXPERIMENT_FILE);
        yaml::parse(&files::read_text(&file).add_context(context)?).add_context(file.display())
    }

    pub fn contains_run(path: &Path) -> bool {
        path.join(EXPERIMENT_FILE).exists()
    }

    pub fn read_stats(path: &Path) -> Result<Vec<Stats>> {
        stats_file::read_rows(path)
    }

    fn lock(path: PathBuf) -> Result<Self> {
        let directory = File::open(&path).map_err(map_write_error(&path))?;
        lock_file(&directory, &path).map(|()| Self { path, _lock: directory })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn get_experiment_path(&self) -> PathBuf {
        self.path.join(EXPERIMENT_FILE)
    }

    pub fn get_champion_path(&self) -> PathBuf {
        self.path.join(CHAMPION_FILE)
    }

    /// Changes `generations` in the file, whose comments and layout stay if the key has its own line.
    pub fn write_generations(&self, experiment: &Experiment) -> Result<()> {
        let path = self.get_experiment_path();
        let text = files::read_text(&path)?;
        let previous: Experiment = yaml::parse(&text).add_context(path.display())?;
        let [previous_line, line] = [&previous, experiment]
            .map(|experiment| format!("\ngenerations: {}", experiment.generations.unwrap_or_default()));
        let edited = text.replacen(&previous_line, &line, 1);
        let expected = Experiment { generations: experiment.generations, ..previous };
        if yaml::parse(&edited).is_ok_and(|parsed: Experiment| parsed == expected) {
            return files::replace(&path, &edited);
        }
        Backup::new(&self.path).save_copy(EXPERIMENT_FILE, text.as_bytes())?;
        files::replace(&path, &yaml::to_text(experiment))
    }

    /// Keeps the previous checkpoint, in case the new checkpoint is corrupted later.
    pub fn write_checkpoint(&self, checkpoint: &Checkpoint) -> Result<()> {
        let (current, previous) = (self.path.join(CHECKPOINT_FILE), self.path.join(PREVIOUS_CHECKPOINT_FILE));
        let text = checkpoint.encode();
        if current.exists() {
            fs::rename(&current, &previous).map_err(map_write_error(&current))?;
        }
        files::replace_from_template(&current, &previous, text.as_bytes())
    }

    /// Returns the newest valid checkpoint, or `None` if the run was killed in its first generation.
    pub fn read_checkpoint(&self) -> Result<Option<Checkpoint>> {
        let mut errors = Vec::new();
        for name in [CHECKPOINT_FILE, PREVIOUS_CHECKPOINT_FILE] {
            let Some(bytes) = read_file(&self.path, name)? else { continue };
            let path = self.path.join(name);
            match Checkpoint::decode(&bytes) {
                Ok(checkpoint) => {
                    for error in errors {
                        tracing::warn!("{error}; resuming from {}", path.display());
                        // Otherwise the next write would replace the valid checkpoint with the corrupt file.
                        Backup::new(&self.path).move_file(CHECKPOINT_FILE)?;
                    }
                    return Ok(Some(checkpoint));
                }
                Err(cause) => errors.push(format!("{} is damaged: {cause}", path.display())),
            }
        }
        if errors.is_empty() {
            return Ok(None);
        }
        Err(Error::Input(errors.join("; ") + ". Without checkpoints, the run starts again from its seed"))
    }

    /// Removes the temporary files of a killed run.
    pub fn remove_temporary_files(&self) -> Result<()> {
        let directories = [self.path.clone(), self.path.join(super::front::DIRECTORY)];
        let entries = directories.iter().flat_map(|directory| directory.read_dir()).flatten().flatten();
        entries
            .filter(is_temporary_file)
            .try_for_each(|entry| fs::remove_file(entry.path()))
            .map_err(map_write_error(&self.path))
    }
}

/// Locks `file` until it is closed, and fails if another run holds that lock on `run_directory`.
pub fn lock_file(file: &File, run_directory: &Path) -> Result<()> {
    file.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => {
            Error::Input(format!("{} is in use by another run", run_directory.display()))
        }
        TryLockError::Error(cause) => map_write_error(run_directory)(cause),
    })
}

/// The contents of the file `name` of a run directory, or `None` if it does not exist.
pub fn read_file(run_directory: &Path, name: &str) -> Result<Option<Vec<u8>>> {
    let path = run_directory.join(name);
    path.exists().then(|| files::read_bytes(&path, MAX_FILE_BYTES).add_context(path.display())).transpose()
}

/// Replaces the file `name` of a run directory. A new file gets the permissions of its latest backup, or
/// else of `experiment.yaml`, so that a private run stays private.
pub fn write_file(run_directory: &Path, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
    let path = run_directory.join(name);
    let parent = path.parent().expect("it is in the run directory");
    fs::create_dir_all(parent).map_err(map_write_error(parent))?;
    let template = backup::find_latest_backup(run_directory, name)
        .unwrap_or_else(|| run_directory.join(EXPERIMENT_FILE));
    files::replace_from_template(&path, &template, contents.as_ref())
}

fn is_temporary_file(entry: &DirEntry) -> bool {
    entry.file_name().to_string_lossy().starts_with(TEMPORARY_FILE_PREFIX)
}

/// Whether `path` contains only the files left by a run that was killed before it wrote its experiment.
fn is_uninitialized_run(path: &Path) -> bool {
    let is_empty_stats = |entry: &DirEntry| {
        entry.file_name() == STATS_FILE
            && entry.metadata().is_ok_and(|file| file.is_file() && file.len() == 0)
    };
    path.read_dir().is_ok_and(|entries| {
        entries.flatten().all(|entry| is_temporary_file(&entry) || is_empty_stats(&entry))
    })
}

fn build_not_empty_error(path: &Path) -> Error {
    Error::Input(format!(
        "{} is not an empty directory. Choose another, or resume the work in it",
        path.display()
    ))
}

/// Creates `output_directory`, which must be new or empty. The default is the first unused `runs/NAME-N`.
pub fn create_output_directory(output_directory: Option<&Path>, name: &str) -> Result<PathBuf> {
    let Some(path) = output_directory else { return create_numbered_directory(name) };
    if path.is_file() || path.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(build_not_empty_error(path));
    }
    fs::create_dir_all(path).map_err(map_write_error(path)).map(|()| path.to_owned())
}

fn create_numbered_directory(name: &str) -> Result<PathBuf> {
    let runs = Path::new(RUNS_DIRECTORY);
    fs::create_dir_all(runs).map_err(map_write_error(runs))?;
    let name = files::sanitize_file_name(name);
    let mut number = 0_u64;
    loop {
        number += 1;
        let path = runs.join(format!("{name}-{number}"));
        match fs::create_dir(&path) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
            created => return created.map_err(map_write_error(runs)).map(|()| path),
        }
    }
}
