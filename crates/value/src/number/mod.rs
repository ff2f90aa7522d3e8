//! Numbers that round exactly as OpenTofu's do, with a fast path for machine integers.

mod arithmetic;
mod decimal;
mod float;
mod text;

use std::borrow::Cow;
use std::cmp::Ordering;
use std::sync::Arc;

use num_bigint::BigInt;
use num_traits::{Float as _, ToPrimitive, Zero};

use float::Float;

const PARSED_PRECISION: u32 = 512;
const INTEGER_PRECISION: u32 = 64;
const DOUBLE_PRECISION: u32 = 53;
/// Numbers are printed in full, so their size has to be bounded: this is about 10^±100,000.
const MAX_MAGNITUDE: i64 = 332_200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("a number is required")]
    Syntax,
    #[error("the number is outside the limit of 1e-100000 to 1e100000")]
    OutOfRange,
    #[error("the result is not a number")]
    Undefined,
}

type Outcome = Result<Number, NumberError>;

#[derive(Clone)]
pub struct Number(Repr);

#[derive(Clone)]
enum Repr {
    Small { value: i64, precision: u32 },
    Big(Arc<Float>),
    Infinite { negative: bool },
}

impl Number {
    pub const INFINITY: Self = Self(Repr::Infinite { negative: false });
    pub const NEG_INFINITY: Self = Self(Repr::Infinite { negative: true });

    /// `None` for NaN.
    pub fn from_f64(value: f64) -> Option<Self> {
        if value.is_infinite() {
            return Some(Self(Repr::Infinite { negative: value < 0.0 }));
        }
        let (mantissa, exponent, sign) = (!value.is_nan()).then(|| value.integer_decode())?;
        Self::from_float(Float::rounded(sign < 0, mantissa.into(), exponent.into(), DOUBLE_PRECISION)).ok()
    }

    /// The integer exactly, however long it is.
    pub fn from_bigint(value: BigInt) -> Outcome {
        let bits = u32::try_from(value.bits()).map_err(|_| NumberError::OutOfRange)?;
        Self::from_float(Float::from_integer(value, bits.max(INTEGER_PRECISION)))
    }

    fn from_float(float: Float) -> Outcome {
        if float.magnitude().abs() > MAX_MAGNITUDE {
            return Err(NumberError::OutOfRange);
        }
        let is_negative_zero = float.negative && float.mantissa.is_zero();
        if float.exponent >= 0
            && float.magnitude() <= i64::from(float.precision.min(64))
            && !is_negative_zero
            && let Some(value) = float.scaled(0).to_i64()
        {
            return Ok(Self(Repr::Small { value, precision: float.precision }));
        }
        Ok(Self(Repr::Big(Arc::new(float))))
    }

    fn float(&self) -> Option<Cow<'_, Float>> {
        match &self.0 {
            Repr::Small { value, precision } => {
                Some(Cow::Owned(Float::from_integer((*value).into(), *precision)))
            }
            Repr::Big(float) => Some(Cow::Borrowed(float)),
            Repr::Infinite { .. } => None,
        }
    }

    /// The bits of mantissa that arithmetic on this number keeps.
    pub fn precision(&self) -> u32 {
        match &self.0 {
            Repr::Small { precision, .. } => *precision,
            Repr::Big(float) => float.precision,
            Repr::Infinite { .. } => DOUBLE_PRECISION,
        }
    }

    /// The nearest number with that many bits of mantissa.
    pub fn with_precision(&self, precision: u32) -> Outcome {
        match self.float() {
            Some(it) => {
                Self::from_float(Float::rounded(it.negative, it.mantissa.clone(), it.exponent, precision))
            }
            None => Ok(self.clone()),
        }
    }

    pub(crate) fn is_boxed(&self) -> bool {
        matches!(self.0, Repr::Big(_))
    }

    pub fn is_infinite(&self) -> bool {
        matches!(self.0, Repr::Infinite { .. })
    }

    pub fn is_zero(&self) -> bool {
        match &self.0 {
            Repr::Small { value, .. } => *value == 0,
            Repr::Big(float) => float.mantissa.is_zero(),
            Repr::Infinite { .. } => false,
        }
    }

    /// True for negative zero as well.
    pub fn is_sign_negative(&self) -> bool {
        match &self.0 {
            Repr::Small { value, .. } => *value < 0,
            Repr::Big(float) => float.negative,
            Repr::Infinite { negative } => *negative,
        }
    }

    pub fn is_integer(&self) -> bool {
        match &self.0 {
            Repr::Small { .. } => true,
            Repr::Big(float) => float.exponent >= 0,
            Repr::Infinite { .. } => false,
        }
    }

    /// The number if it is whole and fits.
    pub fn to_i64(&self) -> Option<i64> {
        match &self.0 {
            Repr::Small { value, .. } => Some(*value),
            _ if self.is_integer() => self.truncate()?.to_i64(),
            _ => None,
        }
    }

    /// The number if it is whole, not negative, and fits.
    pub fn to_usize(&self) -> Option<usize> {
        self.to_i64().and_then(|value| usize::try_from(value).ok())
    }

    /// The whole part, towards zero. `None` for an infinity.
    pub fn truncate(&self) -> Option<BigInt> {
        self.float().map(|float| float.scaled(0))
    }

    /// The nearest `f64`.
    pub fn to_f64(&self) -> f64 {
        let sign = if self.is_sign_negative() { -1.0 } else { 1.0 };
        let Some(float) = self.float() else { return sign * f64::INFINITY };
        let near = Float::rounded(false, float.mantissa.clone(), float.exponent, DOUBLE_PRECISION);
        // Scaling in two steps reaches both ends of the range without overflowing on the way.
        let exponent = near.exponent.clamp(-2000, 2000) as i32;
        let mantissa = near.mantissa.to_f64().unwrap_or(f64::INFINITY);
        sign * mantissa * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)
    }

    /// Orders by exact value. Equality is looser: see [`PartialEq`].
    pub fn compare(&self, other: &Self) -> Ordering {
        if let (Repr::Small { value: left, .. }, Repr::Small { value: right, .. }) = (&self.0, &other.0) {
            return left.cmp(right);
        }
        let rank = |number: &Self| match number.0 {
            Repr::Infinite { negative: true } => -1,
            Repr::Infinite { negative: false } => 1,
            _ => 0,
        };
        match (self.float(), other.float()) {
            (Some(left), Some(right)) => left.compare(&right),
            _ => rank(self).cmp(&rank(other)),
        }
    }
}

