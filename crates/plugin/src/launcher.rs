//! Finding and starting plugins.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::sync::OnceCell;
use windlass_fetch::Cache;
use windlass_provider::{Launcher, Problems, Provider, Provisioner};
use windlass_value::addr::ProviderSource;

use crate::cache::Shelf;
use crate::catalog::Catalog;
use crate::client::Client;
use crate::connection::Label;
use crate::session::{Origin, Session};
use crate::{Log, Reattach};

#[derive(Clone, Debug)]
pub struct Executable {
    pub path: PathBuf,
    /// The key of its cached schema. Without it, as for a provider under development, nothing is cached.
    pub sha256: Option<String>,
}

/// Finds a provider's program, installing it if need be.
#[async_trait]
pub trait Locate: Send + Sync {
    async fn locate(&self, source: &ProviderSource) -> Result<Executable, Problems>;
}

#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("TF_REATTACH_PROVIDERS cannot be used: {0}. Set it to what the provider printed, or unset it")]
    Reattach(String),
    #[error("TF_LOG_PATH names {path}, which cannot be opened: {error}")]
    LogFile { path: String, error: io::Error },
}

#[derive(Default)]
pub struct Settings {
    /// The version of Terraform that plugins are told they run under.
    pub language_version: String,
    pub cache: Option<Cache>,
    pub log: Option<Arc<Log>>,
    pub reattach: Reattach,
}

impl Settings {
    pub fn from_env(
        language_version: String,
        terminal: impl std::io::Write + Send + 'static,
    ) -> Result<Self, SettingsError> {
        let (log, reattach) = (Log::from_env(terminal)?.map(Arc::new), Reattach::from_env()?);
        Ok(Self { language_version, cache: Cache::from_env().ok(), log, reattach })
    }
}

/// Launches providers as plugins.
///
/// A launch returns as soon as the schema is at hand, so with a warm cache the process is still
/// starting. If it fails to, the first call that needs it says so.
pub struct Plugins {
    locator: Arc<dyn Locate>,
    settings: Settings,
    catalogs: Mutex<HashMap<ProviderSource, Arc<OnceCell<Arc<Catalog>>>>>,
}

impl Plugins {
    pub fn new(locator: Arc<dyn Locate>, settings: Settings) -> Self {
        Self { locator, settings, catalogs: Mutex::default() }
    }
}

#[async_trait]
impl Launcher for Plugins {
    async fn launch(&self, source: &ProviderSource) -> Result<Arc<dyn Provider>, Problems> {
        let (origin, sha256) = match self.settings.reattach.address(source) {
            Some(address) => (Origin::Running(address.clone()), None),
            None => {
                let Executable { path, sha256 } = self.locator.locate(source).await?;
                (Origin::Executable(path), sha256)
            }
        };
        let label = Label { name: source.short().into(), log: self.settings.log.clone() };
        let session = Session::start(source, origin, label)?;

        let shared = self.catalogs.lock().entry(source.clone()).or_default().clone();
        let shelf = self.settings.cache.clone().zip(sha256).map(|(cache, sha256)| Shelf::new(cache, &sha256));
        let load = || async { Catalog::load(&session, shelf).await.map(Arc::new) };
        let catalog = shared.get_or_try_init(load).await?.clone();
        Ok(Arc::new(Client::new(session, catalog, self.settings.language_version.clone())))
    }

    /// Provisioners are never plugins.
    fn provisioner(&self, _name: &str) -> Option<Arc<dyn Provisioner>> {
        None
    }
}
