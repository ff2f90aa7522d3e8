//! How large and how deep a value is, known without walking it.

use crate::{Kind, Type, Value};

/// About what one element takes in memory, apart from its text and its own elements.
pub const ELEMENT_BYTES: usize = 32;
/// The same for one that points to more: a collection, an unknown, or a number that is no machine integer.
const BOXED_BYTES: usize = 128;

/// Far more than the largest schema of a provider has. A part counts as often as it appears.
pub const MAX_TYPE_PARTS: u32 = 4_000_000;
pub const MAX_TYPE_DEPTH: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TypeExtent {
    parts: u32,
    depth: u32,
}

impl TypeExtent {
    /// Of a type with these children.
    pub fn around<'a>(children: impl Iterator<Item = &'a Type>) -> Self {
        children.map(Self::of).fold(Self { parts: 1, depth: 0 }, |whole, part| Self {
            parts: whole.parts.saturating_add(part.parts),
            depth: whole.depth.max(part.depth + 1),
        })
    }

    fn of(ty: &Type) -> Self {
        match ty {
            Type::Object(object) => object.extent,
            Type::Tuple(tuple) => tuple.extent,
            _ => Self::around(ty.element().into_iter()),
        }
    }

    fn is_oversized(self) -> bool {
        self.parts > MAX_TYPE_PARTS || self.depth > MAX_TYPE_DEPTH
    }
}

impl Value {
    /// Whether a null, an unknown or an empty collection in the value has a type past the limits. No elements
    /// stand for such a type, so [`Self::size`] does not see it.
    pub fn has_oversized_type(&self) -> bool {
        let is_bare = match &self.kind {
            Kind::Null(_) | Kind::Unknown(_) => true,
            Kind::List(items) | Kind::Set(items) => items.is_empty(),
            Kind::Map(fields) => fields.is_empty(),
            _ => false,
        };
        if is_bare {
            return TypeExtent::of(self.ty()).is_oversized();
        }
        self.summary().is_some_and(|summary| summary.has_oversized_type)
    }

    /// About how many bytes the value would take if no two of its parts shared memory. Whatever prints,
    /// compares or stores it does that much work.
    pub fn size(&self) -> usize {
        match (&self.kind, self.summary()) {
            (Kind::String(text), _) => ELEMENT_BYTES + text.len(),
            (_, Some(summary)) => summary.size.saturating_add(BOXED_BYTES),
            (Kind::Unknown(_), _) => BOXED_BYTES,
            (Kind::Number(number), _) if number.is_boxed() => BOXED_BYTES,
            _ => ELEMENT_BYTES,
        }
    }

    /// How many containers lie around the innermost element.
    pub fn depth(&self) -> usize {
        self.summary().map_or(0, |summary| summary.depth as usize + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_part_counts_each_time_and_what_is_boxed_counts_more() {
        let half = Value::from("0.5".parse::<crate::Number>().unwrap());
        let row = Value::tuple([Value::dynamic(), half, 1i64.into(), "text".into()]);
        assert_eq!(row.size(), 3 * 128 + 32 + 36);
        let twice = Value::object([("a", row.clone()), ("b", row.clone())]);
        assert_eq!((twice.size(), twice.depth()), (128 + 2 + 2 * row.size(), 2));
    }
}
