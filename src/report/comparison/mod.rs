//! A study's results: tables, CSV files and plots.

mod plots;
mod tables;
mod timeline;

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;
pub use tables::{SummaryRow, build_summary_rows};

use super::table::Table;
use super::{PAGE_FILE_NAME, SvgFile, escape_for_spreadsheet, templates};
use crate::common::files::{self, map_write_error};
use crate::common::{Result, VERSION};
use crate::evaluate::LocalEvaluator;
use crate::run::study::{Measurement, StudyRunner, VariantResults};

/// The file name prefixes of the plots for each variant or test. The variant's or test's number follows the prefix.
const NUMBERED_PLOT_PREFIXES: [&str; 3] = ["state-shares-", "main-state-alone-", "timeline-"];

/// A variant's measurements on one test, one for each seed.
fn filter_by_test<'a>(findings: &'a VariantResults, test: &str) -> Vec<&'a Measurement> {
    findings.measurements.iter().filter(|measurement| measurement.test == test).collect()
}

/// One measurement for each test, which gives the test's name, simulator and episode count.
fn list_tests(variants: &[VariantResults]) -> impl Iterator<Item = &Measurement> {
    let first = &variants[0].measurements;
    first.iter().take_while(|measurement| measurement.seed == first[0].seed)
}

/// Writes `results.md`, the page, the CSV files and the plots into a study's directory. Returns the Markdown.
pub fn write_report(
    study: &StudyRunner,
    variants: &[VariantResults],
    evaluator: &mut LocalEvaluator,
) -> Result<String> {
    let (directory, plots) = (study.path(), plots::draw_plots(variants)?);
    let (timelines, phase_table) = timeline::draw_timelines(variants, evaluator)?;
    let tables: Vec<Table> = tables::build_tables(variants)
        .into_iter()
        .chain(Some(phase_table).filter(|table| !table.rows.is_empty()))
        .collect();
    let markdown = format!(
        "{}\n{}",
        tables::describe_method(variants),
        tables.iter().map(Table::to_markdown).collect::<String>()
    );
    files::write_output(&directory.join("results.md"), &markdown)?;
    plots.iter().chain(&timelines).try_for_each(|svg_file| svg_file.write(directory))?;
    remove_stale_plots(directory, &plots.iter().chain(&timelines).collect::<Vec<_>>())?;
    write_csv_files(directory, variants)?;

    let build_link = |(seed, champion): &(u64, PathBuf)| {
        let page = champion.strip_prefix(directory).unwrap_or(champion).with_file_name(PAGE_FILE_NAME);
        json!({"seed": seed, "page": page.to_string_lossy()})
    };
    let serialize_runs = |findings: &VariantResults| {
        let links: Vec<_> = findings.champions.iter().map(build_link).collect();
        json!({"variant": findings.variant, "links": links})
    };
    let context = json!({
        "title": study.name(), "version": VERSION, "method": tables::describe_method(variants), "tables": tables,
        "plots": plots, "timelines": timelines, "runs": variants.iter().map(serialize_runs).collect::<Vec<_>>(),
    });
    files::write_output(&directory.join(PAGE_FILE_NAME), &templates::render_template("study.html", &context)?)
        .map(|()| markdown)
}

/// Removes the numbered plots of variants and tests that the study no longer has.
fn remove_stale_plots(directory: &Path, current: &[&SvgFile]) -> Result<()> {
    for entry in directory.read_dir().map_err(map_write_error(directory))?.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let number = NUMBERED_PLOT_PREFIXES
            .iter()
            .find_map(|prefix| Some(name.strip_prefix(prefix)?.split_once('-')?.0));
        let is_plot = name.ends_with(".svg") && number.is_some_and(|number| number.parse::<u32>().is_ok());
        if is_plot && current.iter().all(|svg_file| svg_file.name != name) {
            std::fs::remove_file(entry.path()).map_err(map_write_error(&entry.path()))?;
        }
    }
    Ok(())
}

fn write_csv_files(directory: &Path, variants: &[VariantResults]) -> Result<()> {
    #[derive(Serialize)]
    struct Variant {
        variant: String,
    }
    #[derive(Serialize)]
    struct RunNumber {
        run: usize,
    }
    let build_variant =
        |findings: &VariantResults| Variant { variant: escape_for_spreadsheet(&findings.variant) };
    let champions = variants.iter().flat_map(|findings| {
        findings.measurements.iter().map(|measurement| {
            (
                build_variant(findings),
                Measurement { test: escape_for_spreadsheet(&measurement.test), ..measurement.clone() },
            )
        })
    });
    write_csv(&directory.join("champions.csv"), champions)?;
    let generations = variants.iter().flat_map(|findings| {
        let runs = findings.stats.iter().enumerate();
        runs.flat_map(move |(run, rows)| {
            rows.iter().map(move |row| (build_variant(findings), RunNumber { run }, row))
        })
    });
    write_csv(&directory.join("generations.csv"), generations)?;
    let curves = variants.iter().flat_map(|findings| {
        let runs = findings.curves.iter().enumerate();
        runs.flat_map(move |(run, points)| {
            points.iter().map(move |point| (build_variant(findings), RunNumber { run }, point))
        })
    });
    write_csv(&directory.join("curves.csv"), curves)?;
    let escape_row = |row: SummaryRow| SummaryRow {
        variant: escape_for_spreadsheet(&row.variant),
        test: escape_for_spreadsheet(&row.test),
        ..row
    };
    write_csv(&directory.join("summary.csv"), build_summary_rows(variants).into_iter().map(escape_row))
}

fn write_csv(path: &Path, mut rows: impl Iterator<Item = impl Serialize>) -> Result<()> {
    files::write_output_with(path, |file| {
        let mut writer = csv::Writer::from_writer(file);
        rows.try_for_each(|row| writer.serialize(row))
            .map_err(Into::into)
            .and_then(|()| writer.flush())
            .map_err(map_write_error(path))
    })
}
