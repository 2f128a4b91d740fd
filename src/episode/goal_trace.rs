//! Reads the readings of a goal from a CSV file, such as `esmac evaluate --trace` writes.

use std::io::{Cursor, Read, Take};
use std::path::Path;

use csv::StringRecord;
use encoding_rs_io::DecodeReaderBytesBuilder;
use indexmap::IndexMap;

use super::Setpoint;
use crate::common::{Error, ErrorContext, Result, check, files};
use crate::controller::{Interface, Signal};

/// This is far more than the trace of one episode needs.
const MAX_BYTES: u64 = 64 << 20;
const MAX_LINE_BYTES: u64 = 1 << 20;
const MAX_COLUMNS: usize = 10_000;

const EPISODE_WORDS: [&str; 2] = ["episode", "episodes"];
const STEP_WORDS: [&str; 4] = ["step", "steps", "timestep", "timesteps"];
const TIME_WORDS: [&str; 5] = ["time", "t", "timestamp", "stamp", "elapsed"];
/// These count steps only in a numeric column, since a `frame` may also be a coordinate frame's name.
const COUNTER_WORDS: [&str; 7] = ["frame", "frames", "tick", "sample", "iteration", "index", "idx"];
/// Words that do not change what a column's name means.
const QUALIFIER_WORDS: [&str; 12] =
    ["index", "idx", "id", "number", "num", "no", "nr", "count", "in", "sim", "ros", "header"];
/// The names of each unit of time, and its count in a second.
const TIME_UNITS: [(&[&str], f64); 4] = [
    (&["s", "sec", "secs", "second", "seconds"], 1.0),
    (&["ms", "msec", "millis", "milliseconds"], 1e3),
    (&["us", "µs", "usec", "micros", "microseconds"], 1e6),
    (&["ns", "nsec", "nanos", "nanoseconds"], 1e9),
];

type RowReader<R> = csv::Reader<Take<R>>;

/// The values of the signals in one row.
struct TraceRow {
    line: u64,
    step: Option<f64>,
    values: Vec<f32>,
}

/// A column that gives each row's step.
#[derive(Clone, Copy)]
struct StepColumn {
    index: usize,
    kind: StepColumnKind,
    /// The column's increase in one step.
    increment: f64,
}

/// In the order of preference.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum StepColumnKind {
    Step,
    Time,
    Counter,
    /// The first column, whose name is unknown. It counts only if it holds increasing integers.
    Unknown,
}

impl StepColumn {
    /// `None` if the column's `name` means neither steps nor time. A step takes `period` seconds.
    fn from_name(index: usize, name: &str, period: f32) -> Option<Self> {
        let unit = TIME_UNITS.iter().find(|(names, _)| split_words(name).any(|word| names.contains(&word)));
        let (unit_names, units_per_second) = unit.copied().unwrap_or((&[], 1.0));
        let (kind, increment) = if matches_words(name, &STEP_WORDS, &["time"]) {
            (StepColumnKind::Step, 1.0)
        } else if matches_words(name, &TIME_WORDS, unit_names)
            // A name such as `s` alone is too short to mean a time.
            || (name.len() > 2 || name == "ms") && matches_words(name, unit_names, &[])
        {
            (StepColumnKind::Time, (f64::from(period) * 1e7).round() / 1e7 * units_per_second)
        } else if matches_words(name, &COUNTER_WORDS, &[]) {
            (StepColumnKind::Counter, 1.0)
        } else {
            return None;
        };
        Some(Self { index, kind, increment })
    }
}

fn split_words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Whether `name` has one of `main_words`, and otherwise only `optional_words` and qualifiers.
fn matches_words(name: &str, main_words: &[&str], optional_words: &[&str]) -> bool {
    split_words(name).any(|word| main_words.contains(&word))
        && split_words(name).all(|word| {
            [main_words, optional_words, &QUALIFIER_WORDS].iter().any(|words| words.contains(&word))
        })
}

