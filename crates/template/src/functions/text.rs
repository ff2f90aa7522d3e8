//! Strings. Lengths and positions count bytes, as in Go.

use bstr::ByteSlice;

use windlass_go::path;

use super::{count, join, to_string};
use crate::error::{Result, bail};
use crate::unicode::rune_slices;
use crate::{Library, List, Map, MapType, Rest, Str, Value, format, limits};

pub(super) fn install(library: &mut Library) {
    library.add("hello", || "Hello!");
    library.add("toString", |value: Value| to_string(&value));
    library.add("contains", |part: Str, text: Str| text.contains_str(part));
    library.add("hasPrefix", |part: Str, text: Str| text.starts_with(&part));
    library.add("hasSuffix", |part: Str, text: Str| text.ends_with(&part));
    library.add("trim", |text: Str| Str::from(text.trim_with(char::is_whitespace)));
    library.add("trimAll trimall", |set: String, text: Str| {
        Str::from(text.trim_with(|character| set.contains(character)))
    });
    library
        .add("trimPrefix", |part: Str, text: Str| text.strip_prefix(&*part).map_or(text.clone(), Str::from));
    library
        .add("trimSuffix", |part: Str, text: Str| text.strip_suffix(&*part).map_or(text.clone(), Str::from));
    library.add("trunc", truncate);
    library.add("substr", substring);
    library.add("abbrev", |width: i64, text: Str| abbreviate(&text, 0, width));
    library.add("abbrevboth", |offset: i64, width: i64, text: Str| abbreviate(&text, offset, width));
    library.add("plural", |one: Str, many: Str, count: i64| if count == 1 { one } else { many });

    library.add("repeat", |times: i64, text: Str| {
        limits::check_text(count(times)?.saturating_mul(text.len())).map(|()| text.repeat(times as usize))
    });
    library.add("replace", |old: Str, new: Str, text: Str| replace(&text, &old, &new));
    library.add("indent", |width: i64, text: Str| indent(width, &text).map(|lines| Str::from(&lines[1..])));
    library.add("nindent", |width: i64, text: Str| indent(width, &text));
    library.add("wrap", |width: i64, text: Str| wrap(&text, width, b"\n", false));
    library.add("wrapWith", |width: i64, separator: Str, text: Str| {
        wrap(&text, width, if separator.is_empty() { b"\n" } else { &separator }, true)
    });

    library.add("cat", |values: Rest<Value>| each_present(values, format::display));
    library.add("quote", |values: Rest<Value>| {
        each_present(values, |value| Ok(windlass_go::quote_bytes(&to_string(value)?, '"', false).into()))
    });
    library.add("squote", |values: Rest<Value>| {
        each_present(values, |value| Ok([b"'", &*format::display(value)?, b"'"].concat().into()))
    });

    library.add("splitList", |separator: Str, text: Str| split(&text, &separator, -1).map(List::strings));
    library.add("split", |separator: Str, text: Str| split(&text, &separator, -1).map(numbered));
    library
        .add("splitn", |separator: Str, most: i64, text: Str| split(&text, &separator, most).map(numbered));

    library.add("base osBase", |text: String| path::base(&text).to_owned());
    library.add("dir osDir", |text: String| path::dir(&text));
    library.add("clean osClean", |text: String| path::clean(&text));
    library.add("ext osExt", |text: String| path::extension(&text).to_owned());
    library.add("isAbs osIsAbs", |text: Str| text.starts_with(b"/"));
}

/// Joins the forms of the values that are not nil.
fn each_present(Rest(values): Rest<Value>, form: impl Fn(&Value) -> Result<Str>) -> Result<Vec<u8>> {
    join(values.iter().filter(|value| !value.is_nil()).map(form), b" ")
}

fn truncate(length: i64, text: Str) -> Str {
    match usize::try_from(length.unsigned_abs()) {
        Ok(kept) if kept < text.len() && length < 0 => text[text.len() - kept..].into(),
        Ok(kept) if kept < text.len() => text[..kept].into(),
        _ => text,
    }
}

