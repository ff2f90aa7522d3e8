//! A value and its shadows: JSON of the same shape that says where it is unknown or sensitive.

use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;
use windlass_value::{Kind, Marks, Type, Value};

/// The value, whatever its marks. An unknown is left out, or is null where it holds a place.
pub struct Plain(pub Value);

/// Like [`Plain`], with a phrase in the place of each sensitive or unknown part.
pub struct Redacted(pub Value);

pub struct Unknowns(pub Value);

pub struct Secrets(pub Value);

/// Serialises a container with `wrap` around each part, leaving out the fields that fail `keep`.
fn parts<S: Serializer, Part: Serialize>(
    value: &Value,
    out: S,
    wrap: fn(Value) -> Part,
    keep: fn(&Value) -> bool,
) -> Result<S::Ok, S::Error> {
    if matches!(value.kind(), Kind::List(_) | Kind::Set(_) | Kind::Tuple(_)) {
        return out.collect_seq(value.items().iter().cloned().map(wrap));
    }
    let kept = value.fields().iter().filter(|(_, field)| keep(field));
    out.collect_map(kept.map(|(name, field)| (name, wrap(field.clone()))))
}

fn is_container(value: &Value) -> bool {
    value.as_items().is_some() || value.as_fields().is_some()
}

impl Serialize for Plain {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0.kind() {
            Kind::Null(_) | Kind::Unknown(_) => out.serialize_none(),
            Kind::Bool(truth) => out.serialize_bool(*truth),
            Kind::String(text) => out.serialize_str(text),
            Kind::Number(number) => match number.to_i64() {
                Some(whole) => out.serialize_i64(whole),
                None => RawValue::from_string(number.to_string())
                    .map_err(|_| S::Error::custom("JSON cannot hold infinity"))?
                    .serialize(out),
            },
            _ => parts(&self.0, out, Self, Value::is_known),
        }
    }
}

impl Serialize for Redacted {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            value if value.is_sensitive() => out.serialize_str("(sensitive value)"),
            value if !value.is_known() => out.serialize_str("(known after apply)"),
            value if is_container(value) => parts(value, out, Self, |_| true),
            value => Plain(value.clone()).serialize(out),
        }
    }
}

impl Serialize for Unknowns {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match is_container(&self.0) {
            true => parts(&self.0, out, Self, |field| is_container(field) || !field.is_known()),
            false => out.serialize_bool(!self.0.is_known()),
        }
    }
}

/// Whether the value is a container or, being unknown, is sure to become one.
fn has_parts(value: &Value) -> bool {
    is_container(value) || (!value.is_known() && !value.ty().is_primitive() && *value.ty() != Type::Dynamic)
}

impl Serialize for Secrets {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            value if value.marks().contains(Marks::SENSITIVE) || !has_parts(value) => {
                out.serialize_bool(value.is_sensitive())
            }
            value
                if !value.is_known()
                    && matches!(value.ty(), Type::List(_) | Type::Set(_) | Type::Tuple(_)) =>
            {
                out.collect_seq([false; 0])
            }
            value => parts(value, out, Self, |field| field.is_sensitive() || has_parts(field)),
        }
    }
}
