//! Finding charts. Each is loaded once, however many releases use it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::OnceCell;
use windlass_helm::Chart;
use windlass_helm::release::fingerprint;
use windlass_helm::repository::{self, Access, HelmPaths, Reference};
use windlass_provider::Problem;
use windlass_value::Path;

/// Where Helm's own list of named repositories is, if not in the usual place.
#[derive(Default)]
pub(super) struct Repositories {
    pub config_path: Option<String>,
    pub cache_path: Option<String>,
}

/// An empty text is one that is not set.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct ChartRef {
    pub chart: String,
    pub repository: String,
    pub version: String,
    pub devel: bool,
    pub username: String,
    pub password: String,
    pub pass_credentials: bool,
    pub ca_file: String,
    pub cert_file: String,
    pub key_file: String,
    pub update_dependencies: bool,
}

pub(super) struct Located {
    pub chart: Arc<Chart>,
    pub fingerprint: String,
}

pub(super) struct Charts {
    repositories: repository::Repositories,
    located: Mutex<HashMap<ChartRef, Arc<OnceCell<Arc<Located>>>>>,
}

impl ChartRef {
    /// No version means the newest at creation, and the stored one afterwards.
    pub fn or_version(mut self, stored: Option<&str>) -> Self {
        if self.version.is_empty() {
            self.version = stored.unwrap_or_default().to_owned();
        }
        self
    }

    pub fn asks_for(&self, version: Option<&str>) -> bool {
        version.is_some_and(|version| version.trim_start_matches('v') == self.version.trim_start_matches('v'))
    }

    /// A path that exists wins over any repository.
    pub fn is_local(&self) -> bool {
        self.to_reference().local_path().is_some()
    }

    fn to_reference(&self) -> Reference {
        let Self {
            chart,
            repository,
            version,
            devel,
            username,
            password,
            pass_credentials,
            ca_file,
            cert_file,
            key_file,
            ..
        } = self.clone();
        let access = Access {
            username,
            password,
            pass_credentials,
            ca_file,
            cert_file,
            key_file,
            ..Access::default()
        };
        Reference { chart, repository, version, devel, access }
    }
}

impl Located {
    /// An empty pin is that of a plan in which the chart was unknown.
    pub fn check_pin(&self, pinned: Option<&str>) -> Result<(), Problem> {
        if pinned.is_none_or(|pinned| pinned.is_empty() || pinned == self.fingerprint) {
            return Ok(());
        }
        let detail =
            format!("The content of the chart {} is not what was planned. Plan again.", self.chart.name());
        Err(Problem::new("The chart has changed since the plan", detail).at(Path::attr("chart")))
    }
}

impl Charts {
    pub fn new(repositories: Repositories) -> Self {
        let paths = HelmPaths {
            repository_config: repositories.config_path.map(Into::into),
            repository_cache: repositories.cache_path.map(Into::into),
            registry_config: None,
        };
        Self { repositories: repository::Repositories::new(paths), located: Mutex::default() }
    }

    pub async fn locate(&self, reference: &ChartRef) -> Result<Arc<Located>, Problem> {
        let cell = self
            .located
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(reference.clone())
            .or_default()
            .clone();
        cell.get_or_try_init(|| self.load(reference))
            .await
            .cloned()
            .map_err(|problem| problem.at(Path::attr("chart")))
    }

    async fn load(&self, reference: &ChartRef) -> Result<Arc<Located>, Problem> {
        let unavailable = |error: &dyn std::fmt::Display| Problem::new("Could not load the chart", error);
        let chart =
            self.repositories.locate(&reference.to_reference()).await.map_err(|error| unavailable(&error))?;
        match chart.check_installable() {
            Err(error @ windlass_helm::chart::NotInstallable::MissingDependencies(_))
                if reference.update_dependencies =>
            {
                return Err(super::not_implemented(&format!(
                    "`dependency_update`, and dependencies are {error}"
                )));
            }
            checked => checked.map_err(|error| unavailable(&error))?,
        }
        let digesting = tokio::task::spawn_blocking(|| Located {
            fingerprint: fingerprint(&chart),
            chart: Arc::new(chart),
        });
        digesting.await.map(Arc::new).map_err(|error| unavailable(&error))
    }
}
