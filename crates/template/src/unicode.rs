//! Character classes as Go's `unicode` package draws them.

use std::sync::LazyLock;

use regex::Regex;

fn class(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is a constant")
}

fn holds(class: &Regex, character: char) -> bool {
    class.is_match(character.encode_utf8(&mut [0; 4]))
}

/// Letters, marks, numbers, punctuation, symbols and the ASCII space.
pub fn is_printable(character: char) -> bool {
    static UNPRINTABLE: LazyLock<Regex> = LazyLock::new(|| class(r"[\p{C}\p{Z}]"));
    if character.is_ascii() { !character.is_ascii_control() } else { !holds(&UNPRINTABLE, character) }
}

pub(crate) fn is_punctuation(character: char) -> bool {
    static PUNCTUATION: LazyLock<Regex> = LazyLock::new(|| class(r"\p{P}"));
    if character.is_ascii() {
        character.is_ascii_punctuation() && !"$+<=>^`|~".contains(character)
    } else {
        holds(&PUNCTUATION, character)
    }
}

/// Go maps one character to one, so `ß` stays.
pub(crate) fn upper(character: char) -> char {
    let mut mapped = character.to_uppercase();
    if mapped.len() == 1 { mapped.next().unwrap_or(character) } else { character }
}

pub(crate) fn lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

/// The characters of a Go string, with each byte that is not part of one as an `Err`.
pub(crate) fn runes(text: &[u8]) -> impl Iterator<Item = Result<char, u8>> {
    text.utf8_chunks()
        .flat_map(|chunk| chunk.valid().chars().map(Ok).chain(chunk.invalid().iter().copied().map(Err)))
}

/// The bytes of each character of a Go string.
pub(crate) fn rune_slices(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    runes(text).map(move |rune| {
        let (first, rest) = text.split_at(rune.map_or(1, char::len_utf8));
        text = rest;
        first
    })
}
