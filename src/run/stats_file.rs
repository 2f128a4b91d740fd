//! `stats.csv`, which a spreadsheet may have saved in another form, even while the run appends to it.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use csv::StringRecord;

use super::backup::Backup;
use super::{Stats, directory};
use crate::common::files::{self, map_write_error};
use crate::common::{Error, ErrorContext, Result};

pub const STATS_FILE: &str = "stats.csv";
const FIRST_COLUMN: &str = "generation";
/// The last column, which the files of esmac 0.1.0 lack.
const OPTIONAL_COLUMN: &str = "species";

/// The file of a run that this process is evolving.
pub struct StatsFile {
    directory: PathBuf,
    file: File,
    /// What the file should contain, to restore it if another program replaces it.
    contents: Vec<u8>,
    has_optional_column: bool,
}

impl StatsFile {
    /// Keeps the rows up to `last_generation`. A killed run writes the later rows again.
    pub fn open(directory: &Path, last_generation: u64) -> Result<Self> {
        let path = directory.join(STATS_FILE);
        path.exists().then(|| open_locked(directory)).transpose()?;
        let stored = directory::read_file(directory, STATS_FILE)?.unwrap_or_default();
        let table = StatsTable::parse(&stored, &path).map_err(|cause| {
            Error::Input(format!("{cause}. Correct the file, or move it away to resume without its rows"))
        })?;
        if !table.is_unedited(&stored) {
            Backup::new(directory).save_copy(STATS_FILE, &stored)?;
        }
        let kept_count = table.rows.partition_point(|row| row.generation <= last_generation);
        let has_optional_column = table.has_optional_column || kept_count == 0;
        let contents = encode_rows(&table.rows[..kept_count], true, has_optional_column);
        let file = rewrite_file(directory, &contents)?;
        Ok(Self { directory: directory.to_owned(), file, contents, has_optional_column })
    }

    pub fn append_row(&mut self, row: &Stats) -> Result<()> {
        self.restore_if_replaced()?;
        let line = encode_rows(std::slice::from_ref(row), self.contents.is_empty(), self.has_optional_column);
        self.file.write_all(&line).map_err(map_write_error(&self.directory.join(STATS_FILE)))?;
        self.contents.extend(line);
        Ok(())
    }

    pub fn sync_data(&mut self) -> Result<()> {
        self.restore_if_replaced()?;
        self.file.sync_data().map_err(map_write_error(&self.directory.join(STATS_FILE)))
    }

    fn restore_if_replaced(&mut self) -> Result<()> {
        let path = self.directory.join(STATS_FILE);
        let expected_id = files::get_file_id(&self.file.metadata().map_err(map_write_error(&path))?);
        let is_unchanged = path.metadata().is_ok_and(|current| {
            files::get_file_id(&current) == expected_id && current.len() == self.contents.len() as u64
        });
        if !is_unchanged {
            if let Some(stored) = directory::read_file(&self.directory, STATS_FILE)? {
                Backup::new(&self.directory).save_copy(STATS_FILE, &stored)?;
            }
            self.file.unlock().map_err(map_write_error(&path))?;
            self.file = rewrite_file(&self.directory, &self.contents)?;
        }
        Ok(())
    }
}

/// Reads the rows of a run that may be finished, stopped or in progress.
pub fn read_rows(directory: &Path) -> Result<Vec<Stats>> {
    let path = directory.join(STATS_FILE);
    let stored = files::read_bytes(&path, directory::MAX_FILE_BYTES).add_context(path.display())?;
    StatsTable::parse(&stored, &path).map(|table| table.rows)
}

/// Returns the file, open for appending.
fn rewrite_file(directory: &Path, contents: &[u8]) -> Result<File> {
    if directory::read_file(directory, STATS_FILE)?.as_deref() != Some(contents) {
        directory::write_file(directory, STATS_FILE, contents)?;
    }
    open_locked(directory)
}

/// On NFS the lock on the run directory holds for one host only, and this lock holds for all hosts.
fn open_locked(directory: &Path) -> Result<File> {
    let path = directory.join(STATS_FILE);
    let file = File::options().append(true).open(&path).map_err(map_write_error(&path))?;
    directory::lock_file(&file, directory).map(|()| file)
}

