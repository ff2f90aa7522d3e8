//! Reads YAML as Go reads it into a struct: field names in any case, numbers as text where text is wanted,
//! null as absent, and unknown fields ignored.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value as Json};
use windlass_yaml::{Error, Kind, Node, json};

pub(crate) enum Shape {
    Any,
    Flag,
    Text,
    List(&'static Shape),
    /// A list that may hold nulls.
    SparseList(&'static Shape),
    Map(&'static Shape),
    Struct(&'static [(&'static str, Shape)]),
}

impl Shape {
    /// Decodes the first document. An empty one gives the default.
    pub fn decode<T: DeserializeOwned + Default>(&self, text: &[u8]) -> Result<T, Error> {
        windlass_yaml::parse(text)?.map_or_else(|| Ok(T::default()), |root| self.decode_node(&root))
    }

    pub fn decode_node<T: DeserializeOwned + Default>(&self, node: &Node) -> Result<T, Error> {
        match self.read(node, "the document")? {
            Json::Null => Ok(T::default()),
            value => {
                serde_json::from_value(value).map_err(|error| Error::at(node.position, error.to_string()))
            }
        }
    }

    fn read(&self, node: &Node, name: &str) -> Result<Json, Error> {
        let node = node.target();
        let mut map = Map::new();
        match (self, &node.kind) {
            (Self::Any, _) => return json::from_node(node),
            (Self::Text, Kind::Scalar { .. }) => return Ok(json::text_of(node)?.into()),
            (Self::List(item), Kind::Sequence(items)) => {
                return items.iter().map(|node| item.read_element(node, name)).collect();
            }
            (Self::SparseList(item), Kind::Sequence(items)) => {
                return items.iter().map(|node| item.read(node, name)).collect();
            }
            (Self::Map(item), Kind::Mapping(entries)) => json::visit_entries(entries, &mut |key, node| {
                let value = item.read_element(node, &key)?;
                map.insert(key, value);
                Ok(())
            })?,
            (Self::Struct(fields), Kind::Mapping(entries)) => {
                json::visit_entries(entries, &mut |key, node| {
                    if let Some((field, shape)) =
                        fields.iter().find(|(field, _)| field.eq_ignore_ascii_case(&key))
                    {
                        match shape.read(node, field)? {
                            Json::Null => map.remove(*field),
                            value => map.insert((*field).into(), value),
                        };
                    }
                    Ok(())
                })?
            }
            _ => {
                return match json::from_node(node)? {
                    Json::Null => Ok(Json::Null),
                    Json::Bool(flag) if matches!(self, Self::Flag) => Ok(flag.into()),
                    _ => Err(Error::at(node.position, format!("{name} must be {}", self.noun()))),
                };
            }
        }
        Ok(map.into())
    }

    fn read_element(&self, node: &Node, name: &str) -> Result<Json, Error> {
        match (self.read(node, name)?, self) {
            (Json::Null, Self::Text) => Ok("".into()),
            (Json::Null, Self::Struct(_)) => {
                Err(Error::at(node.position, format!("{name} must not have an empty entry")))
            }
            (value, _) => Ok(value),
        }
    }

    fn noun(&self) -> &'static str {
        match self {
            Self::Flag => "true or false",
            Self::Any | Self::Text => "a string",
            Self::List(_) | Self::SparseList(_) => "a list",
            Self::Map(_) | Self::Struct(_) => "a map",
        }
    }
}
