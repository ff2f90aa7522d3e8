//! Where a revision holds secrets. Its record says so, because a later plan has only that to go by.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use windlass_cluster::Object;

use super::Release;
use super::changes::below;
use super::manifest::flatten;
use crate::Manifest;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Sensitive {
    /// JSON pointers into the release's values.
    pub values: Vec<String>,
    /// JSON pointers to what is derived from those, by `KIND/NAME`.
    fields: BTreeMap<String, Vec<String>>,
}

impl Sensitive {
    pub fn new(values: Vec<String>, manifests: &[Manifest]) -> Self {
        let mut fields = BTreeMap::<_, Vec<_>>::new();
        for manifest in manifests.iter().filter(|manifest| !manifest.sensitive.is_empty()) {
            for (root, document) in flatten(manifest.to_json().unwrap_or_default()) {
                fields.entry(key(&document)).or_default().extend(below(&manifest.sensitive, &root));
            }
        }
        Self { values, fields }
    }
}

impl Release {
    /// The values that were given as sensitive, as far as the record says.
    pub fn sensitive_values(&self) -> Vec<Value> {
        let pointers = self.sensitive.as_ref().map_or(&[][..], |sensitive| &sensitive.values);
        let config = if pointers.is_empty() { Value::Null } else { self.config.clone().into() };
        pointers.iter().filter_map(|pointer| config.pointer(pointer)).cloned().collect()
    }

    pub(super) fn sensitive_fields(&self, object: &Object) -> Vec<String> {
        self.sensitive
            .as_ref()
            .and_then(|sensitive| sensitive.fields.get(&key(&object.body)))
            .cloned()
            .unwrap_or_default()
    }
}

fn key(document: &Value) -> String {
    [&document["kind"], &document["metadata"]["name"]].map(|part| part.as_str().unwrap_or_default()).join("/")
}
