//! Numbers in Go's syntax, and the lenient conversions of Sprig.

use crate::{IntType, Value};

/// `strconv.ParseInt` with base 0: a sign, a base prefix, and underscores between digits.
pub(crate) fn parse_int(text: &str) -> Option<i64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if unsigned.split('_').any(str::is_empty) || digits.contains('+') {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(&digits.replace('_', ""), radix).ok()?);
    i64::try_from(if text.starts_with('-') { -magnitude } else { magnitude }).ok()
}

/// `strconv.ParseFloat`, hexadecimal forms included.
pub(crate) fn parse_float(text: &str) -> Option<f64> {
    if text.split('_').any(str::is_empty) {
        return None;
    }
    let text = text.replace('_', "").to_ascii_lowercase();
    let Some((sign, hexadecimal)) = text.split_once("0x") else {
        return text.parse().ok().filter(|value: &f64| !value.is_infinite() || text.contains("inf"));
    };
    let (mantissa, exponent) = hexadecimal.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = i128::from_str_radix(&format!("{sign}{whole}{fraction}"), 16).ok()?;
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(4 * fraction.len() as i32)?;
    Some(digits as f64 * 2f64.powi(exponent)).filter(|value| value.is_finite())
}

impl Value {
    /// Sprig's `int64`: 0 for anything that is not a number.
    pub(crate) fn to_int(&self) -> i64 {
        match self {
            Self::Int(_, IntType::Duration) => 0,
            Self::Int(value, _) => *value,
            Self::Bool(value) => i64::from(*value),
            // Out of range, Go gives what the processor gives; this is x86's answer.
            Self::Float(value) if value.abs() < i64::MAX as f64 => *value as i64,
            Self::Float(_) => i64::MIN,
            Self::Str(text) => {
                let text = text.text();
                let whole = text.trim_end_matches('0').strip_suffix('.').filter(|_| text.ends_with('0'));
                parse_int(whole.unwrap_or(&text)).unwrap_or(0)
            }
            _ => 0,
        }
    }

    /// Sprig's `float64`.
    pub(crate) fn to_float(&self) -> f64 {
        match self {
            Self::Float(value) => *value,
            Self::Str(text) => parse_float(&text.text()).unwrap_or(0.0),
            other => other.to_int() as f64,
        }
    }
}
