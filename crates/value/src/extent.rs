//! How large and how deep a value is, known without walking it.

use crate::{Kind, Value};

/// About what one element takes in memory, apart from its text and its own elements.
pub const ELEMENT_BYTES: usize = 32;
/// The same for a list, set, tuple, map or object.
const CONTAINER_BYTES: usize = 128;

impl Value {
    /// About how many bytes the value would take if no two of its parts shared memory. Whatever prints,
    /// compares or stores it does that much work.
    pub fn size(&self) -> usize {
        match (&self.kind, self.summary()) {
            (Kind::String(text), _) => ELEMENT_BYTES + text.len(),
            (_, Some(summary)) => summary.size.saturating_add(CONTAINER_BYTES),
            _ => ELEMENT_BYTES,
        }
    }

    /// How many containers lie around the innermost element.
    pub fn depth(&self) -> usize {
        self.summary().map_or(0, |summary| summary.depth as usize + 1)
    }
}
