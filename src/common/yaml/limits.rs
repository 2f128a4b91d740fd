//! Checks a text's nesting depth and size before `serde_yaml` parses it. `serde_yaml` takes hours on deeply
//! nested brackets, and expands aliases without limiting their size.

use std::collections::HashMap;

use super::events::{Event, EventKind, Events};
use crate::common::files::{MAX_TEXT_BYTES, build_size_limit_error};
use crate::common::{Error, ErrorContext, Result, check};

pub const MAX_NESTING: usize = 32;
/// This exceeds the number of values in any file that esmac writes.
const MAX_VALUES: u64 = 1_000_000;

#[derive(Clone, Copy, Default)]
struct ExpandedSize {
    value_count: u64,
    byte_count: u64,
}

#[derive(Default)]
struct SizeCounter {
    /// The size so far, with aliases expanded.
    total: ExpandedSize,
    /// The unclosed lists and mappings, each with its anchor and the value of `total` at its start.
    open_values: Vec<(Option<String>, ExpandedSize)>,
    /// An anchor has no size until its value ends.
    anchors: HashMap<String, Option<ExpandedSize>>,
}

pub fn check_limits(text: &str) -> Result<()> {
    let mut counter = SizeCounter::default();
    Events::new(text).try_for_each(|event| {
        let line = event.line;
        counter.add_event(event).add_context(format_args!("line {line}"))
    })
}

impl SizeCounter {
    fn add_event(&mut self, Event { kind, anchor, .. }: Event) -> Result<()> {
        match kind {
            EventKind::Scalar { text, .. } => {
                self.start_value(anchor)?;
                self.add_size(ExpandedSize { value_count: 0, byte_count: text.len() as u64 })?;
                self.end_value();
            }
            EventKind::ListStart | EventKind::MappingStart => {
                check::in_range("the depth of nesting", self.open_values.len() + 1, 1..=MAX_NESTING)?;
                self.start_value(anchor)?;
            }
            EventKind::End => self.end_value(),
            EventKind::Alias => {
                let name = anchor.unwrap_or_default();
                let size = self.anchors.get(&name).copied().flatten();
                self.add_size(size.ok_or_else(|| {
                    Error::Input(format!(
                        "the alias `*{name}` must follow a complete value with the anchor `&{name}`"
                    ))
                })?)?;
            }
            EventKind::Other => {}
        }
        Ok(())
    }

    fn start_value(&mut self, anchor: Option<String>) -> Result<()> {
        // `serde_yaml` would resolve an alias of this anchor to a later anchor's value.
        if let Some(name) = &anchor
            && self.anchors.insert(name.clone(), None).is_some()
        {
            return Err(Error::Input(format!("the anchor `&{name}` is defined twice")));
        }
        self.open_values.push((anchor, self.total));
        self.add_size(ExpandedSize { value_count: 1, byte_count: 0 })
    }

    fn end_value(&mut self) {
        if let Some((Some(name), before)) = self.open_values.pop() {
            let ExpandedSize { value_count: values, byte_count: bytes } = self.total;
            let size = ExpandedSize {
                value_count: values - before.value_count,
                byte_count: bytes - before.byte_count,
            };
            self.anchors.insert(name, Some(size));
        }
    }

    fn add_size(
        &mut self,
        ExpandedSize { value_count: values, byte_count: bytes }: ExpandedSize,
    ) -> Result<()> {
        self.total = ExpandedSize {
            value_count: self.total.value_count + values,
            byte_count: self.total.byte_count + bytes,
        };
        if self.total.byte_count > MAX_TEXT_BYTES {
            return Err(build_size_limit_error("with its aliases expanded, the text", MAX_TEXT_BYTES));
        }
        let label = "the number of keys and values, with aliases expanded,";
        check::in_range(label, self.total.value_count, 1..=MAX_VALUES)
    }
}
