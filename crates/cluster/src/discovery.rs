//! What a cluster serves. Groups are asked one at a time and on need, so a broken one fails only its users.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::OnceCell;

use crate::object::{api_path, check_typed, group_of, text};
use crate::transport::Call;
use crate::{Cluster, Error, Kind, Object};

/// Servers that know neither aggregated form answer with the plain list of groups.
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
                          application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,\
                          application/json";

type Kinds = Vec<Arc<Kind>>;

#[derive(Default)]
pub(crate) struct Cache {
    kinds: Mutex<HashMap<String, Arc<tokio::sync::Mutex<Kinds>>>>,
    version: OnceCell<ServerVersion>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ServerVersion {
    pub git_version: String,
    pub major: String,
    pub minor: String,
}

#[derive(Deserialize)]
struct ResourceList {
    resources: Vec<Resource>,
}

#[derive(Deserialize)]
struct Resource {
    name: String,
    kind: String,
    namespaced: bool,
}

#[derive(Deserialize)]
struct GroupList {
    groups: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    versions: Vec<GroupVersion>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct GroupVersion {
    group_version: String,
}

#[derive(Deserialize)]
struct AggregatedList {
    items: Option<Vec<AggregatedGroup>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AggregatedGroup {
    metadata: Named,
    versions: Vec<AggregatedVersion>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Named {
    name: String,
    kind: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AggregatedVersion {
    version: String,
    freshness: String,
    resources: Vec<AggregatedResource>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct AggregatedResource {
    resource: String,
    scope: String,
    response_kind: Option<Named>,
    subresources: Vec<AggregatedResource>,
}

impl Cache {
    fn kinds_of(&self, api_version: &str) -> Arc<tokio::sync::Mutex<Kinds>> {
        self.kinds.lock().entry(api_version.to_owned()).or_default().clone()
    }

    /// Saves asking the group for what the list of all APIs has told already.
    fn learn(&self, api_version: &str, resources: &[AggregatedResource]) {
        let kind = |resource: &AggregatedResource| {
            Some(Arc::new(Kind {
                api_version: api_version.to_owned(),
                name: resource.response_kind.as_ref()?.kind.clone(),
                plural: resource.resource.clone(),
                namespaced: resource.scope == "Namespaced",
            }))
        };
        // Whoever holds the lock is asking the group itself.
        if let Ok(mut kinds) = self.kinds_of(api_version).try_lock() {
            *kinds = resources.iter().filter_map(kind).filter(|kind| !kind.name.is_empty()).collect();
        }
    }
}

impl Cluster {
    /// Succeeds once the API server has finished starting.
    pub async fn check_health(&self) -> Result<(), Error> {
        self.0
            .transport
            .bytes(&Call::get("check the cluster's health".into(), "/readyz".into()))
            .await
            .map(drop)
    }

    pub async fn version(&self) -> Result<&ServerVersion, Error> {
        let call = Call::get("read the cluster's version".into(), "/version".into());
        self.0.discovery.version.get_or_try_init(|| self.0.transport.json(&call)).await
    }

    /// A kind that is not known yet is asked for again: its CRD may have arrived since.
    pub async fn kind(&self, api_version: &str, name: &str) -> Result<Arc<Kind>, Error> {
        let entry = self.0.discovery.kinds_of(api_version);
        let mut kinds = entry.lock().await;
        if !kinds.iter().any(|kind| kind.name == name) {
            let kind = |resource: Resource| Kind {
                api_version: api_version.to_owned(),
                name: resource.kind,
                plural: resource.name,
                namespaced: resource.namespaced,
            };
            let resources = self.resources(api_version).await?.into_iter();
            *kinds =
                resources.filter(|resource| !resource.name.contains('/')).map(kind).map(Arc::new).collect();
        }
        let found = kinds.iter().find(|kind| kind.name == name).cloned();
        found.ok_or_else(|| Error::UnknownKind { api_version: api_version.into(), kind: name.into() })
    }

    /// The kind of an object that was made earlier. Since then the cluster may have dropped its version, or with
    /// `None` its CRD and so the object too.
    pub async fn kind_of_stored(&self, api_version: &str, name: &str) -> Result<Option<Arc<Kind>>, Error> {
        match self.kind(api_version, name).await {
            // The kinds of `extensions` moved to other groups, so their absence there proves nothing.
            Err(Error::UnknownKind { .. }) if group_of(api_version) != "extensions" => {
                self.kind_in_any_version(api_version, name).await
            }
            other => other.map(Some),
        }
    }

    /// The kind in whichever version its group serves now, past the cache. `None` proves that no such object
    /// exists in the group.
    pub async fn kind_in_any_version(
        &self,
        api_version: &str,
        name: &str,
    ) -> Result<Option<Arc<Kind>>, Error> {
        for served in self.group_versions().await? {
            if group_of(&served) == group_of(api_version) {
                self.0.discovery.kinds.lock().remove(&served);
                match self.kind(&served, name).await {
                    Err(Error::UnknownKind { .. }) => {}
                    other => return other.map(Some),
                }
            }
        }
        Ok(None)
    }

    /// Finds out where a manifest belongs.
    pub async fn resolve(&self, manifest: Value, default_namespace: &str) -> Result<Object, Error> {
        let (api_version, kind) = (text(&manifest["apiVersion"]), text(&manifest["kind"]));
        check_typed(&manifest)?;
        Object::new(self.kind(api_version, kind).await?, default_namespace, manifest)
    }

    /// Every `group/version` and `group/version/Kind` that is served at this moment.
    pub async fn api_versions(&self) -> Result<BTreeSet<String>, Error> {
        let aggregated = |path: &str| {
            let call =
                Call { accept: AGGREGATED, ..Call::get("list the cluster's APIs".into(), path.into()) };
            async move { self.0.transport.json::<AggregatedList>(&call).await }
        };
        let (core, others) = tokio::try_join!(aggregated("/api"), aggregated("/apis"))?;
        let Some((core, others)) = core.items.zip(others.items) else {
            return self.api_versions_group_by_group().await;
        };
        let mut served = BTreeSet::new();
        for group in core.iter().chain(&others) {
            for version in group.versions.iter().filter(|version| version.freshness != "Stale") {
                let api_version = match group.metadata.name.as_str() {
                    "" => version.version.clone(),
                    name => format!("{name}/{}", version.version),
                };
                self.0.discovery.learn(&api_version, &version.resources);
                let resources = version.resources.iter().flat_map(|r| r.subresources.iter().chain([r]));
                let kinds = resources.filter_map(|resource| resource.response_kind.as_ref());
                served.extend(kinds.map(|kind| format!("{api_version}/{}", kind.kind)));
                served.insert(api_version);
            }
        }
        Ok(served)
    }

    /// Waits until [`Self::api_versions`] has all of `wanted`. Discovery cannot be watched, so this polls.
    pub async fn wait_until_served(&self, wanted: &[String], timeout: Duration) -> Result<(), Error> {
        let (start, mut pause) = (tokio::time::Instant::now(), Duration::from_millis(10));
        loop {
            let served = self.api_versions().await?;
            let Some(missing) = wanted.iter().find(|name| !served.contains(*name)) else { return Ok(()) };
            if start.elapsed() >= timeout {
                return Err(Error::TimedOut { timeout, details: format!("\n  {missing} to be served") });
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(Duration::from_secs(1));
        }
    }

    async fn api_versions_group_by_group(&self) -> Result<BTreeSet<String>, Error> {
        let versions = self.group_versions().await?;
        let lists = join_all(versions.iter().map(|version| self.resources(version))).await;
        let mut served = BTreeSet::new();
        for (version, list) in versions.into_iter().zip(lists) {
            match list {
                Ok(list) => served.extend(list.iter().map(|resource| format!("{version}/{}", resource.kind))),
                // An aggregated API whose backend is down.
                Err(error) if error.code() == Some(503) => {}
                Err(error) => return Err(error),
            }
            served.insert(version);
        }
        Ok(served)
    }

    async fn group_versions(&self) -> Result<Vec<String>, Error> {
        let call = Call::get("list the cluster's APIs".into(), "/apis".into());
        let groups = self.0.transport.json::<GroupList>(&call).await?.groups;
        let versions =
            groups.into_iter().flat_map(|group| group.versions).map(|version| version.group_version);
        Ok(versions.chain(["v1".to_owned()]).collect())
    }

    async fn resources(&self, api_version: &str) -> Result<Vec<Resource>, Error> {
        let call = Call::get(format!("list the kinds of {api_version}"), api_path(api_version));
        match self.0.transport.json::<ResourceList>(&call).await {
            Ok(list) => Ok(list.resources),
            // Any web server can say 404; believe it only from one that also lists API groups.
            Err(error) if error.code() == Some(404) => self.group_versions().await.map(|_| Vec::new()),
            Err(error) => Err(error),
        }
    }
}
