//! Values on one line, with nothing left out: types, refinements and marks.

use windlass_value::{Kind, Number, Refinements, Type, Value};

pub fn of(value: &Value) -> String {
    let items = || join(value.items().iter().map(of));
    let fields = || join(value.fields().iter().map(|(key, value)| format!("{}={}", quoted(key), of(value))));
    match value.kind() {
        _ if value.is_sensitive() => format!("sensitive({})", of(&value.unmarked())),
        Kind::Null(ty) => format!("null({})", of_type(ty)),
        Kind::Unknown(unknown) => {
            format!("unknown({}{})", of_type(&unknown.ty), refinements(&unknown.refinements))
        }
        Kind::Bool(truth) => truth.to_string(),
        Kind::Number(number) => of_number(number),
        Kind::String(text) => quoted(text),
        Kind::Tuple(_) => format!("[{}]", items()),
        Kind::List(_) | Kind::Set(_) => format!("{}[{}]", of_type(value.ty()), items()),
        Kind::Object(_) => format!("{{{}}}", fields()),
        Kind::Map(_) => format!("{}{{{}}}", of_type(value.ty()), fields()),
    }
}

fn join(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}

fn quoted(text: &str) -> String {
    let mut out = String::new();
    windlass_go::json::write_string(&mut out, text);
    out
}

/// As a plan stores it: an integer, a double if that is exact, or else in full.
fn of_number(number: &Number) -> String {
    let is_double = Number::from_f64(number.to_f64()).is_some_and(|double| double.compare(number).is_eq());
    match number.to_i64() {
        Some(integer) => integer.to_string(),
        None if is_double && !number.is_integer() => number.to_f64().to_string(),
        None => number.to_string(),
    }
}

fn of_type(ty: &Type) -> String {
    let children = || join(ty.children().map(of_type));
    match ty {
        Type::List(_) => format!("list({})", children()),
        Type::Set(_) => format!("set({})", children()),
        Type::Map(_) => format!("map({})", children()),
        Type::Tuple(_) => format!("[{}]", children()),
        Type::Object(attributes) => {
            format!("{{{}}}", join(attributes.iter().map(|it| format!("{}={}", it.name, of_type(&it.ty)))))
        }
        _ => ty.to_string(),
    }
}

fn refinements(known: &Refinements) -> String {
    let bound = |sign, bound: &windlass_value::Bound| {
        format!(", {sign}{}{}", if bound.inclusive { "=" } else { "" }, of_number(&bound.value))
    };
    let facts = [
        known.not_null.then(|| ", not null".to_owned()),
        known.prefix.as_ref().map(|prefix| format!(", starts {}", quoted(prefix))),
        known.min.as_ref().map(|min| bound('>', min)),
        known.max.as_ref().map(|max| bound('<', max)),
        (known.min_length > 0).then(|| format!(", length>={}", known.min_length)),
        known.max_length.map(|most| format!(", length<={most}")),
    ];
    facts.into_iter().flatten().collect()
}
