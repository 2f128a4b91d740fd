//! Reads and writes files. Every input is opened here, so that no output can overwrite an input.

mod write;

use std::collections::BTreeSet;
use std::fs::{File, Metadata};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};

use rustix::fs::{Mode, OFlags};

pub use self::write::{
    TEMPORARY_FILE_PREFIX, map_write_error, replace, replace_from_template, replace_with, write_output,
    write_output_with,
};
use super::{Error, ErrorContext, Result};

pub(super) const MAX_TEXT_BYTES: u64 = 4 << 20;
const PRIVATE_USE_AREA: u32 = 0xe000;

/// The device and inode of a file, which are the same for all of its paths.
pub type FileId = (u64, u64);

pub fn get_file_id(metadata: &Metadata) -> FileId {
    (metadata.dev(), metadata.ino())
}

/// The regular files that this process has opened for reading.
fn lock_input_files() -> MutexGuard<'static, BTreeSet<FileId>> {
    static INPUT_FILES: Mutex<BTreeSet<FileId>> = Mutex::new(BTreeSet::new());
    INPUT_FILES.lock().expect("no thread panics with the lock")
}

static DENIES_READS: AtomicBool = AtomicBool::new(false);

/// Makes [`open`] fail from now on, in a process that parses descriptions from the network.
pub fn deny_reads() {
    DENIES_READS.store(true, Ordering::Relaxed);
}

/// Opens a file that a user named. A pipe without a writer reads as empty and does not block.
pub fn open(path: &Path) -> Result<File> {
    if DENIES_READS.load(Ordering::Relaxed) {
        return Err(Error::input("this process reads no files, so a description must contain what it needs"));
    }
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = rustix::fs::open(path, flags, Mode::empty()).map_err(Error::input)?;
    rustix::fs::fcntl_setfl(&file, OFlags::empty()).map_err(Error::input)?;
    let file = File::from(file);
    let metadata = file.metadata().map_err(Error::input)?;
    if metadata.is_file() {
        lock_input_files().insert(get_file_id(&metadata));
    }
    Ok(file)
}

/// Reads a file that a user wrote, with `\n` at the end of each line.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = read_bytes(path, MAX_TEXT_BYTES).add_context(path.display())?;
    Ok(decode_text(&bytes, path).replace("\r\n", "\n"))
}

/// Decodes UTF-8, or UTF-16 with a byte-order mark. Any other byte is read as Windows-1252, because
/// one replacement character for all of them would make different names equal.
pub fn decode_text(bytes: &[u8], path: &Path) -> String {
    let (text, encoding, has_errors) = encoding_rs::UTF_8.decode(bytes);
    if !has_errors || encoding != encoding_rs::UTF_8 {
        return text.into_owned();
    }
    tracing::warn!("{}: it is not UTF-8, so its invalid bytes are read as Windows-1252", path.display());
    let mut text = String::new();
    for chunk in bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).utf8_chunks() {
        text += chunk.valid();
        let (invalid, _) = encoding_rs::WINDOWS_1252.decode_without_bom_handling(chunk.invalid());
        // Five unassigned bytes decode to control characters, which YAML rejects even in a comment.
        text.extend(invalid.chars().map(|character| {
            match character.is_control() {
                true => char::from_u32(PRIVATE_USE_AREA + u32::from(character))
                    .expect("the code point is in the Private Use Area"),
                false => character,
            }
        }));
    }
    text
}

pub fn read_bytes(path: &Path, max_bytes: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let length = open(path)?.take(max_bytes + 1).read_to_end(&mut bytes).map_err(Error::input)?;
    if length as u64 > max_bytes { Err(build_size_limit_error("the file", max_bytes)) } else { Ok(bytes) }
}

/// Rejects a generated `text` that is too large for [`read_text`] to read back.
pub fn check_readable(text: &str) -> Result<()> {
    if text.len() as u64 <= MAX_TEXT_BYTES {
        return Ok(());
    }
    Err(build_size_limit_error("with its maps and other files copied in, it", MAX_TEXT_BYTES))
}

/// Builds the error for an exceeded size limit. `max_bytes` must be a whole number of mebibytes.
pub fn build_size_limit_error(label: &str, max_bytes: u64) -> Error {
    Error::Input(format!("{label} is over the limit of {} MiB", max_bytes >> 20))
}

/// Resolves `path` relative to `directory`, or to the home directory if it starts with `~/`. No shell expands
/// a path that is written in a file.
pub fn expand_home(path: &str, directory: &Path) -> PathBuf {
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => directory.join(path),
    }
}

/// Converts `name` to a part of a file name that cannot refer to another directory.
pub fn sanitize_file_name(name: &str) -> String {
    name.chars()
        .take(50)
        .map(|character| if character.is_alphanumeric() || character == '_' { character } else { '-' })
        .collect()
}
