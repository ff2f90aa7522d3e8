//! Searching bytes that need not be UTF-8.

use std::borrow::Cow;
use std::ops::Range;

use crate::runes;

/// How much longer the replacement character is than the byte it stands for.
const GROWTH: usize = char::REPLACEMENT_CHARACTER.len_utf8() - 1;

pub(super) struct Subject<'t> {
    pub text: Cow<'t, str>,
    /// Where `text` has a replacement character for a byte.
    replaced: Vec<usize>,
}

impl<'t> Subject<'t> {
    pub fn new(bytes: &'t [u8]) -> Self {
        if let Ok(text) = str::from_utf8(bytes) {
            return Self { text: text.into(), replaced: Vec::new() };
        }
        let (mut text, mut replaced) = (String::new(), Vec::new());
        for rune in runes(bytes) {
            replaced.extend(rune.is_err().then_some(text.len()));
            text.push(rune.unwrap_or(char::REPLACEMENT_CHARACTER));
        }
        Self { text: text.into(), replaced }
    }

    /// The same part of the bytes.
    pub fn original(&self, part: Range<usize>) -> Range<usize> {
        let original = |at: usize| at - GROWTH * self.replaced.partition_point(|replaced| *replaced < at);
        original(part.start)..original(part.end)
    }

    /// Every match that `find` gives from an offset on, but for an empty one right after another.
    pub fn search<Found>(
        self,
        find: impl Fn(&Self, usize) -> Option<(Range<usize>, Found)>,
    ) -> impl Iterator<Item = Found> {
        let (mut from, mut last_end) = (Some(0), None);
        std::iter::from_fn(move || {
            loop {
                let (place, found) = find(&self, from?)?;
                let step = if place.is_empty() {
                    self.text[place.end..].chars().next().map(char::len_utf8)
                } else {
                    Some(0)
                };
                from = step.map(|step| place.end + step);
                if last_end.replace(place.end) != Some(place.end) {
                    return Some(found);
                }
            }
        })
    }
}
