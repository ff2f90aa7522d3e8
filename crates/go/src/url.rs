//! Percent-encoding, as `net/url` does it.

use percent_encoding::percent_encode_byte;

/// Encodes all but letters, digits, `-_.~` and the characters in `allowed`.
pub fn escape(text: &[u8], allowed: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for &byte in text {
        if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || allowed.as_bytes().contains(&byte) {
            out.push(byte.into());
        } else {
            out.push_str(percent_encode_byte(byte));
        }
    }
    out
}

pub fn query_escape(text: &[u8]) -> String {
    escape(text, " ").replace(' ', "+")
}
