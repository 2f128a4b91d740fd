//! Rejects a key or a list item without a value, which `serde_yaml` would read as the default.

use super::events::{Event, EventKind, Events};
use crate::common::{Error, Result, check};

/// The keys of these mappings are names that the user chose, and a name alone is a complete entry.
const NAME_MAPPINGS: [&str; 3] = ["states", "variants", "tests"];
const MAX_REPORTED_BLANKS: usize = 5;

enum Collection {
    List,
    /// `key` is the key whose value is being read, with its line.
    Mapping {
        key: Option<(String, u64)>,
    },
}

/// Checks the values of the top-level keys for which `is_checked` holds.
pub fn check_blanks(text: &str, is_checked: impl Fn(&str) -> bool) -> Result<()> {
    let (mut stack, mut blanks) = (Vec::new(), Vec::new());
    for Event { kind, line, .. } in Events::new(text) {
        match (kind, stack.last_mut()) {
            (EventKind::Other, _) => continue,
            (EventKind::ListStart, _) => stack.push(Collection::List),
            (EventKind::MappingStart, _) => stack.push(Collection::Mapping { key: None }),
            (EventKind::Scalar { text, .. }, Some(Collection::Mapping { key: key @ None })) => {
                *key = Some((text, line));
            }
            (EventKind::Alias, Some(Collection::Mapping { key: key @ None })) => {
                *key = Some(("*".into(), line))
            }
            (EventKind::Scalar { is_blank: true, .. }, Some(_)) => {
                if !matches!(&stack[0], Collection::Mapping { key: Some((key, _)) } if !is_checked(key)) {
                    blanks.extend(describe_blank(&stack, line));
                }
                finish_value(&mut stack);
            }
            (EventKind::End, _) => {
                stack.pop();
                finish_value(&mut stack);
            }
            (EventKind::Scalar { .. } | EventKind::Alias, _) => finish_value(&mut stack),
        }
        if blanks.len() == MAX_REPORTED_BLANKS {
            break;
        }
    }
    if blanks.is_empty() {
        return Ok(());
    }
    Err(Error::Input(format!("{}. Write a value, or remove the line to use the default", blanks.join("; "))))
}

fn finish_value(stack: &mut [Collection]) {
    if let Some(Collection::Mapping { key }) = stack.last_mut() {
        *key = None;
    }
}

/// Returns `None` where a blank value is valid.
fn describe_blank(stack: &[Collection], line: u64) -> Option<String> {
    let keys = stack.iter().filter_map(|collection| match collection {
        Collection::Mapping { key: Some((key, _)) } => Some(key.as_str()),
        _ => None,
    });
    let path = check::truncate_middle(&keys.collect::<Vec<_>>().join("."), 300);
    match stack {
        [.., Collection::Mapping { key: Some((parent, _)) }, Collection::Mapping { .. }]
            if NAME_MAPPINGS.contains(&parent.as_str()) =>
        {
            None
        }
        [.., Collection::Mapping { key: Some((_, line)) }] => {
            Some(format!("line {line}: the key `{path}` is blank"))
        }
        _ => Some(format!("line {line}: an item of the list `{path}` is blank")),
    }
}
