//! The text on either side of a merge.

use serde_json::Value as Json;
use windlass_template::json::{self, Style};
use windlass_yaml::{Error, Kind, Layout, Node, Value};

use super::merge::Entries;

/// The tags that the real provider gives to Atmos, up to any dot.
const ATMOS_FUNCTIONS: [&str; 11] = [
    "!aws",
    "!cwd",
    "!env",
    "!exec",
    "!include",
    "!literal",
    "!random",
    "!repo-root",
    "!store",
    "!template",
    "!terraform",
];

#[derive(Clone, Copy)]
pub(super) enum Format {
    Json,
    Yaml,
}

impl Format {
    pub fn read(self, text: &str) -> Result<Entries, String> {
        let document = match self {
            Self::Json => serde_json::from_str(text).map(from_json).map_err(|error| error.to_string())?,
            Self::Yaml => read_yaml(text).map_err(|error| error.to_string())?,
        };
        match document {
            Value::Mapping(entries) => Ok(entries),
            Value::Null => Ok(Entries::new()),
            _ => Err("the document must be a map of keys".into()),
        }
    }

    /// The real provider writes JSON keys in random order. Here they are sorted.
    pub fn write(self, entries: Entries) -> Result<String, String> {
        let document = Value::Mapping(entries);
        match self {
            Self::Json => json::write(&to_go(document), Style::Compact)
                .map(Option::unwrap_or_default)
                .map_err(|error| error.to_string()),
            Self::Yaml => Ok(windlass_yaml::emit(&document.to_node(), Layout::V3)),
        }
    }
}

fn read_yaml(text: &str) -> Result<Value, Error> {
    let Some(mut root) = windlass_yaml::parse(text)? else { return Ok(Value::Null) };
    refuse_atmos_functions(&root)?;
    if let Kind::Mapping(entries) = &mut root.kind {
        for (key, _) in entries.iter_mut().filter(|(key, _)| !key.is_merge_key()) {
            key.tag = Some("!!str".into());
        }
    }
    Value::from_node(&root)
}

fn refuse_atmos_functions(node: &Node) -> Result<(), Error> {
    if let Some(tag) = node
        .tag
        .as_deref()
        .filter(|tag| tag.split('.').next().is_some_and(|name| ATMOS_FUNCTIONS.contains(&name)))
    {
        return Err(Error::at(node.position, format!("the Atmos function {tag} is not implemented")));
    }
    match &node.kind {
        Kind::Sequence(items) => items.iter().try_for_each(refuse_atmos_functions),
        Kind::Mapping(entries) => entries.iter().try_for_each(|(_, value)| refuse_atmos_functions(value)),
        _ => Ok(()),
    }
}

fn from_json(json: Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(value) => Value::Bool(value),
        Json::Number(number) => Value::Float(number.as_f64().unwrap_or_default()),
        Json::String(text) => Value::String(text),
        Json::Array(items) => Value::Sequence(items.into_iter().map(from_json).collect()),
        Json::Object(map) => Value::Mapping(
            map.into_iter().map(|(key, value)| (Value::String(key), from_json(value))).collect(),
        ),
    }
}

/// For what [`from_json`] gives.
fn to_go(value: Value) -> windlass_template::Value {
    use windlass_template::{List, Map};
    match value {
        Value::Bool(value) => value.into(),
        Value::Float(value) => value.into(),
        Value::String(text) => text.into(),
        Value::Sequence(items) => items.into_iter().map(to_go).collect::<List>().into(),
        Value::Mapping(entries) => {
            let named =
                |(key, value)| if let Value::String(name) = key { Some((name, to_go(value))) } else { None };
            entries.into_iter().filter_map(named).collect::<Map>().into()
        }
        _ => windlass_template::Value::Nil,
    }
}
