//! Functions that build or take apart lists and tuples.

use windlass_value::{Marks, Number, Refinements, Type, Value, unify};

use super::ResultType::Computed;
use super::{Args, Builtin, CallError, Outcome, any, function, list, number, string_list, type_of_first};
use crate::limits::check_size;
use crate::shape::{Shape, element_type, has_known_length, uniform_list};

const LONGEST_RANGE: usize = 1024;

pub(super) fn functions() -> Vec<Builtin> {
    let chunks_type = Computed(|args| Ok(Type::list(args[0].ty().clone())));
    let bounds = [any("list").or_marked(), number("start_index"), number("end_index")];
    vec![
        function(
            "chunklist",
            [list("list", Type::Dynamic).or_marked(), number("size").or_marked()],
            chunks_type,
            chunklist,
        ),
        function("coalescelist", [], Type::Dynamic, coalescelist)
            .variadic(any("vals").or_null().or_unknown()),
        function("compact", [list("list", Type::String)], Type::list(Type::String), compact),
        function("concat", [], Computed(concat_type), concat).variadic(any("seqs").or_marked()),
        function("distinct", [list("list", Type::Dynamic)], Computed(type_of_first), distinct),
        function(
            "element",
            [any("list").or_marked(), number("index")],
            Computed(element_result_type),
            element,
        )
        .maybe_null(),
        function("flatten", [any("list").or_marked()], Type::Dynamic, flatten),
        function("one", [any("list")], Computed(one_type), one).maybe_null(),
        function("range", [], Type::list(Type::Number), range).variadic(number("params")),
        function("reverse", [any("list").or_marked()], Computed(reverse_type), reverse),
        function("slice", bounds, Computed(slice_type), slice),
        function("sort", [list("list", Type::String).or_unknown()], Type::list(Type::String), sort),
    ]
}

fn require_ordered(args: &Args, index: usize) -> Outcome<()> {
    match Shape::of(&args[index]) {
        Shape::List | Shape::Tuple => Ok(()),
        Shape::Set => Err(CallError::argument(index, "a set has no order; convert it with tolist first")),
        _ => Err(CallError::argument(
            index,
            format!("a list or a tuple is required, not {}", args[index].ty()),
        )),
    }
}

pub(super) fn require_sequence(args: &Args, index: usize) -> Outcome<()> {
    if Shape::of(&args[index]).is_sequence() {
        return Ok(());
    }
    Err(CallError::argument(index, format!("a list, a set or a tuple is required, not {}", args[index].ty())))
}

fn require_arguments(args: &Args) -> Outcome<()> {
    if args.is_empty() { Err(CallError::new("at least one argument is required")) } else { Ok(()) }
}

fn chunklist(args: &Args) -> Outcome {
    let size = Some(args.count(1)?).filter(|&size| size > 0).unwrap_or(usize::MAX);
    let chunk = |items: &[Value]| Value::list(element_type(&args[0]), items.iter().cloned());
    Ok(Value::list(args[0].ty().clone(), args[0].items().chunks(size).map(chunk)).marked(args.marks()))
}

fn coalescelist(args: &Args) -> Outcome {
    require_arguments(args)?;
    (0..args.len()).take_while(|&at| args[at].is_known()).try_for_each(|at| require_ordered(args, at))?;
    match args.iter().find(|arg| !arg.is_known() || !arg.items().is_empty()) {
        Some(found) if found.is_known() => Ok(found.clone()),
        Some(_) => Ok(Value::dynamic()),
        None => Err(CallError::new("every argument is null or empty")),
    }
}

fn compact(args: &Args) -> Outcome {
    if !args[0].is_wholly_known() {
        return Ok(Value::unknown(Type::list(Type::String)));
    }
    Ok(string_list(
        args[0].items().iter().filter(|item| item.as_str().is_some_and(|text| !text.is_empty())).cloned(),
    ))
}

/// The list type that all the arguments convert to, if they are all lists and there is one.
fn common_list_type(args: &Args) -> Outcome<Option<Type>> {
    require_arguments(args)?;
    let all_lists = args.iter().all(|arg| Shape::of(arg) == Shape::List);
    Ok(all_lists.then(|| unify(args.iter().map(Value::ty))).flatten())
}

