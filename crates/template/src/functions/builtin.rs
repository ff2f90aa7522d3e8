//! The functions of `text/template`, and those of Sprig that look at any value.

use std::cmp::Ordering;

use bstr::ByteVec;

use windlass_go::{is_printable, runes};

use super::join;
use crate::error::{Result, bail};

use crate::{Error, IntType, Library, Rest, Str, Value, format};

pub(super) fn install(library: &mut Library) {
    library.add("not empty", |value: Value| !value.is_true());
    library.add("len", length);
    library.add("index", |item: Value, Rest(keys): Rest<Value>| match item {
        Value::Nil => bail!("index of untyped nil"),
        item => keys.iter().try_fold(item, index),
    });
    library.add("call", |_: Value, _: Rest<Value>| {
        Err::<Value, _>(Error::new("no value in a template is a function"))
    });

    library.add("eq", equals_any);
    library.add("ne", |a: Value, b: Value| equal(&a, &b).map(|equal| !equal));
    library.add("lt", |a: Value, b: Value| order(&a, &b).map(|order| order.is_some_and(Ordering::is_lt)));
    library.add("le", |a: Value, b: Value| order(&a, &b).map(|order| order.is_some_and(Ordering::is_le)));
    library.add("gt", |a: Value, b: Value| order(&a, &b).map(|order| order.is_none_or(Ordering::is_gt)));
    library.add("ge", |a: Value, b: Value| order(&a, &b).map(|order| order.is_none_or(Ordering::is_ge)));

    library.add("print", |Rest(values): Rest<Value>| format::sprint(&values));
    library.add("printf", |format: Str, Rest(values): Rest<Value>| format::sprintf(&format, &values));
    library.add("println", |Rest(values): Rest<Value>| {
        join(values.iter().map(format::display), b" ").map(|line| [&line[..], b"\n"].concat())
    });
    library.add("html", |values: Rest<Value>| printed(values).map(|text| escape_html(&text)));
    library.add("js", |values: Rest<Value>| printed(values).map(|text| escape_js(&text)));
    library.add("urlquery", |values: Rest<Value>| {
        printed(values).map(|text| windlass_go::url::query_escape(&text))
    });

    library.add("default", |fallback: Value, Rest(given): Rest<Value>| {
        given.into_iter().next().filter(Value::is_true).unwrap_or(fallback)
    });
    library.add("coalesce", |Rest(values): Rest<Value>| values.into_iter().find(Value::is_true));
    library.add("all", |Rest(values): Rest<Value>| values.iter().all(Value::is_true));
    library.add("any", |Rest(values): Rest<Value>| values.iter().any(Value::is_true));
    library.add("ternary", |yes: Value, no: Value, condition: bool| if condition { yes } else { no });
    library.add("fail", |message: Str| Err::<Value, _>(Error::refusal(message)));

    library.add("typeOf", |value: Value| value.type_name());
    library.add("kindOf", |value: Value| value.kind_name());
    library.add("typeIs", |name: Str, value: Value| *name == *value.type_name().as_bytes());
    library.add("kindIs", |name: Str, value: Value| *name == *value.kind_name().as_bytes());
    library.add("typeIsLike", |name: String, value: Value| {
        value.type_name() == name || value.type_name().strip_prefix('*') == Some(&name)
    });
    library.add("deepEqual", |a: Value, b: Value| a.deep_equal(&b));
    library.add("deepCopy mustDeepCopy", |value: Value| match value {
        Value::Nil => bail!("cannot copy nil"),
        value => value.deep_copy(),
    });
}

fn length(value: Value) -> Result<Value> {
    Ok(Value::int(match &value {
        Value::Str(text) | Value::Bytes(text) => text.len(),
        Value::List(list) => list.len(),
        Value::Map(map) => map.entries().len(),
        Value::Nil => bail!("len of nil pointer"),
        other => bail!("len of type {}", other.type_name()),
    } as i64))
}

