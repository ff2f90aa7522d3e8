//! Between Kubernetes JSON and values, with the types that the real provider derives from a kind's schema.

use serde_json::Value as Json;
use windlass_cluster::Shape;
use windlass_syntax::did_you_mean;
use windlass_value::{Kind, Number, PathError, Step, Type, Value, convert};

pub fn ty(shape: &Shape) -> Type {
    match shape {
        Shape::Any => Type::Dynamic,
        Shape::Bool => Type::Bool,
        Shape::Number => Type::Number,
        Shape::Text | Shape::NumberOrText | Shape::Quantity => Type::String,
        Shape::List(item) => match ty(item) {
            open if open.has_dynamic() => Type::tuple([open]),
            item => Type::list(item),
        },
        Shape::Map(entry) => Type::map(ty(entry)),
        Shape::Fields { known, .. } => {
            Type::object(known.iter().map(|(name, field)| (name.as_str(), ty(field))))
        }
    }
}

/// A list if its shape fixes one type for all items, and otherwise a tuple.
pub fn sequence(shape: &Shape, items: Vec<Value>) -> Value {
    let item = ty(shape.item());
    let is_uniform = !item.has_dynamic() && items.iter().all(|it| *it.ty() == item);
    if is_uniform { Value::list(item, items) } else { Value::tuple(items) }
}

/// A map if its shape is one and the entries share a type, and otherwise an object.
pub fn entries(shape: &Shape, entries: Vec<(&str, Value)>) -> Value {
    let Shape::Map(entry) = shape else { return Value::object(entries) };
    let entry = entries.first().map_or_else(|| ty(entry), |(_, first)| first.ty().clone());
    if entries.iter().all(|(_, it)| *it.ty() == entry) {
        Value::map(entry, entries)
    } else {
        Value::object(entries)
    }
}

/// The names that a value of this shape has: those of the shape, and those that are given.
pub fn names<'a>(shape: &'a Shape, given: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let Shape::Fields { known, .. } = shape else { return given.collect() };
    known.keys().map(String::as_str).chain(given.filter(|name| !known.contains_key(*name))).collect()
}

/// The value of an object, or of a part of one. What the shape has and the object lacks is null; a missing
/// object is one with null fields.
pub fn value(json: &Json, shape: &Shape) -> Value {
    match (json, shape) {
        (Json::Null, Shape::Fields { known, .. }) => {
            Value::object(known.iter().map(|(name, field)| (name.as_str(), value(json, field))))
        }
        (Json::Null, _) => Value::null(ty(shape)),
        (Json::Bool(truth), _) => (*truth).into(),
        (Json::Number(number), Shape::NumberOrText | Shape::Quantity) => number.to_string().into(),
        (Json::Number(number), _) => number.to_string().parse::<Number>().map_or(Value::NULL, Value::from),
        (Json::String(text), _) => text.as_str().into(),
        (Json::Array(items), _) => {
            sequence(shape, items.iter().map(|item| value(item, shape.item())).collect())
        }
        (Json::Object(fields), _) => {
            let field = |name| (name, value(&json[name], shape.field(name).unwrap_or(&Shape::Any)));
            entries(shape, names(shape, fields.keys().map(String::as_str)).into_iter().map(field).collect())
        }
    }
}

/// A scalar of a manifest, converted to the type that its shape has in a value.
pub fn scalar(given: &Value, shape: &Shape) -> Result<Value, PathError> {
    let wanted = match shape {
        Shape::List(_) => return Err(PathError::new("a list is required")),
        Shape::Map(_) | Shape::Fields { .. } => return Err(PathError::new("an object is required")),
        scalar => ty(scalar),
    };
    convert(given, &wanted)
}

/// Whether a field that the shape does not have is a mistake.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strangers {
    Refused,
    /// The server has the last word, since a CRD may have changed since its schema was read.
    Sent,
}

/// A manifest as it is sent: without nulls and unknowns, and with scalars of the types that the server wants.
pub fn json(given: &Value, shape: &Shape, strangers: Strangers) -> Result<Json, PathError> {
    let is_there = |(_, part): &(Step, &Value)| !part.is_null() && part.is_known();
    let part = |step: Step, part, shape| json(part, shape, strangers).map_err(|error| error.within(step));
    if given.as_items().is_some() && matches!(shape, Shape::Any | Shape::List(_)) {
        return given.steps().filter(is_there).map(|(step, item)| part(step, item, shape.item())).collect();
    }
    if given.as_fields().is_some() && matches!(shape, Shape::Any | Shape::Map(_) | Shape::Fields { .. }) {
        let field = |(step, field): (Step, _)| {
            let name = step.name().map(|name| name.to_string()).unwrap_or_default();
            let inner = shape
                .field(&name)
                .or((strangers == Strangers::Sent).then_some(&Shape::Any))
                .ok_or_else(|| {
                    let hint = did_you_mean(&name, names(shape, std::iter::empty()));
                    PathError::new(format!("the kind has no such field.{hint}")).within(step.clone())
                })?;
            Ok((name, part(step, field, inner)?))
        };
        return given.steps().filter(is_there).map(field).collect();
    }
    Ok(match scalar(given, shape)?.kind() {
        Kind::Bool(truth) => (*truth).into(),
        Kind::Number(number) => number
            .to_string()
            .parse()
            .map(Json::Number)
            .map_err(|_| PathError::new("the number is too large"))?,
        Kind::String(text) => text
            .parse::<i64>()
            .ok()
            .filter(|_| *shape == Shape::NumberOrText)
            .map_or_else(|| Json::from(&**text), Json::from),
        _ => Json::Null,
    })
}