fn concat_type(args: &Args) -> Outcome<Type> {
    if let Some(common) = common_list_type(args)? {
        return Ok(common);
    }
    let mut types = Vec::new();
    for (at, arg) in args.iter().enumerate() {
        require_ordered(args, at)?;
        match arg.ty() {
            Type::Tuple(elements) => types.extend(elements.iter().cloned()),
            _ if arg.is_known() => types.extend(arg.items().iter().map(|_| element_type(arg))),
            _ => return Ok(Type::Dynamic),
        }
    }
    Ok(Type::tuple(types))
}

fn concat(args: &Args) -> Outcome {
    check_size(args.iter().map(Value::size).fold(0, usize::saturating_add))?;
    let common = common_list_type(args)?;
    let mut items = Vec::new();
    for (at, arg) in args.iter().enumerate() {
        require_ordered(args, at)?;
        items.extend_from_slice(args.converted(at, arg, common.as_ref().unwrap_or(&Type::Dynamic))?.items());
    }
    let joined = match common.as_ref().and_then(Type::element) {
        Some(element) if element.has_dynamic() && !items.is_empty() => uniform_list(items)
            .ok_or_else(|| CallError::new("the elements of all the lists must share a type"))?,
        Some(element) => Value::list(element.clone(), items),
        None => Value::tuple(items),
    };
    Ok(joined.marked(args.marks()))
}

fn distinct(args: &Args) -> Outcome {
    if !args[0].is_wholly_known() {
        return Ok(Value::unknown(args[0].ty().clone()));
    }
    let items = args[0].items();
    let set = Value::set(element_type(&args[0]), items.iter().cloned());
    let mut taken = vec![false; set.items().len()];
    let is_new =
        |item: &&Value| set.set_position(item).is_none_or(|at| !std::mem::replace(&mut taken[at], true));
    Ok(Value::list(element_type(&args[0]), items.iter().filter(is_new).cloned()))
}

/// The index wrapped around to fit a length.
fn wrapped_index(args: &Args, length: usize) -> Outcome<usize> {
    let wrapped = i128::from(args.integer(1)?).checked_rem_euclid(length as i128);
    wrapped
        .map(|at| at as usize)
        .ok_or_else(|| CallError::new("an empty list has no elements to choose from"))
}

fn element_result_type(args: &Args) -> Outcome<Type> {
    require_ordered(args, 0)?;
    match args[0].ty() {
        Type::Tuple(types) if args[1].is_known() => Ok(types[wrapped_index(args, types.len())?].clone()),
        _ => Ok(element_type(&args[0])),
    }
}

fn element(args: &Args) -> Outcome {
    require_ordered(args, 0)?;
    let items = args[0].items();
    Ok(items[wrapped_index(args, items.len())?].clone().marked(args.marks()))
}

fn flatten(args: &Args) -> Outcome {
    /// Gives false if the number of elements is not known.
    fn gather(sequence: &Value, flat: &mut Vec<Value>, marks: &mut Marks) -> bool {
        *marks |= sequence.marks();
        let mut counted = has_known_length(sequence);
        for item in if counted { sequence.items() } else { &[] } {
            match Shape::of(item) {
                Shape::Dynamic if !item.is_known() => counted = false,
                shape if shape.is_sequence() && !item.is_null() => counted &= gather(item, flat, marks),
                _ => flat.push(item.clone()),
            }
        }
        counted
    }
    require_sequence(args, 0)?;
    let (mut flat, mut marks) = (Vec::new(), Marks::empty());
    Ok(if gather(&args[0], &mut flat, &mut marks) { Value::tuple(flat) } else { Value::dynamic() }
        .marked(marks))
}

fn too_many_for_one() -> CallError {
    CallError::argument(0, "it must have one element, or none")
}

fn one_type(args: &Args) -> Outcome<Type> {
    require_sequence(args, 0)?;
    let mut types = args[0].ty().children().cloned();
    let only = types.next().unwrap_or(Type::Dynamic);
    if types.next().is_none() { Ok(only) } else { Err(too_many_for_one()) }
}

