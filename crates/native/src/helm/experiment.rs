//! The attributes `manifest` and `resources`, which the provider's `manifest` experiment fills.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value as Json};
use shake::Shake256;
use shake::digest::ExtendableOutput;
use windlass_helm::manifest;
use windlass_helm::release::{Context, Error, Release};
use windlass_value::{Type, Value};

use super::cloak::written_as_go;
use crate::fields::{text, with_present};

/// `object` with both attributes as `release` has them.
pub async fn with_manifest(object: &Value, context: &Context, release: &Release) -> Result<Value, Error> {
    let mut documents = Map::new();
    for document in manifest::parse_stored(&release.manifest).into_iter().flatten() {
        let body = document.to_json().unwrap_or_default();
        let namespace = body["metadata"]["namespace"].as_str().map(|it| format!("{it}/")).unwrap_or_default();
        let kind = group_kind(&document.api_version, &document.kind);
        documents.insert(
            format!("{namespace}{kind}/{}/{}", document.api_version, document.name),
            without_secrets(body),
        );
    }
    let secrets = object.attr("set_sensitive").items().iter().map(|entry| text(entry, "value"));
    let hide = |text: String| {
        let secrets = secrets.clone().filter(|secret| !secret.is_empty());
        secrets.fold(text, |text, secret| text.replace(secret, &stand_in(secret.as_bytes())))
    };
    let mut resources = Vec::new();
    if object.get("resources").is_some() {
        for live in context.live_objects(release).await? {
            let version = live.kind.api_version.rsplit('/').next().unwrap_or_default();
            let (kind, namespace) =
                (group_kind(&live.kind.api_version, &live.kind.name), live.namespace.unwrap_or_default());
            let body = written_as_go(&without_secrets(without_bookkeeping(live.body)));
            resources.push((format!("{kind}/{version}/{namespace}/{}", live.name), hide(body).into()));
        }
    }
    let manifest = hide(written_as_go(&documents.into()));
    Ok(with_present(
        object,
        [("manifest", manifest.into()), ("resources", Value::map(Type::String, resources))],
    ))
}

fn group_kind(api_version: &str, kind: &str) -> String {
    api_version.split_once('/').map_or(kind.into(), |(group, _)| format!("{kind}.{group}")).to_lowercase()
}

fn without_secrets(mut body: Json) -> Json {
    if body["kind"] == "Secret" {
        for (field, is_encoded) in [("data", true), ("stringData", false)] {
            for value in
                body.get_mut(field).and_then(Json::as_object_mut).into_iter().flat_map(Map::values_mut)
            {
                let given = value.as_str().unwrap_or_default();
                *value = match is_encoded {
                    true => BASE64_STANDARD
                        .encode(stand_in(&BASE64_STANDARD.decode(given).unwrap_or_default()))
                        .into(),
                    false => stand_in(given.as_bytes()).into(),
                };
            }
        }
    }
    body
}

fn without_bookkeeping(mut body: Json) -> Json {
    let is_service = body["kind"] == "Service";
    let mut remove = |pointer: &str, is_removed: &dyn Fn(&str) -> bool| {
        body.pointer_mut(pointer)
            .and_then(Json::as_object_mut)
            .into_iter()
            .for_each(|map| map.retain(|key, _| !is_removed(key)));
    };
    let is_internal = |key: &str| {
        let host = key.split('/').next().unwrap_or_default();
        let is_users = matches!(host, "app.kubernetes.io" | "service.beta.kubernetes.io");
        !is_users
            && ["kubernetes.io", "k8s.io", "meta.helm.sh", "template.generation"]
                .iter()
                .any(|end| host.ends_with(end))
    };
    remove("", &|key| key == "status");
    remove("/metadata", &|key| {
        matches!(key, "creationTimestamp" | "managedFields" | "resourceVersion" | "uid")
    });
    remove("/metadata/annotations", &is_internal);
    remove("/spec", &|key| is_service && key.starts_with("clusterIP"));
    if let Some(metadata) = body.get_mut("metadata").and_then(Json::as_object_mut) {
        metadata.retain(|_, field| field.as_object().is_none_or(|map| !map.is_empty()));
    }
    body
}

/// Hides a secret and still shows when it changes, in the real provider's form.
fn stand_in(secret: &[u8]) -> String {
    let mut hash = [0; 8];
    Shake256::digest_xof(secret, &mut hash);
    format!("(sensitive value {:016x})", u64::from_be_bytes(hash))
}
