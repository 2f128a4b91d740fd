//! The champion's paths through a few episodes, for RViz.

use std::path::PathBuf;

use r2r::Publisher;
use r2r::geometry_msgs::msg::Point;
use r2r::nav_msgs::msg::OccupancyGrid;
use r2r::std_msgs::msg::ColorRGBA;
use r2r::visualization_msgs::msg::{Marker, MarkerArray};

use crate::common::{Result, StopFlag};
use crate::controller::Controller;
use crate::episode::{Recording, Step};
use crate::evaluate::LocalEvaluator;
use crate::report::plot;
use crate::report::recording::ControllerTrial;
use crate::ros::markers::{self, BLUE, EpisodeDrawing, MAP_FRAME, build_marker, build_pose};
use crate::ros::node::{self, Node, qos};
use crate::ros::registry;
use crate::run::Plan;

/// Each episode has a separate world, so the episodes are drawn side by side in two rows.
const EPISODE_COUNT: u64 = 4;

pub struct PathPublisher {
    markers: Publisher<MarkerArray>,
    map: Publisher<OccupancyGrid>,
    has_published: bool,
    has_map: bool,
    plan: Plan,
    evaluator: LocalEvaluator,
}

impl PathPublisher {
    pub fn new(node: &Node, plan: &Plan) -> Result<Self> {
        Ok(Self {
            markers: node.create_publisher("markers", qos::latched(1))?,
            map: node.create_publisher("map", qos::latched(1))?,
            has_published: false,
            has_map: false,
            plan: plan.clone(),
            evaluator: LocalEvaluator::new(Some(1), PathBuf::new(), StopFlag::default())?,
        })
    }

    pub fn has_subscribers(&self) -> bool {
        node::count_subscribers(&self.markers) > 0
    }

    /// Without subscribers, only the first and the last champion are simulated and published.
    pub fn publish_paths(&mut self, controller: &Controller, is_last: bool) -> Result<()> {
        let setup = &self.plan.setup;
        if !setup.task().has_builtin_simulator()
            || (self.has_published && !self.has_subscribers() && !is_last)
        {
            return Ok(());
        }
        let (trial, mut tiles) =
            (ControllerTrial::new_builtin(controller, setup, self.plan.get_seed()), Vec::new());
        if !std::mem::replace(&mut self.has_published, true)
            && let Some(map) = registry::draw_map(setup, &trial.sample_conditions(0)?)
        {
            self.map.publish(&map)?;
            self.has_map = true;
        }
        for number in 0..EPISODE_COUNT {
            // Only one map is published, so all episodes use the world of that map.
            let number = if self.has_map { number * setup.count_worlds() } else { number };
            let recording = trial.record_episodes(&mut self.evaluator, number..number + 1)?.swap_remove(0);
            let drawing = registry::draw_episode(setup, &recording, &trial.sample_conditions(number)?);
            tiles.extend(drawing.map(|drawing| build_tile(drawing, &recording)));
        }
        if !self.has_map {
            arrange_tiles(&mut tiles);
        }
        Ok(self.markers.publish(&markers::build_replacement_array(tiles.into_iter().flatten()))?)
    }
}

/// One episode's surroundings, and its path in the colours of its states.
fn build_tile(drawing: EpisodeDrawing, recording: &Recording) -> Vec<Marker> {
    let EpisodeDrawing { surroundings: mut tile, path, path_width: width } = drawing;
    let get_color = |step: Step| {
        let [r, g, b] = plot::get_state_rgb(step.state).map(|channel| f32::from(channel) / 255.0);
        ColorRGBA { r, g, b, a: 1.0 }
    };

    let line = build_marker(
        "paths",
        MAP_FRAME,
        Marker::LINE_STRIP as i32,
        build_pose([0.0; 2], 0.0, 0.0),
        [width, 0.0, 0.0],
        BLUE,
    );
    tile.push(Marker { points: path, colors: recording.list_steps().map(get_color).collect(), ..line });
    tile
}

fn arrange_tiles(tiles: &mut [Vec<Marker>]) {
    let compute_spacing = |get_coordinate: fn(&Point) -> f64| {
        let origins = tiles.iter().flatten().map(|marker| &marker.pose.position);
        let coordinates = origins
            .chain(
                tiles
                    .iter()
                    .flatten()
                    .filter(|marker| marker.ns != "paths")
                    .flat_map(|marker| &marker.points),
            )
            .map(get_coordinate);
        let (low, high) = coordinates
            .fold((0.0_f64, 0.0_f64), |(low, high), coordinate| (low.min(coordinate), high.max(coordinate)));
        (1.15 * (high - low)).ceil().max(1.0)
    };
    let (width, depth) = (compute_spacing(|point| point.x), compute_spacing(|point| point.y));
    for (index, tile) in (0_u8..).zip(tiles) {
        for marker in tile {
            marker.pose.position.x += width * f64::from(index % 2);
            marker.pose.position.y += depth * f64::from(index / 2);
        }
    }
}
