//! Holds a live object against its manifest. What the manifest does not set is never a difference.

use std::collections::{HashMap, VecDeque};

use serde_json::{Map, Value};

use super::{Difference, quantity};
use crate::Object;
use crate::diff::push_pointer;
use crate::schema::Place;

/// Controllers and tools write these, whatever an exported manifest says.
const BOOKKEEPING: [&str; 3] = [
    "deployment.kubernetes.io/revision",
    "deprecated.daemonset.template.generation",
    "kubectl.kubernetes.io/last-applied-configuration",
];

/// Fields that exclude each other, where the schema does not say so.
const ALTERNATIVES: [&[&str]; 3] = [
    &["value", "valueFrom"],
    &["exec", "grpc", "httpGet", "sleep", "tcpSocket"],
    &["maxUnavailable", "minAvailable"],
];

/// The server drops `false` and `0` from most fields or fills in a default, but keeps them in some, and its
/// schema does not tell which.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Zeros {
    Count,
    MeanUnset,
}

/// The differences at the pointers that are `chosen`, and the body of `live` with those put right.
pub(super) fn put_back(
    manifest: &Value,
    live: &Object,
    place: Place,
    zeros: Zeros,
    chosen: &dyn Fn(&str) -> bool,
) -> (Vec<Difference>, Value) {
    let mut walk = Walk { pointer: String::new(), found: Vec::new(), zeros, chosen };
    let mut body = live.body.clone();
    if let (Some(wanted), Some(live)) = (manifest.as_object(), body.as_object_mut()) {
        walk.fields(wanted, live, place, false);
    }
    (walk.found, body)
}

struct Walk<'a> {
    pointer: String,
    found: Vec<Difference>,
    zeros: Zeros,
    chosen: &'a dyn Fn(&str) -> bool,
}

impl Walk<'_> {
    fn fields(
        &mut self,
        wanted: &Map<String, Value>,
        live: &mut Map<String, Value>,
        place: Place,
        is_union: bool,
    ) {
        let is_free_form = ["/labels", "/annotations", "/data"].iter().any(|end| self.pointer.ends_with(end));
        for (key, new) in wanted {
            let is_skipped = match self.pointer.as_str() {
                "" => matches!(key.as_str(), "apiVersion" | "kind" | "status"),
                "/metadata" => !matches!(key.as_str(), "labels" | "annotations"),
                "/metadata/annotations" => BOOKKEEPING.contains(&key.as_str()),
                _ => false,
            };
            let is_missing = live.get(key).is_none_or(Value::is_null);
            let zero_is_meant = match key.as_str() {
                "emptyDir" => true,
                "replicas" | "value" if !is_missing => true,
                _ => is_free_form && new.is_string(),
            };
            let asks_nothing = match is_missing {
                true => self.is_blank(new) || !place.may_have(key),
                false => self.zeros == Zeros::MeanUnset && !new.is_boolean() && self.is_blank(new),
            };
            if is_skipped || new.is_null() || (asks_nothing && !zero_is_meant) {
                continue;
            }
            let mut current = live.remove(key).unwrap_or_default();
            self.within(key, |walk| walk.value(new, &mut current, place.field(key), false));
            if current.is_null() {
                continue;
            }
            if is_missing {
                let rivals =
                    ALTERNATIVES.into_iter().find(|group| group.contains(&key.as_str()) && !is_free_form);
                let is_rival = |other: &str| is_union || rivals.is_some_and(|group| group.contains(&other));
                live.retain(|other, _| wanted.contains_key(other) || !is_rival(other));
            } else if is_union && key == "type" && self.found_last_at(key) {
                live.retain(|other, _| wanted.contains_key(other));
            }
            live.insert(key.clone(), current);
        }
    }

    fn value(&mut self, wanted: &Value, live: &mut Value, place: Place, in_union_list: bool) {
        let is_met = match (wanted, &mut *live, place.list_key()) {
            (Value::Object(wanted), Value::Object(live), _) => {
                return self.fields(wanted, live, place, in_union_list || place.has_strategy("retainKeys"));
            }
            (Value::Array(wanted), Value::Array(live), Some(key)) => {
                return self.keyed(wanted, live, place, key);
            }
            (Value::Array(wanted), Value::Array(live), None) => self.holds_same_items(wanted, live, place),
            (Value::Number(wanted), Value::Number(live), _) if wanted.is_f64() || live.is_f64() => {
                wanted.as_f64() == live.as_f64()
            }
            _ => wanted == live || (place.is_quantity() && quantity::are_equal(wanted, live)),
        };
        if !is_met && (self.chosen)(&self.pointer) {
            let found = std::mem::replace(live, wanted.clone());
            self.found.push(Difference { pointer: self.pointer.clone(), found });
        }
    }

    /// Others may add items to such a list. Items that share a key, such as port 53, pair up in order.
    fn keyed(&mut self, wanted: &[Value], live: &mut Vec<Value>, place: Place, key: &str) {
        let mut positions = HashMap::<Value, VecDeque<usize>>::new();
        for (position, item) in live.iter().enumerate() {
            positions.entry(item[key].clone()).or_default().push_back(position);
        }
        let mut restored = Vec::new();
        for (index, new) in wanted.iter().enumerate() {
            let mut absent = Value::Null;
            let position = positions.get_mut(&new[key]).and_then(VecDeque::pop_front);
            let current = position.and_then(|position| live.get_mut(position)).unwrap_or(&mut absent);
            let is_union = place.has_strategy("retainKeys");
            self.within(&index.to_string(), |walk| walk.value(new, current, place.item(), is_union));
            restored.extend(Some((index, absent)).filter(|(_, item)| !item.is_null()));
        }
        for (index, item) in restored {
            live.insert(index.min(live.len()), item);
        }
    }

    /// A list without keys is one value, though its items may have gained defaults.
    fn holds_same_items(&self, wanted: &[Value], live: &[Value], place: Place) -> bool {
        let mut probe =
            Walk { pointer: "/-".into(), found: Vec::new(), zeros: self.zeros, chosen: &|_| true };
        wanted.len() == live.len()
            && wanted.iter().zip(live).filter(|(new, current)| new != current).all(|(new, current)| {
                probe.value(new, &mut current.clone(), place.item(), false);
                probe.found.is_empty()
            })
    }

    /// Whether the server may leave such a value out.
    fn is_blank(&self, value: &Value) -> bool {
        match value {
            Value::Null => true,
            Value::String(text) => text.is_empty(),
            Value::Array(items) => items.is_empty(),
            Value::Object(fields) => fields.values().all(|field| self.is_blank(field)),
            Value::Bool(_) | Value::Number(_) => {
                self.zeros == Zeros::MeanUnset && (value == false || value == 0)
            }
        }
    }

    fn found_last_at(&self, key: &str) -> bool {
        self.found.last().is_some_and(|last| last.pointer == format!("{}/{key}", self.pointer))
    }

    fn within(&mut self, step: &str, visit: impl FnOnce(&mut Self)) {
        let length = self.pointer.len();
        push_pointer(&mut self.pointer, step);
        visit(self);
        self.pointer.truncate(length);
    }
}
