//! The plain verbs.

use std::sync::Arc;

use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::object::{escape, items, text};
use crate::transport::{Call, JSON};
use crate::{Cluster, Error, Kind, Object};

const MAX_OVERWRITE_ATTEMPTS: u32 = 5;
const METADATA_ONLY: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deletion {
    Done,
    /// A finalizer or a grace period holds the object back.
    UnderWay,
}

/// Which objects of a kind to list or watch.
#[derive(Clone, Debug, Default)]
pub struct Selector {
    /// `None` selects in all namespaces.
    pub namespace: Option<String>,
    pub labels: String,
    pub fields: String,
}

impl Selector {
    /// The pods or replica sets that a workload's `spec.selector` picks, if it has one that picks less than all.
    pub fn of_workload(workload: &Object) -> Option<Self> {
        let selector = &workload.body["spec"]["selector"];
        let is_flat = matches!(workload.kind.name.as_str(), "ReplicationController" | "Service");
        let equalities = if is_flat { selector } else { &selector["matchLabels"] };
        let equalities = equalities.as_object().into_iter().flatten();
        let expressions = items(&selector["matchExpressions"]).iter().map(|expression| {
            let key = text(&expression["key"]);
            let values = items(&expression["values"]).iter().map(text).collect::<Vec<_>>().join(",");
            match text(&expression["operator"]) {
                "Exists" => key.to_owned(),
                "DoesNotExist" => format!("!{key}"),
                operator => format!("{key} {} ({values})", operator.to_lowercase()),
            }
        });
        let terms: Vec<_> =
            equalities.map(|(key, value)| format!("{key}={}", text(value))).chain(expressions).collect();
        let (namespace, labels) = (workload.namespace.clone(), terms.join(","));
        (!terms.is_empty()).then_some(Self { namespace, labels, fields: String::new() })
    }

    pub(crate) fn of_one(object: &Object) -> Self {
        let fields = format!("metadata.name={}", object.name);
        Self { namespace: object.namespace.clone(), labels: String::new(), fields }
    }

    pub(crate) fn path(&self, kind: &Kind) -> String {
        let collection = kind.collection_path(self.namespace.as_deref());
        format!("{collection}?labelSelector={}&fieldSelector={}", escape(&self.labels), escape(&self.fields))
    }
}

/// Both fields are required, so that no other JSON passes for an empty list.
#[derive(Deserialize)]
struct List {
    metadata: Value,
    #[serde(deserialize_with = "Option::deserialize")]
    items: Option<Vec<Value>>,
}

impl Cluster {
    /// `None` only if the API server itself says that there is no such object.
    pub async fn get(&self, object: &Object) -> Result<Option<Object>, Error> {
        let answer = self.send(object, &Call::get(format!("read {object}"), object.path()?)).await;
        self.unless_gone(object, answer).await
    }

    pub async fn list(&self, kind: &Arc<Kind>, selector: &Selector) -> Result<Vec<Object>, Error> {
        Ok(self.list_as(JSON, kind, selector).await?.0)
    }

    /// Like [`Self::list`], but the bodies may hold only `metadata`.
    pub async fn list_metadata(&self, kind: &Arc<Kind>, selector: &Selector) -> Result<Vec<Object>, Error> {
        Ok(self.list_as(METADATA_ONLY, kind, selector).await?.0)
    }

    pub async fn create(&self, object: &Object) -> Result<Object, Error> {
        let path = format!("{}?fieldManager={}", object.collection_path(), self.1);
        self.send(object, &Call::write(Method::POST, format!("create {object}"), path, &object.body)).await
    }

    /// Overwrites an object. With a `resourceVersion` in its body, only that version is overwritten.
    pub async fn replace(&self, object: &Object) -> Result<Object, Error> {
        let path = format!("{}?fieldManager={}", object.path()?, self.1);
        self.send(object, &Call::write(Method::PUT, format!("replace {object}"), path, &object.body)).await
    }

