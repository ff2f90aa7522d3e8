//! Numeric functions.

use std::cmp::Ordering;

use num_bigint::{BigInt, Sign};
use windlass_value::{Number, Type, Value};

use super::ResultType::Computed;
use super::sequences::require_sequence;
use super::{Args, Builtin, CallError, Outcome, any, function, number};
use crate::formats::float;

pub(super) fn functions() -> Vec<Builtin> {
    vec![
        function("abs", [number("num").or_marked()], Type::Number, |args| {
            Ok(Value::from(args.number(0)?.abs()).marked(args.marks()))
        }),
        function("ceil", [number("num")], Type::Number, |args| round(args.number(0)?, Ordering::Greater)),
        function("floor", [number("num")], Type::Number, |args| round(args.number(0)?, Ordering::Less)),
        function("log", [number("num"), number("base")], Type::Number, |args| {
            in_doubles(args, |number, base| float::ln(number) / float::ln(base))
        }),
        function("max", [], Type::Number, |args| extreme(args, Ordering::Greater))
            .variadic(number("numbers")),
        function("min", [], Type::Number, |args| extreme(args, Ordering::Less)).variadic(number("numbers")),
        function("parseint", [any("number"), number("base")], Computed(parseint_type), parseint),
        function("pow", [number("num"), number("power")], Type::Number, |args| in_doubles(args, float::pow)),
        function("signum", [number("num")], Type::Number, |args| Ok(args.integer(0)?.signum().into())),
        function("sum", [any("list")], Type::Number, sum),
    ]
}

/// The nearest whole number on one side.
fn round(number: &Number, side: Ordering) -> Outcome {
    let Some(mut whole) = number.truncate() else { return Ok(number.clone().into()) };
    if !number.is_integer() && number.is_sign_negative() == side.is_lt() {
        whole += side as i8;
    }
    let rounded = Number::from_bigint(whole).and_then(|whole| whole.with_precision(number.precision()));
    rounded.map(Value::from).map_err(CallError::from)
}

fn in_doubles(args: &Args, operation: fn(f64, f64) -> f64) -> Outcome {
    let double = |at| match args.number(at)? {
        number if number.to_f64().is_infinite() && !number.is_infinite() => {
            Err(CallError::argument(at, "it is too large for a 64-bit float"))
        }
        number => Ok(number.to_f64()),
    };
    let result = Number::from_f64(operation(double(0)?, double(1)?));
    result.map(Value::from).ok_or_else(|| CallError::new("the result is not a real number"))
}

fn extreme(args: &Args, side: Ordering) -> Outcome {
    let further = |best: &Number, next: &Number| next.compare(best) == side;
    let best = args
        .iter()
        .filter_map(Value::as_number)
        .reduce(|best, next| if further(best, next) { next } else { best });
    best.cloned().map(Value::from).ok_or_else(|| CallError::new("at least one number is required"))
}

fn parseint_type(args: &Args) -> Outcome<Type> {
    if *args[0].ty() == Type::String {
        return Ok(Type::Number);
    }
    Err(CallError::argument(0, format!("a string is required, not {}", args[0].ty())))
}

fn parseint(args: &Args) -> Outcome {
    parseint_type(args)?;
    let base = u32::try_from(args.integer(1)?).ok().filter(|base| (2..=62).contains(base));
    let base = base.ok_or_else(|| CallError::argument(1, "the base must be from 2 to 62"))?;
    let text = args.text(0);
    // Above base 36, capital letters are digits of their own.
    let digit = |each: char| {
        Some(each.to_digit(36)? as u8 + if base > 36 && each.is_ascii_uppercase() { 26 } else { 0 })
    };
    let digits: Option<Vec<u8>> = text.strip_prefix(['-', '+']).unwrap_or(text).chars().map(digit).collect();
    let sign = if text.starts_with('-') { Sign::Minus } else { Sign::Plus };
    let parsed = digits
        .filter(|digits| !digits.is_empty())
        .and_then(|digits| BigInt::from_radix_be(sign, &digits, base));
    let parsed = parsed.ok_or_else(|| {
        CallError::argument(0, format!("{} is not an integer in that base", args.quote(text)))
    })?;
    Number::from_bigint(parsed).map(Value::from).map_err(CallError::from)
}

fn sum(args: &Args) -> Outcome {
    require_sequence(args, 0)?;
    if !args[0].is_wholly_known() {
        return Ok(Value::unknown(Type::Number));
    }
    let mut terms = args[0].items().iter().map(|item| {
        let term = args.converted(0, item, &Type::Number)?.as_number().cloned();
        term.ok_or_else(|| CallError::argument(0, "every element must be a number"))
    });
    let first = terms.next().ok_or_else(|| CallError::argument(0, "an empty list has no sum"))??;
    terms.try_fold(first, |total, term| total.add(&term?).map_err(CallError::from)).map(Value::from)
}
