//! Documents as go-yaml v3 decodes them into `any`, and encodes them again.

use std::collections::{HashMap, HashSet};

use crate::{Error, Kind, Node, Version, key_order, resolve};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    /// Anything from the least `int64` to the greatest `uint64`.
    Int(i128),
    Float(f64),
    String(String),
    /// A Go string that is not UTF-8.
    Binary(Vec<u8>),
    /// In RFC 3339 form.
    Timestamp(String),
    Sequence(Vec<Value>),
    /// Distinct scalar keys, in no particular order.
    Mapping(Vec<(Value, Value)>),
}

impl Value {
    /// Decodes by the rules of v3: a repeated key is an error, and a merge never overrides.
    pub fn from_node(node: &Node) -> Result<Self, Error> {
        let node = node.target();
        Ok(match &node.kind {
            Kind::Scalar { text, style } => resolve::scalar(node, text, *style, Version::V3)?
                .unwrap_or_else(|| Self::String(text.clone())),
            Kind::Sequence(items) => {
                Self::Sequence(items.iter().map(Self::from_node).collect::<Result<_, _>>()?)
            }
            Kind::Mapping(entries) => {
                let mut decoded = Vec::with_capacity(entries.len());
                add_entries(entries, &mut decoded, &mut HashSet::new())?;
                Self::Mapping(decoded)
            }
            Kind::Alias(target) => Self::from_node(target)?,
        })
    }

    /// Encodes with the quoting and key order of v3.
    pub fn to_node(&self) -> Node {
        match self {
            Self::Null => Node::plain("null"),
            Self::Bool(value) => Node::plain(value.to_string()),
            Self::Int(value) => Node::plain(value.to_string()),
            Self::Float(value) => Node::float(*value),
            Self::String(text) => Node::string(text),
            Self::Binary(bytes) => Node::bytes(bytes),
            Self::Timestamp(text) => Node::plain(text),
            Self::Sequence(items) => Node::sequence(items.iter().map(Self::to_node).collect()),
            Self::Mapping(entries) => {
                let mut sorted: Vec<_> = entries.iter().collect();
                key_order::sort_by(&mut sorted, &|a, b| a.0.precedes(&b.0));
                Node::mapping(
                    sorted.into_iter().map(|(key, value)| (key.to_node(), value.to_node())).collect(),
                )
            }
        }
    }

    /// The standard tag of this value's type, such as `!!int`.
    pub fn tag(&self) -> &'static str {
        match self {
            Self::Null => "!!null",
            Self::Bool(_) => "!!bool",
            Self::Int(_) => "!!int",
            Self::Float(_) => "!!float",
            Self::String(_) => "!!str",
            Self::Binary(_) => "!!binary",
            Self::Timestamp(_) => "!!timestamp",
            Self::Sequence(_) => "!!seq",
            Self::Mapping(_) => "!!map",
        }
    }

    /// Text that is equal for two scalars exactly when Go takes them for the same map key.
    pub fn key_identity(&self) -> String {
        format!("{self:?}")
    }

    fn precedes(&self, other: &Self) -> bool {
        if let (Self::String(a), Self::String(b)) = (self, other) {
            return key_order::precedes(a, b, Version::V3);
        }
        let rank = |key: &Self| match key {
            Self::Bool(value) => (0, f64::from(*value), 0),
            Self::Int(value) => (0, *value as f64, 1),
            Self::Float(value) => (0, *value, 2),
            Self::Null => (1, 0.0, 0),
            Self::Timestamp(_) => (3, 0.0, 0),
            _ => (2, 0.0, 0),
        };
        rank(self) < rank(other)
    }
}

fn add_entries(
    entries: &[(Node, Node)],
    out: &mut Vec<(Value, Value)>,
    seen: &mut HashSet<String>,
) -> Result<(), Error> {
    let mut lines = HashMap::new();
    let mut merge = None;
    for (key, value) in entries {
        let Kind::Scalar { text, .. } = &key.target().kind else {
            return Err(Error::at(key.position, "invalid map key: a key must be a scalar"));
        };
        if let Some(line) = lines.insert(text, key.position.line) {
            return Err(Error::at(
                key.position,
                format!("mapping key {text:?} already defined at line {line}"),
            ));
        }
        if key.is_merge_key() {
            merge = Some(value);
            continue;
        }
        let key = Value::from_node(key)?;
        if seen.insert(key.key_identity()) {
            out.push((key, Value::from_node(value)?));
        }
    }
    for source in merge.map(Node::merged_mappings).transpose()?.unwrap_or_default() {
        add_entries(source, out, seen)?;
    }
    Ok(())
}
