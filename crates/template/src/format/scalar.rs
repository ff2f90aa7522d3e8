//! Strings and numbers under each verb. Each writer returns whether it knows the verb.

use std::fmt::Write;

use windlass_go::{is_printable, quote_bytes, runes};

use super::Printer;
use crate::unicode::rune_slices;

impl Printer {
    pub(super) fn pad(&mut self, text: &[u8]) -> bool {
        self.pad_with(text, if self.flags.zero { b'0' } else { b' ' })
    }

    fn pad_with(&mut self, text: &[u8], filler: u8) -> bool {
        let missing = self.flags.width - runes(text).take(self.flags.width).count();
        let (before, after) = if self.flags.minus { (0, missing) } else { (missing, 0) };
        self.out.extend(std::iter::repeat_n(filler, before));
        self.push(text);
        self.out.extend(std::iter::repeat_n(filler, after));
        true
    }

    pub(super) fn string(&mut self, text: &[u8], verb: char) -> bool {
        let flags = self.flags;
        if let 'x' | 'X' = verb {
            let mut digits = String::new();
            for (index, byte) in text.iter().take(flags.precision.unwrap_or(usize::MAX)).enumerate() {
                let gap = if flags.space && index > 0 { " " } else { "" };
                let prefix = if flags.sharp && (flags.space || index == 0) { "0x" } else { "" };
                let _ = write!(digits, "{gap}{prefix}{byte:02x}");
            }
            return self.pad(in_case_of(verb, digits).as_bytes());
        }
        let text = flags
            .precision
            .map_or(text, |count| &text[..rune_slices(text).take(count).map(<[u8]>::len).sum()]);
        let backquotable = |rune: Result<char, u8>| {
            rune.is_ok_and(|c| c == '\t' || !(c.is_ascii_control() || c == '`' || c == '\u{feff}'))
        };
        match verb {
            'v' if flags.go_syntax => self.pad(quote_bytes(text, '"', false).as_bytes()),
            'v' | 's' => self.pad(text),
            'q' if flags.sharp && runes(text).all(backquotable) => self.pad(&[b"`", text, b"`"].concat()),
            'q' => self.pad(quote_bytes(text, '"', flags.plus).as_bytes()),
            _ => false,
        }
    }

