//! A URDF's XML as a tree of elements. A value is parsed only when it is read, so an element that
//! has no effect on the result, such as a `<visual>`, cannot cause an error.

use nalgebra::{Isometry3, Quaternion, UnitQuaternion};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use crate::common::{Error, ErrorContext, Result, check};

const MAX_NESTING: usize = 32;
const MAX_ELEMENTS: usize = 50_000;
const MAX_QUOTED_LENGTH: usize = 80;

#[derive(Default)]
pub struct Element {
    pub name: String,
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    pub text: String,
}

/// Returns the `<robot>` element.
pub fn parse_robot(text: &str) -> Result<Element> {
    let mut reader = Reader::from_str(text);
    let document = read_document(&mut reader);
    let offset = reader.error_position().max(reader.buffer_position()) as usize;
    let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
    let root = document.add_context(format_args!("not a URDF: line {line}"))?.children.into_iter().next();
    let root = root.ok_or_else(|| Error::input("not a URDF: it has no <robot> element"))?;
    let format = match root.name.as_str() {
        "robot" => return check_version(&root).map(|()| root),
        "sdf" => "an SDF file".to_owned(),
        "mujoco" => "an MJCF file".to_owned(),
        other => format!(
            "an XML file with the root element <{}>",
            check::truncate_middle(other, MAX_QUOTED_LENGTH)
        ),
    };
    Err(Error::Input(format!(
        "it is {format}, not a URDF. Give an arm as a URDF, and a wheeled robot as a YAML robot file"
    )))
}

fn check_version(robot: &Element) -> Result<()> {
    match robot.get_attribute("version").and_then(|version| version.trim().parse::<f64>().ok()) {
        Some(version) if version > 1.2 => Err(Error::Input(format!(
            "the `version` of its <robot> is {version}, but the latest supported URDF version is 1.2"
        ))),
        _ => Ok(()),
    }
}

fn read_document(reader: &mut Reader<&[u8]>) -> Result<Element> {
    let (mut ancestors, mut current, mut element_count) = (Vec::new(), Element::default(), 0);
    loop {
        let event = reader.read_event().map_err(Error::input)?;
        if let Event::Start(tag) | Event::Empty(tag) = &event {
            ancestors.push(std::mem::replace(&mut current, read_tag(tag)?));
            element_count += 1;
            check::in_range("the depth of nesting", ancestors.len(), 0..=MAX_NESTING)?;
            check::in_range("the number of XML elements", element_count, 1..=MAX_ELEMENTS)?;
        }
        match event {
            Event::End(_) | Event::Empty(_) => {
                let parent = ancestors.pop().ok_or_else(|| Error::input("an end tag has no start tag"))?;
                let child = std::mem::replace(&mut current, parent);
                current.children.push(child);
            }
            Event::Text(text) => current.text += String::from_utf8_lossy(&text).trim(),
            Event::Eof if ancestors.is_empty() => return Ok(current),
            Event::Eof => {
                let name = check::truncate_middle(&current.name, MAX_QUOTED_LENGTH);
                return Err(Error::Input(format!("the file ends before the end tag of <{name}>")));
            }
            _ => {}
        }
    }
}

fn read_tag(tag: &BytesStart) -> Result<Element> {
    if tag.starts_with(b"xacro:") || tag.windows(2).any(|pair| pair == b"${") {
        return Err(Error::input("the file has macros: expand it first, with `xacro FILE > arm.urdf`"));
    }
    let decode = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let mut attributes = Vec::new();
    // The check for repeated attributes takes quadratic time.
    for attribute in tag.attributes().with_checks(false) {
        let attribute = attribute.map_err(Error::input)?;
        let value = attribute.unescape_value().map_or_else(|_| decode(&attribute.value), Into::into);
        attributes.push((decode(attribute.key.as_ref()), value));
    }
    Ok(Element { name: decode(tag.name().as_ref()), attributes, ..Element::default() })
}

impl Element {
    pub fn get_attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn require_attribute(&self, name: &str) -> Result<&str> {
        self.get_attribute(name).ok_or_else(|| self.build_missing_attribute_error(name))
    }

    pub fn find_children<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    /// Rejects a repeated element, since only one occurrence could take effect.
    pub fn find_child<'a>(&'a self, name: &'a str) -> Result<Option<&'a Self>> {
        let mut children = self.find_children(name);
        match (children.next(), children.next()) {
            (child, None) => Ok(child),
            _ => Err(Error::Input(format!("its <{}> has more than one <{name}>", self.name))),
        }
    }

    pub fn require_child<'a>(&'a self, name: &'a str) -> Result<&'a Self> {
        self.find_child(name)?.ok_or_else(|| Error::Input(format!("its <{}> has no <{name}>", self.name)))
    }

    pub fn read_numbers<const N: usize>(&self, name: &str) -> Result<Option<[f64; N]>> {
        let Some(text) = self.get_attribute(name) else { return Ok(None) };
        let numbers: Option<Vec<f64>> = text.split_whitespace().map(|word| word.parse().ok()).collect();
        numbers.and_then(|numbers| numbers.try_into().ok()).map(Some).ok_or_else(|| {
            let expected =
                if N == 1 { "a number".to_owned() } else { format!("{N} numbers separated by spaces") };
            let text = check::truncate_middle(text, MAX_QUOTED_LENGTH);
            Error::Input(format!("the `{name}` of its <{}> is \"{text}\", but must be {expected}", self.name))
        })
    }

    pub fn require_numbers<const N: usize>(&self, name: &str) -> Result<[f64; N]> {
        self.read_numbers(name)?.ok_or_else(|| self.build_missing_attribute_error(name))
    }

    /// Rejects NaN, which `min` and `max` would drop silently.
    pub fn read_number(&self, name: &str) -> Result<Option<f64>> {
        match self.read_numbers(name)? {
            Some([number]) if number.is_nan() => {
                Err(Error::Input(format!("the `{name}` of its <{}> is NaN, but must be a number", self.name)))
            }
            numbers => Ok(numbers.map(|[number]| number)),
        }
    }

    /// The transform of its `<origin>`, which defaults to the identity.
    pub fn read_origin(&self) -> Result<Isometry3<f64>> {
        let Some(origin) = self.find_child("origin")? else { return Ok(Isometry3::identity()) };
        let rotation = match (origin.read_numbers("rpy")?, origin.read_numbers("quat_xyzw")?) {
            (Some(_), Some(_)) => return Err(Error::input("its <origin> has both `rpy` and `quat_xyzw`")),
            (Some([roll, pitch, yaw]), None) => UnitQuaternion::from_euler_angles(roll, pitch, yaw),
            (None, Some([x, y, z, w])) => UnitQuaternion::from_quaternion(Quaternion::new(w, x, y, z)),
            (None, None) => UnitQuaternion::identity(),
        };
        let translation: [f64; 3] = origin.read_numbers("xyz")?.unwrap_or_default();
        if !rotation.coords.iter().chain(&translation).all(|number| number.abs() <= 1e6) {
            return Err(Error::Input(format!("the <origin> of its <{}> needs finite numbers", self.name)));
        }
        Ok(Isometry3::from_parts(translation.into(), rotation))
    }

    fn build_missing_attribute_error(&self, attribute: &str) -> Error {
        Error::Input(format!("its <{}> has no `{attribute}`", self.name))
    }
}
