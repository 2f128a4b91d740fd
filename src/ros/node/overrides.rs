//! Selects the parameter overrides that apply to a node.

use super::arguments::{NodeName, ParameterOverride};
use super::parent;

/// Whether a value is meant for this node alone, so that an unknown name is a mistake.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Own,
    Shared,
}

/// `alias` is a second name that also matches the node.
pub fn select_overrides(
    overrides: Vec<ParameterOverride>,
    node: &NodeName,
    alias: Option<&str>,
) -> Vec<(ParameterOverride, Scope)> {
    let find_scope = |ParameterOverride { node_pattern, typed_text, .. }: &ParameterOverride| {
        let pattern = split_name(node_pattern);
        // Nav2's launch files put a file's bare node names into the namespace, so a bare name matches in any namespace.
        let is_match = |name: &str| {
            node_pattern == name
                || match_segments(&pattern, &[split_name(&node.namespace), vec![name]].concat())
        };
        let has_node_name = pattern.last().is_some_and(|segment| !segment.starts_with('*'));
        // Under esmac's launch files, `-p` can only come from an enclosing `SetParameter`, which every node gets.
        let is_typed_by_user = typed_text.is_some() && parent::get_launch_pid().is_none();
        let scope = if has_node_name || is_typed_by_user { Scope::Own } else { Scope::Shared };
        (is_match(&node.name) || alias.is_some_and(is_match)).then_some(scope)
    };
    overrides.into_iter().filter_map(|entry| find_scope(&entry).map(|scope| (entry, scope))).collect()
}

fn split_name(name: &str) -> Vec<&str> {
    name.split('/').filter(|segment| !segment.is_empty()).collect()
}

/// As in rclcpp, `*` matches one segment and `**` matches any number of segments.
fn match_segments(pattern: &[&str], name: &[&str]) -> bool {
    match pattern {
        [] => name.is_empty(),
        ["**", rest @ ..] => (0..=name.len()).any(|count| match_segments(rest, &name[count..])),
        [segment, rest @ ..] => {
            name.first().is_some_and(|first| segment == first || *segment == "*")
                && match_segments(rest, &name[1..])
        }
    }
}
