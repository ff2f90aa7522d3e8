//! YAML as Kubernetes and Helm use it (`sigs.k8s.io/yaml`): go-yaml v2 on one side, JSON on the other.

use serde_json::{Map, Number, Value as Json};

use crate::{Error, Kind, Layout, Node, Value, Version, number, resolve, sort_keys};

/// The first document as JSON, or null if there is none. Whole numbers are integers.
pub fn from_str(input: impl AsRef<[u8]>) -> Result<Json, Error> {
    crate::parse(input)?.map_or(Ok(Json::Null), |root| from_node(&root))
}

/// Every document as JSON. An empty one is null.
pub fn documents(input: impl AsRef<[u8]>) -> Result<Vec<Json>, Error> {
    crate::parse_all(input.as_ref()).map(|root| from_node(&root?)).collect()
}

pub fn from_node(node: &Node) -> Result<Json, Error> {
    Ok(match &node.kind {
        Kind::Alias(target) => from_node(target)?,
        Kind::Scalar { text, style } => match resolve::scalar(node, text, *style, Version::V2)? {
            Some(Value::Null) => Json::Null,
            Some(Value::Bool(value)) => value.into(),
            Some(Value::Int(value)) => Number::from_i128(value).into(),
            Some(Value::Float(value)) => whole(value)
                .or_else(|| Number::from_f64(value))
                .ok_or_else(|| {
                    Error::at(node.position, format!("{text} has no JSON form; quote it if it is text"))
                })?
                .into(),
            other => string(other, text).into(),
        },
        Kind::Sequence(items) => Json::Array(items.iter().map(from_node).collect::<Result<_, _>>()?),
        Kind::Mapping(entries) => {
            let mut map = Map::new();
            add_entries(entries, &mut map)?;
            Json::Object(map)
        }
    })
}

/// Fails where [`from_node`] would, without building anything.
pub fn check(node: &Node) -> Result<(), Error> {
    match &node.kind {
        // An alias adds nothing to its target, which was checked where it stood.
        Kind::Alias(_) => Ok(()),
        Kind::Scalar { text, style } => match resolve::scalar(node, text, *style, Version::V2)? {
            Some(Value::Float(_)) => from_node(node).map(drop),
            _ => Ok(()),
        },
        Kind::Sequence(items) => items.iter().try_for_each(check),
        Kind::Mapping(entries) => visit_entries(entries, &mut |_, value| check(value)),
    }
}

/// The text that a scalar gives where a string is wanted, as in a key: `1.10` is `1.1` and `on` is `true`.
/// `None` for null.
pub fn text_of(node: &Node) -> Result<Option<String>, Error> {
    let node = node.target();
    let Kind::Scalar { text, style } = &node.kind else {
        return Err(Error::at(node.position, "expected a string, found a list or a map"));
    };
    Ok(Some(match resolve::scalar(node, text, *style, Version::V2)? {
        Some(Value::Null) => return Ok(None),
        Some(Value::Bool(value)) => value.to_string(),
        Some(Value::Int(value)) => value.to_string(),
        Some(Value::Float(value)) => number::format_float(value as f32),
        other => string(other, text),
    }))
}

/// Calls `visit` with each entry of a mapping, merges included. Of equal keys, the last one counts.
pub fn visit_entries<'a>(
    entries: &'a [(Node, Node)],
    visit: &mut impl FnMut(String, &'a Node) -> Result<(), Error>,
) -> Result<(), Error> {
    for (key, value) in entries {
        if key.is_merge_key() {
            for source in value.merged_mappings()?.into_iter().rev() {
                visit_entries(source, visit)?;
            }
        } else if !matches!(key.target().kind, Kind::Scalar { .. }) {
            return Err(Error::at(key.position, "invalid map key: a key must be a scalar"));
        } else {
            let name = text_of(key)?
                .ok_or_else(|| Error::at(key.position, "unsupported map key: a key must not be null"))?;
            visit(name, value)?;
        }
    }
    Ok(())
}

fn add_entries(entries: &[(Node, Node)], map: &mut Map<String, Json>) -> Result<(), Error> {
    visit_entries(entries, &mut |key, value| {
        map.insert(key, from_node(value)?);
        Ok(())
    })
}

fn string(resolved: Option<Value>, text: &str) -> String {
    match resolved {
        Some(Value::String(decoded)) => decoded,
        Some(Value::Binary(bytes)) => String::from_utf8_lossy(&bytes).into_owned(),
        _ => text.to_owned(),
    }
}

/// The integer that a float turns into by being written as JSON and read again.
fn whole(value: f64) -> Option<Number> {
    (value.fract() == 0.0 && value.abs() < 1e21)
        .then(|| Number::from_i128(value.to_string().parse().ok()?))?
}

/// Writes a value as `yaml.Marshal` does, final newline included.
pub fn to_string(value: &Json) -> String {
    crate::emit(&to_node(value), Layout::V2)
}

pub fn to_node(value: &Json) -> Node {
    match value {
        Json::Null => Node::plain("null"),
        Json::Bool(value) => Node::plain(value.to_string()),
        Json::Number(value) => match value.as_f64() {
            Some(float) if value.is_f64() => float_node(float),
            _ => Node::plain(value.to_string()),
        },
        Json::String(text) => Node::string(text),
        Json::Array(items) => Node::sequence(items.iter().map(to_node).collect()),
        Json::Object(map) => {
            let mut entries: Vec<_> = map.iter().collect();
            sort_keys(&mut entries, Version::V2);
            Node::mapping(
                entries.into_iter().map(|(key, value)| (Node::string(key), to_node(value))).collect(),
            )
        }
    }
}

/// A float after its passage through JSON, which makes an integer of a whole one.
pub fn float_node(value: f64) -> Node {
    whole(value).map_or_else(|| Node::float(value), |integer| Node::plain(integer.to_string()))
}
