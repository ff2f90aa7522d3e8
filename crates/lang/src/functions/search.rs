//! Functions that measure, search or choose among values.

use unicode_segmentation::UnicodeSegmentation;
use windlass_value::{Bound, Refinements, Type, Value, convert, unify};

use super::ResultType::Computed;
use super::sequences::require_sequence;
use super::{Args, Builtin, CallError, Outcome, any, function, list};
use crate::shape::{Shape, element_type, known_prefix};

pub(super) fn functions() -> Vec<Builtin> {
    let lists = ["values", "keys", "searchset"].map(|name| list(name, Type::Dynamic));
    vec![
        function("alltrue", [list("list", Type::Bool)], Type::Bool, alltrue),
        function("anytrue", [list("list", Type::Bool)], Type::Bool, anytrue),
        function("coalesce", [], Type::Dynamic, coalesce).variadic(any("vals").or_null().or_unknown()),
        function("contains", [any("list"), any("value")], Type::Bool, contains),
        function("index", [any("list"), any("value")], Type::Number, index),
        function("length", [any("value").or_unknown().or_untyped().or_marked()], Type::Number, length),
        function(
            "matchkeys",
            lists,
            Computed(|args| key_list_type(args).map(|_| args[0].ty().clone())),
            matchkeys,
        ),
    ]
}

fn truth(known: Option<bool>) -> Value {
    known.map_or_else(|| Value::unknown(Type::Bool), Value::from)
}

/// True if any outcome is; otherwise unknown if any is.
fn any_of(outcomes: impl Iterator<Item = Option<bool>>) -> Value {
    let mut otherwise = Some(false);
    for outcome in outcomes {
        match outcome {
            Some(true) => return true.into(),
            Some(false) => {}
            None => otherwise = None,
        }
    }
    truth(otherwise)
}

fn alltrue(args: &Args) -> Outcome {
    let first_other = args[0].items().iter().find(|item| item.as_bool() != Some(true));
    Ok(truth(first_other.map_or(Some(true), |item| item.is_known().then_some(false))))
}

fn anytrue(args: &Args) -> Outcome {
    Ok(any_of(args[0].items().iter().map(|item| item.is_known().then(|| item.as_bool() == Some(true)))))
}

fn coalesce(args: &Args) -> Outcome {
    let ty = unify(args.iter().map(Value::ty))
        .ok_or_else(|| CallError::new("all arguments must have the same type"))?;
    // As in OpenTofu, an argument that does not convert is passed over.
    for arg in args.iter().filter_map(|arg| convert(arg, &ty).ok()) {
        if !arg.is_known() {
            return Ok(Value::unknown(ty));
        }
        if !(arg.is_null() || ty == Type::String && arg.as_str() == Some("")) {
            return Ok(arg);
        }
    }
    Err(CallError::new("no non-null, non-empty-string arguments"))
}

fn contains(args: &Args) -> Outcome {
    require_sequence(args, 0)?;
    if Shape::of(&args[0]) == Shape::Set && args.iter().all(Value::is_wholly_known) {
        return Ok(args[0].set_contains(&args[1]).into());
    }
    Ok(any_of(args[0].items().iter().map(|item| item.known_equal(&args[1]))))
}

fn index(args: &Args) -> Outcome {
    if !matches!(Shape::of(&args[0]), Shape::List | Shape::Tuple) {
        return Err(CallError::new("the first argument must be a list or a tuple"));
    }
    let mut outcomes = args[0].items().iter().map(|item| item.known_equal(&args[1])).enumerate();
    match outcomes.find(|(_, equal)| *equal != Some(false)) {
        Some((at, Some(_))) => Ok(at.into()),
        Some((_, None)) => Ok(Value::unknown(Type::Number)),
        None => Err(CallError::new("item not found")),
    }
}

fn length(args: &Args) -> Outcome {
    let characters = |text: &str| text.graphemes(true).count();
    let value = &args[0];
    let (fewest, most) = match (Shape::of(value), value.as_str()) {
        (_, Some(text)) => return Ok(Value::from(characters(text)).marked(args.marks())),
        (Shape::Dynamic, _) => return Ok(Value::unknown(Type::Number).marked(args.marks())),
        (Shape::Primitive, _) if *value.ty() == Type::String => (characters(known_prefix(value)), None),
        (Shape::Primitive, _) => return Err(CallError::new(format!("a {} has no length", value.ty()))),
        _ => value.length_range(),
    };
    let bound = |count: usize| Bound { value: count.into(), inclusive: true };
    let known = Refinements {
        not_null: true,
        min: Some(bound(fewest)),
        max: most.map(bound),
        ..Refinements::default()
    };
    Ok(Value::unknown_with(Type::Number, known).marked(args.marks()))
}

fn key_list_type(args: &Args) -> Outcome<Type> {
    unify([args[1].ty(), args[2].ty()])
        .ok_or_else(|| CallError::new("keys and searchset must have the same type"))
}

fn matchkeys(args: &Args) -> Outcome {
    let ty = key_list_type(args)?;
    let (values, keys, wanted) =
        (&args[0], args.converted(1, &args[1], &ty)?, args.converted(2, &args[2], &ty)?);
    if values.items().len() != keys.items().len() {
        return Err(CallError::new("values and keys must have the same length"));
    }
    if !wanted.items().is_empty() && !args.iter().all(Value::is_wholly_known) {
        return Ok(Value::unknown(values.ty().clone()));
    }
    let wanted = Value::set(element_type(&wanted), wanted.items().iter().cloned());
    let matching = values.items().iter().zip(keys.items()).filter(|(_, key)| wanted.set_contains(key));
    Ok(Value::list(element_type(values), matching.map(|(value, _)| value.clone())))
}
