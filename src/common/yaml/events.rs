//! Iterates over the events of the YAML parser that `serde_yaml` uses but does not expose.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use libyaml_rs as libyaml;

pub enum EventKind {
    Scalar {
        text: String,
        /// Whether nothing is written, not even `null` or `""`.
        is_blank: bool,
    },
    ListStart,
    MappingStart,
    /// The end of a list or a mapping.
    End,
    Alias,
    /// The start or the end of a document.
    Other,
}

pub struct Event {
    pub kind: EventKind,
    /// The name after the value's `&`, or after an alias' `*`.
    pub anchor: Option<String>,
    pub line: u64,
}

/// The iterator ends at the first syntax error, which `serde_yaml` reports later.
pub struct Events<'text> {
    /// From `Box::into_raw`, because the parser keeps a pointer to itself.
    parser: *mut MaybeUninit<libyaml::yaml_parser_t>,
    text: PhantomData<&'text str>,
}

impl<'text> Events<'text> {
    pub fn new(text: &'text str) -> Self {
        let parser = Box::into_raw(Box::new(MaybeUninit::uninit()));
        // SAFETY: the parser is initialised first, never moves, and does not outlive the text.
        unsafe {
            assert!(libyaml::yaml_parser_initialize(parser.cast()).ok);
            libyaml::yaml_parser_set_encoding(parser.cast(), libyaml::YAML_UTF8_ENCODING);
            libyaml::yaml_parser_set_input_string(parser.cast(), text.as_ptr(), text.len() as u64);
        }
        Self { parser, text: PhantomData }
    }
}

impl Iterator for Events<'_> {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        let mut event = MaybeUninit::uninit();
        // SAFETY: a parse that succeeds fills in the event, whose type says which field of `data` is
        // valid. An anchor is null or a C string, and a scalar's value points to `length` bytes. Both
        // are copied before the event is freed.
        unsafe {
            if !libyaml::yaml_parser_parse(self.parser.cast(), event.as_mut_ptr()).ok {
                return None;
            }
            let event = event.assume_init_mut();
            let (data, no_anchor) = (&event.data, std::ptr::null_mut());
            let (kind, anchor) = match event.type_ {
                libyaml::YAML_STREAM_END_EVENT | libyaml::YAML_NO_EVENT => return None,
                libyaml::YAML_SCALAR_EVENT => {
                    let bytes = std::slice::from_raw_parts(data.scalar.value, data.scalar.length as usize);
                    let is_blank = bytes.is_empty() && data.scalar.style == libyaml::YAML_PLAIN_SCALAR_STYLE;
                    (
                        EventKind::Scalar { text: String::from_utf8_lossy(bytes).into(), is_blank },
                        data.scalar.anchor,
                    )
                }
                libyaml::YAML_SEQUENCE_START_EVENT => (EventKind::ListStart, data.sequence_start.anchor),
                libyaml::YAML_MAPPING_START_EVENT => (EventKind::MappingStart, data.mapping_start.anchor),
                libyaml::YAML_SEQUENCE_END_EVENT | libyaml::YAML_MAPPING_END_EVENT => {
                    (EventKind::End, no_anchor)
                }
                libyaml::YAML_ALIAS_EVENT => (EventKind::Alias, data.alias.anchor),
                _ => (EventKind::Other, no_anchor),
            };
            let anchor = (!anchor.is_null()).then(|| CStr::from_ptr(anchor.cast()).to_string_lossy().into());
            let line = event.start_mark.line + 1;
            libyaml::yaml_event_delete(event);
            Some(Event { kind, anchor, line })
        }
    }
}

impl Drop for Events<'_> {
    fn drop(&mut self) {
        // SAFETY: `new` made both the parser and its box, and nothing else frees them.
        unsafe {
            libyaml::yaml_parser_delete(self.parser.cast());
            drop(Box::from_raw(self.parser));
        }
    }
}
