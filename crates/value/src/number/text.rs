//! Reading numbers from text, and writing them.

use std::fmt;
use std::str::FromStr;

use num_bigint::BigUint;

use super::decimal::Decimal;
use super::float::Float;
use super::{MAX_MAGNITUDE, Number, NumberError, Outcome, PARSED_PRECISION, Repr};

impl Number {
    fn layout(&self, digits: Option<usize>, write: fn(Decimal, &mut String, Option<usize>)) -> String {
        let mut out = String::from(if self.is_sign_negative() { "-" } else { "" });
        match (self.float(), digits) {
            (None, _) => out.push_str(if out.is_empty() { "+Inf" } else { "Inf" }),
            (Some(float), None) => write(Decimal::shortest(&float), &mut out, None),
            (Some(float), _) => write(Decimal::exact(&float.mantissa, float.exponent), &mut out, digits),
        }
        out
    }

    /// As `%f`. With `None`, the fewest decimals that identify the number.
    pub fn to_fixed(&self, places: Option<usize>) -> String {
        self.layout(places, Decimal::fixed)
    }

    /// As `%e`.
    pub fn to_scientific(&self, places: Option<usize>) -> String {
        self.layout(places, Decimal::scientific)
    }

    /// As `%g`.
    pub fn to_general(&self, significant: Option<usize>) -> String {
        self.layout(significant, Decimal::general)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Small { value, .. } => value.fmt(out),
            _ => out.write_str(&self.to_fixed(None)),
        }
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl FromStr for Number {
    type Err = NumberError;

    fn from_str(text: &str) -> Outcome {
        let negative = text.starts_with('-');
        if let Ok(value) = text.parse::<i64>()
            && (value != 0 || !negative)
        {
            return Ok(Self(Repr::Small { value, precision: PARSED_PRECISION }));
        }
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        if matches!(unsigned, "Inf" | "inf") {
            return Ok(Self(Repr::Infinite { negative }));
        }
        let (mantissa, power) = unsigned.split_once(['e', 'E', 'p', 'P']).unwrap_or((unsigned, "0"));
        let power = i64::from(power.parse::<i32>().map_err(|_| NumberError::Syntax)?);
        let (twos, tens) = if unsigned.contains(['p', 'P']) { (power, 0) } else { (0, power) };
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = [whole, fraction].concat();
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(NumberError::Syntax);
        }
        let tens = tens - fraction.len() as i64;
        if tens.abs().max(digits.len() as i64) > MAX_MAGNITUDE {
            return Err(NumberError::OutOfRange);
        }
        let digits: BigUint = digits.parse().map_err(|_| NumberError::Syntax)?;
        let fives = BigUint::from(5u8).pow(tens.unsigned_abs() as u32);
        Self::from_float(if tens >= 0 {
            Float::rounded(negative, digits * fives, tens + twos, PARSED_PRECISION)
        } else {
            Float::ratio(negative, &digits, &fives, tens + twos, PARSED_PRECISION)
        })
    }
}
