//! Functions that take regular expressions.

use std::sync::Arc;

use regex::Captures;
use windlass_value::{Type, Value};

use super::ResultType::Computed;
use super::strings::replace_all;
use super::{Args, Builtin, CallError, Outcome, function, string};
use crate::formats::re2::Pattern;
use crate::limits::check_size;

pub(super) fn functions() -> Vec<Builtin> {
    let parameters = || [string("pattern"), string("string")];
    vec![
        function("regex", parameters(), Computed(match_type), regex),
        function("regexall", parameters(), Computed(|args| match_type(args).map(Type::list)), regexall),
        function("replace", [string("str"), string("substr"), string("replace")], Type::String, replace),
    ]
}

fn pattern(args: &Args) -> Outcome<Arc<Pattern>> {
    let pattern = Pattern::get(args.text(0)).map_err(|error| CallError::argument(0, error))?;
    if pattern.names.iter().any(Option::is_some) && pattern.names.contains(&None) {
        return Err(CallError::argument(0, "either every capture group has a name, or none has"));
    }
    Ok(pattern)
}

/// One match: its text if the pattern has no groups, else a tuple or an object of the groups.
fn match_value(pattern: &Pattern, found: Option<&Captures>) -> Value {
    let group = |at| {
        found.and_then(|found| found.get(at)).map_or(Value::null(Type::String), |group| group.as_str().into())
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
    let found = pattern.regex.captures(args.text(1));
    let found = found.ok_or_else(|| CallError::new("pattern did not match any part of the given string"))?;
    Ok(match_value(&pattern, Some(&found)))
}

fn regexall(args: &Args) -> Outcome {
    let pattern = pattern(args)?;
    let (mut matches, mut size) = (Vec::new(), 0);
    for found in pattern.regex.captures_iter(args.text(1)) {
        let found = match_value(&pattern, Some(&found));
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
            Ok(Pattern::get(source).map_err(CallError::new)?.replace_all(text, replacement)?.into())
        }
        None => replace_all(text, wanted, replacement),
    }
}
