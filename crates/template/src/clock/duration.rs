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

impl Duration {
    /// Reads a form such as `-1.5h30m`.
    pub fn parse(text: &str) -> Option<Self> {
        windlass_go::duration::nanoseconds(text).map(Self)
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
