//! Chooses a style that can hold a scalar, and writes it.

use super::{Place, Writer};
use crate::{Style, Version};

pub(super) fn is_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Go's emitters escape everything outside the Basic Multilingual Plane.
fn is_printable(character: char) -> bool {
    matches!(character, '\n' | ' '..='~' | '\u{a0}'..='\u{fefe}' | '\u{ff00}'..='\u{fffd}')
}

/// The features of a text that rule styles out.
#[derive(Default)]
struct Hazards {
    unprintable: bool,
    tab: bool,
    line_break: bool,
    space_before_break: bool,
    space_after_break: bool,
    /// `: ` or ` #`.
    punctuation: bool,
}

impl Hazards {
    fn of(text: &str) -> Self {
        let mut found = Self::default();
        let mut previous = 'a';
        for character in text.chars() {
            match character {
                ' ' => {
                    found.space_after_break |= is_break(previous);
                    found.punctuation |= previous == ':';
                }
                '#' => found.punctuation |= previous == ' ',
                '!'..='~' => {}
                '\t' => found.tab = true,
                _ => {
                    found.unprintable |= !is_printable(character);
                    found.line_break |= is_break(character);
                    found.space_before_break |= is_break(character) && previous == ' ';
                }
            }
            previous = character;
        }
        found
    }
}

fn has_reserved_edge(text: &str) -> bool {
    text.starts_with([' ', '#', ',', '[', ']', '{', '}', '&', '*', '!', '|', '>', '\'', '"', '%', '@', '`'])
        || text.ends_with([' ', ':'])
        || matches!(
            text.as_bytes(),
            [b'-' | b'?'] | [b'-' | b'?', b' ', ..] | [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..]
        )
}

fn usable_style(text: &str, wanted: Style, place: Place, version: Version) -> Style {
    let hazards = Hazards::of(text);
    if hazards.unprintable || hazards.space_before_break || (hazards.tab && version == Version::V2) {
        return Style::DoubleQuoted;
    }
    let quotable = !hazards.tab && !hazards.space_after_break;
    let inline_key = place == Place::InlineKey;
    let bare = !(hazards.line_break
        || hazards.punctuation
        || has_reserved_edge(text)
        || (text.is_empty() && inline_key));
    match wanted {
        Style::Plain if quotable && bare => Style::Plain,
        Style::Plain | Style::SingleQuoted if quotable => Style::SingleQuoted,
        Style::Literal | Style::Folded if !(text.is_empty() || text.ends_with(' ') || inline_key) => {
            Style::Literal
        }
        _ => Style::DoubleQuoted,
    }
}

impl Writer {
    pub(super) fn scalar(&mut self, text: &str, wanted: Style, indent: usize, place: Place) {
        let width = if place == Place::InlineKey { usize::MAX } else { self.layout.width };
        match usable_style(text, wanted, place, self.layout.version) {
            Style::Plain => {
                self.token("");
                self.foldable(text, indent, width);
                self.open_ended = place == Place::Root;
            }
            Style::SingleQuoted => {
                self.token("'");
                self.foldable(&text.replace('\'', "''"), indent, width);
                self.text("'");
            }
            Style::DoubleQuoted => self.double_quoted(text, indent, width),
            Style::Literal | Style::Folded => self.literal(text, indent),
        }
    }

    /// Text in which a lone space and a lone line break read the same.
    fn foldable(&mut self, text: &str, indent: usize, width: usize) {
        if self.column + text.len() <= width && !text.contains(is_break) {
            return self.text(text);
        }
        let mut previous = ' ';
        for (at, character) in text.char_indices() {
            let (this, rest) = text[at..].split_at(character.len_utf8());
            if character == ' '
                && previous != ' '
                && self.column > width
                && !rest.is_empty()
                && !rest.starts_with(' ')
            {
                self.start_line(indent);
            } else if is_break(character) {
                if character == '\n' && !is_break(previous) {
                    self.line_break('\n');
                }
                self.line_break(character);
            } else {
                if is_break(previous) {
                    self.start_line(indent);
                }
                self.text(this);
            }
            previous = character;
        }
    }

    fn double_quoted(&mut self, text: &str, indent: usize, width: usize) {
        // Go tests for a byte order mark at the start of the text, whichever character it is looking at.
        let escape_all = text.starts_with('\u{feff}');
        self.token("\"");
        let mut previous = ' ';
        for (at, character) in text.char_indices() {
            let (this, rest) = text[at..].split_at(character.len_utf8());
            if escape_all
                || !is_printable(character)
                || is_break(character)
                || matches!(character, '"' | '\\')
            {
                self.escape(character);
            } else if character == ' ' && previous != ' ' && self.column > width && !rest.is_empty() {
                self.start_line(indent);
                if rest.starts_with(' ') {
                    self.text("\\");
                }
            } else {
                self.text(this);
            }
            previous = character;
        }
        self.text("\"");
    }

    fn escape(&mut self, character: char) {
        let code = u32::from(character);
        self.text(match character {
            '\0' => "\\0",
            '\x07' => "\\a",
            '\x08' => "\\b",
            '\t' => "\\t",
            '\n' => "\\n",
            '\x0b' => "\\v",
            '\x0c' => "\\f",
            '\r' => "\\r",
            '\x1b' => "\\e",
            '"' => "\\\"",
            '\\' => "\\\\",
            '\u{85}' => "\\N",
            '\u{a0}' => "\\_",
            '\u{2028}' => "\\L",
            '\u{2029}' => "\\P",
            ..='\u{ff}' => return self.text(&format!("\\x{code:02X}")),
            '\u{100}'..='\u{ffff}' => return self.text(&format!("\\u{code:04X}")),
            _ => return self.text(&format!("\\U{code:08X}")),
        });
    }

    fn literal(&mut self, text: &str, indent: usize) {
        self.token("|");
        if text.starts_with(|first| first == ' ' || is_break(first)) {
            self.text(&self.layout.indent.to_string());
        }
        match text.strip_suffix(is_break) {
            None => self.text("-"),
            Some(body) if body.is_empty() || body.ends_with(is_break) => {
                self.text("+");
                self.open_ended = true;
            }
            Some(_) => {}
        }
        if !(self.layout.drops_leading_break && text.starts_with(is_break)) {
            self.line_break('\n');
        }
        for line in text.split_inclusive(is_break) {
            let content = line.strip_suffix(is_break).unwrap_or(line);
            if !content.is_empty() {
                self.start_line(indent);
                self.text(content);
            }
            if let Some(end) = line[content.len()..].chars().next() {
                self.line_break(end);
                self.spaced = true;
            }
        }
    }
}
