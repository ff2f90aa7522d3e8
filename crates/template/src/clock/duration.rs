use std::fmt;

use crate::error::Result;
use crate::function::{Argument, FromArgument};
use crate::{IntType, Value};

pub(crate) const SECOND: u64 = 1_000_000_000;
pub(crate) const MINUTE: u64 = 60 * SECOND;
pub(crate) const HOUR: u64 = 60 * MINUTE;

/// In nanoseconds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Duration(pub i64);

/// Reads a length of time as Go writes it, such as `1h30m`. A negative one is refused.
pub fn parse_duration(text: &str) -> Option<std::time::Duration> {
    Some(std::time::Duration::from_nanos(Duration::parse(text)?.0.try_into().ok()?))
}

impl Duration {
    /// Reads a form such as `-1.5h30m`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
        if rest == "0" {
            return Some(Self(0));
        }
        let is_numeric = |character: char| character.is_ascii_digit() || character == '.';
        let mut total: i64 = 0;
        loop {
            let (number, after) = rest.split_at(rest.find(|character| !is_numeric(character))?);
            let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
            let unit = match unit {
                "ns" => 1,
                "us" | "µs" | "μs" => 1_000,
                "ms" => 1_000_000,
                "s" => SECOND,
                "m" => MINUTE,
                "h" => HOUR,
                _ => return None,
            };
            number.parse::<f64>().ok()?;
            let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
            let whole = format!("0{whole}").parse::<i64>().ok()?.checked_mul(unit as i64)?;
            let fraction = &fraction[..fraction.len().min(18)];
            let part = format!("0{fraction}").parse::<f64>().ok()?
                * (unit as f64 / 10f64.powi(fraction.len() as i32));
            total = total.checked_add(whole)?.checked_add(part as i64)?;
            rest = after;
            if rest.is_empty() {
                return Some(Self(if text.starts_with('-') { -total } else { total }));
            }
        }
    }

    pub fn property(self, name: &str) -> Option<Value> {
        let in_units =
            |unit: u64| ((self.0 / unit as i64) as f64 + (self.0 % unit as i64) as f64 / unit as f64).into();
        Some(match name {
            "Hours" => in_units(HOUR),
            "Minutes" => in_units(MINUTE),
            "Seconds" => in_units(SECOND),
            "Milliseconds" => (self.0 / 1_000_000).into(),
            "Microseconds" => (self.0 / 1_000).into(),
            "Nanoseconds" => self.0.into(),
            "Abs" => Self(self.0.saturating_abs()).into(),
            _ => return None,
        })
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = self.0.unsigned_abs();
        f.write_str(if self.0 < 0 { "-" } else { "" })?;
        if total >= HOUR {
            write!(f, "{}h", total / HOUR)?;
        }
        if total >= MINUTE {
            write!(f, "{}m", total % HOUR / MINUTE)?;
        }
        let (unit, symbol) = match total {
            1..1_000 => (1, "ns"),
            1_000..1_000_000 => (1_000, "µs"),
            1_000_000..SECOND => (1_000_000, "ms"),
            _ => (SECOND, "s"),
        };
        write!(f, "{}{symbol}", (total % MINUTE) as f64 / unit as f64)
    }
}

impl From<Duration> for Value {
    fn from(duration: Duration) -> Self {
        Self::Int(duration.0, IntType::Duration)
    }
}

impl FromArgument for Duration {
    fn from_argument(argument: Argument) -> Result<Self> {
        match argument {
            Argument::Value(Value::Int(nanoseconds, IntType::Duration)) => Ok(Self(nanoseconds)),
            Argument::Constant(_) => i64::from_argument(argument).map(Self),
            other => Err(other.mismatch("time.Duration")),
        }
    }
}
