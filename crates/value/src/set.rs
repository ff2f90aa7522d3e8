//! Sets, and the order they iterate in, which plans and `for` expressions make visible.

use std::cmp::Ordering;

use crate::{Items, Kind, Marks, Type, Value};

impl Value {
    /// The elements must have the type `element`. Their marks move to the set. Elements that hold
    /// an unknown are never duplicates, since they may turn out to differ.
    pub fn set(element: Type, items: impl IntoIterator<Item = Value>) -> Self {
        let mut marks = Marks::empty();
        let mut keyed: Vec<_> = items
            .into_iter()
            .map(|item| {
                marks |= item.deep_marks();
                Keyed::new(item.unmarked_deep())
            })
            .collect();
        keyed.sort_by(Keyed::compare);
        let mut unique: Vec<Keyed> = Vec::with_capacity(keyed.len());
        for next in keyed {
            // Keys round numbers, so elements with one key can still differ.
            let mut alike = unique.iter().rev().take_while(|kept| kept.compare(&next).is_eq());
            if !(next.value.is_wholly_known() && alike.any(|kept| kept.value == next.value)) {
                unique.push(next);
            }
        }
        let values = unique.into_iter().map(|keyed| keyed.value).collect();
        Self::from_kind(Kind::Set(Items::new(values, Some(Type::set(element))))).marked(marks)
    }

    /// Whether a known set holds a wholly known element equal to `wanted`, marks aside.
    pub fn set_contains(&self, wanted: &Value) -> bool {
        self.set_position(wanted).is_some()
    }

    /// Where in a known set the element that [`Value::set_contains`] finds is.
    pub fn set_position(&self, wanted: &Value) -> Option<usize> {
        let Kind::Set(items) = &self.kind else { return None };
        let wanted = Keyed::new(wanted.is_wholly_known().then(|| wanted.unmarked_deep())?);
        let order = |item: &Value| Keyed::new(item.clone()).compare(&wanted);
        let first = items.partition_point(|item| order(item).is_lt());
        let mut alike = items[first..].iter().take_while(|item| order(item).is_eq());
        alike.position(|item| *item == wanted.value).map(|at| first + at)
    }
}

/// An element with the text that containers are ordered by.
struct Keyed {
    key: String,
    value: Value,
}

impl Keyed {
    fn new(value: Value) -> Self {
        let mut key = String::new();
        if value.summary().is_some() {
            write_key(&mut key, &value);
        }
        Self { key, value }
    }

    fn compare(&self, other: &Self) -> Ordering {
        let rank = |value: &Value| (value.is_null(), !value.is_known());
        match (&self.value.kind, &other.value.kind) {
            (Kind::String(left), Kind::String(right)) => left.cmp(right),
            (Kind::Bool(left), Kind::Bool(right)) => left.cmp(right),
            (Kind::Number(left), Kind::Number(right)) if left == right => Ordering::Equal,
            (Kind::Number(left), Kind::Number(right)) => left.compare(right),
            _ => rank(&self.value).cmp(&rank(&other.value)).then_with(|| self.key.cmp(&other.key)),
        }
    }
}

fn write_key(out: &mut String, value: &Value) {
    let (open, close) = match &value.kind {
        Kind::Unknown(_) => return out.push('?'),
        Kind::Null(_) => return out.push('~'),
        Kind::Bool(value) => return out.push(if *value { 'T' } else { 'F' }),
        Kind::Number(number) => {
            return out.push_str(&match number.to_i64() {
                Some(1..=9_999_999_999) => number.to_string(),
                _ => number.to_general(Some(10)),
            });
        }
        Kind::String(text) => return out.push_str(&windlass_go::quote(text)),
        Kind::Map(fields) => {
            out.push('{');
            for (key, value) in fields.iter() {
                out.push_str(&windlass_go::quote(key));
                out.push(':');
                write_key(out, value);
                out.push(';');
            }
            return out.push('}');
        }
        Kind::List(_) | Kind::Set(_) => ('[', ']'),
        Kind::Tuple(_) | Kind::Object(_) => ('<', '>'),
    };
    out.push(open);
    for child in value.children() {
        write_key(out, child);
        out.push(';');
    }
    out.push(close);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_elements_come_first_and_once() {
        let (null, unknown) = (Value::null(Type::String), Value::unknown(Type::String));
        let secret = Value::from("a").marked(Marks::SENSITIVE);
        let set = Value::set(
            Type::String,
            [null.clone(), unknown.clone(), "b".into(), unknown.clone(), secret, "a".into()],
        );
        assert_eq!(set.items(), ["a".into(), "b".into(), unknown.clone(), unknown, null]);
        assert!(set.is_sensitive() && set.set_contains(&"b".into()) && !set.set_contains(&"c".into()));
    }

    #[test]
    fn containers_are_ordered_by_their_text() {
        let row = |number: i64| Value::tuple([number.into()]);
        assert_eq!(Value::set(row(0).ty().clone(), [row(9), row(10), row(9)]).items(), [row(10), row(9)]);
    }
}
