use std::any::Any;

use super::Value;
use crate::Function;

/// A Go struct, or a pointer to one.
pub trait Object: Any {
    /// Starts with `*` for a pointer.
    fn type_name(&self) -> &'static str;

    fn fields(&self) -> &[Field] {
        &[]
    }

    fn method(&self, _name: &str) -> Option<Function<'static>> {
        None
    }

    /// What its `String` method gives, if it has one.
    fn text(&self) -> Option<String> {
        None
    }

    /// What an action prints. Unlike a function, it can reach a `String` method that needs a pointer.
    fn action_text(&self) -> Option<String> {
        self.text()
    }

    /// The string that stands for it in JSON, if it is not written as its fields.
    fn json_text(&self) -> Option<String> {
        None
    }
}

#[derive(Clone)]
pub struct Field {
    pub name: &'static str,
    /// Empty for an embedded struct, whose fields count as its owner's.
    pub json_name: &'static str,
    pub omit_empty: bool,
    pub value: Value,
}

impl Field {
    /// A field that goes by its own name in JSON.
    pub fn new(name: &'static str, value: impl Into<Value>) -> Self {
        Self { name, json_name: name, omit_empty: false, value: value.into() }
    }

    /// A field that JSON renames, and leaves out when it is empty.
    pub fn optional(name: &'static str, json_name: &'static str, value: impl Into<Value>) -> Self {
        Self { name, json_name, omit_empty: true, value: value.into() }
    }

    pub(crate) fn embedded(&self) -> Option<&dyn Object> {
        match &self.value {
            Value::Object(inner) if self.json_name.is_empty() => Some(&**inner),
            _ => None,
        }
    }
}

impl dyn Object {
    pub fn field(&self, name: &str) -> Option<Value> {
        self.fields().iter().find_map(|field| {
            if field.name == name { Some(field.value.clone()) } else { field.embedded()?.field(name) }
        })
    }

    /// The fields that JSON writes, under their names there.
    pub fn json_fields(&self) -> Vec<(&'static str, Value)> {
        let mut written = Vec::new();
        for field in self.fields() {
            match field.embedded() {
                Some(inner) => written.extend(inner.json_fields()),
                None if field.omit_empty && !field.value.is_true() => {}
                None => written.push((field.json_name, field.value.clone())),
            }
        }
        written
    }
}

/// A struct with no methods.
#[derive(Clone)]
pub struct Record {
    pub type_name: &'static str,
    pub fields: Vec<Field>,
}

impl Object for Record {
    fn type_name(&self) -> &'static str {
        self.type_name
    }

    fn fields(&self) -> &[Field] {
        &self.fields
    }
}
