use std::fmt;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::Error;

/// A kind of object that a cluster serves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kind {
    pub api_version: String,
    pub name: String,
    pub plural: String,
    pub namespaced: bool,
}

impl Kind {
    /// A built-in namespaced kind, whose address is known without discovery.
    pub fn builtin(api_version: &str, name: &str, plural: &str) -> Arc<Self> {
        let (api_version, name, plural) = (api_version.into(), name.into(), plural.into());
        Arc::new(Self { api_version, name, plural, namespaced: true })
    }

    /// A kind that no cluster has confirmed, good only for showing an object.
    pub fn assumed(api_version: &str, name: &str) -> Arc<Self> {
        const CLUSTER_WIDE: [&str; 7] = [
            "APIService",
            "CSIDriver",
            "CustomResourceDefinition",
            "FlowSchema",
            "Namespace",
            "Node",
            "PersistentVolume",
        ];
        let is_cluster_wide = CLUSTER_WIDE.contains(&name)
            || name.starts_with("Cluster")
            || name.ends_with("Class")
            || group_of(api_version) == "admissionregistration.k8s.io";
        let (api_version, name) = (api_version.into(), name.into());
        Arc::new(Self { api_version, name, plural: String::new(), namespaced: !is_cluster_wide })
    }

    pub fn pods() -> Arc<Self> {
        Self::builtin("v1", "Pod", "pods")
    }

    pub fn group(&self) -> &str {
        group_of(&self.api_version)
    }

    /// Without a namespace, the path covers all of them.
    pub(crate) fn collection_path(&self, namespace: Option<&str>) -> String {
        let (root, plural) = (api_path(&self.api_version), escape(&self.plural));
        match namespace.filter(|_| self.namespaced) {
            Some(namespace) => format!("{root}/namespaces/{}/{plural}", escape(namespace)),
            None => format!("{root}/{plural}"),
        }
    }
}

/// An object's address on a cluster, with the content that is wanted or was seen there.
#[derive(Clone)]
pub struct Object {
    pub kind: Arc<Kind>,
    /// `None` exactly if the kind is cluster-wide.
    pub namespace: Option<String>,
    /// Empty until the object is created, if it has only a `generateName`.
    pub name: String,
    pub body: Value,
}

impl Object {
    /// Places `body` in `default_namespace`, unless it names its own or its kind is cluster-wide.
    pub fn new(kind: Arc<Kind>, default_namespace: &str, mut body: Value) -> Result<Self, Error> {
        let name = text(&body["metadata"]["name"]).to_owned();
        let is_named = !name.is_empty() || !text(&body["metadata"]["generateName"]).is_empty();
        let metadata = body.get_mut("metadata").and_then(Value::as_object_mut).filter(|_| is_named);
        let Some(metadata) = metadata else {
            return Err(Error::InvalidObject(format!("a {} has no text in metadata.name", kind.name)));
        };
        let namespace = match metadata.remove("namespace") {
            _ if !kind.namespaced => None,
            Some(Value::String(own)) if !own.is_empty() => Some(own),
            None | Some(Value::Null | Value::String(_)) => Some(default_namespace.to_owned()),
            Some(_) => {
                let problem = format!("metadata.namespace of {} {name:?} is not text; quote it", kind.name);
                return Err(Error::InvalidObject(problem));
            }
        };
        if let Some(namespace) = &namespace {
            metadata.insert("namespace".into(), namespace.as_str().into());
        }
        Ok(Self { kind, namespace, name, body })
    }

    /// Only an address, for reading or deleting.
    pub fn named(kind: Arc<Kind>, namespace: &str, name: &str) -> Self {
        let namespace = kind.namespaced.then(|| namespace.to_owned());
        Self { kind, namespace, name: name.to_owned(), body: Value::Null }
    }

    /// The same object as the server has it.
    pub fn with_body(&self, body: Value) -> Self {
        let name = body["metadata"]["name"].as_str().unwrap_or(&self.name).to_owned();
        Self { kind: self.kind.clone(), namespace: self.namespace.clone(), name, body }
    }

    /// Equal for one object in any version of its API.
    pub fn identity(&self) -> (&str, &str, Option<&str>, &str) {
        (self.kind.group(), &self.kind.name, self.namespace.as_deref(), &self.name)
    }

    pub fn is_secret(&self) -> bool {
        self.kind.name == "Secret" && self.kind.group().is_empty()
    }

    /// The body without null fields, and with a Secret's `stringData` in `data`, where the server puts it.
    pub fn comparable(&self) -> Value {
        fn drop_nulls(value: &mut Value) {
            match value {
                Value::Object(fields) => {
                    fields.retain(|_, field| !field.is_null());
                    fields.values_mut().for_each(drop_nulls);
                }
                Value::Array(items) => items.iter_mut().for_each(drop_nulls),
                _ => {}
            }
        }
        let mut body = self.body.clone();
        drop_nulls(&mut body);
        if let Some(fields) = body.as_object_mut().filter(|_| self.is_secret()) {
            let mut take =
                |name| fields.remove(name).and_then(|map| map.as_object().cloned()).into_iter().flatten();
            let encoded = take("data").map(|(key, value)| (key, text(&value).replace(['\r', '\n'], "")));
            let plain = take("stringData").map(|(key, value)| (key, BASE64_STANDARD.encode(text(&value))));
            let data: Value = encoded.chain(plain).collect();
            fields.insert("data".into(), data);
        }
        body
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.body["metadata"]["labels"][key].as_str()
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.body["metadata"]["annotations"][key].as_str()
    }

    pub(crate) fn collection_path(&self) -> String {
        self.kind.collection_path(self.namespace.as_deref())
    }

    pub(crate) fn path(&self) -> Result<String, Error> {
        // Any of these would address the whole collection or its namespace, which a delete must never do.
        let is_no_name = |name: &str| matches!(name, "" | "." | "..");
        if is_no_name(&self.name) || self.namespace.as_deref().is_some_and(is_no_name) {
            return Err(Error::InvalidObject(format!("{self} has no usable name")));
        }
        Ok(format!("{}/{}", self.collection_path(), escape(&self.name)))
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{} {namespace}/{}", self.kind.name, self.name),
            None => write!(f, "{} {}", self.kind.name, self.name),
        }
    }
}

/// Leaves out the body, which can be a Secret's.
impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Refuses a manifest that does not say what it is.
pub fn check_typed(manifest: &Value) -> Result<(), Error> {
    if text(&manifest["apiVersion"]).is_empty() || text(&manifest["kind"]).is_empty() {
        let name = text(&manifest["metadata"]["name"]);
        return Err(Error::InvalidObject(format!("the object {name:?} needs both apiVersion and kind")));
    }
    Ok(())
}

pub(crate) fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

pub(crate) fn api_path(api_version: &str) -> String {
    match api_version.split_once('/') {
        Some((group, version)) => format!("/apis/{}/{}", escape(group), escape(version)),
        None => format!("/api/{}", escape(api_version)),
    }
}

/// Makes `text` one path segment or one query value.
pub(crate) fn escape(text: &str) -> impl fmt::Display {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    utf8_percent_encode(text, RESERVED)
}

/// The API leaves out empty strings, zeros and empty lists; these three put them back.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn count(value: &Value) -> i64 {
    value.as_i64().unwrap_or_default()
}

pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_one_path_segment() {
        let path = |name| Object::named(Kind::pods(), "a", name).path().ok();
        assert_eq!(path("x/../y?z").as_deref(), Some("/api/v1/namespaces/a/pods/x%2F..%2Fy%3Fz"));
        assert_eq!([path(""), path("."), path("..")], [None, None, None]);
    }
}
