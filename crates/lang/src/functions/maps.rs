//! Functions of maps and objects.

use std::collections::BTreeMap;

use windlass_value::{Marks, Str, Type, Value};

use super::ResultType::Computed;
use super::{Args, Builtin, CallError, Outcome, Parameter, any, function, list, string, string_list};
use crate::shape::{Shape, element_type};

pub(super) fn functions() -> Vec<Builtin> {
    let lists_by_key = Type::map(Type::list(Type::String));
    let zipped = [list("keys", Type::String).or_marked(), any("values").or_marked()];
    vec![
        function("keys", [any("inputMap").or_unknown().or_marked()], Type::Dynamic, keys),
        function(
            "lookup",
            [any("inputMap").or_marked(), string("key").or_marked()],
            Computed(lookup_type),
            lookup,
        )
        .variadic(any("default").or_null().or_unknown().or_marked())
        .maybe_null(),
        function("merge", [], Computed(merge_type), merge).variadic(any("maps").or_null().or_marked()),
        function("transpose", [Parameter::new("values", lists_by_key.clone())], lists_by_key, transpose),
        function("values", [any("mapping").or_marked()], Computed(values_type), values),
        function("zipmap", zipped, Computed(zipmap_type), zipmap),
    ]
}

fn require_keyed(args: &Args, index: usize) -> Outcome<()> {
    if Shape::of(&args[index]).is_keyed() {
        return Ok(());
    }
    Err(CallError::argument(index, format!("a map or an object is required, not {}", args[index].ty())))
}

fn keys(args: &Args) -> Outcome {
    require_keyed(args, 0)?;
    let names = args[0].fields().iter().map(|(name, _)| Value::from(name.clone()));
    let keys = match args[0].as_unknown().map(|unknown| &unknown.ty) {
        Some(Type::Object(attributes)) => Value::tuple(attributes.iter().map(|it| it.name.clone().into())),
        Some(_) => Value::unknown(Type::list(Type::String)),
        None if Shape::of(&args[0]) == Shape::Map => string_list(names),
        None => Value::tuple(names),
    };
    Ok(keys.marked(args.marks()))
}

/// Checks the arguments, and gives the default as the type that the result must have.
fn lookup_default(args: &Args) -> Outcome<Option<Value>> {
    if args.len() > 3 {
        return Err(CallError::new("two or three arguments are required"));
    }
    require_keyed(args, 0)?;
    let ty = if Shape::of(&args[0]) == Shape::Map { element_type(&args[0]) } else { Type::Dynamic };
    let mismatch = |_| CallError::argument(2, "the default must have the same type as the map's elements");
    args.get(2).map(|default| args.converted(2, default, &ty).map_err(mismatch)).transpose()
}

fn missing_key(args: &Args) -> CallError {
    CallError::new(format!("there is no key {}, and no default was given", args.quote(args.text(1))))
}

fn lookup_type(args: &Args) -> Outcome<Type> {
    let default = lookup_default(args)?;
    match args[1].as_str() {
        Some(key) if Shape::of(&args[0]) == Shape::Object => args[0]
            .ty()
            .attribute(key)
            .or(default.as_ref().map(Value::ty))
            .cloned()
            .ok_or_else(|| missing_key(args)),
        _ => Ok(element_type(&args[0])),
    }
}

fn lookup(args: &Args) -> Outcome {
    let default = lookup_default(args)?;
    let found = args[0].get(args.text(1)).cloned().or(default).ok_or_else(|| missing_key(args))?;
    Ok(found.marked(args[0].marks() | args[1].marks()))
}

/// Checks the arguments up to the first of unknown type, and tells whether there is none such.
fn check_merged(args: &Args) -> Outcome<bool> {
    let typed = args.iter().take_while(|arg| Shape::of(arg) != Shape::Dynamic).count();
    (0..typed).try_for_each(|at| require_keyed(args, at))?;
    Ok(typed == args.len())
}

fn all_of_one_type(args: &Args) -> bool {
    args.iter().all(|arg| arg.ty() == args[0].ty())
}

