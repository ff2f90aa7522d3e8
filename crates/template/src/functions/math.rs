//! Arithmetic. Integers wrap, and floats are added and multiplied as the decimals they print as.

use num_bigint::{BigInt, Sign};

use super::join;
use crate::error::{Result, bail};
use crate::function::{Argument, FromArgument};
use crate::{Library, List, ListType, Rest, Value, format, limits};

/// Any value, as an integer.
struct Whole(i64);

impl FromArgument for Whole {
    fn from_argument(argument: Argument) -> Result<Self> {
        Ok(Self(argument.into_value().to_int()))
    }
}

/// Any value, as a float.
struct Real(f64);

impl FromArgument for Real {
    fn from_argument(argument: Argument) -> Result<Self> {
        Ok(Self(argument.into_value().to_float()))
    }
}

pub(super) fn install(library: &mut Library) {
    library.add("int", |Whole(value)| Value::int(value));
    library.add("int64", |Whole(value)| value);
    library.add("float64", |Real(value)| value);
    library.add("atoi", |text: String| Value::int(atoi(&text)));
    library.add("toDecimal", |value: Value| {
        Ok(i64::from_str_radix(&format::display(&value)?.text(), 8).unwrap_or(0))
    });

    library.add("add1", |Whole(value)| value.wrapping_add(1));
    library.add("add", |terms: Rest<Whole>| fold(0, terms, i64::wrapping_add));
    library.add("sub", |Whole(a), Whole(b)| a.wrapping_sub(b));
    library.add("mul", |Whole(first), rest: Rest<Whole>| fold(first, rest, i64::wrapping_mul));
    library.add("div", |Whole(a), Whole(b)| divisor(b).map(|b| a.wrapping_div(b)));
    library.add("mod", |Whole(a), Whole(b)| divisor(b).map(|b| a.wrapping_rem(b)));
    library.add("max biggest", |Whole(first), rest: Rest<Whole>| fold(first, rest, i64::max));
    library.add("min", |Whole(first), rest: Rest<Whole>| fold(first, rest, i64::min));

    library.add("add1f", |Real(value)| exactly(value, Rest(vec![Real(1.0)]), Decimal::add));
    library.add("addf", |terms: Rest<Real>| exactly(0.0, terms, Decimal::add));
    library.add("subf", |Real(first), rest: Rest<Real>| {
        exactly(first, rest, |a, b| a.add(Decimal { digits: -b.digits, ..b }))
    });
    library.add("mulf", |Real(first), rest: Rest<Real>| exactly(first, rest, Decimal::multiply));
    library.add("divf", |Real(first), rest: Rest<Real>| exactly(first, rest, Decimal::divide));
    library.add("maxf", |Real(first), Rest(rest): Rest<Real>| {
        rest.iter().fold(first, |best, other| best.max(other.0))
    });
    library.add("minf", |Real(first), Rest(rest): Rest<Real>| {
        rest.iter().fold(first, |best, other| best.min(other.0))
    });
    library.add("ceil", |Real(value)| value.ceil());
    library.add("floor", |Real(value)| value.floor());
    library.add("round", |Real(value), places: i64, Rest(threshold): Rest<f64>| {
        let scale = 10f64.powf(places as f64);
        let scaled = value * scale;
        (if scaled.fract() >= threshold.first().copied().unwrap_or(0.5) {
            scaled.ceil()
        } else {
            scaled.floor()
        }) / scale
    });

    library.add("until", |end: i64| steps(0, end.into(), if end < 0 { -1 } else { 1 }));
    library.add("untilStep", |start: i64, end: i64, step: i64| steps(start, end.into(), step));
    library.add("seq", sequence);
}

fn atoi(text: &str) -> i64 {
    use std::num::IntErrorKind::{NegOverflow, PosOverflow};
    match text.parse::<i64>() {
        Ok(value) => value,
        Err(error) if *error.kind() == PosOverflow => i64::MAX,
        Err(error) if *error.kind() == NegOverflow => i64::MIN,
        Err(_) => 0,
    }
}

fn fold(first: i64, Rest(rest): Rest<Whole>, combine: fn(i64, i64) -> i64) -> i64 {
    rest.iter().fold(first, |so_far, next| combine(so_far, next.0))
}

fn divisor(value: i64) -> Result<i64> {
    if value == 0 { bail!("integer divide by zero") } else { Ok(value) }
}

/// From `start` towards `end`, which is left out. Empty if `step` leads away.
fn steps(start: i64, end: i128, step: i64) -> Result<List> {
    const INTS: ListType = ListType::named("[]int");
    let (start, step) = (i128::from(start), i128::from(step));
    let distance = end - start;
    let count = if distance.signum() == step.signum() && step != 0 {
        distance.unsigned_abs().div_ceil(step.unsigned_abs())
    } else {
        0
    };
    limits::spend_list(count.try_into().unwrap_or(usize::MAX))?;
    Ok(List::new(&INTS, (0..count as i128).map(|index| Value::int((start + index * step) as i64)).collect()))
}

fn sequence(Rest(bounds): Rest<i64>) -> Result<Vec<u8>> {
    let (start, step, end) = match bounds[..] {
        [end] => (1, None, end),
        [start, end] => (start, None, end),
        [start, step, end] => (start, Some(step), end),
        _ => return Ok(Vec::new()),
    };
    let direction = if end < start { -1 } else { 1 };
    let numbers = steps(start, i128::from(end) + i128::from(direction), step.unwrap_or(direction))?;
    join(numbers.iter().map(format::display), b" ")
}

fn exactly(
    first: f64,
    Rest(rest): Rest<Real>,
    combine: fn(Decimal, Decimal) -> Result<Decimal>,
) -> Result<f64> {
    let result =
        rest.iter().try_fold(Decimal::new(first)?, |so_far, next| combine(so_far, Decimal::new(next.0)?))?;
    format!("{}e{}", result.digits, result.exponent).parse().map_err(crate::Error::new)
}

/// `digits` × 10 to the `exponent`.
struct Decimal {
    digits: BigInt,
    exponent: i64,
}

impl Decimal {
    fn new(value: f64) -> Result<Self> {
        let text = value.to_string();
        let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
        let Ok(digits) = format!("{whole}{fraction}").parse() else { bail!("cannot calculate with {value}") };
        Ok(Self { digits, exponent: -(fraction.len() as i64) })
    }

    /// The digits that this has under a smaller exponent.
    fn digits_at(&self, exponent: i64) -> BigInt {
        &self.digits * BigInt::from(10).pow((self.exponent - exponent) as u32)
    }

    fn add(self, other: Self) -> Result<Self> {
        let exponent = self.exponent.min(other.exponent);
        Ok(Self { digits: self.digits_at(exponent) + other.digits_at(exponent), exponent })
    }

    fn multiply(self, other: Self) -> Result<Self> {
        limits::spend(self.digits.bits() as usize)?;
        Ok(Self { digits: self.digits * other.digits, exponent: self.exponent + other.exponent })
    }

    /// To 16 places, with halves rounded away from zero.
    fn divide(self, other: Self) -> Result<Self> {
        const PLACES: i64 = 16;
        if other.digits.sign() == Sign::NoSign {
            bail!("decimal division by 0");
        }
        let common = self.exponent.min(other.exponent);
        let (dividend, divisor) = (self.digits_at(common - PLACES), other.digits_at(common));
        let magnitude = (dividend.magnitude() * 2_u8 + divisor.magnitude()) / (divisor.magnitude() * 2_u8);
        Ok(Self {
            digits: BigInt::from_biguint(dividend.sign() * divisor.sign(), magnitude),
            exponent: -PLACES,
        })
    }
}