/// The columns that name a signal, in the steps of the first episode. A step takes `period` seconds.
pub fn read_setpoints(
    path: &Path,
    sensed: &Interface,
    max_steps: u32,
    period: f32,
) -> Result<IndexMap<String, Setpoint>> {
    let (mut reader, header) = open_trace(path, sensed)?;
    let mut columns: IndexMap<&str, usize> = IndexMap::new();
    for (index, name) in header.iter().map(String::as_str).enumerate() {
        if Signal::parse(name, sensed).is_ok() && columns.insert(name, index).is_some() {
            return Err(Error::Input(format!("the column `{name}` appears twice")));
        }
    }
    let names: Vec<&str> = columns.keys().copied().collect();
    tracing::info!("{}: the goal is in the columns {}", path.display(), names.join(", "));
    let other_columns = || (0..header.len()).filter(|&index| !names.contains(&header[index].as_str()));
    let episode_column = other_columns().find(|&index| matches_words(&header[index], &EPISODE_WORDS, &[]));
    let mut clocks: Vec<StepColumn> =
        other_columns().filter_map(|index| StepColumn::from_name(index, &header[index], period)).collect();
    let first_column = other_columns().find(|&index| index == usize::from(episode_column == Some(0)));
    clocks.extend(first_column.map(|index| StepColumn {
        index,
        kind: StepColumnKind::Unknown,
        increment: 1.0,
    }));
    clocks.sort_by_key(|clock| clock.kind);

    let (mut samples, mut clock) = (Vec::new(), None);
    visit_first_episode(&mut reader, episode_column, |row, line| {
        if row.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            return Err(Error::input("the row has more cells than the header"));
        }
        let read_cell = |index: usize| {
            let (name, cell) = (&header[index], row.get(index).unwrap_or_default());
            parse_number(cell).ok_or_else(|| {
                Error::Input(format!(
                    "`{name}` is `{}`, which is not a number",
                    check::truncate_middle(cell, 100)
                ))
            })
        };
        let values = columns.values().map(|&index| Ok(read_cell(index)? as f32)).collect::<Result<_>>()?;
        if samples.is_empty() {
            clock = clocks
                .iter()
                .copied()
                .find(|clock| clock.kind <= StepColumnKind::Time || read_cell(clock.index).is_ok());
        }
        let step = match clock {
            Some(StepColumn { index, kind: StepColumnKind::Unknown, .. }) => read_cell(index).ok(),
            Some(StepColumn { index, increment, .. }) => Some(read_cell(index)? / increment),
            None => None,
        };
        samples.push(TraceRow { line, step, values });
        check::in_range("the number of steps", samples.len(), 1..=max_steps as usize)
    })?;
    check::in_range("the number of steps", samples.len(), 1..=max_steps as usize)?;
    let clock =
        clock.filter(|clock| clock.kind != StepColumnKind::Unknown || has_increasing_integer_steps(&samples));
    if let Some(StepColumn { index, kind, increment }) = clock {
        sort_by_step(&mut samples, kind == StepColumnKind::Step).map_err(|(line, expected_step)| {
            Error::Input(format!(
                "line {line}: `{}` should be {} here. A goal needs exactly one row for each step of {period} s, \
                 from the first step. Add the missing rows, or remove the column to read each row as one step",
                header[index],
                (expected_step * increment * 1000.0).round() / 1000.0,
            ))
        })?;
    }
    let collect_column =
        |index: usize| Setpoint::from_values(samples.iter().map(|sample| sample.values[index]).collect());
    Ok(names.iter().enumerate().map(|(index, &name)| (name.to_owned(), collect_column(index))).collect())
}

fn has_increasing_integer_steps(samples: &[TraceRow]) -> bool {
    samples.iter().all(|sample| sample.step.is_some_and(|step| step.fract() == 0.0))
        && samples.is_sorted_by(|first, second| first.step < second.step)
}

fn parse_number(cell: &str) -> Option<f64> {
    cell.replace(',', ".").parse().ok().filter(|&value: &f64| (value as f32).is_finite())
}

