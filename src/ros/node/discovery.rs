//! Configures which hosts can reach a node. The middleware reads these settings only from the environment.

use std::env;

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::arguments::copy_string;
use crate::common::{Error, Result, files};

const PROFILE_TEMPLATE: &str = include_str!("../../../config/dds/profile.xml");
const DISCOVERY_RANGE: &str = "ROS_AUTOMATIC_DISCOVERY_RANGE";
const LOCALHOST_ONLY: &str = "ROS_LOCALHOST_ONLY";
const BUILTIN_TRANSPORTS: &str = "FASTDDS_BUILTIN_TRANSPORTS";
const FAST_DDS_2_PROFILE: &str = "FASTRTPS_DEFAULT_PROFILES_FILE";
const FAST_DDS_3_PROFILE: &str = "FASTDDS_DEFAULT_PROFILES_FILE";
/// Each of these connects a node to other hosts, whatever its discovery range.
const PEER_VARIABLES: [&str; 3] = ["ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS2_EASY_MODE"];
const PROFILE_VARIABLES: [&str; 3] = [FAST_DDS_2_PROFILE, FAST_DDS_3_PROFILE, "CYCLONEDDS_URI"];

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Discovery {
    Localhost,
    Subnet,
    /// Keeps the environment's settings, as the robot's other nodes do.
    Inherit,
}

/// Must be called before the process has a second thread. Keep the returned file until the node is created.
pub fn configure(discovery: Discovery) -> Result<Option<NamedTempFile>> {
    // SAFETY: the identifier is a static C string, or null if no middleware could be loaded.
    let middleware =
        unsafe { r2r_rcl::rmw_get_implementation_identifier().as_ref().map(|text| copy_string(text)) };
    let middleware = middleware.unwrap_or_default();
    let is_fast_dds = middleware.starts_with("rmw_fastrtps");
    match discovery {
        Discovery::Localhost => {
            let distribution = get_variable("ROS_DISTRO");
            if !(is_fast_dds || middleware == "rmw_cyclonedds_cpp") || distribution == "humble" {
                return Err(Error::Input(format!(
                    "`discovery` is `localhost`, which `{middleware}` on ROS 2 {distribution} cannot enforce. \
                     Use rmw_fastrtps_cpp on Jazzy or later, or set `discovery:=subnet` to accept other hosts"
                )));
            }
            PEER_VARIABLES.into_iter().chain(PROFILE_VARIABLES).for_each(|name| set_variable(name, None));
            set_variable("SKIP_DEFAULT_XML_FILE", Some("1"));
            set_variable(DISCOVERY_RANGE, Some("LOCALHOST"));
        }
        Discovery::Subnet if get_variable(DISCOVERY_RANGE) != "SYSTEM_DEFAULT" => {
            set_variable(DISCOVERY_RANGE, Some("SUBNET"))
        }
        Discovery::Subnet | Discovery::Inherit => {}
    }
    if is_fast_dds { configure_fast_dds() } else { Ok(None) }
}

/// Avoids shared memory: a process that is killed or suspended can leave a segment unusable for the others.
fn configure_fast_dds() -> Result<Option<NamedTempFile>> {
    let is_set = |name: &&str| !get_variable(name).is_empty();
    if !is_set(&BUILTIN_TRANSPORTS) {
        set_variable(BUILTIN_TRANSPORTS, Some("UDPv4"));
    }
    if [FAST_DDS_2_PROFILE, FAST_DDS_3_PROFILE].iter().any(is_set) {
        return Ok(None);
    }
    let is_loopback = (get_variable(DISCOVERY_RANGE) == "LOCALHOST" || get_variable(LOCALHOST_ONLY) == "1")
        && !PEER_VARIABLES.iter().any(is_set);
    if is_loopback {
        // The range LOCALHOST adds shared memory and listens on every interface, so the profile replaces it.
        // If the profile failed to load, the node would have no transport rather than an unrestricted transport.
        set_variable(DISCOVERY_RANGE, Some("SYSTEM_DEFAULT"));
        set_variable(LOCALHOST_ONLY, None);
        set_variable(BUILTIN_TRANSPORTS, Some("NONE"));
    }
    let is_version_2 = get_variable("ROS_DISTRO") == "jazzy";
    let context = minijinja::context! { is_loopback, is_version_2 };
    let profile =
        minijinja::Environment::new().render_str(PROFILE_TEMPLATE, context).map_err(Error::failed)?;
    // Fast DDS reads a profile only from a file. It reads the file once, as the first node is created.
    let file = NamedTempFile::new().map_err(files::map_write_error(&env::temp_dir()))?;
    std::fs::write(&file, profile).map_err(files::map_write_error(file.path()))?;
    set_variable(if is_version_2 { FAST_DDS_2_PROFILE } else { FAST_DDS_3_PROFILE }, file.path().to_str());
    Ok(Some(file))
}

fn get_variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn set_variable(name: &str, value: Option<&str>) {
    // SAFETY: `configure` runs before any other thread exists that could read the environment.
    unsafe {
        match value {
            Some(value) => env::set_var(name, value),
            None => env::remove_var(name),
        }
    }
}
