//! Amounts such as `500m` and `1.5Gi`, which the server respells.

use serde_json::Value;

pub(super) fn are_equal(one: &Value, other: &Value) -> bool {
    amount(one).zip(amount(other)).is_some_and(|(one, other)| (one - other).abs() <= one.abs() * 1e-14)
}

fn amount(value: &Value) -> Option<f64> {
    let Some(text) = value.as_str().map(str::trim) else { return value.as_f64() };
    let digits = text.trim_end_matches(char::is_alphabetic);
    let scale = match &text[digits.len()..] {
        "" => 1.0,
        "n" => 1e-9,
        "u" => 1e-6,
        "m" => 1e-3,
        suffix => match suffix.strip_suffix('i') {
            Some(prefix) => 1024_f64.powi(power(prefix, ["K", "M", "G", "T", "P", "E"])?),
            None => 1000_f64.powi(power(suffix, ["k", "M", "G", "T", "P", "E"])?),
        },
    };
    Some(digits.parse::<f64>().ok()? * scale)
}

fn power(prefix: &str, prefixes: [&str; 6]) -> Option<i32> {
    (1..).zip(prefixes).find(|(_, known)| *known == prefix).map(|(power, _)| power)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn spellings_of_one_amount_are_equal() {
        for pair in
            [json!(["1000m", "1"]), json!([0.5, "500m"]), json!(["1.5Gi", "1536Mi"]), json!(["1e3", "1k"])]
        {
            assert!(are_equal(&pair[0], &pair[1]), "{pair}");
        }
        for pair in [json!(["1G", "1Gi"]), json!(["1m", "1M"]), json!(["x", "y"]), json!([0, null])] {
            assert!(!are_equal(&pair[0], &pair[1]), "{pair}");
        }
    }
}
