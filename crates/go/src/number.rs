//! Numbers as `strconv` reads them.

/// An integer of up to 64 bits, with an optional sign and a base prefix (`0x`, `0o`, `0b`, or `0` for octal).
/// Underscores may stand between digits.
pub fn parse_integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if unsigned.split('_').any(str::is_empty) || digits.contains('+') {
        return None;
    }
    let digits = if digits.contains('_') { &digits.replace('_', "") } else { digits };
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

/// `strconv.ParseFloat`, hexadecimal forms included.
pub fn parse_float(text: &str) -> Option<f64> {
    if text.split('_').any(str::is_empty) {
        return None;
    }
    let text = text.replace('_', "").to_ascii_lowercase();
    let Some((sign, hexadecimal)) = text.split_once("0x") else {
        return text.parse().ok().filter(|value: &f64| !value.is_infinite() || text.contains("inf"));
    };
    let (mantissa, exponent) = hexadecimal.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = i128::from_str_radix(&format!("{sign}{whole}{fraction}"), 16).ok()?;
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(4 * fraction.len() as i32)?;
    Some(digits as f64 * 2f64.powi(exponent)).filter(|value| value.is_finite())
}
