//! A study's plots. In each, every variant's line shows the same quantity.

use super::{filter_by_test, list_tests};
use crate::common::{Result, files};
use crate::report::SvgFile;
use crate::report::plot::{Plot, Style};
use crate::run::Stats;
use crate::run::study::{CurvePoint, VariantResults};

/// The source of a line's values.
#[derive(Clone, Copy)]
enum Column {
    /// The whole population, on its training episodes.
    Population(fn(&Stats) -> f32),
    /// The controller that a run has chosen so far, on the test episodes. The second function is the population's
    /// counterpart, for a study whose runs did not all record their leaders.
    Best(fn(&CurvePoint) -> f64, fn(&Stats) -> f32),
}

const MAIN_STATE_SHARE: Column =
    Column::Best(|point| point.main_state_share, |row| row.best_main_state_share);

/// The file name, title and column of each plot that has a line for each variant.
const CURVES: [(&str, &str, Column); 5] = [
    (
        "fitness",
        "Fitness of the best controller, on the test episodes",
        Column::Best(|point| point.fitness, |row| row.mean_fitness),
    ),
    (
        "states-used-by-best",
        "States that the best controller used",
        Column::Best(|point| point.states_used as f64, |row| row.best_states_used as f32),
    ),
    (
        "states-used-by-all",
        "States that a controller used, on average",
        Column::Population(|row| row.mean_states_used),
    ),
    ("main-state-of-best", "The best controller's share of time in its main state", MAIN_STATE_SHARE),
    (
        "main-state-of-all",
        "A controller's share of time in its main state, on average",
        Column::Population(|row| row.mean_main_state_share),
    ),
];

const STATE_SHARES: [(&str, Column); 3] = [
    ("most used state", MAIN_STATE_SHARE),
    ("second", Column::Best(|point| point.second_state_share, |row| row.best_second_state_share)),
    ("third", Column::Best(|point| point.third_state_share, |row| row.best_third_state_share)),
];

/// The mean of `column` over a variant's seeds, by generation.
fn compute_means(findings: &VariantResults, column: Column, has_curves: bool) -> Vec<(u64, f64)> {
    let runs: Vec<Vec<(u64, f64)>> = match column {
        Column::Best(get_value, _) if has_curves => {
            let read = |point: &CurvePoint| (point.generation, get_value(point));
            findings.curves.iter().map(|curve| curve.iter().map(read).collect()).collect()
        }
        Column::Best(_, get_value) | Column::Population(get_value) => {
            let read = |row: &Stats| (row.generation, f64::from(get_value(row)));
            findings.stats.iter().map(|rows| rows.iter().map(read).collect()).collect()
        }
    };
    let compute_mean = |&(generation, _): &(u64, f64)| {
        let find_value =
            |run: &Vec<(u64, f64)>| Some(run[run.binary_search_by_key(&generation, |point| point.0).ok()?].1);
        Some((generation, runs.iter().map(find_value).sum::<Option<f64>>()? / runs.len() as f64))
    };
    runs[0].iter().filter_map(compute_mean).collect()
}

pub fn draw_plots(variants: &[VariantResults]) -> Result<Vec<SvgFile>> {
    let mut svg_files = Vec::new();
    let mut add_plot = |name: &str, plot: Plot| {
        plot.render_svg().map(|svg| svg_files.push(SvgFile { name: format!("{name}.svg"), svg }))
    };
    let has_curves = variants.iter().flat_map(|findings| &findings.curves).all(|curve| !curve.is_empty());
    // Variants share a budget of episodes, which they may spend on different numbers of generations.
    let is_by_generation =
        variants.iter().all(|findings| findings.stats[0].len() == variants[0].stats[0].len());
    let build_line = |findings: &VariantResults, column| {
        let scale = if is_by_generation { 1.0 } else { 100.0 / findings.stats[0].len() as f64 };
        let means = compute_means(findings, column, has_curves).into_iter();
        means.map(|(generation, mean)| (scale * generation as f64, mean)).collect()
    };
    let axes =
        [if is_by_generation { "generation" } else { "% of the training episodes" }, "mean over the seeds"];
    let build_plot = |title, series| Plot { title, axes, series, style: Style::Lines };
    for (name, title, column) in CURVES {
        let series = variants
            .iter()
            .map(|findings| (findings.variant.as_str(), build_line(findings, column)))
            .collect();
        let title = if name == "fitness" && !has_curves {
            "Mean fitness of the population, in training"
        } else {
            title
        };
        add_plot(name, build_plot(title.to_owned(), series))?;
    }
    for (number, findings) in (1..).zip(variants) {
        let series = STATE_SHARES.map(|(label, column)| (label, build_line(findings, column))).into();
        let title = format!("{}: the best controller's share of time in each state", findings.variant);
        add_plot(
            &format!("state-shares-{number}-{}", files::sanitize_file_name(&findings.variant)),
            build_plot(title, series),
        )?;
    }
    for (number, test) in (1..).zip(list_tests(variants)) {
        let list_points = |findings| {
            filter_by_test(findings, &test.test)
                .iter()
                .map(|run| (run.fitness, run.main_state_fitness))
                .collect()
        };
        let plot = Plot {
            title: format!("{}: each champion against its most used state", test.test),
            axes: ["fitness of the champion", "fitness of that state alone"],
            series: variants
                .iter()
                .map(|findings| (findings.variant.as_str(), list_points(findings)))
                .collect(),
            style: Style::Parity,
        };
        add_plot(&format!("main-state-alone-{number}-{}", files::sanitize_file_name(&test.test)), plot)?;
    }
    Ok(svg_files)
}
