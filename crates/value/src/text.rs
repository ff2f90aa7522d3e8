//! Shared strings, and how HCL quotes them.

use std::borrow::Cow;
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

/// The text as an HCL string literal.
pub fn hcl_quote(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    out.push('"');
    for (at, character) in text.char_indices() {
        match character {
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            '"' | '\\' => out.extend(['\\', character]),
            '$' | '%' if text[at + 1..].starts_with('{') => out.extend([character, character]),
            _ if windlass_go::is_printable(character) => out.push(character),
            ..='\u{ffff}' => out.push_str(&format!("\\u{:04x}", u32::from(character))),
            _ => out.push_str(&format!("\\U{:08x}", u32::from(character))),
        }
    }
    out.push('"');
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoting_escapes_only_what_does_not_print() {
        assert_eq!(hcl_quote("${a} $b %{c}\x01"), r#""$${a} $b %%{c}\u0001""#);
    }
}