fn encode_rows(rows: &[Stats], has_header: bool, has_optional_column: bool) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().has_headers(has_header).from_writer(Vec::new());
    rows.iter().for_each(|row| writer.serialize(row).expect("a row is plain data"));
    let text = String::from_utf8(writer.into_inner().expect("it writes to memory")).expect("it is ASCII");
    if has_optional_column {
        return text.into_bytes();
    }
    let remove_last_cell = |line: &str| format!("{}\n", line.rsplit_once(',').map_or(line, |(rest, _)| rest));
    text.lines().map(remove_last_cell).collect::<String>().into_bytes()
}

#[derive(Default)]
struct StatsTable {
    /// In the order of their generations.
    rows: Vec<Stats>,
    has_optional_column: bool,
}

impl StatsTable {
    fn parse(bytes: &[u8], path: &Path) -> Result<Self> {
        let text = files::decode_text(bytes, path);
        let table = b",;\t".iter().find_map(|&delimiter| Self::parse_with(&text, delimiter).transpose());
        match table {
            Some(table) => table,
            // The run was killed before or while it wrote the header.
            None if FIRST_COLUMN.starts_with(text.trim_matches('\0')) => Ok(Self::default()),
            None => Err(Error::Input(format!("no line is a header with the column `{FIRST_COLUMN}`"))),
        }
        .add_context(path.display())
    }

    /// Returns `None` if this delimiter gives no header. Lines without a generation, such as a title or a
    /// total, are skipped.
    fn parse_with(text: &str, delimiter: u8) -> Result<Option<Self>> {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
        let mut records = builder.from_reader(text.as_bytes()).into_records().flatten().peekable();
        let Some((header, generation_index)) = records.find_map(|record| {
            let header: StringRecord = record.iter().map(str::to_lowercase).collect();
            header.iter().position(|name| name == FIRST_COLUMN).map(|index| (header.clone(), index))
        }) else {
            return Ok(None);
        };
        let mut rows = Vec::new();
        while let Some(record) = records.next() {
            let cells: StringRecord = record.iter().map(normalize_number).collect();
            if cells.get(generation_index).is_none_or(|cell| cell.parse::<f64>().is_err()) {
                continue;
            }
            match cells.deserialize::<Stats>(Some(&header)) {
                Ok(row) => rows.push(row),
                // The run is in the middle of this row, or was killed there.
                Err(_) if records.peek().is_none() && !text.ends_with('\n') => {}
                Err(cause) => {
                    let line = record.position().map_or(0, csv::Position::line);
                    return Err(Error::Input(format!("line {line}: {}", describe_error(&cause, &header))));
                }
            }
        }
        rows.sort_by_key(|row| row.generation);
        rows.dedup_by_key(|row| row.generation);
        Ok(Some(Self { rows, has_optional_column: header.iter().any(|name| name == OPTIONAL_COLUMN) }))
    }

    /// Whether `stored` is what esmac writes for these rows, up to a kill in the middle of a line.
    fn is_unedited(&self, stored: &[u8]) -> bool {
        let expected = encode_rows(&self.rows, true, self.has_optional_column);
        let Some(partial_line) = stored.strip_prefix(&expected[..]) else {
            return expected.strip_suffix(b"\n") == Some(stored);
        };
        let first_cell =
            self.rows.last().map_or(FIRST_COLUMN.to_owned(), |row| (row.generation + 1).to_string());
        !partial_line.contains(&b'\n') && partial_line.iter().zip(first_cell.bytes()).all(|(&a, b)| a == b)
    }
}

/// Accepts a decimal comma, and a count that is written as `12.0`.
fn normalize_number(cell: &str) -> String {
    let cell = cell.replace(',', ".");
    cell.strip_suffix(".0").unwrap_or(&cell).to_owned()
}

fn describe_error(error: &csv::Error, header: &StringRecord) -> String {
    let csv::ErrorKind::Deserialize { err: cause, .. } = error.kind() else { return error.to_string() };
    match cause.field().and_then(|index| header.get(index as usize)) {
        Some(column) => format!("column `{column}`: {}", cause.kind()),
        None => cause.kind().to_string(),
    }
}
