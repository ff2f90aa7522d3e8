//! Strings and floats as `encoding/json` reads and writes them.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Appends a string in quotes. By default Go escapes `<`, `>` and `&` too.
pub fn write_string(out: &mut String, text: &str) {
    out.push('"');
    write_escaped(out, text, true);
    out.push('"');
}

/// Like [`write_string`], for text that need not be UTF-8.
pub fn write_bytes(out: &mut String, text: &[u8], escape_html: bool) {
    out.push('"');
    for chunk in text.utf8_chunks() {
        write_escaped(out, chunk.valid(), escape_html);
        out.extend(chunk.invalid().iter().map(|_| "\\ufffd"));
    }
    out.push('"');
}

fn write_escaped(out: &mut String, text: &str, escape_html: bool) {
    let needs_escape = |character| match character {
        '<' | '>' | '&' => escape_html,
        _ => matches!(character, '\0'..='\x1f' | '"' | '\\' | '\u{2028}' | '\u{2029}'),
    };
    let mut written = 0;
    for (at, found) in text.match_indices(needs_escape) {
        out.push_str(&text[written..at]);
        written = at + found.len();
        match found {
            "\"" => out.push_str("\\\""),
            "\\" => out.push_str("\\\\"),
            "\n" => out.push_str("\\n"),
            "\r" => out.push_str("\\r"),
            "\t" => out.push_str("\\t"),
            "\x08" => out.push_str("\\b"),
            "\x0c" => out.push_str("\\f"),
            _ => out.extend(found.chars().map(|character| format!("\\u{:04x}", u32::from(character)))),
        }
    }
    out.push_str(&text[written..]);
}

/// Appends a finite number, with an exponent only if it is very large or very small.
pub fn write_float(out: &mut String, value: f64) {
    let _ = match value.abs() {
        1e21.. => out.write_str(&format!("{value:e}").replace('e', "e+")),
        0.0 | 1e-6.. => write!(out, "{value}"),
        _ => write!(out, "{value:e}"),
    };
}

/// Go reads half of a surrogate pair as the replacement character, where `serde_json` refuses it.
pub fn without_lone_surrogates(text: &str) -> Cow<'_, str> {
    // Pairs and escaped backslashes are matched only to be passed over.
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        let [high, low, any] =
            ["89abAB", "c-fC-F", "89a-fA-F"].map(|it| format!(r"\\u[dD][{it}][0-9a-fA-F]{{2}}"));
        Regex::new(&format!(r"\\\\|{high}{low}|({any})")).expect("the pattern is a constant")
    });
    if !text.contains(r"\ud") && !text.contains(r"\uD") {
        return Cow::Borrowed(text);
    }
    ESCAPES.replace_all(text, |found: &Captures| found.get(1).map_or(&found[0], |_| r"\ufffd").to_owned())
}