    fn sign(&self, negative: bool) -> &'static str {
        match (negative, self.flags.plus, self.flags.space) {
            (true, ..) => "-",
            (_, true, _) => "+",
            (.., true) => " ",
            _ => "",
        }
    }

    pub(super) fn integer(&mut self, value: i128, verb: char, unsigned: bool) -> bool {
        let flags = self.flags;
        let magnitude = value.unsigned_abs();
        let character = u32::try_from(value).ok().and_then(char::from_u32);
        let glyph = || character.unwrap_or(char::REPLACEMENT_CHARACTER).to_string();
        let (digits, prefix) = match verb {
            'v' if flags.go_syntax && unsigned => return self.pad(format!("{value:#x}").as_bytes()),
            'v' | 'd' => (magnitude.to_string(), ""),
            'b' => (format!("{magnitude:b}"), "0b"),
            'o' | 'O' => (format!("{magnitude:o}"), "0"),
            'x' => (format!("{magnitude:x}"), "0x"),
            'X' => (format!("{magnitude:X}"), "0X"),
            'c' => return self.pad(glyph().as_bytes()),
            'q' => return self.pad(quote_bytes(glyph().as_bytes(), '\'', flags.plus).as_bytes()),
            'U' => {
                let code = zero_filled(&format!("{:X}", value as u64), flags.precision.unwrap_or(0).max(4));
                let shown = character.filter(|&c| flags.sharp && is_printable(c)).map(|c| format!(" '{c}'"));
                return self.pad_with(format!("U+{code}{}", shown.unwrap_or_default()).as_bytes(), b' ');
            }
            _ => return false,
        };
        if flags.precision == Some(0) && value == 0 {
            return self.pad_with(b"", b' ');
        }
        let sign = self.sign(value < 0);
        let filled = if flags.zero { flags.width.saturating_sub(sign.len()) } else { 0 };
        let digits = zero_filled(&digits, flags.precision.unwrap_or(filled));
        let prefix = if flags.sharp && !(prefix == "0" && digits.starts_with('0')) { prefix } else { "" };
        let octal = if verb == 'O' { "0o" } else { "" };
        self.pad_with(format!("{sign}{octal}{prefix}{digits}").as_bytes(), b' ')
    }

    pub(super) fn float(&mut self, value: f64, verb: char) -> bool {
        // Rust's formatting takes no larger precision, and no float has that many digits.
        const MOST_DIGITS: usize = 60_000;
        if !matches!(verb, 'v' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G') {
            return false;
        }
        let flags = self.flags;
        let sign = self.sign(value.is_sign_negative() && !value.is_nan());
        if !value.is_finite() {
            let name = if value.is_nan() {
                "NaN"
            } else if sign.is_empty() {
                "+Inf"
            } else {
                "Inf"
            };
            return self.pad_with(format!("{sign}{name}").as_bytes(), b' ');
        }
        let (magnitude, precision) =
            (value.abs(), flags.precision.map(|precision| precision.min(MOST_DIGITS)));
        let mut digits = match verb {
            'e' | 'E' => scientific(&format!("{magnitude:.*e}", precision.unwrap_or(6))),
            'f' | 'F' => format!("{magnitude:.*}", precision.unwrap_or(6)),
            _ => general(magnitude, precision),
        };
        if flags.sharp {
            digits = with_point(&digits, if matches!(verb, 'g' | 'G') { precision.unwrap_or(6) } else { 0 });
        }
        let filled = if flags.zero { flags.width.saturating_sub(sign.len()) } else { 0 };
        self.pad(format!("{sign}{}", zero_filled(&in_case_of(verb, digits), filled)).as_bytes())
    }
}

fn in_case_of(verb: char, text: String) -> String {
    if verb.is_uppercase() { text.to_uppercase() } else { text }
}

fn zero_filled(digits: &str, width: usize) -> String {
    "0".repeat(width.saturating_sub(digits.len())) + digits
}

fn split_exponent(text: &str) -> (&str, i32) {
    text.split_once('e').map_or((text, 0), |(mantissa, exponent)| (mantissa, exponent.parse().unwrap_or(0)))
}

/// Gives Rust's exponent a sign and two digits.
fn scientific(text: &str) -> String {
    let (mantissa, exponent) = split_exponent(text);
    format!("{mantissa}e{exponent:+03}")
}

/// `%g`: no trailing zeroes, and an exponent for the very small and from a million (or the precision) up.
fn general(magnitude: f64, precision: Option<usize>) -> String {
    let precision = precision.map(|digits| digits.max(1));
    let rounded =
        precision.map_or_else(|| format!("{magnitude:e}"), |digits| format!("{magnitude:.*e}", digits - 1));
    let (mantissa, exponent) = split_exponent(&rounded);
    let trimmed = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }.to_owned()
    };
    match precision {
        _ if exponent < -4 || exponent >= precision.unwrap_or(6) as i32 => {
            format!("{}e{exponent:+03}", trimmed(mantissa))
        }
        Some(digits) => trimmed(&format!("{magnitude:.*}", (digits as i32 - 1 - exponent) as usize)),
        None => magnitude.to_string(),
    }
}

/// The `#` flag: always a point, and zeroes up to `significant` digits.
fn with_point(text: &str, significant: usize) -> String {
    let (mantissa, exponent) = text.split_at(text.find('e').unwrap_or(text.len()));
    let present = mantissa.trim_start_matches(['0', '.']).bytes().filter(u8::is_ascii_digit).count().max(1);
    let point = if mantissa.contains('.') { "" } else { "." };
    format!("{mantissa}{point}{}{exponent}", "0".repeat(significant.saturating_sub(present)))
}
