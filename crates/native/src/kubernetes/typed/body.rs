//! Between a typed resource's attributes and its object.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value as Json, json};
use windlass_cluster::Object;
use windlass_go::regexp::Regexp;
use windlass_value::{Type, Value};

use super::super::session::Session;
use super::{Core, id, with_metadata};
use crate::fields::{flag, nested, number, text, with_present};

pub fn entries(map: &Value) -> impl Iterator<Item = (&str, &str)> {
    map.fields().iter().filter_map(|(key, value)| Some((&**key, value.as_str()?)))
}

fn json_entries(map: &Json) -> impl Iterator<Item = (&str, &str)> {
    map.as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.as_str(), value.as_str().unwrap_or_default()))
}

fn text_map<'a>(entries: impl Iterator<Item = (&'a str, impl Into<Value>)>) -> Value {
    Value::map(Type::String, entries.map(|(key, value)| (key, value.into())))
}

fn json_text(json: &Json) -> Value {
    json.as_str().unwrap_or_default().into()
}

/// Whether a secret's data comes from write-only arguments, and so must stay out of state.
pub fn is_write_only(secret: &Value) -> bool {
    number(secret, "data_wo_revision") > 0 || number(secret, "binary_data_wo_revision") > 0
}

/// Keys that Kubernetes itself puts on objects.
fn is_internal(key: &str) -> bool {
    let host = key.split('/').next().unwrap_or_default();
    (host.ends_with("kubernetes.io") && !matches!(host, "app.kubernetes.io" | "service.beta.kubernetes.io"))
        || key.contains("deprecated.daemonset.template.generation")
}

impl Core {
    /// The object that the attributes ask for. `config` has the write-only ones.
    pub(super) fn wanted(self, planned: &Value, config: &Value) -> Object {
        let metadata = nested(planned, "metadata");
        let map = |map: &Value| {
            entries(map).map(|(key, value)| (key.to_owned(), Json::from(value))).collect::<Map<_, _>>()
        };
        let names = |name| planned.attr(name).items().iter().map(|it| text(it, "name")).collect::<Vec<_>>();
        let references = |names: Vec<&str>| {
            names.iter().filter(|it| !it.is_empty()).map(|name| json!({"name": name})).collect::<Json>()
        };
        let mut body = match self {
            Self::Namespace => json!({}),
            Self::ServiceAccount => json!({
                "automountServiceAccountToken": flag(planned, "automount_service_account_token"),
                "imagePullSecrets": references(names("image_pull_secret")),
                "secrets": references([names("secret"), vec![text(planned, "default_secret_name")]].concat()),
            }),
            Self::ConfigMap => json!({
                "data": map(planned.attr("data")),
                "binaryData": map(planned.attr("binary_data")),
                "immutable": flag(planned, "immutable"),
            }),
            Self::Secret => {
                let source = |plain: &str| match number(planned, &format!("{plain}_wo_revision")) > 0 {
                    true => config.attr(&format!("{plain}_wo")),
                    false => planned.attr(plain),
                };
                let mut data = map(source("binary_data"));
                data.extend(
                    entries(source("data"))
                        .map(|(key, value)| (key.to_owned(), BASE64_STANDARD.encode(value).into())),
                );
                json!({"type": text(planned, "type"), "data": data, "immutable": flag(planned, "immutable").then_some(true)})
            }
        };
        let address = self.address(text(metadata, "namespace"), text(metadata, "name"));
        (body["apiVersion"], body["kind"]) = ("v1".into(), self.names().1.into());
        body["metadata"] = json!({
            "name": address.name,
            "generateName": text(metadata, "generate_name"),
            "labels": map(metadata.attr("labels")),
            "annotations": map(metadata.attr("annotations")),
        });
        Object { body, ..address }
    }

