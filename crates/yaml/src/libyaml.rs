//! A safe stream of events over libyaml's parser. All of the crate's unsafe code is here.
#![allow(unsafe_code, clippy::unsafe_removed_from_name)]

use std::borrow::Cow;
use std::ffi::CStr;
use std::mem::MaybeUninit;

use unsafe_libyaml as sys;

use crate::{Error, Position, Style, respell};

pub(crate) struct Event {
    pub kind: EventKind,
    pub tag: Option<Box<str>>,
    pub anchor: Option<Box<str>>,
    pub position: Position,
}

pub(crate) enum EventKind {
    /// The start of the stream, or either end of a document.
    Boundary,
    StreamEnd,
    Alias,
    Scalar(String, Style),
    SequenceStart,
    MappingStart,
    CollectionEnd,
}

pub(crate) struct Events<'a> {
    /// Points to itself, so it lives on the heap behind a raw pointer until `drop`.
    parser: *mut sys::yaml_parser_t,
    input: Cow<'a, [u8]>,
}

impl<'a> Events<'a> {
    pub fn new(input: &'a [u8]) -> Self {
        let input = respell::disguise(input);
        let parser = Box::into_raw(Box::<sys::yaml_parser_t>::new_uninit()).cast();
        // SAFETY: `parser` is valid for writes, initialising cannot fail (allocation aborts instead), and
        // `input`'s bytes stay where they are for as long as the parser.
        unsafe {
            let _ = sys::yaml_parser_initialize(parser);
            sys::yaml_parser_set_input_string(parser, input.as_ptr(), input.len() as u64);
        }
        Self { parser, input }
    }

    pub fn next(&mut self) -> Result<Event, Error> {
        let mut slot = MaybeUninit::<sys::yaml_event_t>::uninit();
        // SAFETY: the parser is initialised. On success it fills `slot`, which is copied, then freed once.
        let mut event = unsafe {
            if sys::yaml_parser_parse(self.parser, slot.as_mut_ptr()).fail {
                return Err(self.error());
            }
            let event = copy_event(slot.assume_init_ref());
            sys::yaml_event_delete(slot.as_mut_ptr());
            event
        };
        if let (Cow::Owned(_), EventKind::Scalar(text, style)) = (&self.input, &mut event.kind) {
            respell::restore(text, *style);
        }
        Ok(event)
    }

    fn error(&self) -> Error {
        // SAFETY: the parser is initialised, and its `problem` is null or a static C string.
        let (parser, problem) = unsafe { (&*self.parser, c_text((&*self.parser).problem.cast())) };
        let problem = problem.map_or_else(|| "unknown problem parsing YAML content".into(), String::from);
        if parser.error == sys::YAML_READER_ERROR {
            let before = self.input.get(..parser.problem_offset as usize).unwrap_or(&self.input);
            let line = before.iter().filter(|&&byte| byte == b'\n').count() as u32 + 1;
            return Error::at(Position { line, column: 1 }, problem);
        }
        let go_line = match (parser.problem_mark.line as u32, parser.context_mark.line as u32) {
            (0, 0) => None,
            (0, context) => Some(context),
            (line, _) => Some(line + u32::from(parser.error == sys::YAML_SCANNER_ERROR)),
        };
        Error { position: position(parser.problem_mark), problem, go_line, is_limit: false }
    }
}

impl Drop for Events<'_> {
    fn drop(&mut self) {
        // SAFETY: `new` allocated and initialised the parser, and nothing else frees it.
        unsafe {
            sys::yaml_parser_delete(self.parser);
            drop(Box::from_raw(self.parser));
        }
    }
}

fn position(mark: sys::yaml_mark_t) -> Position {
    Position { line: mark.line as u32 + 1, column: mark.column as u32 + 1 }
}

/// # Safety
/// `text` is null or points to a NUL-terminated string.
unsafe fn c_text(text: *const u8) -> Option<Box<str>> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text.cast()) }.to_string_lossy().into())
}

/// # Safety
/// `event` was filled by the parser and has not been deleted.
unsafe fn copy_event(event: &sys::yaml_event_t) -> Event {
    let null = std::ptr::null_mut();
    // SAFETY: `type_` names the live member of the union, and the event owns the strings it points to.
    unsafe {
        let (kind, tag, anchor) = match event.type_ {
            sys::YAML_SCALAR_EVENT => {
                let scalar = event.data.scalar;
                let bytes = std::slice::from_raw_parts(scalar.value, scalar.length as usize);
                let style = match scalar.style {
                    sys::YAML_SINGLE_QUOTED_SCALAR_STYLE => Style::SingleQuoted,
                    sys::YAML_DOUBLE_QUOTED_SCALAR_STYLE => Style::DoubleQuoted,
                    sys::YAML_LITERAL_SCALAR_STYLE => Style::Literal,
                    sys::YAML_FOLDED_SCALAR_STYLE => Style::Folded,
                    _ => Style::Plain,
                };
                (
                    EventKind::Scalar(String::from_utf8_lossy(bytes).into_owned(), style),
                    scalar.tag,
                    scalar.anchor,
                )
            }
            sys::YAML_SEQUENCE_START_EVENT => {
                (EventKind::SequenceStart, event.data.sequence_start.tag, event.data.sequence_start.anchor)
            }
            sys::YAML_MAPPING_START_EVENT => {
                (EventKind::MappingStart, event.data.mapping_start.tag, event.data.mapping_start.anchor)
            }
            sys::YAML_ALIAS_EVENT => (EventKind::Alias, null, event.data.alias.anchor),
            sys::YAML_SEQUENCE_END_EVENT | sys::YAML_MAPPING_END_EVENT => {
                (EventKind::CollectionEnd, null, null)
            }
            sys::YAML_STREAM_END_EVENT | sys::YAML_NO_EVENT => (EventKind::StreamEnd, null, null),
            _ => (EventKind::Boundary, null, null),
        };
        Event { kind, tag: c_text(tag), anchor: c_text(anchor), position: position(event.start_mark) }
    }
}
