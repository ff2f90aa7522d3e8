//! RFC 3339 timestamps.

use std::fmt;

use jiff::SignedDuration;
use jiff::civil::DateTime;

use super::regexp;

/// A time as it reads on a clock, and that clock's offset from UTC.
#[derive(Clone, Copy)]
pub struct Timestamp {
    pub clock: DateTime,
    pub offset_minutes: i32,
}

/// The spellings that a reader accepts. Groups: year, month, day, hour, minute, second, fraction, offset.
#[derive(Clone, Copy)]
pub enum Dialect {
    Strict,
    /// Also a one-digit hour, a decimal comma, and offsets up to 24:60.
    Lenient,
    /// Also short fields, a space or `t` before the time, and a date alone.
    Yaml,
}

impl Dialect {
    fn pattern(self) -> &'static str {
        match self {
            Self::Strict => {
                r"^(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)(?:\.(\d+))?(Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)$"
            }
            Self::Lenient => r"^(\d{4})-(\d\d)-(\d\d)T(\d\d?):(\d\d):(\d\d)(?:[.,](\d+))?(Z|[+-]\d\d:\d\d)$",
            Self::Yaml => {
                r"^(\d{4})-(\d\d?)-(\d\d?)(?:(?:[Tt]| +)(\d\d?):(\d\d?):(\d\d?)(?:[.,](\d+))?(Z|[+-]\d\d:\d\d)?)?$"
            }
        }
    }
}

impl Timestamp {
    pub fn parse(text: &str, dialect: Dialect) -> Option<Self> {
        let pattern = regexp::compile(dialect.pattern()).ok()?;
        let groups = pattern.captures(text.as_bytes()).next()?;
        let group = |index: usize| groups[index].clone().map(|group| &text[group]);
        // A time has an offset exactly when a T introduces it.
        if text.contains(['T', 't']) != group(8).is_some() {
            return None;
        }
        let field = |index| group(index).map_or(Some(0), |digits| digits.parse().ok());
        let nanoseconds = format!("{:0<9.9}", group(7).unwrap_or("")).parse().ok()?;
        let year = group(1)?.parse().ok()?;
        let clock =
            DateTime::new(year, field(2)?, field(3)?, field(4)?, field(5)?, field(6)?, nanoseconds).ok()?;
        let offset_minutes = match group(8).and_then(|offset| offset.split_once(':')) {
            None => 0,
            Some((hours, minutes)) => {
                let sign = if hours.starts_with('-') { -1 } else { 1 };
                let (hours, minutes): (i32, i32) = (hours[1..].parse().ok()?, minutes.parse().ok()?);
                (hours <= 24 && minutes <= 60).then_some(sign * (hours * 60 + minutes))?
            }
        };
        Some(Self { clock, offset_minutes })
    }

    pub fn utc(instant: jiff::Timestamp) -> Self {
        Self { clock: jiff::tz::Offset::UTC.to_datetime(instant), offset_minutes: 0 }
    }

    pub fn checked_add(self, duration: SignedDuration) -> Option<Self> {
        Some(Self { clock: self.clock.checked_add(duration).ok()?, ..self })
    }

    /// A measure by which timestamps in different zones compare.
    pub fn instant(self) -> SignedDuration {
        self.clock.duration_since(DateTime::ZERO) - SignedDuration::from_mins(self.offset_minutes.into())
    }

    /// The offset as sign, hours, `separator` and minutes.
    pub fn offset(self, separator: &str) -> String {
        let (sign, minutes) = (if self.offset_minutes < 0 { '-' } else { '+' }, self.offset_minutes.abs());
        format!("{sign}{:02}{separator}{:02}", minutes / 60, minutes % 60)
    }

    /// The offset as RFC 3339 writes it.
    pub fn zone(self) -> String {
        if self.offset_minutes == 0 { "Z".to_owned() } else { self.offset(":") }
    }
}

/// RFC 3339, in whole seconds.
impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.0}{}", self.clock, self.zone())
    }
}
