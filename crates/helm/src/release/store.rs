//! Records on the cluster, one Secret or ConfigMap for each revision.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures::future::join_all;
use serde_json::json;
use windlass_cluster::{Kind, Object, Selector};
use windlass_system::blocking;

use super::lease::ATTEMPT;
use super::{Context, Error, Release, Status, check_name};

/// The labels that the store sets. All others are the user's, and pass from one revision to the next.
const OWN_LABELS: [&str; 6] = ["name", "owner", "status", "version", "createdAt", "modifiedAt"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Driver {
    #[default]
    Secret,
    ConfigMap,
}

/// What the labels say of a revision. Records can be a megabyte each, so only those needed are read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Entry {
    pub revision: u64,
    pub status: Status,
    /// `None` if Helm wrote it last.
    pub attempt: Option<String>,
    /// Changes with every write.
    pub stamp: String,
}

impl Context {
    /// The newest revision, whatever its status. `None` only if the cluster says that there is none.
    pub async fn latest(&self) -> Result<Option<Release>, Error> {
        match self.history().await?.last() {
            Some(entry) => self.load(entry.revision).await.map(Some),
            None => Ok(None),
        }
    }

    /// The newest revision that is deployed.
    pub async fn deployed(&self) -> Result<Option<Release>, Error> {
        match self.history().await?.iter().rfind(|entry| entry.status == Status::Deployed) {
            Some(entry) => self.load(entry.revision).await.map(Some),
            None => Ok(None),
        }
    }

    /// Oldest first.
    pub(super) async fn history(&self) -> Result<Vec<Entry>, Error> {
        check_name(&self.name)?;
        let (namespace, labels) = (Some(self.namespace.clone()), format!("owner=helm,name={}", self.name));
        let selector = Selector { namespace, labels, fields: String::new() };
        let entry = |object: &Object| {
            let revision = object.label("version")?.parse().ok()?;
            let status = serde_json::from_value(object.label("status").into()).unwrap_or_default();
            let stamp = object.body["metadata"]["resourceVersion"].to_string();
            Some(Entry { revision, status, attempt: object.annotation(ATTEMPT).map(Into::into), stamp })
        };
        let unlabelled = |object: &Object| bad_record(object, "its label `version` is not a number".into());
        let objects = self.cluster.list_metadata(&self.record_kind(), &selector).await?;
        let mut history =
            Error::gather(objects.iter().map(|object| entry(object).ok_or_else(|| unlabelled(object))))?;
        history.sort_by_key(|entry| entry.revision);
        Ok(history)
    }

    pub(super) async fn load(&self, revision: u64) -> Result<Release, Error> {
        let missing = || Error::NoSuchRevision { name: self.name.clone(), revision };
        let object = self.cluster.get(&self.record_address(revision)).await?.ok_or_else(missing)?;
        let driver = self.driver;
        blocking(move || {
            let stored = object.body["data"]["release"].as_str().unwrap_or_default();
            let release = match driver {
                Driver::Secret => Release::decode(&BASE64_STANDARD.decode(stored).unwrap_or_default()),
                Driver::ConfigMap => Release::decode(stored.as_bytes()),
            };
            let labels =
                serde_json::from_value(object.body["metadata"]["labels"].clone()).unwrap_or_default();
            Ok(Release { labels, ..release.map_err(|problem| bad_record(&object, problem))? })
        })
        .await
    }

    /// Stores a new revision. Only one of two who try the same number succeeds, which is Helm's lock.
    pub(super) async fn begin(
        &self,
        release: &mut Release,
        history: &[Entry],
        limit: usize,
    ) -> Result<(), Error> {
        if self.cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        if limit > 0 {
            let deployed = history.iter().rfind(|entry| entry.status == Status::Deployed).map(|e| e.revision);
            let removable = history.iter().filter(|entry| Some(entry.revision) != deployed);
            self.forget(removable.take((history.len() + 1).saturating_sub(limit))).await?;
        }
        release.labels.retain(|key, _| !OWN_LABELS.contains(&key.as_str()));
        match self.cluster.create(&self.record_object(release, "createdAt").await?).await {
            Err(error) if error.is_already_exists() => {
                Err(Error::Overtaken { name: self.name.clone(), revision: release.revision })
            }
            Err(error) if error.is_not_found() => Err(Error::NoNamespace(self.namespace.clone())),
            result => Ok(result.map(drop)?),
        }
    }

    pub(super) async fn save(&self, release: &Release) -> Result<(), Error> {
        Ok(self.cluster.replace(&self.record_object(release, "modifiedAt").await?).await.map(drop)?)
    }

    pub(super) async fn supersede(&self, mut release: Release) -> Result<(), Error> {
        release.info.status = Status::Superseded;
        self.save(&release).await
    }

    /// There is more than one if a run was killed just after it had deployed its revision.
    pub(super) async fn supersede_deployed(
        &self,
        history: &[Entry],
        mut known: Option<Release>,
    ) -> Result<(), Error> {
        for entry in history.iter().filter(|entry| entry.status == Status::Deployed) {
            match known.take_if(|release| release.revision == entry.revision) {
                Some(release) => self.supersede(release).await?,
                None => self.supersede(self.load(entry.revision).await?).await?,
            }
        }
        // Helm also supersedes a failed revision that the upgrade started from.
        match known {
            Some(release) => self.supersede(release).await,
            None => Ok(()),
        }
    }

    pub(super) async fn forget(&self, entries: impl Iterator<Item = &Entry>) -> Result<(), Error> {
        let addresses: Vec<_> = entries.map(|entry| self.record_address(entry.revision)).collect();
        let results = join_all(addresses.iter().map(|address| self.cluster.delete(address))).await;
        Error::gather(results.into_iter().map(|result| Ok(result?))).map(drop)
    }

    async fn record_object(&self, release: &Release, time_label: &str) -> Result<Object, Error> {
        let mut labels = release.labels.clone();
        labels.extend([
            ("name".into(), release.name.clone()),
            ("owner".into(), "helm".into()),
            ("status".into(), release.info.status.to_string()),
            ("version".into(), release.revision.to_string()),
            (time_label.into(), jiff::Timestamp::now().as_second().to_string()),
        ]);
        let (address, release, driver) =
            (self.record_address(release.revision), release.clone(), self.driver);
        let annotations = json!({ATTEMPT: self.attempt});
        blocking(move || {
            let encoded = release.encode().map_err(|error| bad_record(&address, error.to_string()))?;
            let metadata = json!({"name": address.name, "labels": labels, "annotations": annotations});
            let mut body = json!({"apiVersion": "v1", "kind": address.kind.name, "metadata": metadata});
            match driver {
                Driver::Secret => {
                    body["type"] = "helm.sh/release.v1".into();
                    body["data"] = json!({"release": BASE64_STANDARD.encode(encoded)});
                }
                Driver::ConfigMap => body["data"] = json!({"release": encoded}),
            }
            Ok(address.with_body(body))
        })
        .await
    }

    pub(super) fn record_address(&self, revision: u64) -> Object {
        Object::named(
            self.record_kind(),
            &self.namespace,
            &format!("sh.helm.release.v1.{}.v{revision}", self.name),
        )
    }

    fn record_kind(&self) -> Arc<Kind> {
        match self.driver {
            Driver::Secret => Kind::builtin("v1", "Secret", "secrets"),
            Driver::ConfigMap => Kind::builtin("v1", "ConfigMap", "configmaps"),
        }
    }
}

fn bad_record(object: &Object, problem: String) -> Error {
    Error::BadRecord { object: object.to_string(), problem }
}
