//! Timelines that show which state or network of each champion is active in each step.

use std::path::{Path, PathBuf};

use plotters::prelude::*;

use crate::common::{Error, Result, files};
use crate::evaluate::LocalEvaluator;
use crate::evolve::rank_scores;
use crate::report::plot::COLORS;
use crate::report::recording::ControllerTrial;
use crate::report::table::Table;
use crate::report::{SvgFile, sanitize_text};
use crate::run::study::{VariantResults, get_test_seed};
use crate::run::{ControllerFile, SetupOverrides};

const EPISODE_COUNT: u64 = 32;
const MAX_SEEDS: usize = 20;

struct Timeline {
    seed: u64,
    state_names: Vec<String>,
    /// The active state in each step of the first episode.
    states: Vec<usize>,
    phases: Vec<usize>,
    phase_names: &'static [&'static str],
    /// The number of steps by phase and by active state, summed over all episodes.
    step_counts: Vec<Vec<f64>>,
}

/// Returns a timeline for each variant, and a table of the active states in each phase. The table is empty if the task
/// has no phases.
pub fn draw_timelines(
    variants: &[VariantResults],
    evaluator: &mut LocalEvaluator,
) -> Result<(Vec<SvgFile>, Table)> {
    let (mut svg_files, mut rows, mut phase_names) = (Vec::new(), Vec::new(), &[][..]);
    for (number, findings) in (1..).zip(variants) {
        let record_timeline =
            |(seed, champion): &(u64, PathBuf)| Timeline::record_champion(*seed, champion, evaluator);
        let timelines =
            findings.champions.iter().take(MAX_SEEDS).map(record_timeline).collect::<Result<Vec<_>>>()?;
        svg_files.push(SvgFile {
            name: format!("timeline-{number}-{}.svg", files::sanitize_file_name(&findings.variant)),
            svg: draw_variant(&findings.variant, &timelines).map_err(Error::failed)?,
        });
        for timeline in timelines.iter().filter(|timeline| !timeline.phases.is_empty()) {
            phase_names = timeline.phase_names;
            let main_states = timeline.step_counts.iter().map(|counts| timeline.format_main_states(counts));
            rows.push(
                [findings.variant.clone(), timeline.seed.to_string()]
                    .into_iter()
                    .chain(main_states)
                    .collect(),
            );
        }
    }
    let title = format!("Who drives in each phase ({EPISODE_COUNT} builtin episodes)");
    Ok((svg_files, Table::new(title, &[&["variant", "seed"][..], phase_names].concat(), rows)))
}

impl Timeline {
    fn record_champion(seed: u64, champion: &Path, evaluator: &mut LocalEvaluator) -> Result<Self> {
        let (controller, setup) =
            ControllerFile::open(&champion.to_string_lossy(), &SetupOverrides::default())?;
        let phase_names = setup.environment().list_phase_names();
        let mut timeline = Self {
            seed,
            phase_names,
            state_names: controller.list_state_names().into_iter().map(str::to_owned).collect(),
            states: Vec::new(),
            phases: Vec::new(),
            step_counts: vec![vec![0.0; controller.count_states()]; phase_names.len()],
        };
        let episode_count = if phase_names.is_empty() { 1 } else { EPISODE_COUNT };
        let trial = ControllerTrial::new_builtin(&controller, &setup, get_test_seed());
        trial.stream_recordings(evaluator, episode_count, |recording, weight| {
            let phases = setup.environment().label_phases(recording);
            for (step, &phase) in recording.list_steps().zip(&phases) {
                timeline.step_counts[phase][step.state] += weight;
            }
            if timeline.states.is_empty() {
                (timeline.states, timeline.phases) =
                    (recording.list_steps().map(|step| step.state).collect(), phases);
            }
            Ok(())
        })?;
        Ok(timeline)
    }

    /// Lists the states that are active in at least 20% of the steps.
    fn format_main_states(&self, step_counts: &[f64]) -> String {
        let get_share = |state: usize| step_counts[state] / step_counts.iter().sum::<f64>();
        let format_state =
            |state: usize| format!("{} {:.0}%", self.state_names[state], 100.0 * get_share(state));
        rank_scores(step_counts)
            .into_iter()
            .filter(|&state| get_share(state) >= 0.2)
            .map(format_state)
            .collect::<Vec<_>>()
            .join(", ")
    }
}

fn draw_variant(variant: &str, timelines: &[Timeline]) -> Result<String, Box<dyn std::error::Error>> {
    let step_count = timelines.iter().map(|timeline| timeline.states.len()).max().unwrap_or(1);
    let mut svg = String::new();
    let area =
        SVGBackend::with_string(&mut svg, (1000, 110 + 48 * timelines.len() as u32)).into_drawing_area();
    area.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&area)
        .caption(
            sanitize_text(&format!("{variant}: who drives in one episode, for each seed")),
            ("sans-serif", 20),
        )
        .margin(12)
        .margin_left(80)
        .margin_right(130)
        .x_label_area_size(45)
        .build_cartesian_2d(0..step_count, timelines.len() as f64..0.0)?;
    chart.configure_mesh().disable_mesh().label_style(("sans-serif", 15)).x_desc("control step").draw()?;
    let build_label = |text: String, position, offset| {
        EmptyElement::at(position) + Text::new(sanitize_text(&text), offset, ("sans-serif", 14))
    };
    let get_color = |state: usize| COLORS[state % COLORS.len()].filled();
    for (row, timeline) in (0..).map(f64::from).zip(timelines) {
        chart.draw_series([build_label(format!("seed {}", timeline.seed), (0, row + 0.5), (-70, 0))])?;
        let build_bar =
            |(state, start, end)| Rectangle::new([(start, row + 0.4), (end, row + 0.85)], get_color(state));
        chart.draw_series(list_segments(&timeline.states).map(build_bar))?;
        for (phase, start, end) in list_segments(&timeline.phases) {
            chart.draw_series([PathElement::new([(start, row + 0.05), (start, row + 0.85)], BLACK)])?;
            let has_room = 200 * (end - start) >= timeline.phase_names[phase].len() * 2 * step_count;
            chart.draw_series(
                has_room.then(|| {
                    build_label(timeline.phase_names[phase].to_owned(), (start, row + 0.08), (3, 0))
                }),
            )?;
        }
    }
    let names = timelines.iter().map(|timeline| &timeline.state_names).max_by_key(|names| names.len());
    for (state, name) in names.into_iter().flatten().enumerate() {
        let top = 50 + 20 * state as i32;
        area.draw(&Rectangle::new([(880, top), (892, top + 12)], get_color(state)))?;
        area.draw(&Text::new(sanitize_text(name), (898, top), ("sans-serif", 14)))?;
    }
    area.present()?;
    drop((chart, area));
    Ok(svg)
}

/// Each run of equal values, as the value, the start index and the exclusive end index.
fn list_segments(values: &[usize]) -> impl Iterator<Item = (usize, usize, usize)> {
    values.chunk_by(PartialEq::eq).scan(0, |end, segment| {
        *end += segment.len();
        Some((segment[0], *end - segment.len(), *end))
    })
}
