//! A binary float that carries its own precision and rounds to nearest, ties to even.
//!
//! The precision is per value because results depend on it: in OpenTofu a literal has 512 bits, a
//! length 64 and a logarithm 53, so `length(a) / length(b)` prints fewer digits than `1 / 3`.

use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint, Sign};
use num_integer::Integer;
use num_traits::Zero;

/// `±mantissa × 2^exponent`, with an odd or zero mantissa.
#[derive(Clone, Debug)]
pub(super) struct Float {
    pub negative: bool,
    pub mantissa: BigUint,
    pub exponent: i64,
    pub precision: u32,
}

impl Float {
    pub fn rounded(negative: bool, mut mantissa: BigUint, mut exponent: i64, precision: u32) -> Self {
        let excess = mantissa.bits().saturating_sub(u64::from(precision));
        if excess > 0 {
            let past_half = mantissa.trailing_zeros().is_some_and(|zeros| zeros < excess - 1);
            let round_up = mantissa.bit(excess - 1) && (past_half || mantissa.bit(excess));
            mantissa = (mantissa >> excess) + u8::from(round_up);
            exponent += excess as i64;
        }
        match mantissa.trailing_zeros() {
            Some(zeros) => {
                Self { negative, mantissa: mantissa >> zeros, exponent: exponent + zeros as i64, precision }
            }
            None => Self { negative, mantissa, exponent: 0, precision },
        }
    }

    pub fn from_integer(value: BigInt, precision: u32) -> Self {
        let (sign, magnitude) = value.into_parts();
        Self::rounded(sign == Sign::Minus, magnitude, 0, precision)
    }

    /// `±numerator / denominator × 2^exponent`. The denominator must not be zero.
    pub fn ratio(
        negative: bool,
        numerator: &BigUint,
        denominator: &BigUint,
        exponent: i64,
        precision: u32,
    ) -> Self {
        let shift = (u64::from(precision) + 2 + denominator.bits()).saturating_sub(numerator.bits());
        let (quotient, remainder) = (numerator << shift).div_rem(denominator);
        // One more bit, set if anything is left over, keeps an inexact result from looking like a tie.
        let mantissa = (quotient << 1u8) + u8::from(!remainder.is_zero());
        Self::rounded(negative, mantissa, exponent - shift as i64 - 1, precision)
    }

    /// The position of the highest set bit, counted from the binary point.
    pub fn magnitude(&self) -> i64 {
        self.mantissa.bits() as i64 + self.exponent
    }

    /// The value in units of `2^exponent`, truncated towards zero.
    pub fn scaled(&self, exponent: i64) -> BigInt {
        let shift = self.exponent - exponent;
        let magnitude = if shift >= 0 { &self.mantissa << shift } else { &self.mantissa >> -shift };
        BigInt::from_biguint(if self.negative { Sign::Minus } else { Sign::Plus }, magnitude)
    }

    pub fn add(&self, other: &Self, precision: u32) -> Self {
        let exponent = self.exponent.min(other.exponent);
        let (sign, sum) = (self.scaled(exponent) + other.scaled(exponent)).into_parts();
        let negative = sign == Sign::Minus || (self.negative && other.negative);
        Self::rounded(negative, sum, exponent, precision)
    }

    pub fn multiply(&self, other: &Self, precision: u32) -> Self {
        let product = &self.mantissa * &other.mantissa;
        Self::rounded(self.negative != other.negative, product, self.exponent + other.exponent, precision)
    }

    pub fn negate(&self) -> Self {
        Self { negative: !self.negative, ..self.clone() }
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        let exponent = self.exponent.min(other.exponent);
        self.scaled(exponent).cmp(&other.scaled(exponent))
    }
}
