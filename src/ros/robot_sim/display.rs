//! The scene, the robot and its controller's state, for RViz.

use r2r::Publisher;
use r2r::nav_msgs::msg::OccupancyGrid;
use r2r::visualization_msgs::msg::{Marker, MarkerArray};

use crate::common::Result;
use crate::ros::markers::{self, BASE_FRAME, BLUE, build_marker, build_pose};
use crate::ros::msg;
use crate::ros::node::{Node, Receiver, qos};

pub struct SceneDisplay {
    markers: Publisher<MarkerArray>,
    map: Publisher<OccupancyGrid>,
    states: Receiver<msg::ControllerState>,
    /// Always published in full, because only the last message is latched.
    scene: Vec<Marker>,
    state: String,
}

impl SceneDisplay {
    pub fn new(node: &Node) -> Result<Self> {
        Ok(Self {
            markers: node.create_publisher("markers", qos::latched(1))?,
            map: node.create_publisher("map", qos::latched(1))?,
            states: node.subscribe("controller/state", qos::sensor_data())?,
            scene: Vec::new(),
            state: String::new(),
        })
    }

    pub fn show_map(&self, map: &OccupancyGrid) -> Result<()> {
        Ok(self.map.publish(map)?)
    }

    pub fn show_scene(&mut self, scene: Vec<Marker>) -> Result<()> {
        self.scene = scene;
        self.publish_markers()
    }

    /// Call this after every spin.
    pub fn show_state(&mut self) -> Result<()> {
        let Some(step) = self.states.drain().last().filter(|step| step.state != self.state) else {
            return Ok(());
        };
        self.state = step.state;
        self.publish_markers()
    }

    fn publish_markers(&self) -> Result<()> {
        let label = build_marker(
            "state",
            BASE_FRAME,
            Marker::TEXT_VIEW_FACING as i32,
            build_pose([0.0; 2], 0.4, 0.0),
            [0.15; 3],
            BLUE,
        );
        let label = (!self.state.is_empty()).then(|| Marker { text: self.state.clone(), ..label });
        Ok(self
            .markers
            .publish(&markers::build_replacement_array(self.scene.iter().cloned().chain(label)))?)
    }
}
