//! Escapes in the literal text of templates.

pub(super) struct BadEscape {
    /// Where the backslash is in the raw text.
    pub offset: usize,
    pub detail: &'static str,
}

/// Undoes `$${` and `%%{`, the only escapes in heredocs and template files.
pub(super) fn unescape_sequences(raw: &str) -> String {
    if raw.contains('{') { raw.replace("$${", "${").replace("%%{", "%{") } else { raw.to_owned() }
}

/// Undoes every escape in the text of a quoted string.
pub(super) fn unescape_quoted(raw: &str) -> Result<String, BadEscape> {
    if !raw.contains('\\') {
        return Ok(unescape_sequences(raw));
    }
    let mut text = String::with_capacity(raw.len());
    let mut rest = raw;
    while let Some((plain, escape)) = rest.split_once('\\') {
        text.push_str(&unescape_sequences(plain));
        let (character, length) = escaped_character(escape)
            .map_err(|detail| BadEscape { offset: raw.len() - escape.len() - 1, detail })?;
        text.push(character);
        rest = &escape[length..];
    }
    text.push_str(&unescape_sequences(rest));
    Ok(text)
}

/// The character that the text after a backslash stands for, and how many bytes spell it.
fn escaped_character(escape: &str) -> Result<(char, usize), &'static str> {
    let digits = match escape.as_bytes().first() {
        Some(b'n') => return Ok(('\n', 1)),
        Some(b'r') => return Ok(('\r', 1)),
        Some(b't') => return Ok(('\t', 1)),
        Some(b'"') => return Ok(('"', 1)),
        Some(b'\\') => return Ok(('\\', 1)),
        Some(b'u') => 4,
        Some(b'U') => 8,
        _ => {
            return Err(
                r#"The escapes are \n, \r, \t, \", \\, \uNNNN and \UNNNNNNNN. For a backslash, write two."#,
            );
        }
    };
    let hex = escape
        .get(1..=digits)
        .filter(|hex| hex.bytes().all(|digit| digit.is_ascii_hexdigit()))
        .ok_or(r"Follow \u with four hexadecimal digits, and \U with eight.")?;
    let character = u32::from_str_radix(hex, 16).ok().and_then(char::from_u32);
    Ok((character.ok_or("No Unicode character has this number.")?, 1 + digits))
}
