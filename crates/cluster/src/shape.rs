//! The structure of a kind's objects, for those who give them types.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::schema::Place;
use crate::{Cluster, Error, Kind};

/// A CRD's schema is itself described by a schema that contains itself.
const RECURSIVE: &str = ".JSONSchemaProps";
const MAX_DEPTH: usize = 64;

#[derive(Debug, PartialEq, Eq)]
pub enum Shape {
    Any,
    Bool,
    Number,
    Text,
    NumberOrText,
    /// Text such as `500m`, which the server may spell in another way.
    Quantity,
    List(Box<Shape>),
    Map(Box<Shape>),
    Fields {
        known: BTreeMap<String, Shape>,
        keeps_others: bool,
    },
}

impl Shape {
    fn of(place: Place<'_>, depth: usize) -> Self {
        let Some(schema) = place.definition().filter(|_| depth < MAX_DEPTH) else { return Self::Any };
        let inner = |place| Box::new(Self::of(place, depth + 1));
        match schema.kind.as_str() {
            _ if place.reference().is_some_and(|name| name.ends_with(RECURSIVE)) => Self::Any,
            _ if place.is_quantity() => Self::Quantity,
            _ if schema.is_int_or_string || schema.format == "int-or-string" => Self::NumberOrText,
            "boolean" => Self::Bool,
            "integer" | "number" => Self::Number,
            "string" => Self::Text,
            "array" => Self::List(inner(place.item())),
            "object" if !schema.properties.is_empty() => Self::Fields {
                known: schema
                    .properties
                    .keys()
                    .map(|name| (name.clone(), *inner(place.field(name))))
                    .collect(),
                keeps_others: schema.keeps_unknown_fields,
            },
            "object" if place.field("").definition().is_some() => Self::Map(inner(place.field(""))),
            _ => Self::Any,
        }
    }

    /// Of an entry or field. `None` if there can be none of that name.
    pub fn field(&self, name: &str) -> Option<&Self> {
        match self {
            Self::Fields { known, keeps_others } => known.get(name).or(keeps_others.then_some(&Self::Any)),
            Self::Map(entry) => Some(entry),
            _ => Some(&Self::Any),
        }
    }

    pub fn item(&self) -> &Self {
        if let Self::List(item) = self { item } else { &Self::Any }
    }
}

impl Cluster {
    /// `None` if the server publishes no schema for the kind, as for a moment after its CRD is made.
    pub async fn shape(&self, kind: &Kind) -> Result<Option<Arc<Shape>>, Error> {
        let Some(schemas) = self.schemas_if_served(&kind.api_version).await? else { return Ok(None) };
        let key = (kind.api_version.clone(), kind.name.clone());
        let mut shapes = self.0.schemas.shapes.lock();
        if !shapes.contains_key(&key) {
            shapes.extend(schemas.root(kind).ok().map(|root| (key.clone(), Arc::new(Shape::of(root, 0)))));
        }
        Ok(shapes.get(&key).cloned())
    }

    /// Makes the next question about a group version go to the server.
    pub fn forget_schemas(&self, api_version: &str) {
        self.0.schemas.documents.lock().remove(api_version);
        self.0.schemas.shapes.lock().retain(|(known, _), _| known != api_version);
    }
}
