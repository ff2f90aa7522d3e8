//! Values and types as JSON, in the forms that state files, plugins and `jsonencode` use.
//!
//! Marks are not written: a caller that must not reveal a value checks before it encodes.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Write;

use serde::ser::SerializeSeq;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;
use windlass_go::json::write_string;

use crate::{AttributeType, Excess, Kind, Number, PathError, Step, Str, Type, Value, convert};

pub(crate) const MAX_DEPTH: usize = 512;

pub(crate) fn too_deep() -> PathError {
    let message = format!("the JSON is nested deeper than the limit of {MAX_DEPTH}");
    PathError { excess: Some(Excess::Depth), ..PathError::new(message) }
}

/// The value with no type information, as `jsonencode` writes it.
pub fn encode(value: &Value) -> Result<String, PathError> {
    let mut out = String::new();
    write_value(&mut out, value, None).map(|()| out)
}

/// The value for a reader who knows `constraint`: where that is dynamic, the type is written too.
pub fn encode_typed(value: &Value, constraint: &Type) -> Result<String, PathError> {
    let mut out = String::new();
    write_value(&mut out, value, Some(constraint)).map(|()| out)
}

fn write_value(out: &mut String, value: &Value, constraint: Option<&Type>) -> Result<(), PathError> {
    if constraint == Some(&Type::Dynamic) && *value.ty() != Type::Dynamic {
        out.push_str("{\"value\":");
        write_value(out, value, Some(value.ty()))?;
        let ty = serde_json::to_string(value.ty()).map_err(|error| PathError::new(error.to_string()))?;
        let _ = write!(out, ",\"type\":{ty}}}");
        return Ok(());
    }
    match value.kind() {
        Kind::Unknown(_) => return Err(PathError::new("the value is not known")),
        Kind::Number(number) if number.is_infinite() => {
            return Err(PathError::new("JSON cannot hold infinity"));
        }
        Kind::Null(_) => out.push_str("null"),
        Kind::Bool(truth) => out.push_str(if *truth { "true" } else { "false" }),
        Kind::Number(number) => {
            let _ = write!(out, "{number}");
        }
        Kind::String(text) => write_string(out, text),
        _ => {
            let is_array = value.as_items().is_some();
            out.push(if is_array { '[' } else { '{' });
            for (at, (step, child)) in value.steps().enumerate() {
                if at > 0 {
                    out.push(',');
                }
                if let Some(name) = step.name() {
                    write_string(out, name);
                    out.push(':');
                }
                let inner = constraint.map(|ty| child_type(ty, &step).unwrap_or_else(|| child.ty()));
                write_value(out, child, inner).map_err(|error| error.within(step))?;
            }
            out.push(if is_array { ']' } else { '}' });
        }
    }
    Ok(())
}

fn child_type<'a>(ty: &'a Type, step: &Step) -> Option<&'a Type> {
    match (ty, step.position()) {
        (Type::Tuple(elements), Err(at)) => elements.get(at),
        (Type::Object(_), Ok(name)) => ty.attribute(name),
        _ => ty.element(),
    }
}

/// Reads what [`encode_typed`] wrote. Missing attributes are null; unexpected ones are an error.
pub fn decode_typed(text: &str, constraint: &Type) -> Result<Value, PathError> {
    Reader { skip_extra: false }.read(parse(text)?, Some(constraint), 0)
}

/// Like [`decode_typed`], but drops attributes that the type does not have.
pub fn decode_dropping_extra(text: &str, constraint: &Type) -> Result<Value, PathError> {
    Reader { skip_extra: true }.read(parse(text)?, Some(constraint), 0)
}

/// Reads any JSON, with arrays as tuples and objects as objects.
pub fn decode_implied(text: &str) -> Result<Value, PathError> {
    Reader { skip_extra: false }.read(parse(text)?, None, 0)
}

/// OpenTofu stops reading at a bracket or brace too many, whatever follows it.
pub fn without_stray_closer(text: &str) -> &str {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    match values.next() {
        Some(Ok(first)) if text[values.byte_offset()..].trim_start().starts_with([']', '}']) => first.get(),
        _ => text,
    }
}

