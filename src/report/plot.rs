//! Charts, as SVG.

use std::ops::Range;

use plotters::prelude::*;

use super::sanitize_text;
use crate::common::{Error, Result};

const MAX_POINTS: usize = 300;

/// The Okabe-Ito palette, whose colours are distinguishable for colour-blind readers.
pub const COLORS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(213, 94, 0),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];

pub struct Plot<'a> {
    pub title: String,
    pub axes: [&'a str; 2],
    pub series: Vec<(&'a str, Vec<(f64, f64)>)>,
    pub style: Style,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Lines,
    Points,
    /// A scatter plot with the line x = y.
    Parity,
}

impl Plot<'_> {
    pub fn render_svg(&self) -> Result<String> {
        self.try_render_svg().map_err(Error::failed)
    }

    fn try_render_svg(&self) -> Result<String, Box<dyn std::error::Error>> {
        let points = || self.series.iter().flat_map(|(_, points)| points);
        let (x, y) = (
            compute_axis_range(points().map(|point| point.0)),
            compute_axis_range(points().map(|point| point.1)),
        );
        let mut svg = String::new();
        let area = SVGBackend::with_string(&mut svg, (680, 400)).into_drawing_area();
        area.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&area)
            .caption(sanitize_text(&self.title), ("sans-serif", 20))
            .margin(12)
            .x_label_area_size(45)
            .y_label_area_size(65)
            .build_cartesian_2d(x.clone(), y.clone())?;
        chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .label_style(("sans-serif", 15))
            .x_label_formatter(&|value| format!("{}", (value * 1e4).round() / 1e4))
            .bold_line_style(BLACK.mix(0.08))
            .x_desc(self.axes[0])
            .y_desc(self.axes[1])
            .draw()?;
        let diagonal = [x.start.max(y.start), x.end.min(y.end)];
        if self.style == Style::Parity && diagonal[0] < diagonal[1] {
            chart.draw_series(LineSeries::new(diagonal.map(|value| (value, value)), BLACK.mix(0.4)))?;
        }
        for ((label, points), color) in self.series.iter().zip(COLORS.into_iter().cycle()) {
            let annotation = if self.style != Style::Lines {
                chart.draw_series(points.iter().map(|&point| Circle::new(point, 4, color.filled())))?
            } else {
                chart.draw_series(LineSeries::new(downsample_points(points), color.stroke_width(2)))?
            };
            annotation
                .label(sanitize_text(label))
                .legend(move |(x, y)| Circle::new((x + 10, y), 5, color.filled()));
        }
        // The legend avoids the data: a single state is seldom much better than the whole machine.
        let legend_position = if self.style == Style::Parity {
            SeriesLabelPosition::UpperLeft
        } else {
            SeriesLabelPosition::LowerRight
        };
        let mut legend = chart.configure_series_labels();
        legend
            .position(legend_position)
            .label_font(("sans-serif", 15))
            .background_style(WHITE.mix(0.85))
            .draw()?;
        area.present()?;
        drop((chart, area));
        Ok(svg)
    }
}

/// Averages consecutive points, so that a long run's curve has at most [`MAX_POINTS`] points.
fn downsample_points(points: &[(f64, f64)]) -> impl Iterator<Item = (f64, f64)> {
    let mean = |chunk: &[(f64, f64)]| {
        let (x, y) = chunk.iter().fold((0.0, 0.0), |sum, point| (sum.0 + point.0, sum.1 + point.1));
        (x / chunk.len() as f64, y / chunk.len() as f64)
    };
    points.chunks(points.len().div_ceil(MAX_POINTS).max(1)).map(mean).filter(|point| point.1.is_finite())
}

/// The range of the finite `values` plus a margin, which also prevents an empty range.
fn compute_axis_range(values: impl Iterator<Item = f64>) -> Range<f64> {
    let values = values.filter(|value| value.is_finite());
    let (low, high) = values
        .fold(None, |span: Option<(f64, f64)>, value| {
            Some(span.map_or((value, value), |(low, high)| (low.min(value), high.max(value))))
        })
        .unwrap_or((0.0, 1.0));
    let margin = (0.03 * (high - low)).max(0.01);
    low - margin..high + margin
}

pub fn get_state_rgb(state: usize) -> [u8; 3] {
    COLORS[state % COLORS.len()].rgb().into()
}

/// A state's colour in CSS hexadecimal notation.
pub fn get_state_color(state: usize) -> String {
    let [red, green, blue] = get_state_rgb(state);
    format!("#{red:02x}{green:02x}{blue:02x}")
}