/// Fractions are equal when they print the same, so `0.1` from a plugin's double equals the literal.
impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        let is_fraction = |number: &Self| !number.is_integer() && !number.is_infinite();
        if is_fraction(self) && is_fraction(other) && self.precision() != other.precision() {
            return self.to_fixed(None) == other.to_fixed(None);
        }
        self.compare(other) == Ordering::Equal
    }
}

/// A computed integer. A literal has more precision, and comes from [`std::str::FromStr`].
impl From<i64> for Number {
    fn from(value: i64) -> Self {
        Self(Repr::Small { value, precision: INTEGER_PRECISION })
    }
}

impl From<u64> for Number {
    fn from(value: u64) -> Self {
        let big = |_| Self(Repr::Big(Arc::new(Float::from_integer(value.into(), INTEGER_PRECISION))));
        i64::try_from(value).map_or_else(big, Self::from)
    }
}

impl From<usize> for Number {
    fn from(value: usize) -> Self {
        Self::from(value as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn literal(text: &str) -> Number {
        text.parse().unwrap()
    }

    #[test]
    fn literals_print_as_written() {
        for text in
            ["0", "-0", "0.1", "-12.5", "0.000001", "9007199254740993", "123456789012345678901234567890"]
        {
            assert_eq!(literal(text).to_string(), text);
        }
        assert_eq!(literal("1.5e3").to_i64(), Some(1500));
        assert_eq!(literal("0.1").add(&literal("0.2")).unwrap().to_string(), "0.3");
    }

    #[test]
    fn precision_follows_the_operands() {
        assert_eq!(literal("1").divide(&literal("3")).unwrap().to_string().len(), 157);
        let lengths = Number::from(1i64).divide(&Number::from(3i64)).unwrap();
        assert_eq!(lengths.to_string(), "0.33333333333333333334");
        assert_eq!(Number::from_f64(0.1).unwrap(), literal("0.1"));
        assert_eq!(literal("0.1").to_f64(), 0.1);
    }

    #[test]
    fn layouts_match_printf() {
        assert_eq!(literal("2.5").to_fixed(Some(0)), "2");
        assert_eq!(literal("9.996").to_fixed(Some(2)), "10.00");
        assert_eq!(literal("0.0004").to_fixed(Some(2)), "0.00");
        assert_eq!(literal("1234.5").to_scientific(Some(2)), "1.23e+03");
        assert_eq!(literal("1000000").to_general(None), "1e+06");
        assert_eq!(literal("100000").to_general(None), "100000");
        assert_eq!(literal("0.00001").to_general(Some(10)), "1e-05");
    }

    #[test]
    fn undefined_and_oversized_results_are_errors() {
        assert_eq!(literal("0").divide(&literal("0")), Err(NumberError::Undefined));
        assert_eq!(literal("1").divide(&literal("0")), Ok(Number::INFINITY));
        assert_eq!(literal("-7").remainder(&literal("3")), Ok(literal("-1")));
        assert_eq!("1e999999999".parse::<Number>(), Err(NumberError::OutOfRange));
        assert_eq!("1_0".parse::<Number>(), Err(NumberError::Syntax));
    }
}
