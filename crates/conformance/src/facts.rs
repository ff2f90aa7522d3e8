//! Observations as flat `name = text` pairs, so that two sets are easy to compare.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::value::RawValue;

static UUID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").expect("a valid pattern"));

pub type Fields<'a> = BTreeMap<String, &'a RawValue>;

pub fn fields(json: &str) -> Fields<'_> {
    serde_json::from_str(json).unwrap_or_default()
}

pub fn items<'a>(json: Option<&&'a RawValue>) -> Vec<&'a RawValue> {
    json.and_then(|json| serde_json::from_str(json.get()).ok()).unwrap_or_default()
}

pub fn text(json: Option<&&RawValue>) -> String {
    json.map(|json| serde_json::from_str(json.get()).unwrap_or_else(|_| json.get().to_owned()))
        .unwrap_or_default()
}

#[derive(Default)]
pub struct Facts(pub BTreeMap<String, String>);

impl Facts {
    pub fn note(&mut self, name: impl Into<String>, value: impl std::fmt::Debug) {
        self.0.insert(name.into(), UUID.replace_all(&format!("{value:?}"), "UUID").into_owned());
    }

    /// Numbers stay text, so that a lost digit shows.
    pub fn note_json(&mut self, name: &str, json: &RawValue) {
        let (fields, items) = (fields(json.get()), items(Some(&json)));
        fields.iter().for_each(|(key, field)| self.note_json(&format!("{name}.{key}"), field));
        items.iter().enumerate().for_each(|(at, item)| self.note_json(&format!("{name}[{at}]"), item));
        match serde_json::from_str::<String>(json.get()) {
            // A `null_resource`'s id is a random number.
            Ok(text) if name.ends_with(".id") && text.len() > 12 && text.parse::<u64>().is_ok() => {
                self.note(name, "RANDOM")
            }
            Ok(text) => self.note(name, text),
            Err(_) if fields.is_empty() && items.is_empty() => {
                self.note(name, format_args!("{}", json.get()))
            }
            Err(_) => {}
        }
    }

    pub fn note_fields(&mut self, name: &str, fields: &Fields<'_>, wanted: &[&str]) {
        let present = wanted.iter().filter_map(|key| fields.get_key_value(*key));
        present.for_each(|(key, field)| self.note_json(&format!("{name} {key}"), field));
    }

    /// Forgets all that came after the plan of this step.
    pub fn end_with_plan(&mut self, step: u32) {
        let next_stage = format!("{step} then");
        self.0.retain(|name, _| *name < next_stage);
    }

    /// Names begin with two words for their stage, and stages sort in the order that they happen.
    pub fn differences(&self, ours: &Self) -> Vec<String> {
        let names: BTreeSet<_> = self.0.keys().chain(ours.0.keys()).collect();
        let shown = |facts: &Self, name| facts.0.get(name).map_or("nothing".into(), |it: &String| it.clone());
        let mut different: Vec<_> =
            names.into_iter().filter(|name| self.0.get(*name) != ours.0.get(*name)).collect();
        // Later stages differ because of the first, as does everything in a stage that only one engine passed.
        let stage = |name: &str| name.split(' ').take(2).collect::<Vec<_>>().join(" ");
        let first = different.first().map(|name| stage(name));
        different.retain(|name| Some(stage(name)) == first);
        if different.iter().any(|name| name.ends_with(" exit")) {
            different.retain(|name| name.ends_with(" exit"));
        }
        let line = |name| format!("{name}: tofu has {}, windlass {}", shown(self, name), shown(ours, name));
        different.into_iter().map(line).collect()
    }
}
