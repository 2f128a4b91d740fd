//! Reports of results, as text, JSON, HTML and SVG.

pub mod comparison;
pub mod explain;
pub mod export;
mod front;
pub mod json;

pub mod page;

pub mod plot;
pub mod recording;
pub mod robustness;
mod statistics;
pub mod table;
mod templates;
pub mod text;
mod trace;

use std::path::Path;

pub use trace::{TraceWriter, TracingEvaluator};

use crate::common::{Result, files};
use crate::evaluate::LocalEvaluator;
use crate::run::{FinishedRun, StoredRun};

/// The name of the HTML report in the directory of a run or a study.
pub const PAGE_FILE_NAME: &str = crate::run::REPORT_FILE;

#[derive(serde::Serialize)]
struct SvgFile {
    name: String,
    svg: String,
}

impl SvgFile {
    fn write(&self, directory: &Path) -> Result<()> {
        files::write_output(&directory.join(&self.name), &self.svg)
    }
}

/// Adds the result, the plots and the page to a finished run's directory. A file that already describes the champion is
/// kept, since the user may have edited it.
pub fn write_report(run: &FinishedRun, evaluator: &mut LocalEvaluator) -> Result<()> {
    let stored = StoredRun::read_with_plan(&run.run_directory, run.plan.clone())?;
    let is_missing = |name: &str| !run.run_directory.join(name).exists();
    if !stored.has_recorded_scores() {
        page::record_scores(&stored, &run.scores)?;
    }
    if let Some(front) = &run.front {
        for svg_file in front::draw_plots(front)?.iter().filter(|svg_file| is_missing(&svg_file.name)) {
            stored.write_file(&svg_file.name, &svg_file.svg)?;
        }
    }
    if is_missing(PAGE_FILE_NAME) { page::write_page(&stored, evaluator) } else { Ok(()) }
}

/// Prevents a spreadsheet from evaluating a user-defined `name` as a formula.
fn escape_for_spreadsheet(name: &str) -> String {
    if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{name}") } else { name.to_owned() }
}

/// Replaces control characters with spaces, because a terminal would interpret them and XML forbids them.
fn sanitize_text(text: &str) -> String {
    text.replace(
        |character: char| character.is_control() || ['\u{fffe}', '\u{ffff}'].contains(&character),
        " ",
    )
}
