//! Go's time layouts, which are examples written for `Mon Jan 2 15:04:05 MST 2006`.

use jiff::Zoned;

pub(super) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub(super) const WEEKDAYS: [&str; 7] =
    ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/// Where one is the start of another, the longer comes first.
const ELEMENTS: &str = "January Jan Monday Mon MST 2006 002 01 02 03 04 05 06 15 1 2 __2 _2 3 4 5 PM pm \
    -070000 -07:00:00 -0700 -07:00 -07 Z070000 Z07:00:00 Z0700 Z07:00 Z07";

#[derive(Clone, Copy)]
pub(super) enum Piece<'a> {
    Literal(&'a str),
    Element(&'a str),
    /// `.000` or `.999`, of any length, with a point or a comma.
    Fraction(&'a str),
}

pub(super) fn pieces(mut rest: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let stands_alone = |element: &str| match (element, &rest[element.len()..]) {
            ("Jan" | "Mon", after) => !after.starts_with(|next: char| next.is_ascii_lowercase()),
            ("_2", after) => !after.starts_with("006"),
            _ => true,
        };
        let digits = rest
            .strip_prefix(['.', ','])
            .map_or("", |after| &after[..after.bytes().take_while(u8::is_ascii_digit).count()]);
        let piece =
            if !digits.is_empty() && ['0', '9'].iter().any(|digit| digits.trim_matches(*digit).is_empty()) {
                Piece::Fraction(&rest[..=digits.len()])
            } else {
                let element =
                    ELEMENTS.split(' ').find(|element| rest.starts_with(element) && stands_alone(element));
                element.map_or(Piece::Literal(&rest[..first.len_utf8()]), Piece::Element)
            };
        let (Piece::Literal(text) | Piece::Element(text) | Piece::Fraction(text)) = piece;
        rest = &rest[text.len()..];
        Some(piece)
    })
}

pub(super) fn format(layout: &str, time: &Zoned) -> String {
    let piece = |piece| match piece {
        Piece::Literal(text) => text.to_owned(),
        Piece::Element(element) => format_element(element, time),
        Piece::Fraction(pattern) => {
            let full = format!("{}{:09}", &pattern[..1], time.subsec_nanosecond());
            let cut = &full[..pattern.len().min(full.len())];
            if pattern.ends_with('9') { cut.trim_end_matches('0').trim_end_matches(['.', ',']) } else { cut }
                .to_owned()
        }
    };
    pieces(layout).map(piece).collect()
}

fn format_element(element: &str, time: &Zoned) -> String {
    let month = MONTHS[time.month() as usize - 1];
    let weekday = WEEKDAYS[time.weekday().to_sunday_zero_offset() as usize];
    let number: i16 = match element {
        "January" => return month.into(),
        "Jan" => return month[..3].into(),
        "Monday" => return weekday.into(),
        "Mon" => return weekday[..3].into(),
        "PM" => return if time.hour() < 12 { "AM" } else { "PM" }.into(),
        "pm" => return if time.hour() < 12 { "am" } else { "pm" }.into(),
        "MST" => {
            return match time.time_zone().to_offset_info(time.timestamp()).abbreviation() {
                nameless if time.time_zone().iana_name().is_none() && nameless.starts_with(['+', '-']) => {
                    format_offset("-0700", time)
                }
                name => name.into(),
            };
        }
        "2006" => time.year(),
        "06" => time.year() % 100,
        "01" | "1" => time.month().into(),
        "02" | "2" | "_2" => time.day().into(),
        "002" | "__2" => time.day_of_year(),
        "15" => time.hour().into(),
        "03" | "3" => ((time.hour() + 11) % 12 + 1).into(),
        "04" | "4" => time.minute().into(),
        "05" | "5" => time.second().into(),
        offset => return format_offset(offset, time),
    };
    let width = element.len();
    if element.starts_with('_') { format!("{number:width$}") } else { format!("{number:0width$}") }
}

fn format_offset(element: &str, time: &Zoned) -> String {
    let seconds = time.offset().seconds();
    if seconds == 0 && element.starts_with('Z') {
        return "Z".into();
    }
    let size = seconds.abs();
    let parts = [size / 3600, size / 60 % 60, size % 60].map(|part| format!("{part:02}"));
    let (count, separator) = offset_form(element);
    format!("{}{}", if seconds < 0 { '-' } else { '+' }, parts[..count].join(separator))
}

/// How many of hours, minutes and seconds an offset element shows, and what stands between them.
pub(super) fn offset_form(element: &str) -> (usize, &'static str) {
    (element.bytes().filter(u8::is_ascii_digit).count() / 2, if element.contains(':') { ":" } else { "" })
}