fn one(args: &Args) -> Outcome {
    let ty = one_type(args)?;
    match args[0].items() {
        _ if !has_known_length(&args[0]) => Ok(Value::unknown(ty)),
        [] => Ok(Value::null(ty)),
        [only] => Ok(only.clone()),
        _ => Err(too_many_for_one()),
    }
}

fn range(args: &Args) -> Outcome {
    let zero = Number::from(0i64);
    let (start, end) = match args.len() {
        1 => (&zero, args.number(0)?),
        2 | 3 => (args.number(0)?, args.number(1)?),
        _ => return Err(CallError::new("one, two or three arguments are required")),
    };
    let unit = Number::from(if end.compare(start).is_lt() { -1i64 } else { 1 });
    let step = if args.len() == 3 { args.number(2)? } else { &unit };
    let before_end =
        if step.compare(&zero).is_lt() { std::cmp::Ordering::Greater } else { std::cmp::Ordering::Less };
    if start.compare(end) == before_end.reverse() {
        return Err(CallError::argument(1, "the step leads away from the end"));
    }
    let (mut items, mut next) = (Vec::new(), start.clone());
    while next.compare(end) == before_end && next != *end {
        if items.len() == LONGEST_RANGE {
            return Err(CallError::new(format!(
                "a range has at most {LONGEST_RANGE} elements; narrow it, or take larger steps"
            )));
        }
        let following = next.add(step).map_err(CallError::from)?;
        items.push(std::mem::replace(&mut next, following).into());
    }
    Ok(Value::list(Type::Number, items))
}

fn reverse_type(args: &Args) -> Outcome<Type> {
    require_sequence(args, 0)?;
    Ok(match args[0].ty() {
        Type::Tuple(types) => Type::tuple(types.iter().rev().cloned()),
        _ => Type::list(element_type(&args[0])),
    })
}

fn reverse(args: &Args) -> Outcome {
    require_sequence(args, 0)?;
    let items = args[0].items().iter().rev().cloned();
    let is_tuple = Shape::of(&args[0]) == Shape::Tuple;
    Ok(if is_tuple { Value::tuple(items) } else { Value::list(element_type(&args[0]), items) }
        .marked(args.marks()))
}

/// The range to take, if both its ends are known. Whatever is known is checked.
fn slice_range(args: &Args) -> Outcome<Option<std::ops::Range<usize>>> {
    require_ordered(args, 0)?;
    let (fewest, most) = args[0].length_range();
    let end = |at: usize| match args[at].is_known().then(|| args.count(at)).transpose()? {
        Some(end) if most == Some(fewest) && end > fewest => {
            Err(CallError::argument(at, "it must not be greater than the length of the list"))
        }
        end => Ok(end),
    };
    match end(1)?.zip(end(2)?) {
        Some((start, end)) if start > end => {
            Err(CallError::argument(1, "it must not be greater than end_index"))
        }
        ends => Ok(ends.map(|(start, end)| start..end)),
    }
}

fn slice_type(args: &Args) -> Outcome<Type> {
    Ok(match (slice_range(args)?, args[0].ty()) {
        (Some(range), Type::Tuple(types)) => Type::tuple(types[range].iter().cloned()),
        (None, Type::Tuple(_)) => Type::Dynamic,
        (_, list) => list.clone(),
    })
}

fn slice(args: &Args) -> Outcome {
    let range = slice_range(args)?.unwrap_or_default();
    Ok(args[0].rebuilt_items(args[0].items()[range].to_vec()))
}

fn sort(args: &Args) -> Outcome {
    if !args[0].is_wholly_known() {
        let (min_length, max_length) = args[0].length_range();
        let known = Refinements { min_length, max_length, ..Refinements::default() };
        return Ok(Value::unknown_with(Type::list(Type::String), known));
    }
    let mut items = args[0].items().to_vec();
    if let Some(at) = items.iter().position(Value::is_null) {
        return Err(CallError::new(format!("element {at} is null, which cannot be sorted")));
    }
    items.sort_unstable_by(|a, b| a.as_str().cmp(&b.as_str()));
    Ok(string_list(items))
}
