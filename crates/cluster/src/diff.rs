//! What changes between two sets of objects, and which of their fields must not be shown.

use std::collections::HashMap;

use crate::Object;

/// An object on one side of a change. A pointer covers everything below it.
#[derive(Clone)]
pub struct Side {
    /// With a [comparable](Object::comparable) body.
    pub object: Object,
    /// JSON pointers to secrets.
    pub sensitive: Vec<String>,
    /// JSON pointers to stand-ins for what is only known at apply.
    pub unknown: Vec<String>,
}

/// A change to one object. It has at least one side.
#[derive(Clone)]
pub struct Delta {
    pub before: Option<Side>,
    pub after: Option<Side>,
    pub notes: Vec<String>,
}

impl Side {
    /// A Secret's data is always sensitive.
    pub fn new(object: &Object, mut sensitive: Vec<String>, mut unknown: Vec<String>) -> Self {
        if object.is_secret() {
            // `kubectl apply` keeps a copy of the data in this annotation.
            let copy = "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration";
            sensitive.extend(["/data", copy].map(String::from));
            for pointer in &mut unknown {
                if let Some(rest) = pointer.strip_prefix("/stringData") {
                    *pointer = format!("/data{rest}");
                }
            }
        }
        Self { object: object.with_body(object.comparable()), sensitive, unknown }
    }

    /// The same with only what names the object.
    #[must_use]
    pub fn abridged(mut self) -> Self {
        let body = &self.object.body;
        let mut metadata = body["metadata"].as_object().cloned().unwrap_or_default();
        metadata.retain(|key, _| matches!(key.as_str(), "name" | "generateName" | "namespace"));
        self.object.body =
            serde_json::json!({"apiVersion": body["apiVersion"], "kind": body["kind"], "metadata": metadata});
        self
    }
}

impl Delta {
    pub fn new(before: Option<Side>, after: Option<Side>) -> Self {
        Self { before, after, notes: Vec::new() }
    }

    #[must_use]
    pub fn noted(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// The newer side.
    pub fn side(&self) -> Option<&Side> {
        self.after.as_ref().or(self.before.as_ref())
    }
}

/// Pairs objects by identity and leaves out those that stay as they are. Removals come last.
pub fn between(before: Vec<Side>, after: Vec<Side>) -> Vec<Delta> {
    let positions: HashMap<_, _> =
        before.iter().enumerate().map(|(at, old)| (old.object.identity(), at)).collect();
    let twins: Vec<_> = after.iter().map(|new| positions.get(&new.object.identity()).copied()).collect();
    let mut before: Vec<_> = before.into_iter().map(Some).collect();
    let mut deltas = Vec::new();
    for (new, twin) in after.into_iter().zip(twins) {
        let old = twin.and_then(|at| before[at].take());
        if !new.unknown.is_empty() || old.as_ref().is_none_or(|old| old.object.body != new.object.body) {
            deltas.push(Delta::new(old, Some(new)));
        }
    }
    deltas.extend(before.into_iter().flatten().map(|old| Delta::new(Some(old), None)));
    deltas
}

/// Adds a key or an index to a JSON pointer.
pub fn push_pointer(pointer: &mut String, step: &str) {
    pointer.push('/');
    for character in step.chars() {
        match character {
            '~' => pointer.push_str("~0"),
            '/' => pointer.push_str("~1"),
            other => pointer.push(other),
        }
    }
}

/// A JSON pointer as people write a field: `spec.containers[0].image`.
pub fn field_name(pointer: &str) -> String {
    let mut name = String::new();
    for step in pointer.split('/').skip(1) {
        match step.parse::<usize>() {
            Ok(index) => name += &format!("[{index}]"),
            Err(_) => name.extend([
                if name.is_empty() { "" } else { "." },
                &step.replace("~1", "/").replace("~0", "~"),
            ]),
        }
    }
    name
}
