//! Go's `time.Time` and `time.Duration`, with the methods that templates call on them.

pub(crate) mod duration;
mod layout;
mod parse;

use std::rc::Rc;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, Timestamp, Zoned};

use crate::error::Result;
use crate::function::{Argument, FromArgument};
use crate::{Error, Function, IntType, Object, Value};
use duration::Duration;
pub(crate) use parse::parse;

#[derive(Clone)]
pub(crate) struct Time(pub Zoned);

/// The Unix time of Go's zero time, the first instant of the year 1.
const ZERO_SECOND: i64 = -62_135_596_800;

impl Time {
    pub fn zero() -> Self {
        Self(Timestamp::constant(ZERO_SECOND, 0).to_zoned(TimeZone::UTC))
    }

    pub fn local(instant: Timestamp) -> Self {
        Self(instant.to_zoned(TimeZone::system()))
    }

    pub fn format(&self, layout: &str) -> String {
        layout::format(layout, &self.0)
    }

    pub fn add(&self, Duration(nanoseconds): Duration) -> Result<Self> {
        self.0.checked_add(SignedDuration::from_nanos(nanoseconds)).map(Self).map_err(Error::new)
    }

    pub fn since(&self, earlier: &Self) -> Duration {
        Duration((self.nanoseconds() - earlier.nanoseconds()).clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    }

    pub fn unix(&self) -> i64 {
        self.nanoseconds().div_euclid(1_000_000_000) as i64
    }

    fn nanoseconds(&self) -> i128 {
        self.0.timestamp().as_nanosecond()
    }

    /// Days past the end of a month carry into the next, as in Go.
    fn add_date(&self, years: i64, months: i64, days: i64) -> Result<Self, jiff::Error> {
        let date = self.0.date().first_of_month();
        let date =
            date.checked_add(Span::new().try_months(years.saturating_mul(12).saturating_add(months))?)?;
        let date =
            date.checked_add(Span::new().try_days(days.saturating_add(i64::from(self.0.day()) - 1))?)?;
        date.to_datetime(self.0.time()).to_zoned(self.0.time_zone().clone()).map(Self)
    }

    fn snap(&self, Duration(step): Duration, to_nearest: bool) -> Result<Self> {
        let since_zero = self.nanoseconds() - i128::from(ZERO_SECOND) * 1_000_000_000;
        let past = if step > 0 { since_zero.rem_euclid(step.into()) as i64 } else { 0 };
        self.add(Duration(if to_nearest && step > 0 && past >= step - past { step - past } else { -past }))
    }

    fn property(&self, name: &str) -> Option<Value> {
        let time = &self.0;
        Some(match name {
            "Year" => Value::int(time.year().into()),
            "Month" => Value::Int(time.month().into(), IntType::Month),
            "Day" => Value::int(time.day().into()),
            "Hour" => Value::int(time.hour().into()),
            "Minute" => Value::int(time.minute().into()),
            "Second" => Value::int(time.second().into()),
            "Nanosecond" => Value::int(time.subsec_nanosecond().into()),
            "YearDay" => Value::int(time.day_of_year().into()),
            "Weekday" => Value::Int(time.weekday().to_sunday_zero_offset().into(), IntType::Weekday),
            "Unix" => self.unix().into(),
            "UnixMilli" => (self.nanoseconds().div_euclid(1_000_000) as i64).into(),
            "UnixMicro" => (self.nanoseconds().div_euclid(1_000) as i64).into(),
            "UnixNano" => (self.nanoseconds() as i64).into(),
            "IsZero" => (self.nanoseconds() == Self::zero().nanoseconds()).into(),
            "UTC" => Self(time.with_time_zone(TimeZone::UTC)).into(),
            "Local" => Self::local(time.timestamp()).into(),
            "String" => self.text()?.into(),
            _ => return None,
        })
    }
}

impl Object for Time {
    fn type_name(&self) -> &'static str {
        "time.Time"
    }

    fn method(&self, name: &str) -> Option<Function<'static>> {
        let this = self.clone();
        Some(match name {
            "Format" => Function::new(move |layout: String| this.format(&layout)),
            "Add" => Function::new(move |duration: Duration| this.add(duration)),
            "AddDate" => Function::new(move |years, months, days| {
                this.add_date(years, months, days).map_err(Error::new)
            }),
            "Sub" => Function::new(move |other: Time| this.since(&other)),
            "After" => Function::new(move |other: Time| this.0 > other.0),
            "Before" => Function::new(move |other: Time| this.0 < other.0),
            "Equal" => Function::new(move |other: Time| this.0 == other.0),
            "Compare" => Function::new(move |other: Time| Value::int(this.0.cmp(&other.0) as i64)),
            "Truncate" => Function::new(move |step: Duration| this.snap(step, false)),
            "Round" => Function::new(move |step: Duration| this.snap(step, true)),
            _ => Function::constant(self.property(name)?),
        })
    }

    fn text(&self) -> Option<String> {
        Some(self.format("2006-01-02 15:04:05.999999999 -0700 MST"))
    }

    fn json_text(&self) -> Option<String> {
        Some(self.format("2006-01-02T15:04:05.999999999Z07:00"))
    }
}

impl From<Time> for Value {
    fn from(time: Time) -> Self {
        Self::Object(Rc::new(time))
    }
}

impl FromArgument for Time {
    fn from_argument(argument: Argument) -> Result<Self> {
        argument.into_object("time.Time")
    }
}

/// What the `String` method of a duration, month or weekday gives.
pub(crate) fn integer_text(value: i64, kind: IntType) -> Option<String> {
    let name =
        |names: &[&str], index: i64| names.get(usize::try_from(index).ok()?).map(|name| name.to_string());
    match kind {
        IntType::Duration => Some(Duration(value).to_string()),
        IntType::Month => name(&layout::MONTHS, value - 1),
        IntType::Weekday => name(&layout::WEEKDAYS, value),
        _ => None,
    }
}

pub(crate) fn integer_method(value: i64, kind: IntType, name: &str) -> Option<Function<'static>> {
    match (kind, name) {
        (_, "String") => integer_text(value, kind).map(Function::constant),
        (IntType::Duration, _) => Duration(value).property(name).map(Function::constant),
        _ => None,
    }
}
