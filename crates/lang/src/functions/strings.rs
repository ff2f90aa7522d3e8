//! Functions of strings. A character here is a grapheme cluster, unless a comment says otherwise.

use unicode_segmentation::UnicodeSegmentation;
use windlass_go::case::{lower, title, upper};
use windlass_value::{ELEMENT_BYTES, Type, Value};

use super::{Args, Builtin, CallError, Outcome, function, list, number, string, string_list};
use crate::limits::{check_size, check_string};
use crate::shape::known_prefix;

pub(super) fn functions() -> Vec<Builtin> {
    let of_one = |name, run| function(name, [string("str")], Type::String, run);
    let of_two = |name, second, run| function(name, [string("str"), string(second)], Type::String, run);
    vec![
        of_one("chomp", |args| Ok(args.text(0).trim_end_matches(['\r', '\n']).into())),
        of_one("lower", |args| Ok(args.text(0).chars().map(lower).collect::<String>().into())),
        of_one("strrev", |args| Ok(args.text(0).graphemes(true).rev().collect::<String>().into())),
        of_one("title", |args| Ok(title(args.text(0)).into())),
        of_one("trimspace", |args| Ok(args.text(0).trim().into())),
        of_one("upper", |args| Ok(args.text(0).chars().map(upper).collect::<String>().into())),
        of_two("trim", "cutset", |args| {
            Ok(args.text(0).trim_matches(|each| args.text(1).contains(each)).into())
        }),
        of_two("trimprefix", "prefix", |args| {
            Ok(args.text(0).strip_prefix(args.text(1)).unwrap_or(args.text(0)).into())
        }),
        of_two("trimsuffix", "suffix", |args| {
            Ok(args.text(0).strip_suffix(args.text(1)).unwrap_or(args.text(0)).into())
        }),
        function("endswith", [string("str"), string("suffix")], Type::Bool, |args| {
            Ok(args.text(0).ends_with(args.text(1)).into())
        }),
        function("indent", [number("spaces"), string("str")], Type::String, indent),
        function("join", [string("separator")], Type::String, join).variadic(list("lists", Type::String)),
        function("split", [string("separator"), string("str")], Type::list(Type::String), split),
        function("startswith", [string("str").or_unknown(), string("prefix")], Type::Bool, startswith),
        function("strcontains", [string("str"), string("substr")], Type::Bool, |args| {
            Ok(args.text(0).contains(args.text(1)).into())
        })
        .maybe_null(),
        function("substr", [string("str"), number("offset"), number("length")], Type::String, substr),
    ]
}

fn indent(args: &Args) -> Outcome {
    let (spaces, text) = (args.count(0)?, args.text(1));
    check_string(spaces)?;
    replace_all(text, "\n", &format!("\n{}", " ".repeat(spaces)))
}

pub(super) fn replace_all(text: &str, wanted: &str, replacement: &str) -> Outcome {
    let growth = replacement.len().saturating_sub(wanted.len());
    // Counting the matches takes a second pass, which few texts are long enough to need.
    let after = |matches: usize| check_string(matches.saturating_mul(growth).saturating_add(text.len()));
    after(text.len() + 1).or_else(|_| after(text.matches(wanted).count()))?;
    Ok(text.replace(wanted, replacement).into())
}

fn join(args: &Args) -> Outcome {
    if args.len() < 2 {
        return Err(CallError::new("at least one list is required"));
    }
    if !args.iter().all(Value::is_wholly_known) {
        return Ok(Value::unknown(Type::String));
    }
    let mut texts = Vec::new();
    for (index, list) in args.iter().enumerate().skip(1) {
        for (at, item) in list.items().iter().enumerate() {
            texts.push(
                item.as_str().ok_or_else(|| CallError::argument(index, format!("element {at} is null")))?,
            );
        }
    }
    let separators = args.text(0).len().saturating_mul(texts.len().saturating_sub(1));
    check_string(separators.saturating_add(texts.iter().map(|text| text.len()).sum()))?;
    Ok(texts.join(args.text(0)).into())
}

fn split(args: &Args) -> Outcome {
    let parts = |count: usize| check_size(count.saturating_mul(ELEMENT_BYTES));
    parts(args.text(1).len()).or_else(|_| parts(args.text(1).matches(args.text(0)).count()))?;
    Ok(match args.text(0) {
        // With no separator the parts are code points.
        "" => string_list(args.text(1).chars().map(String::from)),
        separator => string_list(args.text(1).split(separator)),
    })
}

fn startswith(args: &Args) -> Outcome {
    let (start, wanted) = (args[0].as_str().unwrap_or(known_prefix(&args[0])), args.text(1));
    let is_settled = args[0].is_known() || start.len() >= wanted.len();
    Ok(if is_settled { start.starts_with(wanted).into() } else { Value::unknown(Type::Bool) })
}

fn substr(args: &Args) -> Outcome {
    let (text, offset, length) = (args.text(0), args.integer(1)?, args.integer(2)?);
    let from_end = || (text.graphemes(true).count() as i64).saturating_add(offset).max(0);
    let skipped = if offset < 0 { from_end() } else { offset };
    // OpenTofu also takes all the rest for a length of zero, if the offset is negative.
    let taken = if length < 0 || length == 0 && offset < 0 { usize::MAX } else { length as usize };
    Ok(text.graphemes(true).skip(skipped as usize).take(taken).collect::<String>().into())
}
