//! Arithmetic, at the precision that OpenTofu gives each result.

use num_bigint::BigUint;

use super::float::Float;
use super::{INTEGER_PRECISION, Number, NumberError, Outcome, PARSED_PRECISION, Repr};

impl Number {
    pub fn negate(&self) -> Self {
        match (&self.0, self.float()) {
            (&Repr::Small { value, precision }, _) if value != 0 && value != i64::MIN => {
                Self(Repr::Small { value: -value, precision })
            }
            (_, Some(float)) => Self::from_float(float.negate()).unwrap_or_else(|_| self.clone()),
            (_, None) => Self(Repr::Infinite { negative: !self.is_sign_negative() }),
        }
    }

    pub fn abs(&self) -> Self {
        if self.is_sign_negative() { self.negate() } else { self.clone() }
    }

    /// The machine-integer result, where it is the one that rounding would give.
    fn small(&self, other: &Self, operation: impl Fn(i64, i64) -> Option<i64>) -> Option<Self> {
        let (Repr::Small { value: left, .. }, Repr::Small { value: right, .. }) = (&self.0, &other.0) else {
            return None;
        };
        let precision = self.precision().max(other.precision());
        let value = operation(*left, *right).filter(|_| precision >= INTEGER_PRECISION)?;
        Some(Self(Repr::Small { value, precision }))
    }

    pub fn add(&self, other: &Self) -> Outcome {
        if let Some(sum) = self.small(other, i64::checked_add) {
            return Ok(sum);
        }
        match (self.float(), other.float()) {
            (Some(left), Some(right)) => {
                Self::from_float(left.add(&right, left.precision.max(right.precision)))
            }
            (None, None) if self != other => Err(NumberError::Undefined),
            (None, _) => Ok(self.clone()),
            (_, None) => Ok(other.clone()),
        }
    }

    pub fn subtract(&self, other: &Self) -> Outcome {
        self.small(other, i64::checked_sub).map_or_else(|| self.add(&other.negate()), Ok)
    }

    pub fn multiply(&self, other: &Self) -> Outcome {
        let negative = self.is_sign_negative() != other.is_sign_negative();
        let keeps_sign = |product: &i64| *product != 0 || !negative;
        if let Some(product) = self.small(other, |left, right| left.checked_mul(right).filter(keeps_sign)) {
            return Ok(product);
        }
        match (self.float(), other.float()) {
            (Some(left), Some(right)) => {
                let mut product = left.multiply(&right, PARSED_PRECISION);
                product.precision = left.precision.max(right.precision).max(product.mantissa.bits() as u32);
                Self::from_float(product)
            }
            _ if self.is_zero() || other.is_zero() => Err(NumberError::Undefined),
            _ => Ok(Self(Repr::Infinite { negative })),
        }
    }

    pub fn divide(&self, other: &Self) -> Outcome {
        let exactly = |left: i64, right| (left != 0 && left.checked_rem(right)? == 0).then(|| left / right);
        if let Some(quotient) = self.small(other, exactly) {
            return Ok(quotient);
        }
        let negative = self.is_sign_negative() != other.is_sign_negative();
        let precision = self.precision().max(other.precision());
        match (self.float(), other.float()) {
            _ if self.is_zero() && other.is_zero() => Err(NumberError::Undefined),
            (None, None) => Err(NumberError::Undefined),
            (Some(_), None) => Self::from_float(Float::rounded(negative, BigUint::ZERO, 0, precision)),
            (Some(left), Some(right)) if !other.is_zero() => {
                let exponent = left.exponent - right.exponent;
                Self::from_float(Float::ratio(negative, &left.mantissa, &right.mantissa, exponent, precision))
            }
            _ => Ok(Self(Repr::Infinite { negative })),
        }
    }

    /// The remainder of truncating division; by zero it is the number itself.
    pub fn remainder(&self, other: &Self) -> Outcome {
        let (Some(left), Some(right)) = (self.float(), other.float()) else { return self.multiply(other) };
        if other.is_zero() {
            return Ok(self.clone());
        }
        let times = self.divide(other)?.truncate().ok_or(NumberError::Undefined)?;
        let taken = Float::from_integer(times, left.precision).multiply(&right, left.precision);
        Self::from_float(left.add(&taken.negate(), left.precision))
    }
}
