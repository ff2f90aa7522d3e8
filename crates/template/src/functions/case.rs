//! Letter case, and the words of identifiers.

use windlass_go::case::{lower, title, upper};

use crate::unicode::is_punctuation;
use crate::{Library, Str};

pub(super) fn install(library: &mut Library) {
    library.add("upper", |text: String| text.chars().map(upper).collect::<String>());
    library.add("lower", |text: String| text.chars().map(lower).collect::<String>());
    library.add("title", |text: String| title(&text));
    library.add("untitle", |text: String| {
        with_previous(&text)
            .map(|(before, c)| if before.is_whitespace() { lower(c) } else { c })
            .collect::<String>()
    });
    library.add("swapcase", |text: String| {
        text.chars().map(|c| if c.is_lowercase() { upper(c) } else { lower(c) }).collect::<String>()
    });
    library.add("camelcase", |text: String| pascal_case(&text));
    library.add("snakecase", |text: String| connected(&text, '_'));
    library.add("kebabcase", |text: String| connected(&text, '-'));

    // These two read each byte as a character, so Sprig garbles anything but ASCII.
    library.add("nospace", |text: Str| {
        let kept = latin1(&text).replace(char::is_whitespace, "");
        if kept.chars().count() == text.len() { text } else { kept.into() }
    });
    library.add("initials", |text: Str| {
        latin1(&text).split_whitespace().filter_map(|word| word.chars().next()).collect::<String>()
    });
}

fn latin1(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

fn with_previous(text: &str) -> impl Iterator<Item = (char, char)> {
    std::iter::once(' ').chain(text.chars()).zip(text.chars())
}

fn is_connector(character: char) -> bool {
    matches!(character, '-' | '_') || character.is_whitespace()
}

/// Drops the connector before each word but the first, and gives each word one leading capital.
fn pascal_case(text: &str) -> String {
    let body = text.trim_start_matches(is_connector);
    let mut out = text[..text.len() - body.len()].to_owned();
    if body.is_empty() {
        out.extend(text.chars().last());
    }
    let mut in_leading_capitals = false;
    for (index, (before, character)) in with_previous(body).enumerate() {
        if is_connector(before) && !is_connector(character) {
            if index > 0 {
                out.pop();
            }
            in_leading_capitals = character.is_uppercase();
            out.push(upper(character));
        } else {
            in_leading_capitals &= character.is_uppercase();
            out.push(if in_leading_capitals { lower(character) } else { character });
        }
    }
    out
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Connector,
    Punctuation,
    Upper,
    Lower,
    Number,
    Other,
}

fn class(character: char) -> Class {
    let is_ideograph =
        matches!(character, '\u{3400}'..='\u{4d85}' | '\u{4e00}'..='\u{9fcc}' | '\u{20000}'..='\u{2b81d}');
    match character {
        _ if is_connector(character) => Class::Connector,
        _ if is_punctuation(character) => Class::Punctuation,
        _ if character.is_uppercase() => Class::Upper,
        _ if character.is_alphabetic() && !is_ideograph => Class::Lower,
        _ if character.is_numeric() => Class::Number,
        _ => Class::Other,
    }
}

/// Runs of one class, except that a capital goes with the small letters after it.
fn words(text: &str) -> Vec<(Class, String)> {
    let mut words: Vec<(Class, String)> = Vec::new();
    let mut characters = with_previous(text).peekable();
    while let Some((before, character)) = characters.next() {
        let own = class(character);
        let starts_word =
            own == Class::Upper && characters.peek().is_some_and(|&(_, next)| class(next) == Class::Lower);
        match words.last_mut() {
            Some((Class::Upper, word)) if own == Class::Lower => word.push(character),
            Some((Class::Punctuation, word)) if is_punctuation(character) => word.push(character),
            Some((run, word)) if *run == own && class(before) == own && !starts_word => word.push(character),
            _ => words.push((own, character.into())),
        }
    }
    words
}

/// Lower case, with `connector` between words. A number ends the word before it, unless small letters
/// follow it: `http2xx` is `http_2xx`, but `HTTP2Server` is `http2_server`.
fn connected(text: &str, connector: char) -> String {
    let words = words(text);
    let mut out = String::new();
    let mut after_number = false;
    let mut previous = Class::Connector;
    for (index, (class, word)) in words.iter().enumerate() {
        let leads_letters = words.get(index + 1).is_some_and(|(next, _)| *next == Class::Lower);
        let is_break = |class| matches!(class, Class::Connector | Class::Punctuation);
        let joined = match class {
            _ if is_break(*class) || is_break(previous) => true,
            Class::Lower | Class::Number if after_number => true,
            Class::Number => !leads_letters,
            _ => false,
        };
        if !joined {
            out.push(connector);
        }
        out.extend(
            word.chars()
                .map(|character| if *class == Class::Connector { connector } else { lower(character) }),
        );
        after_number = *class == Class::Number || (after_number && *class == Class::Lower);
        previous = *class;
    }
    out
}
