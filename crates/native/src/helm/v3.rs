//! The front for versions 3.x, where state holds the configuration as it was written.

use std::collections::HashSet;

use serde_json::Value as Json;
use windlass_value::Value;

use super::schema::Edition;
use crate::fields::{flag, text, with_defaults, with_present};

/// The provider sets these. `version` is planned from the chart that the configured one selects.
const COMPUTED: [&str; 6] = ["id", "manifest", "metadata", "resources", "status", "version"];

/// The configuration as state would hold it.
pub fn arguments(edition: Edition, prior: &Value, config: &Value) -> Value {
    let typed = |entry: &Value| {
        if entry.as_fields().is_some() { with_defaults(entry, [("type", "".into())]) } else { entry.clone() }
    };
    let mut changed = vec![
        ("set", config.attr("set").map_children(typed)),
        ("set_wo", Value::null(config.attr("set_wo").ty().clone())),
    ];
    if !prior.is_null() {
        let has_both = |name| !config.attr(name).is_null() && !prior.attr(name).is_null();
        let keeps_description = match config.attr("description").as_str() {
            Some(given) => given.is_empty() && has_both("description"),
            None => config.attr("description").is_null(),
        };
        let keeps_keyring =
            config.attr("verify").is_known() && !flag(config, "verify") && has_both("keyring");
        let kept = [("description", keeps_description), ("keyring", keeps_keyring)];
        let kept = kept.into_iter().filter_map(|(name, is_kept)| is_kept.then_some(name));
        changed.extend(kept.chain(COMPUTED).map(|name| (name, prior.attr(name).clone())));
    }
    with_present(&with_defaults(config, edition.defaults()), changed)
}

/// Turns the attributes of a 2.x release into what the same configuration gives in 3.x, so that changing
/// providers upgrades nothing.
pub fn from_legacy(attributes: &mut Json) {
    let Some(attributes) = attributes.as_object_mut() else { return };
    for (name, value) in attributes {
        if matches!(name.as_str(), "metadata" | "postrender") {
            *value = value[0].clone();
        }
        match value {
            Json::Array(entries) if name == "set_sensitive" && !entries.is_empty() => {
                entries.iter_mut().filter_map(|entry| entry.get_mut("type")).for_each(unset_if_empty);
            }
            Json::Object(fields) if name == "postrender" => fields.values_mut().for_each(unset_if_empty),
            other => unset_if_empty(other),
        }
    }
}

/// Whether the two differ only in the order of `set` entries, which 2.x did not keep, and no two name one key.
pub fn is_reordering(prior: &Value, arguments: &Value) -> bool {
    let sorted = |release: &Value| {
        let sort = |name| {
            let mut entries = release.attr(name).items().to_vec();
            entries.sort_by(|a, b| text(a, "name").cmp(text(b, "name")));
            let names: HashSet<_> = entries.iter().map(|entry| text(entry, "name")).collect();
            let is_inside =
                |name: &&str| name.match_indices(['.', '[']).any(|(at, _)| names.contains(&name[..at]));
            let are_apart = names.len() == entries.len() && !names.iter().any(is_inside);
            (
                name,
                if are_apart && entries.len() > 1 {
                    release.attr(name).rebuilt_items(entries)
                } else {
                    release.attr(name).clone()
                },
            )
        };
        release.with_fields(["set", "set_sensitive"].map(sort))
    };
    arguments.is_wholly_known() && sorted(prior) == sorted(arguments)
}

fn unset_if_empty(value: &mut Json) {
    if *value == "" || value.as_array().is_some_and(Vec::is_empty) {
        *value = Json::Null;
    }
}
