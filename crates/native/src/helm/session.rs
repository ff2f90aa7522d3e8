//! What one provider configuration holds while it lives.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::OnceCell;
use windlass_cluster::{Cluster, Clusters};
use windlass_helm::Capabilities;
use windlass_helm::release::{Context, Driver, FIELD_MANAGER, Release, capabilities};
use windlass_provider::{Call, Problem};

use super::charts::Charts;
use super::settings::ProviderSettings;

/// A cluster that is made by the same apply often has an address before it answers.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Session {
    target: Option<(Cluster, Driver)>,
    pub charts: Charts,
    /// False while the settings for repositories and registries are unknown.
    pub reaches_repositories: bool,
    /// The `manifest` experiment.
    pub stores_manifest: bool,
    capabilities: OnceCell<Option<Capabilities>>,
    observed: Mutex<HashMap<(String, String), Observed>>,
}

/// What a refresh found, for the plan that follows it.
#[derive(Clone, Default)]
pub struct Observed {
    pub release: Option<Arc<Release>>,
    /// The texts that state marks as sensitive.
    pub secrets: Vec<String>,
}

impl Session {
    pub fn new(settings: ProviderSettings, clusters: &Clusters) -> Self {
        Self {
            target: settings
                .target
                .map(|(cluster, driver)| (clusters.get(cluster).writing_as(FIELD_MANAGER), driver)),
            charts: Charts::new(settings.repositories),
            reaches_repositories: settings.reaches_repositories,
            stores_manifest: settings.stores_manifest,
            capabilities: OnceCell::new(),
            observed: Mutex::default(),
        }
    }

    pub fn knows_cluster(&self) -> bool {
        self.target.is_some()
    }

    /// The cluster and what it serves, if it answers. A plan asks once.
    pub async fn answering_cluster(&self) -> Option<(Cluster, Capabilities)> {
        let (cluster, _) = self.target.as_ref()?;
        let ask = async || tokio::time::timeout(PATIENCE, capabilities(cluster)).await.ok()?.ok();
        Some((cluster.clone(), self.capabilities.get_or_init(ask).await.clone()?))
    }

    /// A context that reports nothing, and resumes the attempt that `call` says was interrupted.
    pub fn context(&self, call: &Call, (namespace, name): (&str, &str)) -> Result<Context, Problem> {
        let unknown = || Problem::new("Cluster not known", "The helm provider's settings are not known yet.");
        let (cluster, driver) = self.target.clone().ok_or_else(unknown)?;
        Ok(Context {
            cluster,
            driver,
            namespace: namespace.into(),
            name: name.into(),
            attempt: call.interrupted.clone().unwrap_or_else(|| uuid::Uuid::new_v4().to_string()),
            cancel: call.cancel.clone(),
            report: Arc::new(|_| {}),
        })
    }

    /// Reads the release's newest revision from the cluster.
    pub async fn observe(&self, call: &Call, address: (&str, &str)) -> Result<Option<Arc<Release>>, Problem> {
        let latest = self.context(call, address)?.latest().await;
        let release = latest.map_err(|error| unreadable(address.1, error))?.map(Arc::new);
        self.observed().entry(key(address)).or_default().release.clone_from(&release);
        Ok(release)
    }

    pub fn note_secrets(&self, address: (&str, &str), secrets: Vec<String>) {
        self.observed().entry(key(address)).or_default().secrets = secrets;
    }

    pub fn last_observed(&self, address: (&str, &str)) -> Observed {
        self.observed().get(&key(address)).cloned().unwrap_or_default()
    }

    fn observed(&self) -> MutexGuard<'_, HashMap<(String, String), Observed>> {
        self.observed.lock()
    }
}

pub fn unreadable(name: &str, error: windlass_helm::release::Error) -> Problem {
    Problem::new(format!("Could not read the Helm release {name:?}"), error)
}

fn key((namespace, name): (&str, &str)) -> (String, String) {
    (namespace.into(), name.into())
}
