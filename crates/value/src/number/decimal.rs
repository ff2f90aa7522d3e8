//! Decimal digits of a binary float, and their layouts.

use num_bigint::BigUint;
use num_traits::Zero;

use super::float::Float;

/// `0.digits × 10^point`, with no trailing zeros. Zero has no digits.
pub(super) struct Decimal {
    digits: Vec<u8>,
    point: i64,
}

impl Decimal {
    pub fn exact(mantissa: &BigUint, exponent: i64) -> Self {
        if mantissa.is_zero() {
            return Self { digits: Vec::new(), point: 0 };
        }
        let whole = match u32::try_from(-exponent) {
            Ok(places) => mantissa * BigUint::from(5u8).pow(places),
            Err(_) => mantissa << exponent,
        };
        let digits = whole.to_radix_be(10);
        let mut decimal = Self { point: digits.len() as i64 + exponent.min(0), digits };
        decimal.truncate(usize::MAX);
        decimal
    }

    /// The fewest digits that lie within half a unit of the float's last place.
    pub fn shortest(float: &Float) -> Self {
        let mut decimal = Self::exact(&float.mantissa, float.exponent);
        if decimal.digits.is_empty() {
            return decimal;
        }
        let spare_bits = u64::from(float.precision) + 1 - float.mantissa.bits();
        let half_units = &float.mantissa << spare_bits;
        let neighbour = |mantissa| Self::exact(&mantissa, float.exponent - spare_bits as i64);
        let (low, high) = (neighbour(&half_units - 1u8), neighbour(&half_units + 1u8));
        let ties_come_back = !half_units.bit(1);
        for kept in 1..=decimal.digits.len() {
            let at = kept as i64 - 1;
            let (digit, ceiling) = (decimal.digit(at), high.digit(at));
            let may_drop = low.digit(at) != digit || (ties_come_back && kept == low.digits.len());
            let may_raise =
                ceiling != digit && (ties_come_back || digit + 1 < ceiling || kept < high.digits.len());
            match (may_drop, may_raise) {
                (false, false) => continue,
                (true, true) => decimal.round(kept as i64),
                (true, false) => decimal.truncate(kept),
                (false, true) => decimal.raise(kept),
            }
            break;
        }
        decimal
    }

    fn digit(&self, at: i64) -> u8 {
        usize::try_from(at).ok().and_then(|at| self.digits.get(at)).copied().unwrap_or(0)
    }

    fn truncate(&mut self, kept: usize) {
        self.digits.truncate(kept);
        while self.digits.pop_if(|digit| *digit == 0).is_some() {}
        if self.digits.is_empty() {
            self.point = 0;
        }
    }

    fn raise(&mut self, kept: usize) {
        if kept >= self.digits.len() {
            return;
        }
        self.digits.truncate(kept);
        while self.digits.pop_if(|digit| *digit == 9).is_some() {}
        match self.digits.last_mut() {
            Some(digit) => *digit += 1,
            None => {
                self.digits.push(1);
                self.point += 1;
            }
        }
    }

    /// Keeps that many significant digits, ties to even.
    pub fn round(&mut self, kept: i64) {
        let Ok(length) = usize::try_from(kept) else { return };
        let is_tie = self.digit(kept) == 5 && length + 1 == self.digits.len();
        let up = if is_tie { self.digit(kept - 1) % 2 == 1 } else { self.digit(kept) >= 5 };
        if up { self.raise(length) } else { self.truncate(length) }
    }

    fn push_digits(&self, out: &mut String, range: std::ops::Range<i64>) {
        out.extend(range.map(|at| char::from(b'0' + self.digit(at))));
    }

    /// `ddd.ddd`, with `places` decimals or as many as there are.
    pub fn fixed(mut self, out: &mut String, places: Option<usize>) {
        if let Some(places) = places {
            self.round(self.point + places as i64);
        }
        let places = places.map_or(self.digits.len() as i64 - self.point, |places| places as i64);
        if self.point > 0 {
            self.push_digits(out, 0..self.point);
        } else {
            out.push('0');
        }
        if places > 0 {
            out.push('.');
            self.push_digits(out, self.point..self.point + places);
        }
    }

    /// `d.ddde+xx`, with `places` decimals or as many as there are.
    pub fn scientific(mut self, out: &mut String, places: Option<usize>) {
        if let Some(places) = places {
            self.round(places as i64 + 1);
        }
        let length = places.map_or(self.digits.len(), |places| places + 1) as i64;
        self.push_digits(out, 0..1);
        if length > 1 {
            out.push('.');
            self.push_digits(out, 1..length);
        }
        let exponent = if self.digits.is_empty() { 0 } else { self.point - 1 };
        out.push_str(&format!("e{exponent:+03}"));
    }

    /// Scientific for large and tiny exponents, fixed otherwise.
    pub fn general(mut self, out: &mut String, significant: Option<usize>) {
        let mut widest = 6;
        if let Some(significant) = significant {
            widest = significant.max(1) as i64;
            self.round(widest);
        }
        if self.point - 1 < -4 || self.point > widest {
            self.scientific(out, None);
        } else {
            self.fixed(out, None);
        }
    }
}
