//! Functions of sets.

use windlass_value::{Refinements, Type, Value, unify};

use super::ResultType::Computed;
use super::sequences::require_sequence;
use super::{Args, Builtin, CallError, Outcome, Parameter, any, function};
use crate::limits::check_size;
use crate::shape::{Shape, element_type, has_known_length};

pub(super) fn functions() -> Vec<Builtin> {
    let set = |name| Parameter::new(name, Type::set(Type::Dynamic));
    vec![
        function("setintersection", [set("first_set")], Computed(common_type), |args| {
            filter_first(args, true)
        })
        .variadic(set("other_sets")),
        function("setproduct", [], Type::Dynamic, setproduct).variadic(any("sets").or_unknown().or_marked()),
        function("setsubtract", [set("a"), set("b")], Computed(common_type), |args| {
            filter_first(args, false)
        }),
        function("setunion", [set("first_set")], Computed(common_type), setunion).variadic(set("other_sets")),
    ]
}

fn common_type(args: &Args) -> Outcome<Type> {
    let says_nothing =
        |set: &Value| set.is_known() && set.items().is_empty() && element_type(set) == Type::Dynamic;
    let types: Vec<_> = args.iter().filter(|set| !says_nothing(set)).map(element_type).collect();
    let element = if types.is_empty() { Some(Type::Dynamic) } else { unify(&types) };
    element.map(Type::set).ok_or_else(mixed_elements)
}

fn mixed_elements() -> CallError {
    CallError::new("the elements of all the sets must share a type")
}

fn as_common_type(args: &Args) -> Outcome<Vec<Value>> {
    let ty = common_type(args)?;
    let sets =
        args.iter().enumerate().map(|(at, set)| args.converted(at, set, &ty)).collect::<Outcome<Vec<_>>>()?;
    if sets.iter().all(|set| set.ty() == sets[0].ty()) { Ok(sets) } else { Err(mixed_elements()) }
}

fn setunion(args: &Args) -> Outcome {
    let sets = as_common_type(args)?;
    Ok(sets[0].rebuilt_items(sets.iter().flat_map(Value::items).cloned().collect()))
}

/// The elements of the first set that are in each of the others, or that are in none.
fn filter_first(args: &Args, in_others: bool) -> Outcome {
    if !args.iter().all(Value::is_wholly_known) {
        return common_type(args).map(Value::unknown);
    }
    let sets = as_common_type(args)?;
    let kept =
        sets[0].items().iter().filter(|item| sets[1..].iter().all(|set| set.set_contains(item) == in_others));
    Ok(sets[0].rebuilt_items(kept.cloned().collect()))
}

fn factor_type(args: &Args, index: usize) -> Outcome<Type> {
    require_sequence(args, index)?;
    match args[index].ty() {
        Type::Tuple(types) if !types.is_empty() => unify(types.iter())
            .ok_or_else(|| CallError::argument(index, "all elements must have the same type")),
        _ => Ok(element_type(&args[index])),
    }
}

fn setproduct(args: &Args) -> Outcome {
    if args.len() < 2 {
        return Err(CallError::new("at least two arguments are required"));
    }
    let types = (0..args.len()).map(|at| factor_type(args, at)).collect::<Outcome<Vec<_>>>()?;
    let row_type = Type::tuple(types.iter().cloned());
    let is_set = args.iter().any(|arg| Shape::of(arg) == Shape::Set);
    if !args.iter().all(has_known_length) {
        let ty = if is_set { Type::set(row_type) } else { Type::list(row_type) };
        return Ok(Value::unknown_with(ty, product_bounds(args)).marked(args.marks()));
    }
    let total = args.iter().fold(1usize, |total, arg| total.saturating_mul(arg.items().len()));
    let mean_element = |arg: &Value| arg.size() / arg.items().len().max(1);
    // Each row has a type of its own as well.
    let row_size = args.iter().map(mean_element).fold(Value::tuple([]).size(), usize::saturating_add);
    check_size(total.saturating_mul(row_size).saturating_mul(2))?;
    let mut rows = vec![Vec::new(); usize::from(total > 0)];
    for (at, (arg, ty)) in args.iter().zip(&types).enumerate().filter(|_| total > 0) {
        let items =
            arg.items().iter().map(|item| args.converted(at, item, ty)).collect::<Outcome<Vec<_>>>()?;
        let extended =
            |row: Vec<Value>| items.iter().map(move |item| [&row[..], std::slice::from_ref(item)].concat());
        rows = rows.into_iter().flat_map(extended).collect();
    }
    let rows: Vec<_> = rows.into_iter().map(Value::tuple).collect();
    let row_type = rows.first().map_or(row_type, |row| row.ty().clone());
    if rows.iter().any(|row| *row.ty() != row_type) {
        return Err(CallError::new("the elements of each argument must have the same type"));
    }
    Ok(if is_set { Value::set(row_type, rows) } else { Value::list(row_type, rows) }.marked(args.marks()))
}

/// Bounds on the size of a product that cannot be listed yet. Large bounds are not worth keeping.
fn product_bounds(args: &Args) -> Refinements {
    let most = args.iter().try_fold(1, |product: usize, arg| {
        let is_open_set = arg.is_known() && !has_known_length(arg);
        let most = arg.length_range().1.filter(|&most| most <= 1024 && !is_open_set)?;
        Some(product * most).filter(|&product| product <= 2048)
    });
    let may_be_empty = most.is_none() || args.iter().any(|arg| arg.length_range().0 == 0);
    Refinements { min_length: usize::from(!may_be_empty), max_length: most, ..Refinements::default() }
}
