//! Finds the fields that depend on something, by comparing two renders that differ in nothing else.
//!
//! This sees through anything done to a value on its way, such as encoding it or taking its checksum.

use std::collections::{BTreeSet, HashMap, VecDeque};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value as Json;
use windlass_cluster::diff::push_pointer;

use super::Rendered;
use crate::Values;

/// For each manifest and then each hook of `one`, JSON pointers to where `other` differs. A document with no
/// counterpart differs as a whole.
pub(super) fn differing(one: &Rendered, other: Option<&Rendered>) -> Vec<Vec<String>> {
    let mut twins = HashMap::<_, VecDeque<_>>::new();
    for (origin, content) in other.into_iter().flat_map(documents) {
        twins.entry(origin).or_default().push_back(content);
    }
    let compare = |(origin, content)| {
        let (twin, mut found) = (twins.get_mut(&origin).and_then(VecDeque::pop_front), Vec::new());
        if twin != Some(content) {
            let read = |text: &str| windlass_yaml::json::from_str(text).unwrap_or_default();
            differences(&read(content), &read(twin.unwrap_or_default()), "", &mut found);
        }
        found
    };
    documents(one).map(compare).collect()
}

/// `values` with every letter and digit at `pointers` changed. Their shape stays, so most charts still render.
pub(super) fn with_decoys(values: &Values, pointers: &[String]) -> Values {
    changed(values, pointers, disguise)
}

/// `values` with every boolean at `pointers` flipped, if there is any.
pub(super) fn with_switches_flipped(values: &Values, pointers: &[String]) -> Option<Values> {
    fn flip(value: &mut Json) {
        match value {
            Json::Bool(truth) => *truth = !*truth,
            Json::Array(items) => items.iter_mut().for_each(flip),
            Json::Object(fields) => fields.values_mut().for_each(flip),
            _ => {}
        }
    }
    Some(changed(values, pointers, flip)).filter(|flipped| flipped != values)
}

fn changed(values: &Values, pointers: &[String], change: fn(&mut Json)) -> Values {
    let real = Json::Object(values.clone());
    let mut root = real.clone();
    for pointer in pointers {
        // From the real value, since several pointers may cover it and a second change could undo the first.
        if let Some((decoy, real)) = root.pointer_mut(pointer).zip(real.pointer(pointer)) {
            decoy.clone_from(real);
            change(decoy);
        }
    }
    if let Json::Object(values) = root { values } else { Values::new() }
}

/// Like [`with_decoys`], for the data of a Secret, or of a list of them.
pub(super) fn disguise_secret(secret: &mut Json) {
    secret.get_mut("items").and_then(Json::as_array_mut).into_iter().flatten().for_each(disguise_secret);
    for (_, value) in secret.get_mut("data").and_then(Json::as_object_mut).into_iter().flatten() {
        let bytes = BASE64_STANDARD.decode(value.as_str().unwrap_or_default()).unwrap_or_default();
        let mut text = String::from_utf8_lossy(&bytes).into();
        disguise(&mut text);
        *value = BASE64_STANDARD.encode(text.as_str().unwrap_or_default()).into();
    }
}

fn disguise(value: &mut Json) {
    let next = |character: char| match character {
        'z' => 'a',
        'Z' => 'A',
        '9' => '0',
        _ if character.is_ascii_alphanumeric() => char::from(character as u8 + 1),
        _ if character.is_ascii() => character,
        _ => 'x',
    };
    match value {
        Json::String(text) if text.contains(char::is_alphanumeric) => {
            *text = text.chars().map(next).collect()
        }
        Json::String(text) if !text.is_empty() => text.push('x'),
        Json::Number(number) => match number.as_i64() {
            Some(whole) => *value = (whole ^ 1).into(),
            None => *value = number.as_f64().map(|float| float * 2.0 + 1.0).into(),
        },
        Json::Array(items) => items.iter_mut().for_each(disguise),
        Json::Object(fields) => fields.values_mut().for_each(disguise),
        _ => {}
    }
}

fn documents(rendered: &Rendered) -> impl Iterator<Item = ((&str, &str), &str)> {
    let manifests = rendered.manifests.iter().map(|one| ((&*one.source, &*one.kind), &*one.content));
    manifests.chain(rendered.hooks.iter().map(|one| ((&*one.path, &*one.kind), &*one.manifest)))
}

fn differences(one: &Json, other: &Json, pointer: &str, found: &mut Vec<String>) {
    let mut below = |step: &str, one, other| {
        let mut pointer = pointer.to_owned();
        push_pointer(&mut pointer, step);
        differences(one, other, &pointer, found);
    };
    match (one, other) {
        _ if one == other => {}
        (Json::Object(fields), Json::Object(others)) => {
            for key in fields.keys().chain(others.keys()).collect::<BTreeSet<_>>() {
                below(key, &one[key], &other[key]);
            }
        }
        (Json::Array(items), Json::Array(others)) if items.len() == others.len() => {
            for (index, (one, other)) in items.iter().zip(others).enumerate() {
                below(&index.to_string(), one, other);
            }
        }
        _ => found.push(pointer.into()),
    }
}
