//! Regular expressions.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use regex::bytes::{Captures, Regex};

use super::regex_syntax;
use crate::error::Result;
use crate::function::{Argument, FromArgument};
use crate::{Error, Library, List, ListType, Str, limits};

/// A pattern, compiled once however often it is used.
struct Pattern(Rc<Regex>);

impl FromArgument for Pattern {
    fn from_argument(argument: Argument) -> Result<Self> {
        compile(Str::from_argument(argument)?)?.map(Self).map_err(Error::new)
    }
}

/// The outer error is a limit, and the inner one a fault in the pattern.
fn compile(pattern: Str) -> Result<Result<Rc<Regex>, String>> {
    const COMPILE_STEPS: usize = 2_000;
    thread_local!(static COMPILED: RefCell<HashMap<Str, Rc<Regex>>> = RefCell::default());
    if let Some(regex) = COMPILED.with_borrow(|compiled| compiled.get(&pattern).cloned()) {
        return Ok(Ok(regex));
    }
    limits::spend(COMPILE_STEPS)?;
    let Some(regex) =
        regex_syntax::translate(&pattern.text()).and_then(|translated| Regex::new(&translated).ok())
    else {
        return Ok(Err(format!("error parsing regexp `{pattern}`")));
    };
    Ok(Ok(COMPILED.with_borrow_mut(|compiled| compiled.entry(pattern).or_insert(Rc::new(regex)).clone())))
}

pub(super) fn install(library: &mut Library) {
    library.add("regexMatch", |pattern: Str, text: Str| {
        Ok(compile(pattern)?.is_ok_and(|regex| regex.is_match(&text)))
    });
    library.add("mustRegexMatch", |Pattern(regex), text: Str| regex.is_match(&text));
    library.add("regexFind mustRegexFind", |Pattern(regex), text: Str| {
        Str::from(regex.find(&text).map_or(&[][..], |found| found.as_bytes()))
    });
    library.add("regexFindAll mustRegexFindAll", |Pattern(regex), text: Str, most: i64| {
        strings_or_nil(matches(&regex, &text).take(limit(most)).map(|range| &text[range]).collect())
    });
    library.add("regexReplaceAll mustRegexReplaceAll", |Pattern(regex), text: Str, template: Str| {
        replace(&regex, &text, |captures, out| expand(captures, &template, out))
    });
    library.add(
        "regexReplaceAllLiteral mustRegexReplaceAllLiteral",
        |Pattern(regex), text: Str, replacement: Str| {
            replace(&regex, &text, |_, out| out.extend_from_slice(&replacement))
        },
    );
    library.add("regexSplit mustRegexSplit", split);
    library.add("regexQuoteMeta", |text: Str| {
        let escaped =
            |byte: &u8| br"\.+*?()|[]{}^$".contains(byte).then_some(b'\\').into_iter().chain([*byte]);
        text.iter().flat_map(escaped).collect::<Vec<u8>>()
    });
}

/// A negative count means all, which here is one more than a list may hold.
fn limit(most: i64) -> usize {
    usize::try_from(most).unwrap_or(usize::MAX).min(limits::MAX_LIST_ITEMS + 1)
}

fn strings_or_nil(parts: Vec<&[u8]>) -> List {
    if parts.is_empty() { List::new(&ListType::NIL_STRINGS, Vec::new()) } else { List::strings(parts) }
}

/// Go finds no empty match inside a character.
fn is_inside_character(text: &[u8], at: usize) -> bool {
    matches!(text.get(at), Some(0x80..0xc0))
}

fn matches<'a>(regex: &'a Regex, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
    regex.find_iter(text).map(|found| found.range()).filter(|range| !is_inside_character(text, range.start))
}

fn replace(regex: &Regex, text: &[u8], write: impl Fn(&Captures, &mut Vec<u8>)) -> Result<Vec<u8>> {
    let (mut out, mut copied) = (Vec::new(), 0);
    for captures in regex.captures_iter(text) {
        let found = captures.get_match().range();
        if !is_inside_character(text, found.start) {
            out.extend_from_slice(&text[copied..found.start]);
            write(&captures, &mut out);
            limits::check_text(out.len())?;
            copied = found.end;
        }
    }
    out.extend_from_slice(&text[copied..]);
    Ok(out)
}

/// Fills in `$1`, `$name`, `${name}` and `$$`. Any other dollar sign stays.
fn expand(captures: &Captures, mut template: &[u8], out: &mut Vec<u8>) {
    while let Some(dollar) =
        template.iter().position(|&byte| byte == b'$').filter(|_| out.len() <= limits::MAX_TEXT_BYTES)
    {
        out.extend_from_slice(&template[..dollar]);
        template = &template[dollar + 1..];
        let inner = template.strip_prefix(b"{");
        let rest = inner.unwrap_or(template);
        let (name, after) = rest
            .split_at(rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count());
        let after = if inner.is_some() { after.strip_prefix(b"}") } else { Some(after) };
        let Some(after) = after.filter(|_| !name.is_empty()) else {
            out.push(b'$');
            template = template.strip_prefix(b"$").unwrap_or(template);
            continue;
        };
        let name = String::from_utf8_lossy(name);
        let number = name.parse().ok().filter(|_| name == "0" || !name.starts_with('0'));
        let group = number.map_or_else(|| captures.name(&name), |number| captures.get(number));
        out.extend_from_slice(group.map_or(&[][..], |group| group.as_bytes()));
        template = after;
    }
    out.extend_from_slice(template);
}

fn split(Pattern(regex): Pattern, text: Str, most: i64) -> List {
    if most == 0 {
        return strings_or_nil(Vec::new());
    }
    if text.is_empty() && !regex.as_str().is_empty() {
        return List::strings([text]);
    }
    let (mut parts, mut start, mut last_match) = (Vec::new(), 0, 0);
    for found in matches(&regex, &text) {
        if parts.len() + 1 >= limit(most) {
            break;
        }
        if found.end != 0 {
            parts.push(&text[start..found.start]);
        }
        (start, last_match) = (found.end, found.start);
    }
    if last_match != text.len() {
        parts.push(&text[start..]);
    }
    List::strings(parts)
}
