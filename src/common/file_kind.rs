//! Detects a file of the wrong kind, so that the error can name the expected and the actual kind.

use std::io::Read;
use std::path::Path;

use super::{Error, Result, files, yaml};

/// Enough for an image's signature, and for a NUL in other binary formats.
const HEADER_BYTES: u64 = 512;

#[derive(Clone, Copy, PartialEq)]
pub enum FileKind {
    Map,
    Controller,
    Study,
    Robot,
    Experiment,
    World,
}

/// For each kind, the top-level keys that no other kind has. The first match decides.
const IDENTIFYING_KEYS: [(FileKind, &[&str]); 6] = [
    (FileKind::Map, &["image", "resolution"]),
    (FileKind::Controller, &["states", "outputs", "networks", "kind"]),
    (FileKind::Study, &["experiment", "methods", "variants", "seeds", "tests"]),
    (FileKind::Robot, &["urdf", "radius", "axle", "max_speed"]),
    (FileKind::Experiment, &["generations", "population", "start_from", "esmac"]),
    (FileKind::World, &["obstacles", "lights", "map", "spacing"]),
];
/// Experiments and controllers share these keys.
const SETUP_KEYS: [&str; 3] = ["task", "worlds", "robot"];

impl FileKind {
    pub fn from_name(name: &str) -> Option<Self> {
        IDENTIFYING_KEYS.iter().map(|&(kind, _)| kind).find(|kind| kind.describe().ends_with(name))
    }

    fn describe(self) -> &'static str {
        match self {
            Self::Map => "a Nav2 map",
            Self::Controller => "a controller",
            Self::Study => "a study",
            Self::Robot => "a robot",
            Self::Experiment => "an experiment",
            Self::World => "a world",
        }
    }

    fn describe_format(self) -> &'static str {
        match self {
            Self::Map => "the map's YAML file, with `image` and `resolution`",
            Self::Controller => "a YAML file with `states`, such as a run's champion.yaml",
            Self::Study => "a YAML file with `experiment` and `methods`",
            Self::Robot => "a YAML file with `radius`, `axle` and `max_speed`, or an arm's URDF",
            Self::Experiment => "a YAML file with keys such as `task` and `generations`",
            Self::World => "a Nav2 map's YAML file, or a YAML file with `obstacles`, `lights` and `start`",
        }
    }

    fn describe_usage(self) -> &'static str {
        match self {
            Self::Map | Self::World => "`--world` or `worlds`",
            Self::Controller => "`esmac evaluate` or `start_from`",
            Self::Study => "`esmac compare`",
            Self::Robot => "`--robot` or `robot`",
            Self::Experiment => "`esmac evolve`",
        }
    }

    /// Reads a text file, and rejects it if it is recognisably of another kind.
    pub fn read_text(self, path: &Path) -> Result<String> {
        let reject = |actual: &str| {
            let (expected, format) = (self.describe(), self.describe_format());
            Error::Input(format!(
                "{}: it is {actual}, but {expected} is needed. Give {format}",
                path.display()
            ))
        };
        if let Some(actual) = identify_non_text(path) {
            return Err(reject(actual));
        }
        let text = files::read_text(path)?;
        self.identify_other_text(&text).map_or(Ok(text), |actual| Err(reject(&actual)))
    }

    fn identify_other_text(self, text: &str) -> Option<String> {
        if text.trim_start().starts_with('<') && !text.trim_start().starts_with("<<") {
            return match find_root_element(text).as_deref() {
                Some("sdf" | "gazebo") => Some("a Gazebo SDF file".to_owned()),
                // The URDF parser reports malformed XML with its position.
                Some("robot") | None if self == Self::Robot => None,
                Some("robot") => Some("a URDF file".to_owned()),
                Some(root) => Some(format!("an XML file with the root element <{root}>")),
                None => Some("an XML file".to_owned()),
            };
        }
        // The caller's parser reports a syntax error.
        let document = yaml::parse_untyped(text).ok()?;
        if document.is_string() && text.lines().take(2).filter(|line| line.contains([',', ';'])).count() == 2
        {
            return Some("a CSV table".to_owned());
        }
        let mapping = document.as_mapping()?;
        let find_key = |keys: &[&'static str]| keys.iter().copied().find(|key| mapping.contains_key(key));
        let matches: Vec<_> =
            IDENTIFYING_KEYS.iter().filter_map(|&(kind, keys)| Some((kind, find_key(keys)?))).collect();
        if matches.iter().any(|&(kind, _)| kind == self || (kind, self) == (Self::Map, Self::World)) {
            return None;
        }
        let has_parameters = |value: &serde_yaml::Value| value.get("ros__parameters").is_some();
        if mapping.values().any(has_parameters) {
            return Some("a ROS 2 parameter file".to_owned());
        }
        let setup_key =
            find_key(&SETUP_KEYS).filter(|_| !matches!(self, Self::Experiment | Self::Controller));
        let (kind, key) = matches.first().copied().or(setup_key.map(|key| (Self::Experiment, key)))?;
        Some(format!("{} (it has the key `{key}`; use it with {})", kind.describe(), kind.describe_usage()))
    }
}

fn identify_non_text(path: &Path) -> Option<&'static str> {
    if path.is_dir() {
        return Some("a directory");
    }
    // A pipe cannot be read twice.
    if !path.is_file() {
        return None;
    }
    let mut header = Vec::new();
    files::open(path).ok()?.take(HEADER_BYTES).read_to_end(&mut header).ok()?;
    let is_binary = header.contains(&0) && encoding_rs::Encoding::for_bom(&header).is_none();
    let is_netpbm =
        matches!(header[..], [b'P', b'1'..=b'7', separator, ..] if separator.is_ascii_whitespace());
    if is_netpbm || is_binary && image::guess_format(&header).is_ok() {
        return Some("an image");
    }
    is_binary.then_some("a binary file, or UTF-16 without a byte-order mark")
}

fn find_root_element(text: &str) -> Option<String> {
    use quick_xml::events::Event;
    let mut reader = quick_xml::Reader::from_str(text);
    loop {
        match reader.read_event().ok()? {
            Event::Start(element) | Event::Empty(element) => {
                return Some(super::check::truncate_middle(
                    &String::from_utf8_lossy(element.name().as_ref()),
                    100,
                ));
            }
            Event::Eof => return None,
            _ => {}
        }
    }
}
