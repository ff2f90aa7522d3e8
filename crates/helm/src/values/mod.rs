//! The values that a user gives a chart.
//!
//! Helm has two kinds of number, and templates can tell them apart: everything read from YAML or JSON is a
//! float, and only `--set` makes integers. [`Values`] keeps that difference in the kind of each JSON number.

mod set;

use serde_json::{Map, Value as Json};
use windlass_yaml::{Error, json};

pub use set::{SetError, Syntax, set};

pub type Values = Map<String, Json>;

/// Reads a values file. An empty one gives no values.
pub fn parse(text: impl AsRef<[u8]>) -> Result<Values, Error> {
    let Some(root) = windlass_yaml::parse(text)? else { return Ok(Values::new()) };
    match with_floats(json::from_node(&root)?) {
        Json::Object(values) => Ok(values),
        Json::Null => Ok(Values::new()),
        _ => Err(Error::at(root.position, "values must be a map of keys, such as `name: value`")),
    }
}

/// Lays a later values file over earlier ones: maps merge, and anything else replaces.
pub fn merge(base: &mut Values, overlay: Values) {
    for (key, value) in overlay {
        match (base.get_mut(&key), value) {
            (Some(Json::Object(below)), Json::Object(above)) => merge(below, above),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}

/// Fills `values` from the previous release's, as `--reuse-values` does. A null removes the previous value.
pub fn coalesce(values: &mut Values, previous: &Values) {
    for (key, old) in previous {
        match (values.get_mut(key), old) {
            (None, _) => drop(values.insert(key.clone(), old.clone())),
            (Some(Json::Null), _) => drop(values.remove(key)),
            (Some(Json::Object(new)), Json::Object(old)) => coalesce(new, old),
            _ => {}
        }
    }
}

/// `values` as they read back from a release record.
pub fn as_stored(values: &Values) -> Values {
    values.iter().map(|(key, value)| (key.clone(), with_floats(value.clone()))).collect()
}

fn with_floats(mut value: Json) -> Json {
    fn convert(value: &mut Json) {
        match value {
            Json::Number(number) => *value = number.as_f64().into(),
            Json::Array(items) => items.iter_mut().for_each(convert),
            Json::Object(map) => map.values_mut().for_each(convert),
            _ => {}
        }
    }
    convert(&mut value);
    value
}

/// For `#[serde(with)]`: values as a release record holds them. A whole float is written without a point,
/// every number reads back as a float, and null reads as empty.
pub mod stored {
    use serde::{Deserializer, Serialize, Serializer};

    use super::{Json, Values, with_floats};

    struct Written<'a>(&'a Json);

    impl Serialize for Written<'_> {
        fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
            const EXACT: f64 = (1_u64 << 53) as f64;
            match (self.0, self.0.as_f64()) {
                (Json::Array(items), _) => output.collect_seq(items.iter().map(Written)),
                (Json::Object(map), _) => serialize(map, output),
                (_, Some(float)) if float.fract() == 0.0 && float.abs() < EXACT => {
                    output.serialize_i64(float as i64)
                }
                (other, _) => other.serialize(output),
            }
        }
    }

    pub fn serialize<S: Serializer>(values: &Values, output: S) -> Result<S::Ok, S::Error> {
        output.collect_map(values.iter().map(|(key, value)| (key, Written(value))))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Values, D::Error> {
        let values: Values = crate::chart::null_as_default(input)?;
        Ok(values.into_iter().map(|(key, value)| (key, with_floats(value))).collect())
    }
}
