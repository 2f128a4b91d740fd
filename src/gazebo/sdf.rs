//! The SDF documents that hold a domain's models.

#[derive(Clone, Copy, PartialEq)]
pub struct Physics {
    pub time_step: f32,
    pub collision_detector: &'static str,
}

/// A world with only the physics system, to which models are added later. A window also needs the scene
/// broadcaster and a light.
pub fn format_empty_world(physics: Physics, has_window: bool) -> String {
    let systems = r#"
    <gz:policies><include_server_config_plugins>false</include_server_config_plugins></gz:policies>
    <plugin filename="gz-sim-physics-system" name="gz::sim::systems::Physics">
      <include_entity_names>false</include_entity_names>
    </plugin>"#;
    let window_elements = r#"
    <plugin filename="gz-sim-scene-broadcaster-system" name="gz::sim::systems::SceneBroadcaster"/>
    <light name="sun" type="directional"><direction>-0.3 0.2 -1</direction></light>"#;
    format_world(physics, &format!("{systems}{}", if has_window { window_elements } else { "" }))
}

pub fn format_document(contents: &str) -> String {
    format!("<?xml version=\"1.0\"?>\n<sdf version=\"1.9\" xmlns:gz=\"urn:gazebo\">{contents}\n</sdf>\n")
}

pub fn format_world(
    Physics { time_step: step, collision_detector: detector }: Physics,
    contents: &str,
) -> String {
    format_document(&format!(
        r#"
  <world name="esmac">
    <physics name="lockstep" type="dart">
      <max_step_size>{step}</max_step_size>
      <dart><collision_detector>{detector}</collision_detector></dart>
    </physics>{contents}
  </world>"#
    ))
}
