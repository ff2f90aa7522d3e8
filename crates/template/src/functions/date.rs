//! Dates and durations.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::clock::duration::{Duration, HOUR, MINUTE, SECOND};
use crate::clock::{self, Time};
use crate::error::Result;
use crate::function::{Argument, FromArgument};
use crate::{Error, Executor, IntType, Library, Value};

const DATE: &str = "2006-01-02";

pub(super) fn install(library: &mut Library) {
    library.add("now", now);
    library.add("date", |executor: &mut Executor, layout: String, time| {
        format(executor, &layout, time, "Local")
    });
    library.add("dateInZone date_in_zone", |executor: &mut Executor, layout: String, time, zone: String| {
        format(executor, &layout, time, &zone)
    });
    library.add("htmlDate", |executor: &mut Executor, time| format(executor, DATE, time, "Local"));
    library.add("htmlDateInZone", |executor: &mut Executor, time, zone: String| {
        format(executor, DATE, time, &zone)
    });
    library.add("dateModify date_modify", |shift: String, time: Time| {
        time.add(Duration::parse(&shift).unwrap_or_default())
    });
    library.add("mustDateModify must_date_modify", |shift: String, time: Time| {
        time.add(Duration::parse(&shift).ok_or_else(|| Error::new(format!("invalid duration {shift:?}")))?)
    });
    library.add("toDate", |layout: String, text: String| {
        clock::parse(&layout, &text).map(|time| time.unwrap_or_else(Time::zero))
    });
    library.add("mustToDate", |layout: String, text: String| {
        clock::parse(&layout, &text)?
            .ok_or_else(|| Error::new(format!("cannot parse {text:?} as {layout:?}")))
    });
    library.add("unixEpoch", |time: Time| time.unix().to_string());
    library.add("ago", |executor: &mut Executor, time: Value| {
        let then = instant(executor, time)?;
        let seconds = (now(executor).since(&then).0 as f64 / SECOND as f64).round() as i64;
        Ok(Duration(seconds.saturating_mul(SECOND as i64)).to_string())
    });
    library.add("duration", |seconds: Value| {
        let seconds = match seconds {
            Value::Str(text) => text.text().parse().unwrap_or(0),
            Value::Int(seconds, IntType::Int64) => seconds,
            _ => 0,
        };
        Duration(seconds.wrapping_mul(SECOND as i64)).to_string()
    });
    library.add("durationRound", round);
}

fn now(executor: &mut Executor) -> Time {
    Time::local(executor.generator.on_behalf_of("now").now())
}

/// A time, or whole seconds since 1970. Sprig takes anything else, floats included, to mean now.
fn instant(executor: &mut Executor, value: Value) -> Result<Time> {
    match value {
        Value::Int(second, IntType::Int | IntType::Int64) => {
            Timestamp::from_second(second).map(Time::local).map_err(Error::new)
        }
        other => Ok(Time::from_argument(Argument::Value(other)).unwrap_or_else(|_| now(executor))),
    }
}

fn format(executor: &mut Executor, layout: &str, time: Value, zone: &str) -> Result<String> {
    let zone = match zone {
        "Local" => TimeZone::system(),
        name => {
            TimeZone::get(name).ok().filter(|zone| zone.iana_name() == Some(name)).unwrap_or(TimeZone::UTC)
        }
    };
    Ok(Time(instant(executor, time)?.0.with_time_zone(zone)).format(layout))
}

fn round(executor: &mut Executor, value: Value) -> String {
    const DAY: u64 = 24 * HOUR;
    let Duration(nanoseconds) = match value {
        Value::Str(text) => Duration::parse(&text.text()).unwrap_or_default(),
        Value::Int(nanoseconds, IntType::Int64) => Duration(nanoseconds),
        other => Time::from_argument(Argument::Value(other))
            .map(|then| now(executor).since(&then))
            .unwrap_or_default(),
    };
    let length = nanoseconds.unsigned_abs();
    let units = [(365 * DAY, "y"), (30 * DAY, "mo"), (DAY, "d"), (HOUR, "h"), (MINUTE, "m"), (SECOND, "s")];
    units
        .iter()
        .find(|(unit, _)| length > *unit)
        .map_or("0s".into(), |(unit, symbol)| format!("{}{symbol}", length / unit))
}
