//! Finding charts. Each is loaded once, however many releases use it.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::OnceCell;
use windlass_helm::Chart;
use windlass_helm::release::Fingerprint;
use windlass_helm::repository::{Reference, Repositories};
use windlass_provider::Problem;
use windlass_value::Path;

pub struct Located {
    pub chart: Arc<Chart>,
    pub fingerprint: Fingerprint,
}

pub struct Charts {
    repositories: Repositories,
    located: Mutex<HashMap<Reference, Arc<OnceCell<Arc<Located>>>>>,
}

/// No version means the newest at creation, and the stored one afterwards.
pub fn or_version(mut reference: Reference, stored: Option<&str>) -> Reference {
    if reference.version.is_empty() {
        reference.version = stored.unwrap_or_default().to_owned();
    }
    reference
}

pub fn is_same_version(one: &str, other: &str) -> bool {
    one.trim_start_matches('v') == other.trim_start_matches('v')
}

impl Located {
    pub fn check_pin(&self, pinned: Option<&str>) -> Result<(), Problem> {
        if pinned.is_none_or(|pinned| self.fingerprint.can_be(pinned)) {
            return Ok(());
        }
        let detail =
            format!("The content of the chart {} is not what was planned. Plan again.", self.chart.name());
        Err(Problem::new("The chart has changed since the plan", detail).at(Path::attr("chart")))
    }
}

impl Charts {
    pub fn new(repositories: Repositories) -> Self {
        Self { repositories, located: Mutex::default() }
    }

    pub async fn locate(&self, reference: &Reference) -> Result<Arc<Located>, Problem> {
        let cell = self.located.lock().entry(reference.clone()).or_default().clone();
        cell.get_or_try_init(|| self.load(reference))
            .await
            .cloned()
            .map_err(|problem| problem.at(Path::attr("chart")))
    }

    async fn load(&self, reference: &Reference) -> Result<Arc<Located>, Problem> {
        let unavailable = |error: &dyn std::fmt::Display| Problem::new("Could not load the chart", error);
        let chart = self.repositories.locate(reference).await.map_err(|error| unavailable(&error))?;
        chart.check_installable().map_err(|error| unavailable(&error))?;
        let chart = Arc::new(chart);
        let digesting =
            windlass_system::blocking(|| Located { fingerprint: Fingerprint::of(chart.clone()), chart });
        Ok(Arc::new(digesting.await))
    }
}
