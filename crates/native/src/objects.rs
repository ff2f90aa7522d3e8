//! Changes to Kubernetes objects, as a plan shows them.

use std::collections::{HashMap, HashSet};

use serde_json::Value as Json;
use windlass_cluster::diff::{Delta, Side, push_pointer};
use windlass_provider::ObjectChange;
use windlass_value::{Marks, Number, Type, Value};

/// `hide` gives a text with the secrets in it replaced. No secret gets into the result, not even marked: each
/// has a stand-in that only tells whether it changes.
pub(crate) fn object_change(delta: &Delta, hide: &dyn Fn(&str) -> String) -> ObjectChange {
    let mut stand_ins = HashMap::new();
    // What a chart generates is mostly keys and passwords.
    let regenerated = delta.after.iter().flat_map(|after| &after.unknown);
    let [before, after] = [&delta.before, &delta.after].map(|side| {
        let Some(Side { object, sensitive, unknown }) = side else { return Value::NULL };
        let sensitive = sensitive.iter().chain(regenerated.clone()).map(String::as_str).collect();
        let unknown = unknown.iter().map(String::as_str).collect();
        View { sensitive, unknown, hide, stand_ins: &mut stand_ins, pointer: String::new() }.of(
            &object.body,
            false,
            false,
        )
    });
    let shown = if after.is_null() { &before } else { &after };
    let name = delta.side().map(|side| title(side, shown.attr("metadata"))).unwrap_or_default();
    let note = (!delta.notes.is_empty()).then(|| hide(&delta.notes.join("; ")));
    ObjectChange { name: hide(&name), before, after, note }
}

fn title(side: &Side, metadata: &Value) -> String {
    let mut address = side.object.with_body(Json::Null);
    match (metadata.attr("name"), metadata.attr("generateName").as_str()) {
        (name, _) if !name.is_known() => address.name = "(known after apply)".into(),
        (name, Some(prefix)) if name.is_null() => address.name = format!("{prefix}*"),
        _ => {}
    }
    address.to_string()
}

struct View<'a> {
    sensitive: HashSet<&'a str>,
    unknown: HashSet<&'a str>,
    hide: &'a dyn Fn(&str) -> String,
    stand_ins: &'a mut HashMap<Json, usize>,
    pointer: String,
}

impl View<'_> {
    fn of(&mut self, json: &Json, within_sensitive: bool, within_unknown: bool) -> Value {
        let is_type = matches!(self.pointer.as_str(), "/apiVersion" | "/kind");
        // Names are in any listing of the cluster, and a plan without them says nothing.
        let is_name = is_type || matches!(self.pointer.as_str(), "/metadata/name" | "/metadata/namespace");
        let is_sensitive = !is_name && (within_sensitive || self.sensitive.contains(self.pointer.as_str()));
        let is_unknown = !is_type && (within_unknown || self.unknown.contains(self.pointer.as_str()));
        let hide = self.hide;
        let mut below = |step: &str, child| {
            let length = self.pointer.len();
            push_pointer(&mut self.pointer, step);
            let value = self.of(child, is_sensitive, is_unknown);
            self.pointer.truncate(length);
            value
        };
        match json {
            Json::Object(fields) => {
                Value::object(fields.iter().map(|(key, field)| (hide(key), below(key, field))))
            }
            Json::Array(items) => {
                Value::tuple(items.iter().enumerate().map(|(at, item)| below(&at.to_string(), item)))
            }
            Json::Null => Value::NULL,
            _ if is_unknown => Value::unknown(Type::String).marked(Marks::SENSITIVE),
            Json::String(text) if !is_sensitive && (is_type || hide(text) == *text) => text.as_str().into(),
            Json::Bool(truth) if !is_sensitive => (*truth).into(),
            Json::Number(number) if !is_sensitive && hide(&number.to_string()) == number.to_string() => {
                number.to_string().parse::<Number>().map_or(Value::NULL, Value::from)
            }
            secret => {
                let next = self.stand_ins.len();
                Value::from(*self.stand_ins.entry(secret.clone()).or_insert(next)).marked(Marks::SENSITIVE)
            }
        }
    }
}