fn merge_type(args: &Args) -> Outcome<Type> {
    if !check_merged(args)? {
        return Ok(Type::Dynamic);
    }
    if all_of_one_type(args) {
        return Ok(args[0].ty().clone());
    }
    let mut attributes = Vec::new();
    for arg in args.iter().filter(|arg| !arg.is_null()) {
        match arg.ty() {
            Type::Object(own) => attributes.extend(own.iter().map(|it| (it.name.clone(), it.ty.clone()))),
            _ if arg.is_known() => {
                attributes.extend(arg.fields().iter().map(|(key, _)| (key.clone(), element_type(arg))))
            }
            _ => return Ok(Type::Dynamic),
        }
    }
    Ok(Type::object(attributes))
}

fn merge(args: &Args) -> Outcome {
    check_merged(args)?;
    let (mut entries, mut marks) = (Vec::new(), Marks::empty());
    for (at, arg) in args.iter().enumerate().filter(|(_, arg)| !arg.is_null()) {
        // After a bare null, OpenTofu lets an empty list through.
        if arg.as_items().is_none_or(|items| !items.is_empty()) {
            require_keyed(args, at)?;
        }
        entries.extend_from_slice(arg.fields());
        marks |= arg.marks();
    }
    let stays_map = args.first().map(Shape::of) == Some(Shape::Map) && all_of_one_type(args);
    Ok(if stays_map { Value::map(element_type(&args[0]), entries) } else { Value::object(entries) }
        .marked(marks))
}

fn transpose(args: &Args) -> Outcome {
    if !args[0].is_wholly_known() {
        return Ok(Value::unknown(args[0].ty().clone()));
    }
    let null = || CallError::argument(0, "neither a list nor an element may be null");
    let mut keys_by_item: BTreeMap<&Str, Vec<Str>> = BTreeMap::new();
    for (key, items) in args[0].fields() {
        for item in items.as_items().ok_or_else(null)? {
            keys_by_item.entry(item.as_shared_str().ok_or_else(null)?).or_default().push(key.clone());
        }
    }
    let entries = keys_by_item.into_iter().map(|(item, keys)| (item.clone(), string_list(keys)));
    Ok(Value::map(Type::list(Type::String), entries))
}

fn values_type(args: &Args) -> Outcome<Type> {
    require_keyed(args, 0)?;
    let ty = args[0].ty();
    Ok(ty.element().cloned().map_or_else(|| Type::tuple(ty.children().cloned()), Type::list))
}

fn values(args: &Args) -> Outcome {
    require_keyed(args, 0)?;
    let items = args[0].children().cloned();
    let is_map = Shape::of(&args[0]) == Shape::Map;
    Ok(if is_map { Value::list(element_type(&args[0]), items) } else { Value::tuple(items) }
        .marked(args.marks()))
}

/// The keys, which are wholly known, checked against the number of values.
fn zipped_keys(args: &Args) -> Outcome<Vec<Str>> {
    let keys = args[0].items();
    if keys.len() != args[1].length_range().0 {
        return Err(CallError::new("there must be as many keys as values"));
    }
    let names = keys.iter().map(|key| key.as_shared_str().cloned());
    names.collect::<Option<_>>().ok_or_else(|| CallError::argument(0, "a key must not be null"))
}

fn zipmap_type(args: &Args) -> Outcome<Type> {
    match args[1].ty() {
        Type::List(element) => Ok(Type::Map(element.clone())),
        Type::Tuple(_) if !args[0].is_wholly_known() => Ok(Type::Dynamic),
        Type::Tuple(types) => Ok(Type::object(zipped_keys(args)?.into_iter().zip(types.iter().cloned()))),
        _ => Err(CallError::argument(1, "a list or a tuple is required")),
    }
}

fn zipmap(args: &Args) -> Outcome {
    let shape = Shape::of(&args[1]);
    if !args[0].is_wholly_known() || !matches!(shape, Shape::List | Shape::Tuple) {
        return Ok(Value::unknown(zipmap_type(args)?).marked(args.marks()));
    }
    let entries = zipped_keys(args)?.into_iter().zip(args[1].items().iter().cloned());
    let zipped = if shape == Shape::List {
        Value::map(element_type(&args[1]), entries)
    } else {
        Value::object(entries)
    };
    Ok(zipped.marked(args.marks() | args[0].deep_marks()))
}
