//! From the text of a manifest to objects, and the marks that say whose they are.

use futures::future::join_all;
use serde_json::Value;
use windlass_cluster::{Error as ClusterError, Object};

use super::{Context, Error, compute};

impl Context {
    /// The objects of a manifest that is about to be applied.
    pub(super) async fn objects_of(&self, manifest: &str) -> Result<Vec<Object>, Error> {
        let documents = documents(manifest).await?.into_iter();
        let objects =
            join_all(documents.map(|document| self.cluster.resolve(document, &self.namespace))).await;
        Ok(objects.into_iter().collect::<Result<_, _>>()?)
    }

    /// Like [`Self::objects_of`], marked as this release's.
    pub(super) async fn owned_objects_of(&self, manifest: &str) -> Result<Vec<Object>, Error> {
        let mut objects = self.objects_of(manifest).await?;
        for object in &mut objects {
            for (section, key, value) in self.ownership_marks() {
                match &mut object.body["metadata"][section] {
                    marks @ (Value::Null | Value::Object(_)) => marks[key] = value.into(),
                    _ => {
                        let problem = format!("metadata.{section} of {object} is not a map");
                        return Err(ClusterError::InvalidObject(problem).into());
                    }
                }
            }
        }
        Ok(objects)
    }

    /// The objects of a manifest that was applied earlier. Since then the cluster may have dropped the version
    /// of a kind, or a whole CRD and its objects with it.
    pub(super) async fn stored_objects_of(&self, manifest: &str) -> Result<Vec<Object>, Error> {
        let resolve = |document: Value| async move {
            let [api_version, name] =
                ["apiVersion", "kind"].map(|field| document[field].as_str().unwrap_or_default());
            let kind = match self.cluster.kind(api_version, name).await {
                // The kinds of `extensions` moved to other groups, so their absence there proves nothing.
                Err(ClusterError::UnknownKind { .. }) if !api_version.starts_with("extensions/") => {
                    self.cluster.kind_in_any_version(api_version, name).await?
                }
                other => Some(other?),
            };
            kind.map(|kind| Object::new(kind, &self.namespace, document)).transpose()
        };
        let objects = join_all(documents(manifest).await?.into_iter().map(resolve)).await;
        Ok(objects.into_iter().filter_map(Result::transpose).collect::<Result<_, _>>()?)
    }

    pub(super) fn check_owned(&self, live: &Object) -> Result<(), Error> {
        let wrong = self
            .ownership_marks()
            .into_iter()
            .filter(|(section, key, value)| live.body["metadata"][section][key] != *value);
        let remedies: Vec<_> = wrong
            .map(|(section, key, value)| format!("the {} {key}={value}", section.trim_end_matches('s')))
            .collect();
        if remedies.is_empty() {
            return Ok(());
        }
        Err(Error::NotOwned { object: live.to_string(), remedy: remedies.join(" and ") })
    }

    fn ownership_marks(&self) -> [(&'static str, &'static str, &str); 3] {
        [
            ("labels", "app.kubernetes.io/managed-by", "Helm"),
            ("annotations", "meta.helm.sh/release-name", &self.name),
            ("annotations", "meta.helm.sh/release-namespace", &self.namespace),
        ]
    }
}

/// The non-empty documents, with lists such as `kind: List` replaced by their items.
async fn documents(manifest: &str) -> Result<Vec<Value>, Error> {
    // Helm reads whole lines, so a block scalar at the very end has a final newline.
    let text = if manifest.ends_with('\n') { manifest.to_owned() } else { format!("{manifest}\n") };
    let mut pending =
        compute(move || windlass_yaml::json::documents(text).map_err(Error::BadManifest)).await?;
    pending.reverse();
    let mut documents = Vec::new();
    while let Some(mut document) = pending.pop() {
        let is_list = document["kind"].as_str().is_some_and(|kind| kind.ends_with("List"));
        match document.get_mut("items").filter(|_| is_list) {
            Some(Value::Array(items)) => pending.extend(items.drain(..).rev()),
            Some(Value::Null) => {}
            _ => documents.extend(Some(document).filter(|document| !document.is_null())),
        }
    }
    Ok(documents)
}
