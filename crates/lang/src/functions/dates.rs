//! Functions of dates and times.

use jiff::SignedDuration;
use windlass_go::duration;
use windlass_value::{Type, Value};

use super::{Args, Builtin, CallError, Outcome, function, string};
use crate::formats::time::{Dialect, Timestamp};

pub(super) fn functions() -> Vec<Builtin> {
    vec![
        function("formatdate", [string("format"), string("time")], Type::String, formatdate),
        function("plantimestamp", [], Type::String, |args| {
            Ok(args.context.scope.plan_timestamp().map_or_else(|| Value::unknown(Type::String), Value::from))
        })
        .maybe_null(),
        function("timeadd", [string("timestamp"), string("duration")], Type::String, timeadd).maybe_null(),
        function("timecmp", [string("timestamp_a"), string("timestamp_b")], Type::Number, |args| {
            let instant = |index| timestamp(args, index, Dialect::Lenient).map(Timestamp::instant);
            Ok((instant(0)?.cmp(&instant(1)?) as i64).into())
        }),
        function("timestamp", [], Type::String, |_| {
            Ok(Timestamp::utc(jiff::Timestamp::now()).to_string().into())
        })
        .impure(),
    ]
}

fn timestamp(args: &Args, index: usize, dialect: Dialect) -> Outcome<Timestamp> {
    Timestamp::parse(args.text(index), dialect).ok_or_else(|| {
        let given = args.quote(args.text(index));
        CallError::argument(
            index,
            format!("{given} is not an RFC 3339 timestamp, such as 2006-01-02T15:04:05Z"),
        )
    })
}

fn timeadd(args: &Args) -> Outcome {
    let start = timestamp(args, 0, Dialect::Strict)?;
    let duration = duration::nanoseconds(args.text(1)).map(SignedDuration::from_nanos).ok_or_else(|| {
        CallError::argument(1, "a duration is written like 1h30m, in h, m, s, ms, us and ns, up to 292 years")
    })?;
    let sum =
        start.checked_add(duration).ok_or_else(|| CallError::new("the result is after the year 9999"))?;
    Ok(sum.to_string().into())
}

fn formatdate(args: &Args) -> Outcome {
    let time = timestamp(args, 1, Dialect::Strict)?;
    let (mut out, mut rest) = (String::new(), args.text(0));
    while let Some(first) = rest.chars().next() {
        if first == '\'' {
            rest =
                quoted(&rest[1..], &mut out).ok_or_else(|| CallError::argument(0, "a ' is never closed"))?;
        } else if first.is_ascii_alphabetic() {
            let verb;
            (verb, rest) = rest.split_at(rest.find(|next| next != first).unwrap_or(rest.len()));
            out += &field(verb, time).ok_or_else(|| {
                CallError::argument(
                    0,
                    format!("{} is not a date verb; put literal letters in single quotes", args.quote(verb)),
                )
            })?;
        } else {
            out.push(first);
            rest = &rest[first.len_utf8()..];
        }
    }
    Ok(out.into())
}

/// Copies literal text up to its closing quote, and gives what follows. Two quotes stand for one.
fn quoted<'a>(mut rest: &'a str, out: &mut String) -> Option<&'a str> {
    if let Some(after) = rest.strip_prefix('\'') {
        out.push('\'');
        return Some(after);
    }
    loop {
        let (text, after) = rest.split_once('\'')?;
        out.push_str(text);
        let Some(after) = after.strip_prefix('\'') else { return Some(after) };
        out.push('\'');
        rest = after;
    }
}

fn field(verb: &str, time: Timestamp) -> Option<String> {
    let directive = match verb {
        "YYYY" => "%Y",
        "YY" => return Some(format!("{:02}", time.clock.year() % 100)),
        "MMMM" => "%B",
        "MMM" => "%b",
        "MM" => "%m",
        "M" => "%-m",
        "DD" => "%d",
        "D" => "%-d",
        "EEEE" => "%A",
        "EEE" => "%a",
        "hh" => "%H",
        "h" => "%-H",
        "HH" => "%I",
        "H" => "%-I",
        "AA" => "%p",
        "aa" => "%P",
        "mm" => "%M",
        "m" => "%-M",
        "ss" => "%S",
        "s" => "%-S",
        "ZZZZZ" => return Some(time.offset(":")),
        "ZZZ" if time.offset_minutes == 0 => "UTC",
        "ZZZ" | "ZZZZ" => return Some(time.offset("")),
        "Z" => return Some(time.zone()),
        _ => return None,
    };
    jiff::fmt::strtime::format(directive, time.clock).ok()
}
