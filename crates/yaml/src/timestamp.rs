//! The subset of YAML's timestamps that go-yaml recognises.

/// The timestamp in RFC 3339 form with no trailing zeroes, as Go prints it, if the text is one.
pub(crate) fn normalise(text: &str) -> Option<String> {
    let mut rest = Cursor(text);
    let year = rest.number(4..=4, 9999)?;
    let month = rest.after('-')?.number(1..=2, 12)?;
    let day = rest.after('-')?.number(1..=2, days_in(year, month))?;
    if month == 0 || day == 0 {
        return None;
    }
    let date = format!("{year:04}-{month:02}-{day:02}");
    if rest.0.is_empty() {
        return Some(date + "T00:00:00Z");
    }
    let zoned = !rest.0.starts_with(' ');
    rest.0 = if zoned { rest.0.strip_prefix(['T', 't'])? } else { rest.0.trim_start_matches(' ') };
    let hour = rest.number(1..=2, 23)?;
    let minute = rest.after(':')?.number(1..=2, 59)?;
    let second = rest.after(':')?.number(1..=2, 59)?;
    let fraction = rest.fraction();
    let point = if fraction.is_empty() { "" } else { "." };
    let zone = if zoned { rest.zone()? } else { rest.0.is_empty().then_some("Z")? };
    Some(format!("{date}T{hour:02}:{minute:02}:{second:02}{point}{fraction}{zone}"))
}

fn days_in(year: u32, month: u32) -> u32 {
    match month {
        2 => {
            28 + u32::from(year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400)))
        }
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn after(&mut self, separator: char) -> Option<&mut Self> {
        self.0 = self.0.strip_prefix(separator)?;
        Some(self)
    }

    fn digits(&mut self) -> &'a str {
        let (digits, rest) = self.0.split_at(self.0.bytes().take_while(u8::is_ascii_digit).count());
        self.0 = rest;
        digits
    }

    fn number(&mut self, width: std::ops::RangeInclusive<usize>, most: u32) -> Option<u32> {
        let digits = self.digits();
        digits.parse().ok().filter(|&value| width.contains(&digits.len()) && value <= most)
    }

    fn fraction(&mut self) -> &'a str {
        if !matches!(self.0.as_bytes(), [b'.' | b',', b'0'..=b'9', ..]) {
            return "";
        }
        self.0 = &self.0[1..];
        let digits = self.digits();
        digits[..digits.len().min(9)].trim_end_matches('0')
    }

    fn zone(&mut self) -> Option<&'a str> {
        let zone = self.0;
        if matches!(zone, "Z" | "+00:00" | "-00:00") {
            return Some("Z");
        }
        self.0 = zone.strip_prefix(['+', '-'])?;
        self.number(2..=2, 24)?;
        self.after(':')?.number(2..=2, 60)?;
        self.0.is_empty().then_some(zone)
    }
}
