//! Regular expressions.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use windlass_go::regexp::{self, Regexp, Replacement};

use crate::error::Result;
use crate::function::{Argument, FromArgument};
use crate::{Error, Library, List, ListType, Str, limits};

/// A pattern, compiled once however often it is used.
struct Pattern(Rc<Regexp>);

impl FromArgument for Pattern {
    fn from_argument(argument: Argument) -> Result<Self> {
        compile(Str::from_argument(argument)?)?.map(Self).map_err(Error::new)
    }
}

/// The outer error is a limit, and the inner one a fault in the pattern.
fn compile(pattern: Str) -> Result<Result<Rc<Regexp>, String>> {
    const COMPILE_STEPS: usize = 2_000;
    /// Repeated Unicode classes are large, and take long to compile.
    const USUAL_BYTES: usize = 1 << 20;
    const LARGE_COMPILE_STEPS: usize = 2_000_000;
    thread_local!(static COMPILED: RefCell<HashMap<Str, Rc<Regexp>>> = RefCell::default());
    if let Some(regex) = COMPILED.with_borrow(|compiled| compiled.get(&pattern).cloned()) {
        return Ok(Ok(regex));
    }
    limits::spend(COMPILE_STEPS)?;
    let mut compiled = Regexp::within(&pattern.text(), USUAL_BYTES);
    if matches!(compiled, Err(regexp::Error::TooLarge(_))) {
        limits::spend(LARGE_COMPILE_STEPS)?;
        compiled = Regexp::new(&pattern.text());
    }
    let regex = match compiled {
        Ok(regex) => regex,
        Err(error @ regexp::Error::TooLarge(_)) => return Err(Error::new(error.to_string())),
        Err(_) => return Ok(Err(format!("error parsing regexp `{pattern}`"))),
    };
    Ok(Ok(COMPILED.with_borrow_mut(|compiled| compiled.entry(pattern).or_insert(Rc::new(regex)).clone())))
}

pub(super) fn install(library: &mut Library) {
    library.add("regexMatch", |pattern: Str, text: Str| {
        Ok(compile(pattern)?.is_ok_and(|regex| regex.is_match(&*text)))
    });
    library.add("mustRegexMatch", |Pattern(regex), text: Str| regex.is_match(&*text));
    library.add("regexFind mustRegexFind", |Pattern(regex), text: Str| {
        Str::from(regex.matches(&text).next().map_or(&[][..], |found| &text[found]))
    });
    library.add("regexFindAll mustRegexFindAll", |Pattern(regex), text: Str, most: i64| {
        strings_or_nil(regex.matches(&text).take(limit(most)).map(|range| &text[range]).collect())
    });
    library.add("regexReplaceAll mustRegexReplaceAll", |Pattern(regex), text: Str, template: Str| {
        replace(&regex, &text, &Replacement::Template(&template))
    });
    library.add(
        "regexReplaceAllLiteral mustRegexReplaceAllLiteral",
        |Pattern(regex), text: Str, replacement: Str| {
            replace(&regex, &text, &Replacement::Literal(&replacement))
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

fn replace(regex: &Regexp, text: &[u8], with: &Replacement) -> Result<Vec<u8>> {
    let replaced = regex.replace_all(text, with, limits::MAX_TEXT_BYTES);
    limits::check_text(replaced.as_ref().map_or(usize::MAX, Vec::len))?;
    Ok(replaced.unwrap_or_default())
}

fn split(Pattern(regex): Pattern, text: Str, most: i64) -> List {
    if most == 0 {
        return strings_or_nil(Vec::new());
    }
    if text.is_empty() && !regex.as_str().is_empty() {
        return List::strings([text]);
    }
    let (mut parts, mut start, mut last_match) = (Vec::new(), 0, 0);
    for found in regex.matches(&text) {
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
