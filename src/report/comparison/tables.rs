use serde::Serialize;

use super::{filter_by_test, list_tests};
use crate::common::to_name;
use crate::episode::Simulator;
use crate::report::statistics::{compute_mann_whitney_p, compute_margin, mean};
use crate::report::table::Table;
use crate::run::study::{Measurement, TRAINING_TEST, VariantResults};

/// A variant's results on one test, as means over its seeds. A margin is half the width of a 95% confidence interval.
#[derive(Serialize)]
pub struct SummaryRow {
    pub variant: String,
    pub test: String,
    pub simulator: Simulator,
    pub episodes: u64,
    pub runs: usize,
    pub fitness: f64,
    pub fitness_margin: Option<f64>,
    /// The p-value of the Mann-Whitney test of this variant's fitness against the first variant's.
    pub p: Option<f64>,
    /// `None` if the task defines no success.
    pub success_rate: Option<f64>,
    pub success_rate_margin: Option<f64>,
    pub states: f64,
    pub states_used: f64,
    pub main_state_share: f64,
    pub main_state_fitness: f64,
}

fn extract_column(runs: &[&Measurement], get_value: fn(&Measurement) -> f64) -> Vec<f64> {
    runs.iter().map(|run| get_value(run)).collect()
}

/// `None` if the task defines no success.
fn list_success_rates(runs: &[&Measurement]) -> Option<Vec<f64>> {
    runs.iter().map(|run| run.success_rate).collect()
}

pub fn build_summary_rows(variants: &[VariantResults]) -> Vec<SummaryRow> {
    let build_row = |test: &Measurement, (index, findings): (usize, &VariantResults)| {
        let runs = filter_by_test(findings, &test.test);
        let (fitness, success) = (extract_column(&runs, |run| run.fitness), list_success_rates(&runs));
        let baseline = extract_column(&filter_by_test(&variants[0], &test.test), |run| run.fitness);
        SummaryRow {
            variant: findings.variant.clone(),
            test: test.test.clone(),
            simulator: test.simulator,
            episodes: test.episodes,
            runs: runs.len(),
            fitness: mean(&fitness),
            fitness_margin: compute_margin(&fitness),
            p: compute_mann_whitney_p(&baseline, &fitness).filter(|_| index > 0),
            success_rate: success.as_deref().map(mean),
            success_rate_margin: success.as_deref().and_then(compute_margin),
            states: mean(&extract_column(&runs, |run| run.states as f64)),
            states_used: mean(&extract_column(&runs, |run| run.states_used as f64)),
            main_state_share: mean(&extract_column(&runs, |run| run.main_state_share)),
            main_state_fitness: mean(&extract_column(&runs, |run| run.main_state_fitness)),
        }
    };
    list_tests(variants)
        .flat_map(|test| variants.iter().enumerate().map(move |variant| build_row(test, variant)))
        .collect()
}

pub fn describe_method(variants: &[VariantResults]) -> String {
    format!(
        "Means over {} seeds, with 95% confidence intervals. p is the Mann-Whitney test of fitness against the first variant.",
        variants[0].stats.len(),
    )
}

/// A table for each test, followed by the tables on state switching.
pub fn build_tables(variants: &[VariantResults]) -> Vec<Table> {
    let success = variants[0].measurements[0].success_rate.map(|_| "success %");
    let state_columns = ["states", "used", "% in main state", "its fitness alone"];
    let header: Vec<&str> =
        ["variant", "fitness", "p"].into_iter().chain(success).chain(state_columns).collect();
    let build_test_table = |rows: &[SummaryRow]| {
        let SummaryRow { test, simulator, episodes, .. } = &rows[0];
        let title = format!("{test} ({}, {episodes} episodes)", to_name(simulator));
        Table::new(title, &header, rows.iter().map(format_cells).collect())
    };
    build_summary_rows(variants)
        .chunks(variants.len())
        .map(build_test_table)
        .chain(variants.iter().filter_map(|findings| build_switching_table(variants, findings)))
        .collect()
}

fn format_cells(row: &SummaryRow) -> Vec<String> {
    let format_interval = |mean: f64, margin: Option<f64>, factor: f64, digits: usize| {
        let margin = margin.map(|margin| format!(" ± {:.digits$}", factor * margin));
        format!("{:.digits$}{}", factor * mean, margin.unwrap_or_default())
    };
    let scores = [
        row.variant.clone(),
        format_interval(row.fitness, row.fitness_margin, 1.0, 2),
        row.p.map(|p| format!("{p:.4}")).unwrap_or_default(),
    ];
    let success = row.success_rate.map(|rate| format_interval(rate, row.success_rate_margin, 100.0, 1));
    let states = [
        format!("{:.1}", row.states),
        format!("{:.1}", row.states_used),
        format!("{:.1}", 100.0 * row.main_state_share),
        format!("{:.2}", row.main_state_fitness),
    ];
    scores.into_iter().chain(success).chain(states).collect()
}

/// Compares the champions that switch state in their training worlds with the champions that do not. Returns `None`
/// unless the variant has both kinds.
fn build_switching_table(variants: &[VariantResults], findings: &VariantResults) -> Option<Table> {
    let switching_seeds: Vec<u64> = filter_by_test(findings, TRAINING_TEST)
        .iter()
        .filter(|run| run.states_used > 1)
        .map(|run| run.seed)
        .collect();
    if switching_seeds.is_empty() || switching_seeds.len() == findings.stats.len() {
        return None;
    }
    let build_row = |test: &Measurement| {
        let (switching_runs, other_runs): (Vec<_>, Vec<_>) = filter_by_test(findings, &test.test)
            .into_iter()
            .partition(|run| switching_seeds.contains(&run.seed));
        let format_cell = |runs: &[&Measurement]| {
            let success = list_success_rates(runs).map(|rates| format!(" ({:.1}%)", 100.0 * mean(&rates)));
            format!("{:.2}{}", mean(&extract_column(runs, |run| run.fitness)), success.unwrap_or_default())
        };
        vec![test.test.clone(), format_cell(&switching_runs), format_cell(&other_runs)]
    };
    let title = format!(
        "{}: {} of {} champions switch state",
        findings.variant,
        switching_seeds.len(),
        findings.stats.len()
    );
    let quantity = findings.measurements[0].success_rate.map_or("fitness", |_| "fitness (success)");
    Some(Table::new(
        title,
        &[quantity, "switching", "not switching"],
        list_tests(variants).map(build_row).collect(),
    ))
}