    /// Overwrites `live` with `wanted`, also if a controller has written to it since it was read.
    pub async fn overwrite(&self, wanted: &Object, mut live: Object) -> Result<Object, Error> {
        let (mut wanted, mut attempts) = (wanted.clone(), 1);
        loop {
            wanted.body["metadata"]["resourceVersion"] = live.body["metadata"]["resourceVersion"].clone();
            match self.replace(&wanted).await {
                Err(error) if error.is_conflict() && attempts < MAX_OVERWRITE_ATTEMPTS => {
                    live = self.get(&wanted).await?.ok_or(error)?;
                    attempts += 1;
                }
                result => return result,
            }
        }
    }

    /// Sends a JSON merge patch.
    pub async fn merge(&self, object: &Object, patch: &Value) -> Result<Object, Error> {
        self.send_patch(object, "", crate::patch::MERGE, patch, false).await
    }

    /// Merges `status` into an object's status.
    pub async fn set_status(&self, object: &Object, status: Value) -> Result<Object, Error> {
        self.send_patch(object, "/status", crate::patch::MERGE, &json!({ "status": status }), false).await
    }

    /// Starts the deletion, leaving dependants to the garbage collector. An absent object is no error.
    pub async fn delete(&self, object: &Object) -> Result<(), Error> {
        self.start_deletion(object).await.map(drop)
    }

    /// Like [`Self::delete`], and says whether there is anything left to wait for.
    pub async fn start_deletion(&self, object: &Object) -> Result<Deletion, Error> {
        let options = json!({"apiVersion": "v1", "kind": "DeleteOptions", "propagationPolicy": "Background"});
        let call = Call::write(Method::DELETE, format!("delete {object}"), object.path()?, &options);
        let answer = self.unless_gone(object, self.send(object, &call).await).await?;
        // The server answers with a status or with the object's last state, as its kind has it.
        let is_done = answer.is_none_or(|Object { body, .. }| match text(&body["kind"]) {
            "Status" => body["status"] == "Success" && body["code"] != 202,
            _ => body["metadata"]["deletionTimestamp"].is_null(),
        });
        Ok(if is_done { Deletion::Done } else { Deletion::UnderWay })
    }

    pub(crate) async fn send_patch(
        &self,
        object: &Object,
        subresource: &str,
        content_type: &'static str,
        patch: &Value,
        is_dry_run: bool,
    ) -> Result<Object, Error> {
        let dry_run = if is_dry_run { "&dryRun=All" } else { "" };
        let path = format!("{}{subresource}?fieldManager={}{dry_run}", object.path()?, self.1);
        let call =
            Call { content_type, ..Call::write(Method::PATCH, format!("patch {object}"), path, patch) };
        self.send(object, &call).await
    }

    /// Also gives the version from which a watch continues the list.
    pub(crate) async fn list_as(
        &self,
        accept: &'static str,
        kind: &Arc<Kind>,
        selector: &Selector,
    ) -> Result<(Vec<Object>, String), Error> {
        let call = Call { accept, ..Call::get(format!("list {}", kind.plural), selector.path(kind)) };
        let list: List = self.0.transport.json(&call).await?;
        let objects = list.items.into_iter().flatten().map(|body| seen(kind, body)).collect();
        Ok((objects, text(&list.metadata["resourceVersion"]).to_owned()))
    }

    pub(crate) async fn send(&self, object: &Object, call: &Call) -> Result<Object, Error> {
        let body: Value = self.0.transport.json(call).await?;
        if body["kind"].is_string() { Ok(object.with_body(body)) } else { Err(call.bad_answer()) }
    }

    async fn unless_gone<T>(&self, object: &Object, answer: Result<T, Error>) -> Result<Option<T>, Error> {
        match answer {
            Ok(found) => Ok(Some(found)),
            Err(error) if error.is_not_found() => Ok(None),
            // The objects of a deleted CRD get a bare 404, but so does anything behind a confused proxy.
            Err(error) if error.code() == Some(404) => {
                match self.kind_in_any_version(&object.kind.api_version, &object.kind.name).await? {
                    None => Ok(None),
                    Some(_) => Err(error),
                }
            }
            Err(error) => Err(error),
        }
    }
}

/// An object that the server sent.
pub(crate) fn seen(kind: &Arc<Kind>, body: Value) -> Object {
    let metadata = &body["metadata"];
    let address = Object::named(kind.clone(), text(&metadata["namespace"]), text(&metadata["name"]));
    Object { body, ..address }
}
