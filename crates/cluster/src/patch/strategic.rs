//! Three-way strategic merge patches: what the manifest sets is put right, what it no longer sets is removed,
//! and everything else on the live object stays.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::Fields;
use crate::object::items;
use crate::schema::Place;

pub(super) fn three_way(previous: &Fields, wanted: &Fields, live: &Fields, place: Place) -> Fields {
    let mut patch = Fields::new();
    for key in previous.keys().filter(|key| !wanted.contains_key(*key) && live.contains_key(*key)) {
        patch.insert(key.clone(), Value::Null);
    }
    for (key, new) in wanted {
        let [old, current] = [previous, live].map(|fields| fields.get(key).unwrap_or(&Value::Null));
        if new == current {
            continue;
        }
        let field = place.field(key);
        match (new, current) {
            (Value::Object(new), Value::Object(current)) if !field.has_strategy("replace") => {
                let nested = nested(old, new, current, field, field.has_strategy("retainKeys"));
                if !nested.is_empty() {
                    patch.insert(key.clone(), nested.into());
                }
            }
            (Value::Array(new), Value::Array(current)) if field.has_strategy("merge") => {
                let lists = Lists { name: key, previous: items(old), wanted: new, live: current };
                match field.merge_key() {
                    Some(merge_key) => lists.merge_by_key(merge_key, field, &mut patch),
                    None => lists.merge_as_set(&mut patch),
                }
            }
            _ => {
                patch.insert(key.clone(), new.clone());
            }
        }
    }
    patch
}

/// `is_union` marks objects whose fields exclude each other, such as the sources of a volume.
fn nested(previous: &Value, wanted: &Fields, live: &Fields, place: Place, is_union: bool) -> Fields {
    let mut patch = three_way(previous.as_object().unwrap_or(&Fields::new()), wanted, live, place);
    if is_union && (!patch.is_empty() || live.keys().any(|key| !wanted.contains_key(key))) {
        let retained: Vec<_> =
            wanted.iter().filter(|(_, value)| !value.is_null()).map(|(key, _)| key).collect();
        if !retained.is_empty() {
            patch.insert("$retainKeys".into(), json!(retained));
        }
    }
    patch
}

struct Lists<'a> {
    name: &'a str,
    previous: &'a [Value],
    wanted: &'a [Value],
    live: &'a [Value],
}

impl Lists<'_> {
    fn merge_by_key(&self, merge_key: &str, place: Place, patch: &mut Fields) {
        let indexes = [self.previous, self.wanted, self.live].map(|list| index(list, merge_key));
        let [Some(previous), Some(wanted), Some(live)] = indexes else {
            return self.replace_if_changed(place, patch);
        };
        let mut changes = Vec::new();
        for new in self.wanted {
            let key = &new[merge_key];
            match (new.as_object(), live.get(key).and_then(|current| current.as_object())) {
                (Some(new), Some(current)) => {
                    let old = previous.get(key).copied().unwrap_or(&Value::Null);
                    let mut change =
                        nested(old, new, current, place.item(), place.has_strategy("retainKeys"));
                    if !change.is_empty() {
                        change.insert(merge_key.to_owned(), key.clone());
                        changes.push(change.into());
                    }
                }
                _ => changes.push(new.clone()),
            }
        }
        let dropped = self.previous.iter().map(|old| &old[merge_key]);
        let dropped = dropped.filter(|key| !wanted.contains_key(key) && live.contains_key(key));
        changes.extend(dropped.map(|key| json!({merge_key: key, "$patch": "delete"})));

        let order = || self.wanted.iter().map(|new| &new[merge_key]);
        let live_order = self.live.iter().map(|item| &item[merge_key]).filter(|key| wanted.contains_key(key));
        if !self.wanted.is_empty() && (!changes.is_empty() || !live_order.eq(order())) {
            let order = order().map(|key| json!({ merge_key: key })).collect();
            patch.insert(format!("$setElementOrder/{}", self.name), order);
        }
        if !changes.is_empty() {
            patch.insert(self.name.to_owned(), changes.into());
        }
    }

    /// Items that share a key, such as port 53 for both TCP and UDP, cannot be patched one by one: the server
    /// would change or delete the wrong one.
    fn replace_if_changed(&self, place: Place, patch: &mut Fields) {
        let is_met = |(new, current): (&Value, &Value)| match (new.as_object(), current.as_object()) {
            (Some(new), Some(current)) => three_way(new, new, current, place.item()).is_empty(),
            _ => false,
        };
        let is_unchanged = self.previous == self.wanted
            && self.wanted.len() == self.live.len()
            && self.wanted.iter().zip(self.live).all(is_met);
        if !is_unchanged {
            let list = self.wanted.iter().cloned().chain([json!({"$patch": "replace"})]).collect();
            patch.insert(self.name.to_owned(), list);
        }
    }

    fn merge_as_set(&self, patch: &mut Fields) {
        let added: Vec<_> = self.wanted.iter().filter(|item| !self.live.contains(item)).collect();
        let dropped: Vec<_> = self.previous.iter().filter(|item| !self.wanted.contains(item)).collect();
        if !added.is_empty() {
            patch.insert(format!("$setElementOrder/{}", self.name), json!(self.wanted));
            patch.insert(self.name.to_owned(), json!(added));
        }
        if !dropped.is_empty() {
            patch.insert(format!("$deleteFromPrimitiveList/{}", self.name), json!(dropped));
        }
    }
}

/// `None` if a key is missing or repeated.
fn index<'a>(list: &'a [Value], merge_key: &str) -> Option<HashMap<&'a Value, &'a Value>> {
    let index: HashMap<_, _> = list.iter().filter_map(|item| Some((item.get(merge_key)?, item))).collect();
    (index.len() == list.len()).then_some(index)
}
