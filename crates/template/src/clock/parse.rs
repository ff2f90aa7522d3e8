//! Reads a time by a Go layout.

use std::ops::RangeInclusive;

use jiff::civil::{self, Date};
use jiff::tz::{Offset, TimeZone};

use super::Time;
use super::layout::{MONTHS, Piece, WEEKDAYS, offset_form, pieces};

/// A time with no zone of its own is local.
pub(crate) fn parse(layout: &str, text: &str) -> crate::Result<Option<Time>> {
    let Some(reader) = read(layout, text) else { return Ok(None) };
    let is_last = reader.year == 9999 && reader.month == Some(12) && matches!(reader.day, Some(30 | 31));
    match reader.finish() {
        Err(_) if is_last => {
            Err(crate::Error::new(format!("{text:?} is past the limit of 9999-12-30; use an earlier date")))
        }
        time => Ok(time.ok()),
    }
}

fn read<'a>(layout: &str, text: &'a str) -> Option<Reader<'a>> {
    let mut reader = Reader { rest: text, ..Reader::default() };
    let mut pieces = pieces(layout).peekable();
    while let Some(piece) = pieces.next() {
        match piece {
            Piece::Literal(" ") => {
                while pieces.next_if(|next| matches!(next, Piece::Literal(" "))).is_some() {}
                reader.rest = if reader.rest.is_empty() {
                    ""
                } else {
                    reader.rest.strip_prefix(' ')?.trim_start_matches(' ')
                };
            }
            Piece::Literal(literal) => reader.expect(literal)?,
            Piece::Fraction(pattern) => {
                let read = reader.fraction();
                (pattern.ends_with('9') || read == pattern.len()).then_some(())?;
            }
            Piece::Element(element) => {
                reader.element(element)?;
                // Seconds may have a fraction even if the layout shows none.
                if matches!(element, "05" | "5") && !matches!(pieces.peek(), Some(Piece::Fraction(_))) {
                    reader.fraction();
                }
            }
        }
    }
    reader.rest.is_empty().then_some(reader)
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a str,
    year: i32,
    month: Option<i32>,
    day: Option<i32>,
    day_of_year: Option<i32>,
    hour: i32,
    minute: i32,
    second: i32,
    nanosecond: i32,
    afternoon: Option<bool>,
    offset: Option<i32>,
    zone_name: &'a str,
}

impl<'a> Reader<'a> {
    fn expect(&mut self, literal: &str) -> Option<()> {
        self.rest = self.rest.strip_prefix(literal)?;
        Some(())
    }

    fn take(&mut self, most: usize, test: impl Fn(&u8) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.bytes().take(most).take_while(test).count());
        self.rest = rest;
        taken
    }

    fn number(&mut self, width: RangeInclusive<usize>, most: i32) -> Option<i32> {
        let digits = self.take(*width.end(), u8::is_ascii_digit);
        digits.parse().ok().filter(|&value| width.contains(&digits.len()) && value <= most)
    }

    fn name(&mut self, names: &[&str], short: bool) -> Option<i32> {
        let spellings = names.iter().map(|name| if short { &name[..3] } else { name });
        let starts =
            |name: &str| self.rest.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
        let (name, number) = spellings.zip(1..).find(|(name, _)| starts(name))?;
        self.rest = &self.rest[name.len()..];
        Some(number)
    }

    /// Returns how many bytes it read.
    fn fraction(&mut self) -> usize {
        if !matches!(self.rest.as_bytes(), [b'.' | b',', b'0'..=b'9', ..]) {
            return 0;
        }
        self.rest = &self.rest[1..];
        let digits = self.take(usize::MAX, u8::is_ascii_digit);
        self.nanosecond = format!("{digits:0<9.9}").parse().unwrap_or(0);
        digits.len() + 1
    }

    fn element(&mut self, element: &str) -> Option<()> {
        self.take(element.matches('_').count(), |&byte| byte == b' ');
        let width = if element.starts_with('0') { 2..=2 } else { 1..=2 };
        match element {
            "January" | "Jan" => self.month = Some(self.name(&MONTHS, element == "Jan")?),
            "Monday" | "Mon" => drop(self.name(&WEEKDAYS, element == "Mon")?),
            "2006" => self.year = self.number(4..=4, 9999)?,
            "06" => {
                self.year = self.number(width, 99).map(|year| year + if year >= 69 { 1900 } else { 2000 })?
            }
            "01" | "1" => self.month = Some(self.number(width, 12)?),
            "02" | "2" | "_2" => self.day = Some(self.number(width, 31)?),
            "002" => self.day_of_year = Some(self.number(3..=3, 366)?),
            "__2" => self.day_of_year = Some(self.number(1..=3, 366)?),
            "15" => self.hour = self.number(width, 23)?,
            "03" | "3" => self.hour = self.number(width, 12)?,
            "04" | "4" => self.minute = self.number(width, 59)?,
            "05" | "5" => self.second = self.number(width, 59)?,
            "PM" | "pm" => {
                self.afternoon = match (element, self.take(2, u8::is_ascii_alphabetic)) {
                    ("PM", "AM") | ("pm", "am") => Some(false),
                    ("PM", "PM") | ("pm", "pm") => Some(true),
                    _ => return None,
                }
            }
            "MST" => {
                self.zone_name = Some(self.take(5, u8::is_ascii_uppercase)).filter(|name| name.len() >= 3)?
            }
            _ if element.starts_with('Z') && self.expect("Z").is_some() => self.zone_name = "UTC",
            _ => self.offset = Some(self.offset(element)?),
        }
        Some(())
    }

    fn offset(&mut self, element: &str) -> Option<i32> {
        let sign = self.expect("+").map(|()| 1).or_else(|| self.expect("-").map(|()| -1))?;
        let (count, separator) = offset_form(element);
        let mut seconds = self.number(2..=2, 24)? * 3600;
        for unit in [60, 1].into_iter().take(count - 1) {
            self.expect(separator)?;
            seconds += self.number(2..=2, 60)? * unit;
        }
        Some(sign * seconds)
    }

    fn finish(&self) -> Result<Time, jiff::Error> {
        let mut date =
            Date::new(self.year as i16, self.month.unwrap_or(1) as i8, self.day.unwrap_or(1) as i8)?;
        if let Some(day) = self.day_of_year {
            date = date.with().day_of_year(day as i16).build()?;
        }
        let hour = match self.afternoon {
            Some(true) if self.hour < 12 => self.hour + 12,
            Some(false) if self.hour == 12 => 0,
            _ => self.hour,
        };
        let written = date.to_datetime(civil::Time::new(
            hour as i8,
            self.minute as i8,
            self.second as i8,
            self.nanosecond,
        )?);
        let local = written.to_zoned(TimeZone::system())?;
        let is_local_name = |name| local.time_zone().to_offset_info(local.timestamp()).abbreviation() == name;
        let zone = match (self.offset, self.zone_name) {
            (_, "UTC") => TimeZone::UTC,
            (Some(offset), _) if offset == local.offset().seconds() => TimeZone::system(),
            (Some(offset), _) => TimeZone::fixed(Offset::from_seconds(offset)?),
            (None, name) if name.is_empty() || is_local_name(name) => TimeZone::system(),
            // Go keeps a name that it does not know, and takes it for UTC.
            (None, name) => TimeZone::posix(&format!("{name}0"))?,
        };
        written.to_zoned(zone).map(Time)
    }
}