fn parse<'a, Parsed: Deserialize<'a>>(text: &'a str) -> Result<Parsed, PathError> {
    serde_json::from_str(text).map_err(|error| PathError::new(error.to_string()))
}

/// Works on raw text, one level at a time, so that numbers keep all their digits.
struct Reader {
    skip_extra: bool,
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct WithType<'a> {
    #[serde(borrow)]
    value: &'a RawValue,
    #[serde(rename = "type")]
    ty: Type,
}

impl Reader {
    fn read(&self, raw: &RawValue, constraint: Option<&Type>, depth: usize) -> Result<Value, PathError> {
        if depth > MAX_DEPTH {
            return Err(too_deep());
        }
        let text = raw.get();
        let value = match (text.as_bytes().first(), constraint) {
            (Some(b'n'), _) => Value::NULL,
            (Some(b'{'), Some(Type::Dynamic)) => {
                let WithType { value, ty } = parse(text)?;
                return self.read(value, Some(&ty), depth + 1);
            }
            (_, Some(Type::Dynamic)) => return Err(PathError::new("a value with its type is required")),
            (Some(b'{'), _) => return self.object(text, constraint, depth),
            (Some(b'['), _) => return self.array(text, constraint, depth),
            (Some(b'"'), _) => Value::string(parse::<Text>(text)?.0),
            (Some(first @ (b't' | b'f')), _) => Value::from(*first == b't'),
            _ => text.parse::<Number>()?.into(),
        };
        convert(&value, constraint.unwrap_or(&Type::Dynamic))
    }

    fn child(
        &self,
        raw: &RawValue,
        outer: Option<&Type>,
        step: Step,
        depth: usize,
    ) -> Result<Value, PathError> {
        let inner = outer
            .map(|ty| child_type(ty, &step).ok_or_else(|| PathError::new(format!("unexpected in {ty}"))));
        let value = inner.transpose().and_then(|inner| self.read(raw, inner, depth + 1));
        // The path to the depth limit would be as long as the limit.
        value.map_err(|error| if error.path.0.len() < 16 { error.within(step) } else { error })
    }

    fn array(&self, text: &str, constraint: Option<&Type>, depth: usize) -> Result<Value, PathError> {
        let each = |(at, raw)| self.child(raw, constraint, Step::Index(at), depth);
        let items = parse::<Vec<&RawValue>>(text)?
            .into_iter()
            .enumerate()
            .map(each)
            .collect::<Result<Vec<_>, _>>()?;
        match constraint {
            Some(Type::List(element)) if !element.has_dynamic() => {
                Ok(Value::list(element.without_optional(), items))
            }
            Some(Type::Set(element)) if !element.has_dynamic() => {
                Ok(Value::set(element.without_optional(), items))
            }
            _ => convert(&Value::tuple(items), constraint.unwrap_or(&Type::Dynamic)),
        }
    }

    fn object(&self, text: &str, constraint: Option<&Type>, depth: usize) -> Result<Value, PathError> {
        let mut given: BTreeMap<Text, &RawValue> = parse(text)?;
        let mut entries: Vec<(Str, Value)> = Vec::with_capacity(given.len());
        if let Some(Type::Object(attributes)) = constraint {
            for AttributeType { name, ty, .. } in attributes.iter() {
                entries.push(match given.remove(&Text(Cow::Borrowed(name))) {
                    Some(raw) => {
                        (name.clone(), self.child(raw, constraint, Step::Attr(name.clone()), depth)?)
                    }
                    None => (name.clone(), Value::null(ty.without_optional())),
                });
            }
            return match given.keys().next() {
                Some(Text(name)) if !self.skip_extra => {
                    Err(PathError::new(format!("unsupported attribute {name:?}")))
                }
                _ => Ok(Value::object(entries)),
            };
        }
        for (Text(key), raw) in given {
            let key = Str::from(key);
            entries.push((key.clone(), self.child(raw, constraint, Step::Key(key), depth)?));
        }
        convert(&Value::object(entries), constraint.unwrap_or(&Type::Dynamic))
    }
}

