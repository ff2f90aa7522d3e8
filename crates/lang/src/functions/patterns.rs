//! Functions that take regular expressions.

use std::sync::Arc;

use windlass_go::regexp::{Captures, Error, Regexp, Replacement};
use windlass_value::{Type, Value};

use super::ResultType::Computed;
use super::strings::replace_all;
use super::{Args, Builtin, CallError, Outcome, function, string};
use crate::formats::regexp;
use crate::limits::{Limit, MAX_STRING_BYTES, check_size};

pub(super) fn functions() -> Vec<Builtin> {
    let parameters = || [string("pattern"), string("string")];
    vec![
        function("regex", parameters(), Computed(match_type), regex),
        function("regexall", parameters(), Computed(|args| match_type(args).map(Type::list)), regexall),
        function("replace", [string("str"), string("substr"), string("replace")], Type::String, replace),
    ]
}

fn compile(source: &str, argument: usize) -> Outcome<Arc<Regexp>> {
    regexp::compile(source).map_err(|error| match error {
        Error::TooLarge(bytes) => Limit::Regexp(bytes).into(),
        Error::Syntax(_) => CallError::argument(argument, error),
    })
}

fn pattern(args: &Args) -> Outcome<Arc<Regexp>> {
    let pattern = compile(args.text(0), 0)?;
    if pattern.names.iter().any(Option::is_some) && pattern.names.contains(&None) {
        return Err(CallError::argument(0, "either every capture group has a name, or none has"));
    }
    Ok(pattern)
}

/// One match: its text if the pattern has no groups, else a tuple or an object of the groups.
fn match_value(pattern: &Regexp, found: Option<(&str, Captures)>) -> Value {
    let group = |at: usize| {
        let text = found.as_ref().and_then(|(text, groups)| text.get(groups[at].clone()?));
        text.map_or(Value::null(Type::String), Value::from)
    };
    let groups = (1..=pattern.names.len()).map(group);
    match pattern.names.first() {
        None => group(0),
        Some(None) => Value::tuple(groups),
        Some(Some(_)) => Value::object(pattern.names.iter().flatten().map(String::as_str).zip(groups)),
    }
}

fn match_type(args: &Args) -> Outcome<Type> {
    Ok(if args[0].is_known() { match_value(&*pattern(args)?, None).ty().clone() } else { Type::Dynamic })
}

fn regex(args: &Args) -> Outcome {
    let pattern = pattern(args)?;
    let found = pattern.captures(args.text(1).as_bytes()).next();
    let found = found.ok_or_else(|| CallError::new("pattern did not match any part of the given string"))?;
    Ok(match_value(&pattern, Some((args.text(1), found))))
}

fn regexall(args: &Args) -> Outcome {
    let pattern = pattern(args)?;
    let (mut matches, mut size) = (Vec::new(), 0);
    for found in pattern.captures(args.text(1).as_bytes()) {
        let found = match_value(&pattern, Some((args.text(1), found)));
        size += found.size();
        check_size(size)?;
        matches.push(found);
    }
    Ok(Value::list(match_value(&pattern, None).ty().clone(), matches))
}

fn replace(args: &Args) -> Outcome {
    let (text, wanted, replacement) = (args.text(0), args.text(1), args.text(2));
    match wanted.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
        Some(source) => {
            let with = Replacement::Template(replacement.as_bytes());
            let replaced = compile(source, 1)?.replace_all(text.as_bytes(), &with, MAX_STRING_BYTES);
            Ok((*String::from_utf8_lossy(&replaced.ok_or(Limit::String)?)).into())
        }
        None => replace_all(text, wanted, replacement),
    }
}