/// Visits each row of the first row's episode, with its line. A blank `episode` repeats the one above it.
fn visit_first_episode(
    reader: &mut RowReader<impl Read>,
    episode_column: Option<usize>,
    mut visit: impl FnMut(&StringRecord, u64) -> Result<()>,
) -> Result<()> {
    let (mut row, mut first_episode) = (StringRecord::new(), None::<String>);
    let (mut is_first_episode, mut is_interleaved) = (true, false);
    while read_row(reader, &mut row)? {
        if reader.position().byte() > MAX_BYTES {
            // A long trace that is sorted by episode has no further rows of its first episode.
            if !is_first_episode && !is_interleaved {
                break;
            }
            return Err(files::build_size_limit_error("its first episode", MAX_BYTES));
        }
        if row.iter().all(str::is_empty) {
            continue;
        }
        let line = row.position().map_or(0, csv::Position::line);
        let episode = episode_column.and_then(|index| row.get(index)).unwrap_or_default();
        let first_episode = first_episode.get_or_insert_with(|| episode.to_owned());
        if !episode.is_empty() {
            if first_episode.is_empty() {
                return Err(Error::Input(format!(
                    "line {line}: the row has an `episode`, but the rows above it have none"
                )));
            }
            let is_same = episode == first_episode
                || parse_number(episode).is_some_and(|number| Some(number) == parse_number(first_episode));
            is_interleaved |= is_same && !is_first_episode;
            is_first_episode = is_same;
        }
        if is_first_episode {
            visit(&row, line).add_context(format_args!("line {line}"))?;
        }
    }
    Ok(())
}

/// Sorts samples that all have a step. Step numbers count from 0 or 1, whereas times may start anywhere
/// and jitter. The error is the line of the first gap or repetition, and the step expected there.
fn sort_by_step(samples: &mut [TraceRow], is_numbered: bool) -> Result<(), (u64, f64)> {
    let get_step = |sample: &TraceRow| sample.step.unwrap_or_default();
    samples.sort_by(|first, second| get_step(first).total_cmp(&get_step(second)));
    let first_step = get_step(&samples[0]);
    // A single row is a constant goal, whichever step it was taken from.
    let must_start_at_one = is_numbered && samples.len() > 1 && first_step != 0.0;
    let (first_step, tolerance) =
        (if must_start_at_one { 1.0 } else { first_step }, if is_numbered { 0.0 } else { 0.45 });
    for (index, sample) in samples.iter().enumerate() {
        let expected_step = first_step + index as f64;
        if (get_step(sample) - expected_step).abs() > tolerance {
            return Err((sample.line, expected_step));
        }
    }
    Ok(())
}

/// A spreadsheet's delimiter depends on its locale. Only the right delimiter gives a header that names a signal.
fn open_trace(path: &Path, sensed: &Interface) -> Result<(RowReader<impl Read>, Vec<String>)> {
    let mut decoding = DecodeReaderBytesBuilder::new();
    let mut text = decoding.encoding(Some(encoding_rs::UTF_8)).bom_override(true).build(files::open(path)?);
    // The start of the file is buffered, because a pipe cannot be read twice.
    let mut start = Vec::new();
    text.by_ref().take(MAX_LINE_BYTES).read_to_end(&mut start).map_err(Error::input)?;
    for delimiter in *b",;\t" {
        let mut names = StringRecord::new();
        read_row(&mut build_row_reader(&start[..], delimiter), &mut names)?;
        let header: Vec<String> = names.iter().map(str::to_lowercase).collect();
        if header.iter().any(|name| Signal::parse(name, sensed).is_ok()) {
            let mut reader = build_row_reader(Cursor::new(start).chain(text), delimiter);
            return read_row(&mut reader, &mut names).map(|_| (reader, header));
        }
    }
    Err(Error::Input(format!("its first line names no input, such as `{}`", sensed.inputs[0].name)))
}

fn build_row_reader<R: Read>(text: R, delimiter: u8) -> RowReader<R> {
    csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.take(0))
}

/// Returns false at the end of the file.
fn read_row(reader: &mut RowReader<impl Read>, row: &mut StringRecord) -> Result<bool> {
    reader.get_mut().set_limit(MAX_LINE_BYTES);
    let has_row = reader.read_record(row);
    if reader.get_ref().limit() == 0 {
        return Err(files::build_size_limit_error("a line", MAX_LINE_BYTES));
    }
    check::in_range("the number of columns", row.len(), 0..=MAX_COLUMNS)?;
    row.trim();
    has_row.map_err(Error::input)
}
