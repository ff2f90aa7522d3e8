//! What one configuration of the provider holds while it lives.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::OnceCell;
use windlass_cluster::{Cluster, Clusters, Object};
use windlass_go::regexp::Regexp;
use windlass_provider::{Problem, Problems};
use windlass_value::Value;

use super::settings::{patterns, validate};
use crate::connection::{Paths, cluster_settings};

/// A cluster that is made by the same apply often has an address before it answers.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Session {
    /// `None` while any setting is unknown.
    cluster: Option<Cluster>,
    pub ignored_annotations: Vec<Regexp>,
    pub ignored_labels: Vec<Regexp>,
    answers: OnceCell<bool>,
    sightings: Mutex<HashMap<String, Arc<Sighting>>>,
}

/// What a refresh found, for the plan that follows it.
pub struct Sighting {
    pub live: Object,
    /// The `object` attribute before the refresh.
    pub stored: Value,
}

impl Session {
    pub fn new(config: &Value, clusters: &Clusters) -> Result<Self, Problems> {
        validate(config)?;
        Ok(Self {
            cluster: config
                .is_wholly_known()
                .then(|| clusters.get(cluster_settings(Paths::FirstGiven, config))),
            ignored_annotations: patterns(config, "ignore_annotations")?,
            ignored_labels: patterns(config, "ignore_labels")?,
            answers: OnceCell::new(),
            sightings: Mutex::default(),
        })
    }

    pub fn knows_cluster(&self) -> bool {
        self.cluster.is_some()
    }

    pub fn cluster(&self) -> Result<&Cluster, Problem> {
        let detail = "The kubernetes provider's settings are not known yet. Apply what they depend on first.";
        self.cluster.as_ref().ok_or_else(|| Problem::new("Cluster not known", detail))
    }

    /// For work that can do without the cluster. It is asked once.
    pub async fn answering_cluster(&self) -> Option<&Cluster> {
        let cluster = self.cluster.as_ref()?;
        let ask = async || {
            tokio::time::timeout(PATIENCE, cluster.version()).await.is_ok_and(|answer| answer.is_ok())
        };
        self.answers.get_or_init(ask).await.then_some(cluster)
    }

    pub fn note(&self, address: String, sighting: Sighting) {
        self.sightings().insert(address, Arc::new(sighting));
    }

    pub fn sighting(&self, address: &str) -> Option<Arc<Sighting>> {
        self.sightings().get(address).cloned()
    }

    fn sightings(&self) -> MutexGuard<'_, HashMap<String, Arc<Sighting>>> {
        self.sightings.lock()
    }
}
