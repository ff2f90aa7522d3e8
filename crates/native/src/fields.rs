//! Reading arguments. Null counts as the type's zero, as it does in the real providers.

use windlass_system::variable;
use windlass_value::Value;

pub fn text<'a>(object: &'a Value, name: &str) -> &'a str {
    object.attr(name).as_str().unwrap_or_default()
}

pub fn flag(object: &Value, name: &str) -> bool {
    object.attr(name).as_bool().unwrap_or_default()
}

pub fn number(object: &Value, name: &str) -> i64 {
    object.attr(name).as_i64().unwrap_or_default()
}

pub fn texts(list: &Value) -> Vec<String> {
    list.items().iter().filter_map(|item| item.as_str().map(String::from)).collect()
}

/// A nested object: the one block of its kind in 2.x, and an attribute in 3.x. Null if there is none.
pub fn nested<'a>(object: &'a Value, name: &str) -> &'a Value {
    static NULL: Value = Value::NULL;
    let value = object.attr(name);
    value.as_items().map_or(value, |blocks| blocks.first().unwrap_or(&NULL))
}

/// `object` with those of `fields` that its version of the schema has.
pub fn with_present<'a>(object: &Value, fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    object.with_fields(fields.into_iter().filter(|(name, _)| object.get(name).is_some()))
}

/// `object` with `defaults` in the place of nulls.
pub fn with_defaults<'a>(object: &Value, defaults: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    with_present(object, defaults.into_iter().filter(|(name, _)| object.attr(name).is_null()))
}

pub fn given(object: &Value, name: &str) -> Option<String> {
    object.attr(name).as_str().map(String::from)
}

pub fn is_true(name: &str) -> bool {
    variable(name).is_some_and(|value| matches!(value.to_lowercase().as_str(), "1" | "t" | "true"))
}
