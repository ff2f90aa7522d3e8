//! The front for versions 2.x, which were built on the legacy SDK. It writes what 2.17.0 writes.

mod arguments;
mod provider;
mod schema;
mod state;

use windlass_value::Value;

pub(super) use self::arguments::{arguments, is_up_to_date, moves, spec, validate_release};
pub(super) use self::provider::{provider_settings, validate_provider};
pub(super) use self::schema::{PROVIDER_SCHEMA, RELEASE_SCHEMA};
pub(super) use self::state::{
    absent, address, applied, imported, planned_change, planned_destroy, planned_no_change, refreshed,
    stored_version, upgrade_state,
};

/// The legacy SDK reads null as the type's zero.
fn text<'a>(object: &'a Value, name: &str) -> &'a str {
    object.attr(name).as_str().unwrap_or_default()
}

fn flag(object: &Value, name: &str) -> bool {
    object.attr(name).as_bool().unwrap_or_default()
}

fn texts(list: &Value) -> Vec<String> {
    list.items().iter().map(|item| item.as_str().unwrap_or_default().to_owned()).collect()
}

/// The one block of a kind, or null.
fn block<'a>(object: &'a Value, name: &str) -> &'a Value {
    static NULL: Value = Value::NULL;
    object.attr(name).items().first().unwrap_or(&NULL)
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
