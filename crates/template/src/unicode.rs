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
