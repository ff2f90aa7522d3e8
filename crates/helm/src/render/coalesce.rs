//! Fills the user's values from the defaults of a chart and its subcharts.
//!
//! This works on shared maps, not JSON, because Helm's result depends on sharing: globals are copied into a
//! subchart only two levels deep, so its defaults below that show through in its parent and later siblings.

use windlass_template::{Map, Value};

use super::{RenderError, Scope};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nulls {
    /// A null removes the default that it covers.
    Remove,
    Keep,
}

pub(super) fn with_defaults(
    scope: &Scope,
    given: &Map,
    nulls: Nulls,
    warnings: &mut Vec<String>,
) -> Result<Map, RenderError> {
    let values = given.deep_copy()?;
    fill_chart(scope, &values, nulls, warnings)?;
    Ok(values)
}

fn fill_chart(
    scope: &Scope,
    values: &Map,
    nulls: Nulls,
    warnings: &mut Vec<String>,
) -> Result<(), RenderError> {
    for (key, default) in scope.defaults.snapshot() {
        match (values.get(&key), default.deep_copy()?) {
            (None, default) => values.insert(key, default),
            (Some(Value::Nil), _) if nulls == Nulls::Remove => values.remove(key),
            (Some(Value::Map(table)), Value::Map(defaults)) => {
                // A subchart's nulls must survive until they meet its own defaults.
                let is_subchart = scope.children.iter().any(|child| *child.metadata.name.as_bytes() == *key);
                let path = format!("{}.{key}", scope.metadata.name);
                fill(&table, &defaults, if is_subchart { Nulls::Keep } else { nulls }, &path, warnings);
            }
            (Some(Value::Map(_)), default) if !default.is_nil() => {
                warnings.push(mismatch(&scope.metadata.name, &key, true))
            }
            _ => {}
        }
    }
    for child in &scope.children {
        let name = child.metadata.name.as_str();
        let Value::Map(table) = values.get(name).unwrap_or_else(|| Map::default().into()) else {
            return Err(RenderError::SubchartValues(name.into()));
        };
        values.insert(name, table.clone());
        share_globals(values, &table, name, warnings);
        fill_chart(child, &table, nulls, warnings)?;
    }
    Ok(())
}

/// Adds to `table` what only `defaults` has, at every depth.
pub(super) fn fill(table: &Map, defaults: &Map, nulls: Nulls, path: &str, warnings: &mut Vec<String>) {
    for (key, default) in defaults.snapshot() {
        match (table.get(&key), default) {
            (None, default) => table.insert(key, default),
            (Some(Value::Nil), _) if nulls == Nulls::Remove => table.remove(key),
            (Some(Value::Map(inner)), Value::Map(defaults)) => {
                fill(&inner, &defaults, nulls, &format!("{path}.{key}"), warnings)
            }
            (Some(Value::Nil), _) | (_, Value::Nil) => {}
            (Some(Value::Map(_)), _) => warnings.push(mismatch(path, &key, true)),
            (_, Value::Map(_)) => warnings.push(mismatch(path, &key, false)),
            _ => {}
        }
    }
}

/// The parent's globals win over the child's, unless only one of the two is a map.
fn share_globals(parent: &Map, child: &Map, name: &str, warnings: &mut Vec<String>) {
    let globals = |values: &Map| values.get("global").unwrap_or_else(|| Map::default().into());
    let (Value::Map(inherited), Value::Map(own)) = (globals(parent), globals(child)) else {
        warnings.push(format!("subchart {name} gets no globals, because `global` is not a map"));
        return;
    };
    for (key, value) in inherited.snapshot() {
        match (value, own.get(&key)) {
            (Value::Map(table), None) => own.insert(key, table.shallow_copy()),
            (Value::Map(table), Some(Value::Map(weaker))) => {
                let copy = table.shallow_copy();
                fill(&copy, &weaker, Nulls::Keep, &format!("{name}.global.{key}"), warnings);
                own.insert(key, copy);
            }
            (Value::Map(_), _) | (_, Some(Value::Map(_))) => {
                warnings.push(format!(
                    "subchart {name} keeps its own global.{key}, because only one of the two is a map"
                ));
            }
            (value, _) => own.insert(key, value),
        }
    }
    child.insert("global", own);
}

fn mismatch(path: &str, key: &impl std::fmt::Display, given_is_map: bool) -> String {
    let (given, default) = if given_is_map { ("is", "is not") } else { ("is not", "is") };
    format!("{path}.{key} {given} a map, but its default {default}")
}

/// The map at a dotted path.
pub(super) fn table_at(values: &Map, path: &str) -> Option<Map> {
    path.split('.').try_fold(values.clone(), |table, key| match table.get(key)? {
        Value::Map(inner) => Some(inner),
        _ => None,
    })
}

/// The value at a dotted path.
pub(super) fn value_at(values: &Map, path: &str) -> Option<Value> {
    match path.rsplit_once('.') {
        Some((table, key)) => table_at(values, table)?.get(key),
        None => values.get(path),
    }
}
