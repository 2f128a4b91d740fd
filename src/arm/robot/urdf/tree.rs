//! A URDF's kinematic tree.

use std::collections::{HashMap, HashSet};

use nalgebra::Isometry3;

use super::xml::Element;
use crate::common::{Error, ErrorContext, Result, check};

const MAX_LINKS: usize = 1000;
const JOINT_TYPES: [&str; 6] = ["revolute", "continuous", "prismatic", "fixed", "floating", "planar"];

/// The links in breadth-first order: the root has index 0, and a parent precedes its children.
pub struct KinematicTree<'a> {
    pub links: Vec<TreeLink<'a>>,
}

pub struct TreeLink<'a> {
    pub name: &'a str,
    pub element: &'a Element,
    /// The joint to its parent. The root has none.
    pub joint: Option<TreeJoint<'a>>,
}

#[derive(Clone, Copy)]
pub struct TreeJoint<'a> {
    pub name: &'a str,
    pub joint_type: &'a str,
    pub element: &'a Element,
    pub parent_index: usize,
    pub origin: Isometry3<f64>,
    /// The name of the joint in its `<mimic>`.
    pub mimicked_joint: Option<&'a str>,
}

impl<'a> KinematicTree<'a> {
    pub fn new(robot: &'a Element) -> Result<Self> {
        let count = robot.find_children("link").chain(robot.find_children("joint")).count();
        check::in_range("the number of links and joints", count, 1..=2 * MAX_LINKS)?;
        let links = read_named_elements(robot, "link")?;
        let elements: HashMap<_, _> = links.iter().copied().collect();
        let (mut edges, mut child_names) = (Vec::new(), HashSet::new());
        for (name, element) in read_named_elements(robot, "joint")? {
            let read_link_name = |role| match element.require_child(role)?.require_attribute("link")? {
                link if elements.contains_key(link) => Ok(link),
                link => Err(Error::Input(format!("there is no link `{link}`"))),
            };
            let read_edge =
                || Ok((read_link_name("parent")?, read_link_name("child")?, TreeJoint::new(name, element)?));
            let edge: Result<_> = read_edge();
            let (parent, child, joint) = edge.add_context(format_args!("joint `{name}`"))?;
            if !child_names.insert(child) {
                return Err(Error::Input(format!(
                    "the URDF is not a serial chain: link `{child}` has two parents"
                )));
            }
            edges.push((parent, child, joint));
        }
        let loop_error = || Error::input("the URDF is not a serial chain: its links form a loop");
        let mut roots = links.iter().filter(|(name, _)| !child_names.contains(name));
        let &(name, element) = roots.next().ok_or_else(loop_error)?;
        if let Some((other, _)) = roots.next() {
            return Err(Error::Input(format!(
                "the URDF is not a serial chain: no joint connects link `{other}` to `{name}`"
            )));
        }
        let (mut sorted, mut parent_index) = (vec![TreeLink { name, element, joint: None }], 0);
        while let Some(&TreeLink { name: parent, .. }) = sorted.get(parent_index) {
            for &(_, name, joint) in edges.iter().filter(|edge| edge.0 == parent) {
                let joint = Some(TreeJoint { parent_index, ..joint });
                sorted.push(TreeLink { name, element: elements[name], joint });
            }
            parent_index += 1;
        }
        if sorted.len() < links.len() { Err(loop_error()) } else { Ok(Self { links: sorted }) }
    }

    /// Each joint, with the index of its child link.
    pub fn list_joints(&self) -> impl DoubleEndedIterator<Item = (usize, &TreeJoint<'a>)> {
        self.links.iter().enumerate().filter_map(|(index, link)| Some((index, link.joint.as_ref()?)))
    }

    /// The indices of the links from the root to the link `end_index`, inclusive.
    pub fn find_path(&self, end_index: usize) -> Vec<usize> {
        let get_parent = |&index: &usize| self.links[index].joint.map(|joint| joint.parent_index);
        let mut path: Vec<_> = std::iter::successors(Some(end_index), get_parent).collect();
        path.reverse();
        path
    }
}

impl TreeLink<'_> {
    pub fn has_moving_joint(&self) -> bool {
        self.joint.is_some_and(|joint| joint.is_moving())
    }
}

impl<'a> TreeJoint<'a> {
    fn new(name: &'a str, element: &'a Element) -> Result<Self> {
        let joint_type =
            JOINT_TYPES[check::find_index("type", element.require_attribute("type")?, &JOINT_TYPES)?];
        let mimic = element.find_child("mimic")?.filter(|_| joint_type != "fixed");
        let mimicked_joint = mimic.map(|mimic| mimic.require_attribute("joint")).transpose()?;
        Ok(Self {
            name,
            joint_type,
            element,
            parent_index: 0,
            origin: element.read_origin()?,
            mimicked_joint,
        })
    }

    pub fn is_moving(&self) -> bool {
        self.joint_type != "fixed"
    }
}

fn read_named_elements<'a>(robot: &'a Element, tag: &'a str) -> Result<Vec<(&'a str, &'a Element)>> {
    let mut names = HashSet::new();
    let read_name = |(number, element): (usize, &'a Element)| {
        let name = element.require_attribute("name").add_context(format_args!("{tag} number {number}"))?;
        match names.insert(name) {
            true => Ok((name, element)),
            false => Err(Error::Input(format!("two {tag}s have the name `{name}`"))),
        }
    };
    (1..).zip(robot.find_children(tag)).map(read_name).collect()
}

/// Ignores the case of `name`.
pub fn contains_any(name: &str, words: &[&str]) -> bool {
    let name = name.to_lowercase();
    words.iter().any(|word| name.contains(word))
}
