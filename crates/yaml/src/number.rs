//! Numbers as go-yaml reads and writes them.

use std::fmt::{Display, LowerExp};

/// An integer with an optional sign and a base prefix (`0x`, `0o`, `0b`, or `0` for octal).
pub(crate) fn parse_integer(text: &str) -> Option<i128> {
    let value = windlass_go::number::parse_integer(text)?;
    // Past the signed range Go tries an unsigned parse, which takes no sign.
    (i64::try_from(value).is_ok() || !text.starts_with(['+', '-'])).then_some(value)
}

/// A finite decimal number.
pub(crate) fn parse_float(text: &str) -> Option<f64> {
    text.parse().ok().filter(|value: &f64| value.is_finite())
}

/// The shortest form that reads back the same, with an exponent from a million up, as go-yaml writes it.
pub(crate) fn format_float<F: Copy + Display + LowerExp + Into<f64>>(value: F) -> String {
    let wide: f64 = value.into();
    if wide.is_nan() {
        return ".nan".into();
    }
    let scientific = format!("{value:e}");
    let Some((digits, Ok(exponent))) = scientific.split_once('e').map(|(d, e)| (d, e.parse::<i32>())) else {
        return if wide > 0.0 { ".inf" } else { "-.inf" }.into();
    };
    if (-4..6).contains(&exponent) { value.to_string() } else { format!("{digits}e{exponent:+03}") }
}

/// Whether YAML 1.1 would read the text as a base-60 number, such as `12:30`.
pub(crate) fn is_sexagesimal(text: &str) -> bool {
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let Some((first, rest)) = whole.split_once(':') else { return false };
    digits(first)
        && digits(fraction)
        && rest.split(':').all(|part| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']))
}
