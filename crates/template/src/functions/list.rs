//! Lists. Each function takes any kind of slice and leaves it unchanged.

use std::collections::HashSet;

use super::{join, to_string};
use crate::error::{Result, bail};
use crate::function::{Argument, FromArgument};
use crate::{Error, Library, List, ListType, Rest, Str, Value, limits};

/// A slice of any element type.
struct Slice(List);

impl FromArgument for Slice {
    fn from_argument(argument: Argument) -> Result<Self> {
        slice_of(&argument.into_value()).map(Self)
    }
}

fn slice_of(value: &Value) -> Result<List> {
    value.as_list().ok_or_else(|| Error::new(format!("expected a list; got {}", value.type_name())))
}

pub(super) fn install(library: &mut Library) {
    library.add("list tuple", |Rest(items): Rest<Value>| List::new(&ListType::ANY, items));
    library.add("append push mustAppend mustPush", |Slice(list), item: Value| {
        list.iter().cloned().chain([item]).collect::<List>()
    });
    library.add("prepend mustPrepend", |Slice(list), item: Value| {
        [item].into_iter().chain(list.iter().cloned()).collect::<List>()
    });
    library.add("first mustFirst", |Slice(list)| list.first().cloned());
    library.add("last mustLast", |Slice(list)| list.last().cloned());
    library.add("rest mustRest", |Slice(list)| copy_or_nil(list.split_first().map(|(_, rest)| rest)));
    library.add("initial mustInitial", |Slice(list)| copy_or_nil(list.split_last().map(|(_, rest)| rest)));
    library.add("reverse mustReverse", |Slice(list)| list.iter().rev().cloned().collect::<List>());
    library.add("compact mustCompact", |Slice(list)| {
        list.iter().filter(|item| item.is_true()).cloned().collect::<List>()
    });
    library.add("uniq mustUniq", unique);
    library.add("without mustWithout", |Slice(list), Rest(unwanted): Rest<Value>| {
        let kept =
            |item: &Value| contains(&unwanted, item).map(|found| (!found).then(|| item.clone())).transpose();
        list.iter().filter_map(kept).collect::<Result<List>>()
    });
    library.add(
        "has mustHas",
        |item: Value, list: Value| if list.is_nil() { Ok(false) } else { contains(&slice_of(&list)?, &item) },
    );
    library.add("slice mustSlice", part);
    library.add("chunk mustChunk", chunks);
    library.add("concat", |Rest(lists): Rest<Slice>| {
        limits::spend_list(lists.iter().map(|Slice(list)| list.len()).sum())?;
        let items: Vec<_> = lists.iter().flat_map(|Slice(list)| list.iter().cloned()).collect();
        Ok(List::new(if items.is_empty() { &ListType::NIL } else { &ListType::ANY }, items))
    });

    library.add("toStrings", |value: Value| match value {
        Value::List(list) if is_strings(&list) => Ok(list),
        other => strings(&other).map(List::strings),
    });
    library
        .add("join", |separator: Str, value: Value| join(strings(&value)?.into_iter().map(Ok), &separator));
    library.add("sortAlpha", sort);
}

fn copy_or_nil(items: Option<&[Value]>) -> List {
    items.map_or_else(|| List::new(&ListType::NIL, Vec::new()), |items| items.iter().cloned().collect())
}

fn contains(items: &[Value], wanted: &Value) -> Result<bool> {
    limits::spend_list(items.len())?;
    for item in items {
        if item.deep_equal(wanted)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn unique(Slice(list): Slice) -> Result<List> {
    let (mut seen_strings, mut seen_others, mut kept) = (HashSet::new(), Vec::new(), Vec::new());
    for item in list.iter() {
        match item {
            Value::Str(text) if !seen_strings.insert(text) => continue,
            Value::Str(_) => {}
            _ if contains(&seen_others, item)? => continue,
            _ => seen_others.push(item.clone()),
        }
        kept.push(item.clone());
    }
    Ok(List::new(&ListType::ANY, kept))
}

fn part(value: Value, Rest(bounds): Rest<Value>) -> Result<Value> {
    let list = slice_of(&value)?;
    let start = bounds.first().map_or(0, Value::to_int);
    let end = bounds.get(1).map_or(list.len() as i64, Value::to_int);
    let range = start as usize..end as usize;
    match (list.get(range.clone()), value) {
        _ if list.is_empty() => Ok(Value::Nil),
        (Some(_), Value::Bytes(bytes)) => Ok(Value::Bytes(bytes[range].into())),
        (Some(items), _) => Ok(List::new(list.kind(), items.to_vec()).into()),
        (None, _) => bail!("slice bounds out of range [{start}:{end}] with length {}", list.len()),
    }
}

fn chunks(size: i64, Slice(list): Slice) -> Result<List> {
    const LISTS: ListType = ListType::named("[][]interface {}");
    if size < 1 {
        bail!("the size of a chunk must be at least 1");
    }
    Ok(List::new(&LISTS, list.chunks(size as usize).map(|chunk| copy_or_nil(Some(chunk)).into()).collect()))
}

fn is_strings(list: &List) -> bool {
    list.kind().name == ListType::STRINGS.name
}

/// The elements that are not nil, as text. Anything but a list counts as its own only element.
fn strings(value: &Value) -> Result<Vec<Str>> {
    let list = value.as_list().unwrap_or_else(|| [value.clone()].into_iter().collect());
    limits::spend(list.len())?;
    list.iter().filter(|item| !item.is_nil()).map(to_string).collect()
}

fn sort(value: Value) -> Result<List> {
    let mut texts = if value.is_nil() { vec![to_string(&value)?] } else { strings(&value)? };
    texts.sort();
    let sorted = List::strings(texts);
    Ok(match value {
        Value::List(original) if is_strings(&original) => {
            original.set_sorted(&sorted);
            original
        }
        _ => sorted,
    })
}
