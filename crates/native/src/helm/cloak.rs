//! `metadata.values`, in which the real provider hides what `set_sensitive` gave.

use serde_json::Value as Json;
use windlass_go::json;
use windlass_helm::Values;
use windlass_helm::release::Release;
use windlass_helm::values::{self, Syntax};
use windlass_value::Value;

use super::inputs::Inputs;
use super::schema::Edition;
use super::secrets::HIDDEN;
use crate::fields::{nested, text};

/// The release's values as Go writes JSON, with a placeholder for each that is or was set as sensitive.
pub fn cloaked_values(edition: Edition, prior: &Value, arguments: &Value, release: &Release) -> String {
    let mut shown = release.config.clone();
    // Helm can carry a value over from an earlier revision after its `set_sensitive` block is gone.
    if let Ok(earlier) = serde_json::from_str::<Values>(text(nested(prior, "metadata"), "values")) {
        let public = Inputs::read(edition, arguments, &["values", "set", "set_list"]).merged(|_| false);
        cloak_as(&mut shown, &earlier, &public.unwrap_or_default().values.into());
    }
    for name in arguments.attr("set_sensitive").items().iter().map(|entry| text(entry, "name")) {
        // The real provider only splits the name at dots, which misses list items and escaped dots.
        let mut place = Values::new();
        if values::set(&mut place, &format!("{name}={HIDDEN}"), Syntax::String).is_ok() {
            cloak_as(&mut shown, &place, &Json::Null);
        }
        let mut keys: Vec<_> = name.split('.').collect();
        let last = keys.pop().unwrap_or_default();
        if let Some(parent) =
            keys.into_iter().try_fold(&mut shown, |map, key| map.get_mut(key)?.as_object_mut())
        {
            parent.insert(last.into(), HIDDEN.into());
        }
    }
    written_as_go(&shown.into())
}

pub fn written_as_go(value: &Json) -> String {
    let mut written = String::new();
    write_as_go(value, &mut written);
    written
}

/// Puts the placeholder wherever `model` has it, except where `public` sets a value.
fn cloak_as(shown: &mut Values, model: &Values, public: &Json) {
    fn cloak(shown: &mut Json, model: &Json, public: &Json) {
        match (shown, model) {
            (Json::Object(shown), Json::Object(model)) => cloak_as(shown, model, public),
            (Json::Array(shown), Json::Array(model)) => {
                shown
                    .iter_mut()
                    .zip(model)
                    .enumerate()
                    .for_each(|(at, (item, model))| cloak(item, model, &public[at]));
            }
            (shown, model) if model == HIDDEN && public.is_null() => *shown = HIDDEN.into(),
            _ => {}
        }
    }
    for (key, model) in model {
        if let Some(value) = shown.get_mut(key) {
            cloak(value, model, &public[key]);
        }
    }
}

fn write_as_go(value: &Json, out: &mut String) {
    match value {
        Json::String(text) => json::write_string(out, text),
        // A record is read back with every number a float, and state must not change when it is.
        Json::Number(number) => json::write_float(out, number.as_f64().unwrap_or_default()),
        Json::Array(items) => {
            out.push('[');
            for (position, item) in items.iter().enumerate() {
                out.extend((position > 0).then_some(','));
                write_as_go(item, out);
            }
            out.push(']');
        }
        Json::Object(map) => {
            out.push('{');
            for (position, (key, item)) in map.iter().enumerate() {
                out.extend((position > 0).then_some(','));
                json::write_string(out, key);
                out.push(':');
                write_as_go(item, out);
            }
            out.push('}');
        }
        Json::Bool(_) | Json::Null => *out += &value.to_string(),
    }
}
