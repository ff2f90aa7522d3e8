//! Logarithms and powers that round as Go's do.
//!
//! The system's versions can differ in the last bit, which `ceil(log(n, 2))` turns into a whole unit.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

/// Splits a positive finite number into a fraction in [0.5, 1) and a power of two.
fn split(x: f64) -> (f64, i32) {
    if x < f64::MIN_POSITIVE {
        let (fraction, exponent) = split(x * 2f64.powi(54));
        return (fraction, exponent - 54);
    }
    let bits = x.to_bits();
    (f64::from_bits(bits & ((1 << 52) - 1) | (1022 << 52)), (bits >> 52) as i32 - 1022)
}

/// `x × 2^exponent`, in two steps so that neither factor leaves the range.
fn scale(x: f64, exponent: i32) -> f64 {
    let exponent = exponent.clamp(-2000, 2000);
    x * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)
}

/// The natural logarithm, by fdlibm's minimax polynomial.
pub fn ln(x: f64) -> f64 {
    const LN2_HIGH: f64 = 0.693_147_180_369_123_8;
    const LN2_LOW: f64 = 1.908_214_929_270_587_7e-10;
    const ODD: [f64; 4] =
        [0.666_666_666_666_673_5, 0.285_714_287_436_623_9, 0.181_835_721_616_180_5, 0.147_981_986_051_165_86];
    const EVEN: [f64; 3] = [0.399_999_999_994_094_2, 0.222_221_984_321_497_84, 0.153_138_376_992_093_73];
    if !(x > 0.0 && x.is_finite()) {
        return x.ln();
    }
    let (fraction, exponent) = split(x);
    let (f, k) = if fraction < FRAC_1_SQRT_2 {
        (2.0 * fraction - 1.0, exponent - 1)
    } else {
        (fraction - 1.0, exponent)
    };
    let (k, s) = (f64::from(k), f / (2.0 + f));
    let (s2, half_square) = (s * s, 0.5 * f * f);
    let series = |terms: &[f64]| terms.iter().rfold(0.0, |sum, term| term + s2 * s2 * sum);
    let remainder = s2 * series(&ODD) + s2 * s2 * series(&EVEN);
    k * LN2_HIGH - ((half_square - (s * (half_square + remainder) + k * LN2_LOW)) - f)
}

/// `e^x` as on x86-64: a Taylor series for a sixteenth of the reduced argument, squared four times.
fn exp(x: f64) -> f64 {
    const LN2_HIGH: f64 = 0.693_147_180_559_663;
    const LN2_LOW: f64 = 2.823_529_056_303_157_7e-13;
    const FACTORIALS: [f64; 8] = [40320.0, 5040.0, 720.0, 120.0, 24.0, 6.0, 2.0, 1.0];
    let twos = (x * LOG2_E).round_ties_even();
    let r = twos.mul_add(-LN2_LOW, twos.mul_add(-LN2_HIGH, x)) / 16.0;
    let sixteenth = r * FACTORIALS.iter().fold(0.0, |sum, factorial| r.mul_add(sum, 1.0 / factorial));
    let half = (0..3).fold(sixteenth, |less_one, _| less_one * (less_one + 2.0));
    scale(half.mul_add(half + 2.0, 1.0), twos as i32)
}

/// `x^y`: repeated squaring for the whole part of `y`, and a logarithm for the rest.
pub fn pow(x: f64, y: f64) -> f64 {
    if y.abs() == 0.5 && x > 0.0 {
        return if y > 0.0 { x.sqrt() } else { 1.0 / x.sqrt() };
    }
    let system = x.powf(y);
    if !system.is_normal() || !x.is_normal() || y.abs() >= 1e15 {
        return system;
    }
    let whole = y.abs().trunc() + f64::from(y.abs().fract() > 0.5);
    let mut result = if y.fract() == 0.0 { 1.0 } else { exp((y.abs() - whole) * ln(x)) };
    let (mut square, mut square_exponent) = split(x.abs());
    let (mut bits, mut exponent) = (whole as u64, 0);
    while bits != 0 {
        if bits & 1 == 1 {
            result *= square;
            exponent += square_exponent;
        }
        let (fraction, carried) = split(square * square);
        (square, square_exponent, bits) = (fraction, 2 * square_exponent + carried, bits >> 1);
    }
    if y < 0.0 { scale(1.0 / result, -exponent) } else { scale(result, exponent) }.copysign(system)
}