fn substring(start: i64, end: i64, text: Str) -> Result<Str> {
    let last = if start >= 0 && (end < 0 || end as usize > text.len()) { text.len() } else { end as usize };
    match text.get(start.max(0) as usize..last) {
        Some(part) => Ok(part.into()),
        None => bail!("slice bounds out of range [{start}:{end}] with length {}", text.len()),
    }
}

/// At most `width` bytes, the one at `offset` among them, with `...` for whatever is cut.
fn abbreviate(text: &[u8], offset: i64, width: i64) -> Vec<u8> {
    if width < 4 || (offset > 0 && width < 7) || text.len() as i64 <= width {
        return text.into();
    }
    let room = width as usize - 3;
    match (offset.max(0) as usize).min(text.len() - room) {
        ..=4 => [&text[..room], b"..."].concat(),
        start if start + room < text.len() => [b"...", &text[start..start + room - 3], b"..."].concat(),
        start => [b"...", &text[start..]].concat(),
    }
}

fn replace(text: &[u8], old: &[u8], new: &[u8]) -> Result<Vec<u8>> {
    if old.is_empty() {
        let nothing = std::iter::once(&[][..]);
        return join(
            nothing.clone().chain(rune_slices(text)).chain(nothing).map(|rune| Ok(rune.into())),
            new,
        );
    }
    if new.len() > old.len() {
        limits::check_text(text.find_iter(old).count().saturating_mul(new.len()))?;
    }
    Ok(text.replace(old, new))
}

/// Each line, after a newline and the margin.
fn indent(width: i64, text: &[u8]) -> Result<Vec<u8>> {
    let width = count(width)?;
    let lines = text.find_iter("\n").count() + 1;
    limits::check_text(lines.saturating_mul(width))?;
    let mut out = Vec::with_capacity(text.len() + lines * width + 1);
    for line in text.split_str("\n") {
        out.push(b'\n');
        out.resize(out.len() + width, b' ');
        out.extend_from_slice(line);
    }
    Ok(out)
}

fn wrap(mut rest: &[u8], width: i64, separator: &[u8], cut_long_words: bool) -> Result<Vec<u8>> {
    let width = width.max(1) as usize;
    let mut lines = Vec::new();
    while rest.len() > width {
        if rest[0] == b' ' {
            rest = &rest[1..];
            continue;
        }
        let (end, next) = match rest[..=width].rfind_byte(b' ') {
            Some(space) => (space, space + 1),
            None if cut_long_words => (width, width),
            None => match rest.find_byte(b' ') {
                Some(space) => (space, space + 1),
                None => break,
            },
        };
        lines.push(&rest[..end]);
        limits::check_list(lines.len())?;
        rest = &rest[next..];
    }
    join(lines.into_iter().chain([rest]).map(|line| Ok(line.into())), separator)
}

/// Into at most `most` parts, or any number if that is negative.
fn split(text: &[u8], separator: &[u8], most: i64) -> Result<Vec<Str>> {
    let most = usize::try_from(most).unwrap_or(usize::MAX);
    let mut parts: Vec<&[u8]> = match separator {
        [] => rune_slices(text).take(most.min(limits::MAX_LIST_ITEMS + 1)).collect(),
        _ => text.splitn_str(most, separator).take(limits::MAX_LIST_ITEMS + 1).collect(),
    };
    limits::spend_list(parts.len())?;
    if let (true, Some((last, before))) = (separator.is_empty(), parts.split_last_mut()) {
        *last = &text[before.iter().map(|part| part.len()).sum()..];
    }
    Ok(parts.into_iter().map(Str::from).collect())
}

fn numbered(parts: Vec<Str>) -> Map {
    let entries = parts.into_iter().enumerate().map(|(index, part)| (format!("_{index}"), part));
    entries.collect::<Map>().with_kind(&MapType::STRINGS)
}
