//! From the text of a manifest to objects, and the marks that say whose they are.

use futures::future::join_all;
use serde_json::Value;
use windlass_cluster::{Error as ClusterError, Object};
use windlass_system::blocking;

use super::{Context, Error, Options};

pub(super) const RELEASE_NAME: &str = "meta.helm.sh/release-name";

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
        objects.iter_mut().try_for_each(|object| self.mark_as_owned(object))?;
        Ok(objects)
    }

    pub(super) fn mark_as_owned(&self, object: &mut Object) -> Result<(), Error> {
        for (section, key, value) in self.ownership_marks() {
            match &mut object.body["metadata"][section] {
                marks @ (Value::Null | Value::Object(_)) => marks[key] = value.into(),
                _ => {
                    let problem = format!("metadata.{section} of {object} is not a map");
                    return Err(ClusterError::InvalidObject(problem).into());
                }
            }
        }
        Ok(())
    }

    /// Whatever a chart sets in their place is overwritten.
    pub(super) fn without_ownership_marks(&self, object: &Object) -> Object {
        let mut object = object.clone();
        for (section, key, _) in self.ownership_marks() {
            if let Some(Value::Object(marks)) = object.body["metadata"].get_mut(section) {
                marks.remove(key);
            }
        }
        object
    }

    /// Fails as an install would before it changes anything: on a kind that is not served, and unless it
    /// `adopts`, on an object that is somebody else's.
    pub async fn validate(&self, manifest: &str, adopts: bool) -> Result<(), Error> {
        self.transition("", "", manifest, &Options { take_ownership: adopts, ..Options::default() })
            .await
            .map(drop)
    }

    /// The objects of a manifest that was applied earlier. Since then the cluster may have dropped the version
    /// of a kind, or a whole CRD and its objects with it.
    pub(super) async fn stored_objects_of(&self, manifest: &str) -> Result<Vec<Object>, Error> {
        let resolve = |document: Value| async move {
            let [api_version, name] =
                ["apiVersion", "kind"].map(|field| document[field].as_str().unwrap_or_default());
            let kind = self.cluster.kind_of_stored(api_version, name).await?;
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

    pub(super) fn is_anothers(&self, live: &Object) -> bool {
        let [_, names @ ..] = self.ownership_marks();
        names.iter().any(|(_, key, own)| live.annotation(key).is_some_and(|owner| owner != *own))
    }

    fn ownership_marks(&self) -> [(&'static str, &'static str, &str); 3] {
        [
            ("labels", "app.kubernetes.io/managed-by", "Helm"),
            ("annotations", RELEASE_NAME, &self.name),
            ("annotations", "meta.helm.sh/release-namespace", &self.namespace),
        ]
    }
}

/// The non-empty documents, with lists such as `kind: List` replaced by their items.
pub(super) async fn documents(manifest: &str) -> Result<Vec<Value>, Error> {
    if manifest.is_empty() {
        return Ok(Vec::new());
    }
    // Helm reads whole lines, so a block scalar at the very end has a final newline.
    let text = if manifest.ends_with('\n') { manifest.to_owned() } else { format!("{manifest}\n") };
    let read = blocking(move || windlass_yaml::json::documents(text).map_err(Error::BadManifest)).await?;
    Ok(read.into_iter().flat_map(flatten).map(|(_, document)| document).collect())
}

/// The objects in a document, each with the JSON pointer to it.
pub(super) fn flatten(document: Value) -> Vec<(String, Value)> {
    let (mut pending, mut objects) = (vec![(String::new(), document)], Vec::new());
    while let Some((pointer, mut document)) = pending.pop() {
        let is_list = document["kind"].as_str().is_some_and(|kind| kind.ends_with("List"));
        match document.get_mut("items").filter(|_| is_list) {
            Some(Value::Array(items)) => {
                pending.extend(
                    items
                        .drain(..)
                        .enumerate()
                        .rev()
                        .map(|(at, item)| (format!("{pointer}/items/{at}"), item)),
                );
            }
            Some(Value::Null) => {}
            _ => objects.extend(Some((pointer, document)).filter(|(_, document)| !document.is_null())),
        }
    }
    objects
}
