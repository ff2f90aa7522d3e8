//! Shared strings, and the two ways they are quoted.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::Arc;

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// A string that is cheap to clone.
pub type Str = Arc<str>;

/// The NFC form, which every string value and key is held in.
pub fn normalize(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) { Cow::Borrowed(text) } else { Cow::Owned(text.nfc().collect()) }
}

pub(crate) fn normalize_shared(text: Str) -> Str {
    match normalize(&text) {
        Cow::Borrowed(_) => text,
        Cow::Owned(changed) => changed.into(),
    }
}

/// Go's notion of printable: letters, marks, numbers, punctuation, symbols and the plain space.
fn is_printable(character: char) -> bool {
    if character.is_ascii() {
        return !character.is_ascii_control();
    }
    // The standard library exposes its table only through escaping. A leading letter keeps it from
    // also escaping combining marks.
    format!("a{character}").escape_debug().count() == 2
}

fn push_escape(out: &mut String, character: char) {
    let code = u32::from(character);
    let _ = if code < 0x1_0000 { write!(out, "\\u{code:04x}") } else { write!(out, "\\U{code:08x}") };
}

fn quote_with(text: &str, mut push_other: impl FnMut(&mut String, char, &str)) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    out.push('"');
    for (at, character) in text.char_indices() {
        match character {
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            _ => push_other(&mut out, character, &text[at + character.len_utf8()..]),
        }
    }
    out.push('"');
    out
}

/// The text as Go's `%q` writes it.
pub fn go_quote(text: &str) -> String {
    quote_with(text, |out, character, _| match character {
        '\x07' => out.push_str("\\a"),
        '\x08' => out.push_str("\\b"),
        '\x0b' => out.push_str("\\v"),
        '\x0c' => out.push_str("\\f"),
        _ if is_printable(character) => out.push(character),
        _ if character.is_ascii() => out.push_str(&format!("\\x{:02x}", u32::from(character))),
        _ => push_escape(out, character),
    })
}

/// The text as an HCL string literal.
pub fn hcl_quote(text: &str) -> String {
    quote_with(text, |out, character, rest| match character {
        '$' | '%' if rest.starts_with('{') => out.extend([character, character]),
        _ if is_printable(character) => out.push(character),
        _ => push_escape(out, character),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoting_escapes_only_what_does_not_print() {
        assert_eq!(go_quote("é\u{301}😀\x01\u{a0}\u{200b}\n"), "\"é\u{301}😀\\x01\\u00a0\\u200b\\n\"");
        assert_eq!(hcl_quote("${a} $b %{c}\x01"), r#""$${a} $b %%{c}\u0001""#);
    }
}
