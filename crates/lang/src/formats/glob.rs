//! The patterns of `fileset`: `*`, `**`, `?`, `[a-z]`, `{a,b}` and backslash escapes.

use std::fs;
use std::sync::Arc;

use windlass_go::path;
use windlass_go::regexp::Regexp;

use super::regexp;

pub const MOST_ALTERNATIVES: usize = 10_000;

#[derive(Debug, thiserror::Error)]
pub enum GlobError {
    #[error("the pattern has an unclosed or empty bracket or brace, or ends in a backslash")]
    Malformed,
    #[error("the pattern's braces give too many alternatives")]
    TooManyAlternatives,
}

enum Segment {
    Name(String),
    Wildcard(Arc<Regexp>),
    AnyDirectories,
}

/// The paths that exist and match, in no order and perhaps repeated. What cannot be read is passed over.
pub fn find(pattern: &str) -> Result<Vec<String>, GlobError> {
    let mut found = Vec::new();
    for alternative in expand_braces(pattern)? {
        let parts = alternative.split('/').filter(|part| !part.is_empty());
        let mut segments = parts.map(segment).collect::<Result<Vec<_>, _>>()?;
        segments.dedup_by(|a, b| matches!((a, b), (Segment::AnyDirectories, Segment::AnyDirectories)));
        walk(if alternative.starts_with('/') { "/" } else { "." }, &segments, &mut found);
    }
    Ok(found)
}

fn walk(at: &str, segments: &[Segment], found: &mut Vec<String>) {
    let children = || {
        let entries = fs::read_dir(at).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect::<Vec<_>>()
    };
    match segments {
        [] => found.extend(fs::symlink_metadata(at).is_ok().then(|| at.to_owned())),
        // A link that leads nowhere is no error when it is named outright.
        [Segment::Name(name)] => {
            found.extend(Some(path::resolve(at, name)).filter(|path| fs::metadata(path).is_ok()))
        }
        [Segment::Name(name), rest @ ..] => walk(&path::resolve(at, name), rest, found),
        [Segment::Wildcard(pattern), rest @ ..] => {
            for name in children().iter().filter(|name| pattern.is_match(name)) {
                walk(&path::resolve(at, name), rest, found);
            }
        }
        [Segment::AnyDirectories, rest @ ..] => {
            if !rest.is_empty() {
                walk(at, rest, found);
            }
            for child in children().iter().map(|name| path::resolve(at, name)) {
                found.extend(rest.is_empty().then(|| child.clone()));
                walk(&child, segments, found);
            }
        }
    }
}

fn expand_braces(pattern: &str) -> Result<Vec<String>, GlobError> {
    let (mut pending, mut done) = (vec![pattern.to_owned()], Vec::new());
    while let Some(pattern) = pending.pop() {
        match *first_braces(&pattern)?.as_slice() {
            ref cuts @ [open, .., close] => {
                pending.extend(cuts.windows(2).map(|cut| {
                    [&pattern[..open], &pattern[cut[0] + 1..cut[1]], &pattern[close + 1..]].concat()
                }))
            }
            _ => done.push(pattern),
        }
        if pending.len() + done.len() > MOST_ALTERNATIVES {
            return Err(GlobError::TooManyAlternatives);
        }
    }
    Ok(done)
}

/// The offsets of the first opening brace, of its own commas, and of its closing brace.
fn first_braces(pattern: &str) -> Result<Vec<usize>, GlobError> {
    let (mut cuts, mut depth, mut in_class) = (Vec::new(), 0, false);
    let mut bytes = pattern.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (byte, depth) {
            (b'\\', _) => drop(bytes.next()),
            (b'[' | b']', _) => in_class = byte == b'[',
            _ if in_class => {}
            (b'{', 0) | (b',', 1) => {
                cuts.push(at);
                depth = 1;
            }
            (b'{', _) => depth += 1,
            (b'}', 1) => return Ok([cuts, vec![at]].concat()),
            (b'}', 0) => return Err(GlobError::Malformed),
            (b'}', _) => depth -= 1,
            _ => {}
        }
    }
    if depth == 0 { Ok(cuts) } else { Err(GlobError::Malformed) }
}

fn segment(text: &str) -> Result<Segment, GlobError> {
    if text == "**" {
        return Ok(Segment::AnyDirectories);
    }
    if !text.contains(['*', '?', '[']) {
        return Ok(Segment::Name(text.to_owned()));
    }
    let literal = |character: char| format!("\\x{{{:x}}}", u32::from(character));
    let (mut regex, mut in_class) = (String::from("(?s)^"), false);
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match (character, in_class) {
            ('\\', _) => regex += &literal(characters.next().ok_or(GlobError::Malformed)?),
            ('*', false) => regex += ".*",
            ('?', false) => regex += ".",
            ('[', false) => {
                in_class = true;
                regex +=
                    if characters.next_if(|next| matches!(next, '!' | '^')).is_some() { "[^" } else { "[" };
            }
            (']' | '-', true) => {
                in_class = character == '-';
                regex.push(character);
            }
            _ => regex += &literal(character),
        }
    }
    regexp::compile(&(regex + "$")).map(Segment::Wildcard).map_err(|_| GlobError::Malformed)
}
