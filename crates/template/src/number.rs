//! Sprig's lenient conversions to numbers.

use windlass_go::number::{parse_float, parse_integer};

use crate::{IntType, Value};

/// An integer in Go's syntax that fits an `int64`.
pub(crate) fn parse_int(text: &str) -> Option<i64> {
    parse_integer(text)?.try_into().ok()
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
