//! Go's strings: their characters, and `strconv.Quote`.

use std::fmt::Write;

/// The characters of a Go string, with each byte that is not part of one as an `Err`.
pub fn runes(text: &[u8]) -> impl Iterator<Item = Result<char, u8>> {
    text.utf8_chunks()
        .flat_map(|chunk| chunk.valid().chars().map(Ok).chain(chunk.invalid().iter().copied().map(Err)))
}

/// Letters, marks, numbers, punctuation, symbols and the ASCII space.
pub fn is_printable(character: char) -> bool {
    if character.is_ascii() {
        return !character.is_ascii_control();
    }
    // The standard library exposes its table only through escaping. A leading letter keeps it from
    // also escaping combining marks.
    format!("a{character}").escape_debug().count() == 2
}

/// The text as `%q` writes it.
pub fn quote(text: &str) -> String {
    quote_bytes(text.as_bytes(), '"', false)
}

/// The text with its escapes, and `mark` on either side.
pub fn quote_bytes(text: &[u8], mark: char, ascii_only: bool) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    out.push(mark);
    for rune in runes(text) {
        let _ = match rune {
            Ok(character) if character == mark || character == '\\' => write!(out, "\\{character}"),
            Ok(character) if (character.is_ascii() || !ascii_only) && is_printable(character) => {
                out.write_char(character)
            }
            Ok(character @ '\x07'..='\r') => {
                write!(out, "\\{}", char::from(b"abtnvfr"[character as usize - 7]))
            }
            Ok(character @ ..='\x7f') => write!(out, "\\x{:02x}", u32::from(character)),
            Ok(character @ ..='\u{ffff}') => write!(out, "\\u{:04x}", u32::from(character)),
            Ok(character) => write!(out, "\\U{:08x}", u32::from(character)),
            Err(byte) => write!(out, "\\x{byte:02x}"),
        };
    }
    out.push(mark);
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoting_escapes_only_what_does_not_print() {
        assert_eq!(quote("é\u{301}😀\x01\u{a0}\u{200b}\n"), "\"é\u{301}😀\\x01\\u00a0\\u200b\\n\"");
        assert_eq!(quote_bytes(b"'\"\xff\xc3\xa9", '\'', true), r#"'\'"\xff\u00e9'"#);
    }
}