fn index(item: Value, key: &Value) -> Result<Value> {
    let position = || match key {
        Value::Int(position, _) => Ok(usize::try_from(*position).unwrap_or(usize::MAX)),
        other => bail!("cannot index slice/array with type {}", other.type_name()),
    };
    let element = match (&item, key) {
        (Value::Map(map), Value::Str(key)) => Some(map.get(key).unwrap_or_else(map.kind().zero)),
        (Value::Map(_), key) => bail!("value has type {}; should be string", key.type_name()),
        (Value::List(list), _) => list.get(position()?).cloned(),
        (Value::Str(text) | Value::Bytes(text), _) => {
            text.get(position()?).map(|&byte| Value::Int(byte.into(), IntType::Uint8))
        }
        (Value::Nil, _) => bail!("index of nil pointer"),
        _ => bail!("can't index item of type {}", item.type_name()),
    };
    element.ok_or_else(|| Error::new(format!("index out of range: {}", key.to_int())))
}

fn equals_any(first: Value, Rest(others): Rest<Value>) -> Result<bool> {
    if others.is_empty() {
        bail!("missing argument for comparison");
    }
    others.iter().try_fold(false, |found, other| Ok(found || equal(&first, other)?))
}

fn equal(a: &Value, b: &Value) -> Result<bool> {
    let same_kind = a.kind_name() == b.kind_name();
    match (a, b) {
        (Value::Bool(a), Value::Bool(b)) => Ok(a == b),
        (Value::Str(a), Value::Str(b)) => Ok(a == b),
        _ if a.is_nil() || b.is_nil() || (same_kind && (a.is_nil_like() || b.is_nil_like())) => {
            Ok(a.is_nil_like() == b.is_nil_like())
        }
        (Value::Object(a), Value::Object(b)) if a.type_name().starts_with('*') && same_kind => {
            Ok(std::rc::Rc::ptr_eq(a, b))
        }
        (Value::Object(_), Value::Object(_)) if same_kind => a.deep_equal(b),
        _ => order(a, b).map(|order| order == Some(Ordering::Equal)),
    }
}

/// `None` if either is NaN.
fn order(a: &Value, b: &Value) -> Result<Option<Ordering>> {
    match (a, b) {
        (Value::Int(a, a_kind), Value::Int(b, b_kind)) => Ok(a_kind.widen(*a).partial_cmp(&b_kind.widen(*b))),
        (Value::Float(a), Value::Float(b)) => Ok(a.partial_cmp(b)),
        (Value::Str(a), Value::Str(b)) => Ok(a.partial_cmp(b)),
        _ if a.kind_name() == b.kind_name() => bail!("invalid type for comparison: {}", a.type_name()),
        _ => bail!("incompatible types for comparison: {} and {}", a.type_name(), b.type_name()),
    }
}

/// The arguments of an escaping function, as an action would print them.
fn printed(Rest(values): Rest<Value>) -> Result<Vec<u8>> {
    format::sprint(
        &values
            .into_iter()
            .map(|value| if value.is_nil() { "<no value>".into() } else { value })
            .collect::<Vec<_>>(),
    )
}

fn escape_html(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    for &byte in text {
        match byte {
            0 => out.push_char(char::REPLACEMENT_CHARACTER),
            b'"' => out.push_str("&#34;"),
            b'\'' => out.push_str("&#39;"),
            b'&' => out.push_str("&amp;"),
            b'<' => out.push_str("&lt;"),
            b'>' => out.push_str("&gt;"),
            _ => out.push(byte),
        }
    }
    out
}

fn escape_js(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    for rune in runes(text) {
        match rune {
            Ok(quoted @ ('\\' | '\'' | '"')) => out.push_str(format!("\\{quoted}")),
            Ok(plain) if plain == '\x7f' || (is_printable(plain) && !"<>&=".contains(plain)) => {
                out.push_char(plain)
            }
            Ok(other) => out.push_str(format!("\\u{:04X}", u32::from(other))),
            Err(byte) => out.push(byte),
        }
    }
    out
}
