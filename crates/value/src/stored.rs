//! The form that keeps everything about a value (unknowns, marks, precision), for saved plans.

use std::cell::Cell;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::json::{MAX_DEPTH, too_deep};
use crate::{Kind, Marks, Number, Str, Type, Unknown, Value};

#[derive(Serialize, Deserialize)]
enum Stored {
    Marked(Marks, Value),
    Null(Type),
    Unknown(Box<Unknown>),
    Bool(bool),
    Number(Number),
    String(Str),
    List(Type, Vec<Value>),
    Set(Type, Vec<Value>),
    Tuple(Vec<Value>),
    Map(Type, Vec<(Str, Value)>),
    Object(Vec<(Str, Value)>),
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let element = || self.ty().element().cloned().unwrap_or(Type::Dynamic);
        let stored = match self.kind() {
            _ if !self.marks().is_empty() => Stored::Marked(self.marks(), self.unmarked()),
            Kind::Null(ty) => Stored::Null(ty.clone()),
            Kind::Unknown(unknown) => Stored::Unknown(Box::new((**unknown).clone())),
            Kind::Bool(truth) => Stored::Bool(*truth),
            Kind::Number(number) => Stored::Number(number.clone()),
            Kind::String(text) => Stored::String(text.clone()),
            Kind::List(items) => Stored::List(element(), items.to_vec()),
            Kind::Set(items) => Stored::Set(element(), items.to_vec()),
            Kind::Tuple(items) => Stored::Tuple(items.to_vec()),
            Kind::Map(fields) => Stored::Map(element(), fields.to_vec()),
            Kind::Object(fields) => Stored::Object(fields.to_vec()),
        };
        stored.serialize(out)
    }
}

thread_local! {
    /// Plans are read without serde_json's limit on nesting, and serde hands no state down.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

fn read_nested<'de, D: Deserializer<'de>>(input: D) -> Result<Stored, D::Error> {
    // A mark is a level of its own.
    if DEPTH.get() > 2 * MAX_DEPTH {
        return Err(serde::de::Error::custom(too_deep()));
    }
    DEPTH.set(DEPTH.get() + 1);
    let stored = Stored::deserialize(input);
    DEPTH.set(DEPTH.get() - 1);
    stored
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Ok(match read_nested(input)? {
            Stored::Marked(marks, value) => value.marked(marks),
            Stored::Null(ty) => Self::null(ty),
            Stored::Unknown(unknown) => Self::unknown_with(unknown.ty, unknown.refinements),
            Stored::Bool(truth) => truth.into(),
            Stored::Number(number) => number.into(),
            Stored::String(text) => text.into(),
            Stored::List(element, items) => Self::list(element, items),
            Stored::Set(element, items) => Self::set(element, items),
            Stored::Tuple(items) => Self::tuple(items),
            Stored::Map(element, entries) => Self::map(element, entries),
            Stored::Object(entries) => Self::object(entries),
        })
    }
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        (self.to_string(), self.precision()).serialize(out)
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let (text, precision) = <(String, u32)>::deserialize(input)?;
        let exact = text.parse().ok().filter(|_| precision > 512).map(Self::from_bigint);
        let number = exact
            .unwrap_or_else(|| text.parse())
            .and_then(|it| it.with_precision(precision.clamp(1, 1 << 19)));
        number.map_err(serde::de::Error::custom)
    }
}
