//! What one provider configuration holds while it lives.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use windlass_cluster::{Cluster, Clusters};
use windlass_helm::release::{Context, Driver, Release};
use windlass_provider::{Call, Problem};

use super::charts::{Charts, Repositories};

pub(super) struct ProviderSettings {
    /// `None` while any part of it is unknown.
    pub target: Option<(windlass_cluster::Settings, Driver)>,
    pub repositories: Repositories,
}

pub(super) struct Session {
    target: Option<(Cluster, Driver)>,
    pub charts: Charts,
    /// What each refresh found, for the plan that follows it.
    observed: Mutex<HashMap<(String, String), Arc<Release>>>,
}

impl Session {
    pub fn new(settings: ProviderSettings, clusters: &Clusters) -> Self {
        let target = settings.target.map(|(cluster, driver)| (clusters.get(cluster), driver));
        Self { target, charts: Charts::new(settings.repositories), observed: Mutex::default() }
    }

    pub fn knows_cluster(&self) -> bool {
        self.target.is_some()
    }

    pub fn cluster(&self) -> Option<&Cluster> {
        self.target.as_ref().map(|(cluster, _)| cluster)
    }

    /// A context that reports nothing.
    pub fn context(&self, call: &Call, namespace: &str, name: &str) -> Result<Context, Problem> {
        let unknown = || Problem::new("Cluster not known", "The helm provider's settings are not known yet.");
        let (cluster, driver) = self.target.clone().ok_or_else(unknown)?;
        let (namespace, name) = (namespace.to_owned(), name.to_owned());
        Ok(Context {
            cluster,
            driver,
            namespace,
            name,
            cancel: call.cancel.clone(),
            report: Arc::new(|_| {}),
        })
    }

    /// Reads the release's newest revision from the cluster.
    pub async fn observe(
        &self,
        call: &Call,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Arc<Release>>, Problem> {
        let context = self.context(call, namespace, name)?;
        let unreadable = |error| Problem::new(format!("Could not read the Helm release {name:?}"), error);
        let release = context.latest().await.map_err(unreadable)?.map(Arc::new);
        if let Some(release) = &release {
            let mut observed = self.observed.lock().unwrap_or_else(PoisonError::into_inner);
            observed.insert((context.namespace, context.name), release.clone());
        }
        Ok(release)
    }

    pub fn last_observed(&self, namespace: &str, name: &str) -> Option<Arc<Release>> {
        let observed = self.observed.lock().unwrap_or_else(PoisonError::into_inner);
        observed.get(&(namespace.to_owned(), name.to_owned())).cloned()
    }
}
