//! Lengths of time such as `1h30m`.

use std::time::Duration;

/// Reads a duration that is not negative.
pub fn parse(text: &str) -> Option<Duration> {
    nanoseconds(text)?.try_into().ok().map(Duration::from_nanos)
}

/// Reads an optional sign and then numbers with units.
pub fn nanoseconds(text: &str) -> Option<i64> {
    let is_numeric = |each: char| each.is_ascii_digit() || each == '.';
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let mut total = 0i128;
    loop {
        let (number, after) = rest.split_at(rest.find(|each| !is_numeric(each))?);
        let unit;
        (unit, rest) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let unit: i64 = match unit {
            "ns" => 1,
            "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
            "ms" => 1_000_000,
            "s" => 1_000_000_000,
            "m" => 60_000_000_000,
            "h" => 3_600_000_000_000,
            _ => return None,
        };
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if whole.is_empty() && fraction.is_empty() || fraction.contains('.') {
            return None;
        }
        let whole: u64 = format!("0{whole}").parse().ok()?;
        // Go scales the fraction in floating point, which shows in the last nanosecond.
        let fraction = &fraction[..fraction.len().min(18)];
        let scale = unit as f64 / 10f64.powi(fraction.len() as i32);
        let part = format!("0{fraction}").parse::<f64>().ok()? * scale;
        total = total.checked_add(i128::from(whole) * i128::from(unit) + part as i128)?;
        if rest.is_empty() {
            return i64::try_from(if text.starts_with('-') { -total } else { total }).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_gos_units_are_read() {
        assert_eq!(parse("1h.5m"), Some(Duration::from_secs(3630)));
        assert_eq!((parse("0"), nanoseconds("-1.5us")), (Some(Duration::ZERO), Some(-1500)));
        for refused in ["", "5", "-1s", "1d", "1M", "1h 30m", ".s", "1.2.3s", "2562048h"] {
            assert_eq!(parse(refused), None, "{refused}");
        }
    }
}
