//! The plot of a Pareto front.

use super::SvgFile;
use super::plot::{Plot, Style};
use crate::common::{Result, to_name};
use crate::run::ParetoFront;

/// `front.svg` plots the first two objectives. `front-N.svg` plots the first objective against objective N.
pub fn draw_plots(
    ParetoFront { objectives, simulator, episode_count: episodes, members }: &ParetoFront,
) -> Result<Vec<SvgFile>> {
    let mut svg_files = Vec::new();
    for objective_index in 1..objectives.len() {
        let points =
            members.iter().map(|member| (member.values[0], member.values[objective_index])).collect();
        let plot = Plot {
            title: format!("The Pareto front, on {episodes} {} episodes", to_name(simulator)),
            axes: [&objectives[0], &objectives[objective_index]],
            series: vec![("controllers in front/", points)],
            style: Style::Points,
        };
        let name = if objective_index == 1 {
            "front.svg".to_owned()
        } else {
            format!("front-{}.svg", objective_index + 1)
        };
        svg_files.push(SvgFile { name, svg: plot.render_svg()? });
    }
    Ok(svg_files)
}
