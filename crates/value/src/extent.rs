//! How large and how deep a value is, known without walking it.

use crate::{Kind, Value};

/// About what one element takes in memory, apart from its text and its own elements.
pub const ELEMENT_BYTES: usize = 32;
/// The same for one that points to more: a collection, an unknown, or a number that is no machine integer.
const BOXED_BYTES: usize = 128;

impl Value {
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