    /// `known` with what the object has. A resource, which gives `session`, leaves out keys that it was
    /// never told of and that are Kubernetes's own or ignored.
    pub(super) fn seen(self, known: &Value, live: &Object, session: Option<&Session>) -> Value {
        let (body, old) = (&live.body, nested(known, "metadata"));
        let keys = |name: &str, ignored: Option<&Vec<Regexp>>| {
            let is_shown = |key: &str| {
                ignored.is_none_or(|it| {
                    old.attr(name).get(key).is_some()
                        || !(is_internal(key) || it.iter().any(|pattern| pattern.is_match(key)))
                })
            };
            text_map(json_entries(&body["metadata"][name]).filter(|(key, _)| is_shown(key)))
        };
        let metadata = [
            ("annotations", keys("annotations", session.map(|it| &it.ignored_annotations))),
            ("labels", keys("labels", session.map(|it| &it.ignored_labels))),
            ("generate_name", json_text(&body["metadata"]["generateName"])),
            ("generation", body["metadata"]["generation"].as_i64().unwrap_or(0).into()),
            ("name", live.name.as_str().into()),
            ("namespace", live.namespace.as_deref().unwrap_or_default().into()),
            ("resource_version", json_text(&body["metadata"]["resourceVersion"])),
            ("uid", json_text(&body["metadata"]["uid"])),
        ];
        let in_schema =
            |name: &str| known.attr("metadata").ty().element().is_some_and(|it| it.attribute(name).is_some());
        let value =
            with_metadata(known, Value::object(metadata.into_iter().filter(|(name, _)| in_schema(name))));
        with_present(&value, self.contents(known, body).into_iter().chain([("id", id(live))]))
    }

    fn contents(self, known: &Value, body: &Json) -> Vec<(&'static str, Value)> {
        let immutable = ("immutable", (body["immutable"] == true).into());
        match self {
            Self::Namespace => {
                let finalizers = body["spec"]["finalizers"]
                    .as_array()
                    .map(|all| Value::list(Type::String, all.iter().map(json_text)));
                let ty = Type::object([("finalizers", Type::list(Type::String))]);
                vec![("spec", Value::list(ty, finalizers.map(|it| Value::object([("finalizers", it)]))))]
            }
            Self::ServiceAccount => {
                let default = text(known, "default_secret_name");
                let references = |name: &str, field: &str| {
                    let all = body[field].as_array().into_iter().flatten().filter(|it| it["name"] != default);
                    let (ty, all) = (
                        Type::object([("name", Type::String)]),
                        all.map(|it| Value::object([("name", json_text(&it["name"]))])),
                    );
                    if matches!(known.attr(name).ty(), Type::Set(_)) {
                        Value::set(ty, all)
                    } else {
                        Value::list(ty, all)
                    }
                };
                vec![
                    (
                        "automount_service_account_token",
                        (body["automountServiceAccountToken"] == true).into(),
                    ),
                    ("image_pull_secret", references("image_pull_secret", "imagePullSecrets")),
                    ("secret", references("secret", "secrets")),
                    ("default_secret_name", default.into()),
                ]
            }
            Self::ConfigMap => vec![
                ("data", text_map(json_entries(&body["data"]))),
                ("binary_data", text_map(json_entries(&body["binaryData"]))),
                immutable,
            ],
            Self::Secret if is_write_only(known) => {
                let data = Some(known.attr("data")).filter(|it| it.is_known()).cloned();
                vec![
                    ("type", json_text(&body["type"])),
                    ("data", data.unwrap_or(Value::null(Type::map(Type::String)))),
                    immutable,
                ]
            }
            Self::Secret => {
                let binary = known.attr("binary_data");
                let decoded = |encoded| {
                    String::from_utf8_lossy(&BASE64_STANDARD.decode(encoded).unwrap_or_default()).into_owned()
                };
                let plain = json_entries(&body["data"]).filter(|(key, _)| binary.get(key).is_none());
                let encoded = text_map(
                    binary.fields().iter().map(|(key, _)| (&**key, json_text(&body["data"][&**key]))),
                );
                vec![
                    ("type", json_text(&body["type"])),
                    ("data", text_map(plain.map(|(key, encoded)| (key, decoded(encoded))))),
                    ("binary_data", if binary.is_null() { binary.clone() } else { encoded }),
                    immutable,
                ]
            }
        }
    }
}
