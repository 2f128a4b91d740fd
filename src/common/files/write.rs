//! Atomic writes that follow symbolic links and keep permissions.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::Access;

use super::{get_file_id, lock_input_files};
use crate::common::{Error, Result, StopFlag};

/// The name prefix of the temporary file that `replace_with` writes and then renames.
pub const TEMPORARY_FILE_PREFIX: &str = ".esmac-draft-";

/// Returns a function that builds the error for a failed write to `path`.
pub fn map_write_error(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Failed(format!("cannot write {}: {cause}", path.display()))
}

/// As [`write_output_with`], for a text.
pub fn write_output(path: &Path, text: &str) -> Result<()> {
    write_output_with(path, |file| file.write_all(text.as_bytes()).map_err(map_write_error(path)))
}

/// Writes to a path that the user named, and rejects a file that this process has read. A FIFO, a device or
/// an open file descriptor is written directly. A regular file is replaced atomically.
pub fn write_output_with<T>(
    path: &Path,
    write_contents: impl FnOnce(&mut dyn Write) -> Result<T>,
) -> Result<T> {
    let Ok(existing) = path.metadata() else { return replace_with(path, write_contents) };
    if lock_input_files().contains(&get_file_id(&existing)) {
        return Err(Error::Input(format!("{} is an input, and would be overwritten", path.display())));
    }
    if existing.is_dir() {
        return Err(Error::Input(format!("{} is a directory, but a file is needed", path.display())));
    }
    let to_error = map_write_error(path);
    let standard_stream = find_standard_stream(&existing);
    if existing.is_file() && standard_stream.is_none() && !is_descriptor_link(path).map_err(&to_error)? {
        // A rename would ignore the write protection of the file.
        rustix::fs::access(path, Access::WRITE_OK).map_err(|cause| to_error(cause.into()))?;
        return replace_with(path, write_contents);
    }
    // A FIFO blocks until its reader is ready, and there is no temporary file to remove.
    StopFlag::exit_on_signal()?;
    // The shell has already truncated a redirected file, unless it was redirected with `>>`.
    let open = || File::options().write(true).append(existing.is_file()).open(path);
    write_buffered(&standard_stream.map_or_else(open, Ok).map_err(to_error)?, path, write_contents)
}

/// Standard output or standard error, if it is this file. The duplicate shares the stream's offset.
fn find_standard_stream(metadata: &Metadata) -> Option<File> {
    [io::stdout().as_fd(), io::stderr().as_fd()]
        .into_iter()
        .filter_map(|descriptor| descriptor.try_clone_to_owned().map(File::from).ok())
        .find(|stream| stream.metadata().is_ok_and(|stream| get_file_id(&stream) == get_file_id(metadata)))
}

/// Whether `path` leads through a link such as `/dev/fd/3`.
fn is_descriptor_link(path: &Path) -> io::Result<bool> {
    let is_in_procfs = |link: &PathBuf| {
        link.parent()
            .and_then(|parent| parent.canonicalize().ok())
            .is_some_and(|parent| parent.starts_with("/proc"))
    };
    Ok(follow_links(path)?.iter().any(is_in_procfs))
}

/// Returns `path`, and then the target of each symbolic link in turn. The last need not exist.
fn follow_links(path: &Path) -> io::Result<Vec<PathBuf>> {
    // The kernel detects a cycle.
    if let Err(cause) = path.metadata()
        && cause.kind() != ErrorKind::NotFound
    {
        return Err(cause);
    }
    let read_link = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    Ok(std::iter::successors(Some(path.to_owned()), read_link).collect())
}

/// As [`replace_with`], for a text.
pub fn replace(path: &Path, text: &str) -> Result<()> {
    replace_from_template(path, path, text.as_bytes())
}

/// Replaces `path`, or the file that it links to, with what `write_contents` writes, and keeps its
/// permissions. After a crash or an error the file is complete or unchanged.
pub fn replace_with<T>(path: &Path, write_contents: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    replace_atomically(path, path, write_contents)
}

/// As [`replace`]. If `path` does not exist, it gets the permissions of the file `template`.
pub fn replace_from_template(path: &Path, template: &Path, bytes: &[u8]) -> Result<()> {
    replace_atomically(path, template, |file| file.write_all(bytes).map_err(map_write_error(path)))
}

fn replace_atomically<T>(
    path: &Path,
    template: &Path,
    write_contents: impl FnOnce(&mut dyn Write) -> Result<T>,
) -> Result<T> {
    let to_error = map_write_error(path);
    let existing = path.metadata().or_else(|_| template.metadata()).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) && path.exists() {
        return write_buffered(
            &File::options().write(true).open(path).map_err(to_error)?,
            path,
            write_contents,
        );
    }
    let target = follow_links(path).map_err(&to_error)?.pop().expect("the list starts with `path`");
    // Opened here because a temporary file is otherwise private to its owner.
    let mode = existing.as_ref().map_or(0o666, |_| 0o600);
    let temporary_file = tempfile::Builder::new()
        .prefix(TEMPORARY_FILE_PREFIX)
        .make_in(target.parent().unwrap_or(Path::new(".")), |temporary_path| {
            File::options().write(true).create_new(true).mode(mode).open(temporary_path)
        })
        .map_err(&to_error)?;
    if let Some(existing) = existing {
        // Only root can change the owner, and some file systems have neither owners nor modes.
        fchown(temporary_file.as_file(), None, Some(existing.gid())).ok();
        fchown(temporary_file.as_file(), Some(existing.uid()), None).ok();
        temporary_file.as_file().set_permissions(existing.permissions()).ok();
    }
    let result = write_buffered(temporary_file.as_file(), path, write_contents)?;
    temporary_file.as_file().sync_all().map_err(&to_error)?;
    temporary_file.persist(target).map_err(|error| to_error(error.error))?;
    Ok(result)
}

fn write_buffered<T>(
    file: &File,
    path: &Path,
    write_contents: impl FnOnce(&mut dyn Write) -> Result<T>,
) -> Result<T> {
    let mut writer = BufWriter::new(file);
    let result = write_contents(&mut writer)?;
    writer.flush().map_err(map_write_error(path)).map(|()| result)
}
