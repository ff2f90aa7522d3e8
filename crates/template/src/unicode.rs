//! Character classes as Go's `unicode` package draws them.

use std::sync::LazyLock;

use regex::Regex;
use windlass_go::runes;

pub(crate) fn is_punctuation(character: char) -> bool {
    static PUNCTUATION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\p{P}").expect("the pattern is a constant"));
    if character.is_ascii() {
        character.is_ascii_punctuation() && !"$+<=>^`|~".contains(character)
    } else {
        PUNCTUATION.is_match(character.encode_utf8(&mut [0; 4]))
    }
}

/// The bytes of each character of a Go string.
pub(crate) fn rune_slices(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    runes(text).map(move |rune| {
        let (first, rest) = text.split_at(rune.map_or(1, char::len_utf8));
        text = rest;
        first
    })
}
