//! A JSON object whose fields are taken one by one, leaving those that windlass does not know.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::StateError;
use crate::model::Foreign;

pub struct Fields<'a> {
    entries: Vec<(Cow<'a, str>, &'a RawValue)>,
    /// A file's resources, or a resource's instances.
    pub listed: Vec<Fields<'a>>,
}

impl<'a> Fields<'a> {
    /// Splits a whole file in one pass over its text.
    pub fn of_file(text: &'a str) -> serde_json::Result<Self> {
        let mut input = serde_json::Deserializer::from_str(text);
        let file = Object(&["resources", "instances"]).deserialize(&mut input)?;
        input.end().map(|()| file)
    }

    /// Of several with one name the last counts, as in Go.
    pub fn take(&mut self, name: &str) -> Option<&'a RawValue> {
        let mut found = None;
        self.entries.retain(|(key, raw)| {
            found = if key == name { Some(*raw) } else { found };
            key != name
        });
        found.filter(|raw| raw.get() != "null")
    }

    pub fn optional<Field: Deserialize<'a>>(&mut self, name: &str) -> Result<Option<Field>, StateError> {
        let parsed = self.take(name).map(|raw| serde_json::from_str(raw.get())).transpose();
        parsed.map_err(|error| StateError::Malformed(format!("field {name:?}: {error}")))
    }

    pub fn or_default<Field: Deserialize<'a> + Default>(&mut self, name: &str) -> Result<Field, StateError> {
        self.optional(name).map(Option::unwrap_or_default)
    }

    pub fn required<Field: Deserialize<'a>>(&mut self, name: &str) -> Result<Field, StateError> {
        self.optional(name)?.ok_or_else(|| missing(name))
    }

    pub fn rest(self) -> Foreign {
        self.entries.into_iter().map(|(name, raw)| (name.into_owned(), raw.get().into())).collect()
    }
}

pub fn missing(name: &str) -> StateError {
    StateError::Malformed(format!("field {name:?} is missing"))
}

impl<'a> Deserialize<'a> for Fields<'a> {
    fn deserialize<D: Deserializer<'a>>(input: D) -> Result<Self, D::Error> {
        Object(&[]).deserialize(input)
    }
}

/// Reads an object. For it and for each level below, it has the name of the field that lists further objects.
#[derive(Clone, Copy)]
struct Object(&'static [&'static str]);

/// Reads a list of such objects, or null.
struct List(Object);

impl<'a> DeserializeSeed<'a> for Object {
    type Value = Fields<'a>;

    fn deserialize<D: Deserializer<'a>>(self, input: D) -> Result<Self::Value, D::Error> {
        input.deserialize_map(self)
    }
}

impl<'a> Visitor<'a> for Object {
    type Value = Fields<'a>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        #[derive(Deserialize)]
        struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

        let mut fields = Fields { entries: Vec::with_capacity(8), listed: Vec::new() };
        while let Some(Key(name)) = map.next_key()? {
            match self.0 {
                [list, below @ ..] if name == *list => {
                    fields.listed = map.next_value_seed(List(Self(below)))?
                }
                _ => fields.entries.push((name, map.next_value()?)),
            }
        }
        Ok(fields)
    }
}

impl<'a> DeserializeSeed<'a> for List {
    type Value = Vec<Fields<'a>>;

    fn deserialize<D: Deserializer<'a>>(self, input: D) -> Result<Self::Value, D::Error> {
        input.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for List {
    type Value = Vec<Fields<'a>>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a list")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Vec::new())
    }

    fn visit_seq<S: SeqAccess<'a>>(self, mut items: S) -> Result<Self::Value, S::Error> {
        std::iter::from_fn(|| items.next_element_seed(self.0).transpose()).collect()
    }
}
