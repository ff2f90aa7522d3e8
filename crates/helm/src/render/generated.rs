//! Finds the fields that a chart generates afresh, by comparing two renders that differ in nothing else.
//!
//! This sees through anything done to a generated value, such as encoding it or taking its checksum.

use std::collections::{BTreeSet, HashMap, VecDeque};

use serde_json::Value as Json;

use super::Rendered;

/// With no `other` to compare with, every document counts as wholly generated.
pub(super) fn mark(rendered: &mut Rendered, other: Option<Rendered>) {
    let mut twins = HashMap::<(String, String), VecDeque<String>>::new();
    if let Some(other) = other {
        let manifests = other.manifests.into_iter().map(|one| (one.source, one.kind, one.content));
        for (source, kind, content) in
            manifests.chain(other.hooks.into_iter().map(|one| (one.path, one.kind, one.manifest)))
        {
            twins.entry((source, kind)).or_default().push_back(content);
        }
    }
    let manifests =
        rendered.manifests.iter_mut().map(|one| (&one.source, &one.kind, &one.content, &mut one.generated));
    let hooks =
        rendered.hooks.iter_mut().map(|one| (&one.path, &one.kind, &one.manifest, &mut one.generated));
    for (source, kind, content, generated) in manifests.chain(hooks) {
        let twin = twins.get_mut(&(source.clone(), kind.clone())).and_then(VecDeque::pop_front);
        if twin.as_ref() != Some(content) {
            let read = |text: &str| windlass_yaml::json::from_str(text).unwrap_or_default();
            differences(&read(content), &read(&twin.unwrap_or_default()), "", generated);
        }
    }
}

fn differences(one: &Json, other: &Json, pointer: &str, found: &mut Vec<String>) {
    match (one, other) {
        (Json::Object(fields), Json::Object(others)) => {
            for key in fields.keys().chain(others.keys()).collect::<BTreeSet<_>>() {
                differences(
                    &one[key],
                    &other[key],
                    &format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")),
                    found,
                );
            }
        }
        (Json::Array(items), Json::Array(others)) if items.len() == others.len() => {
            for (index, (one, other)) in items.iter().zip(others).enumerate() {
                differences(one, other, &format!("{pointer}/{index}"), found);
            }
        }
        _ if one != other => found.push(pointer.into()),
        _ => {}
    }
}
