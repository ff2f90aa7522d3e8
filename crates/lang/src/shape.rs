//! Small questions about values that the evaluator and the functions share.

use unicode_segmentation::UnicodeSegmentation;
use windlass_value::{Kind, Refinements, Type, Value, convert, normalize};

/// The outermost layer of a value's type. Unlike the type, it costs nothing for a large tuple or object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Dynamic,
    Primitive,
    List,
    Set,
    Tuple,
    Map,
    Object,
}

impl Shape {
    pub fn of(value: &Value) -> Self {
        match value.kind() {
            Kind::Tuple(_) => Self::Tuple,
            Kind::Object(_) => Self::Object,
            _ => match value.ty() {
                Type::Dynamic => Self::Dynamic,
                Type::Bool | Type::Number | Type::String => Self::Primitive,
                Type::List(_) => Self::List,
                Type::Set(_) => Self::Set,
                Type::Tuple(_) => Self::Tuple,
                Type::Map(_) => Self::Map,
                Type::Object(_) => Self::Object,
            },
        }
    }

    pub fn is_sequence(self) -> bool {
        matches!(self, Self::List | Self::Set | Self::Tuple)
    }

    pub fn is_keyed(self) -> bool {
        matches!(self, Self::Map | Self::Object)
    }
}

/// The element type of a list, set or map; dynamic for anything else.
pub(crate) fn element_type(collection: &Value) -> Type {
    collection.ty().element().cloned().unwrap_or(Type::Dynamic)
}

/// A list of values that have one type, apart from any whose type is not decided; else `None`.
pub(crate) fn uniform_list(items: Vec<Value>) -> Option<Value> {
    let mut types = items.iter().map(Value::ty).filter(|ty| **ty != Type::Dynamic);
    let element = types.next().cloned().unwrap_or(Type::Dynamic);
    if types.any(|ty| *ty != element) {
        return None;
    }
    let typed = |item: Value| convert(&item, &element).unwrap_or(item);
    Some(Value::list(element.clone(), items.into_iter().map(typed)))
}

/// Whether the value is known, and its elements can be counted.
pub(crate) fn has_known_length(value: &Value) -> bool {
    let (fewest, most) = value.length_range();
    value.is_known() && most == Some(fewest)
}

pub(crate) fn not_null(value: Value) -> Value {
    if value.is_known() { value } else { value.refined(|known| known.not_null = true) }
}

/// An unknown string that is `start` followed by unknown text.
pub(crate) fn unknown_string_after(start: &str) -> Value {
    // What follows could combine with the last character, unless that is plain punctuation.
    const SAFE_ENDINGS: &str = "-_:;/\\,.(){}[]|?!~ \t@#$%^&*+\"'";
    let start = normalize(start);
    let prefix = match start.grapheme_indices(true).next_back() {
        Some((at, last)) if last.len() > 1 || !SAFE_ENDINGS.contains(last) => &start[..at],
        _ => &start,
    };
    let prefix = (!prefix.is_empty()).then(|| prefix.into());
    Value::unknown_with(Type::String, Refinements { not_null: true, prefix, ..Refinements::default() })
}

/// What an unknown string is known to start with.
pub(crate) fn known_prefix(value: &Value) -> &str {
    value.as_unknown().and_then(|unknown| unknown.refinements.prefix.as_deref()).unwrap_or("")
}