impl Serialize for Type {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::List(element) => ("list", element).serialize(out),
            Self::Set(element) => ("set", element).serialize(out),
            Self::Map(element) => ("map", element).serialize(out),
            Self::Tuple(elements) => ("tuple", &elements[..]).serialize(out),
            Self::Object(attributes) => {
                let optional: Vec<_> =
                    attributes.iter().filter(|it| it.optional).map(|it| &it.name).collect();
                let mut parts = out.serialize_seq(Some(if optional.is_empty() { 2 } else { 3 }))?;
                parts.serialize_element("object")?;
                parts.serialize_element(
                    &attributes.iter().map(|it| (&it.name, &it.ty)).collect::<BTreeMap<_, _>>(),
                )?;
                if !optional.is_empty() {
                    parts.serialize_element(&optional)?;
                }
                parts.end()
            }
            _ => out.collect_str(self),
        }
    }
}

/// From raw text, because serde_json's own limit on nesting would refuse types that state can hold.
impl<'de> Deserialize<'de> for Type {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        read_type(&Box::<RawValue>::deserialize(input)?, 0).map_err(serde::de::Error::custom)
    }
}

fn read_type(raw: &RawValue, depth: usize) -> Result<Type, PathError> {
    let malformed = || PathError::new("the type is malformed");
    if depth > MAX_DEPTH {
        return Err(too_deep());
    }
    if raw.get().starts_with('"') {
        return match &*parse::<Text>(raw.get())?.0 {
            "dynamic" => Ok(Type::Dynamic),
            "bool" => Ok(Type::Bool),
            "number" => Ok(Type::Number),
            "string" => Ok(Type::String),
            name => Err(PathError::new(format!("there is no type {name:?}"))),
        };
    }
    let inner = |raw| read_type(raw, depth + 1);
    let parts: Vec<&RawValue> = parse(raw.get()).map_err(|_| malformed())?;
    let (kind, parts) = parts.split_first().ok_or_else(malformed)?;
    match (&*parse::<Text>(kind.get())?.0, parts) {
        ("list", [element]) => inner(element).map(Type::list),
        ("set", [element]) => inner(element).map(Type::set),
        ("map", [element]) => inner(element).map(Type::map),
        ("tuple", [elements]) => parse::<Vec<_>>(elements.get())?
            .into_iter()
            .map(inner)
            .collect::<Result<Vec<_>, _>>()
            .map(Type::tuple),
        ("object", [attributes] | [attributes, _]) => {
            let optional: Vec<Str> = parts.get(1).map_or(Ok(Vec::new()), |names| parse(names.get()))?;
            let each =
                |(name, ty)| Ok(AttributeType { optional: optional.contains(&name), name, ty: inner(ty)? });
            let attributes = parse::<BTreeMap<Str, _>>(attributes.get())?.into_iter().map(each);
            attributes.collect::<Result<Vec<_>, _>>().map(Type::object_with_optional)
        }
        _ => Err(malformed()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dynamic_parts_carry_their_type() {
        let ty =
            Type::object([("any", Type::Dynamic), ("none", Type::Dynamic), ("set", Type::set(Type::Number))]);
        let text = r#"{"any":{"value":{"k":"\u003c"},"type":["map","string"]},"none":null,"set":[1,12345678901234567890.5]}"#;
        assert_eq!(encode_typed(&decode_typed(text, &ty).unwrap(), &ty).unwrap(), text);
    }

    #[test]
    fn types_are_read_as_deep_as_values() {
        let nested = |depth| format!(r#"{}"bool"{}"#, r#"["tuple",["#.repeat(depth), "]]".repeat(depth));
        let ty: Type = parse(&nested(200)).unwrap();
        assert_eq!(serde_json::to_string(&ty).unwrap(), nested(200));
    }

    #[test]
    fn unexpected_attributes_are_refused_or_dropped() {
        let ty = Type::object([("a", Type::String)]);
        assert_eq!(decode_typed(r#"{"b":1}"#, &ty).unwrap_err().to_string(), "unsupported attribute \"b\"");
        assert_eq!(
            decode_dropping_extra(r#"{"b":1}"#, &ty).unwrap(),
            Value::object([("a", Value::null(Type::String))])
        );
    }
}
