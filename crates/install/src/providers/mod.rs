//! Which version of each provider a run uses, and where its program is.

mod hash;
mod init;
mod install;
mod layout;
mod origin;
mod package;
mod publish;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use windlass_config::version::{Constraints, Version};
use windlass_fetch::Cache;
use windlass_syntax::{Diagnostic, Diagnostics};
use windlass_value::addr::ProviderSource;

use self::hash::Hasher;
pub use self::init::InitOptions;
pub use self::layout::Platform;
use self::layout::{Build, executable_in};
use self::origin::Origins;
use self::package::Package;
use crate::lock::{Hashes, LockFile};
use crate::memo::Memo;
use crate::{CliConfig, Error, Hosts};

/// Lists the versions of a provider that windlass stands for natively.
pub type NativeVersions = fn(&ProviderSource) -> Vec<Version>;

/// Each provider that the configuration or the state needs.
pub type Requirements = BTreeMap<ProviderSource, Constraints>;

/// What serves a provider.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    /// `terraform.io/builtin/terraform`.
    Builtin,
    Native(Version),
    Plugin(Version),
    /// The program in this folder, by `dev_overrides`. It has no version.
    Override(PathBuf),
}

#[derive(Clone, Debug)]
pub struct Executable {
    pub path: PathBuf,
    /// The file's SHA-256 in hex. There is none under `dev_overrides`, where nothing may be cached.
    pub sha256: Option<String>,
}

/// The providers of the working directory, as its lock file selects them.
pub struct Providers {
    data_dir: PathBuf,
    hosts: Hosts,
    native: NativeVersions,
    lock: LockFile,
    hasher: Hasher,
    fetched_on_need: Memo<Executable>,
}

impl Providers {
    /// Reads the lock file, and nothing else.
    pub fn open(
        data_dir: &Path,
        settings: Arc<CliConfig>,
        native: NativeVersions,
    ) -> Result<Self, Diagnostics> {
        let (lock, hasher) = (LockFile::read()?, Hasher(Cache::from_env().ok()));
        Ok(Self {
            data_dir: data_dir.to_owned(),
            hosts: Hosts::new(settings),
            native,
            lock,
            hasher,
            fetched_on_need: Memo::default(),
        })
    }

    pub fn lock(&self) -> &LockFile {
        &self.lock
    }

    /// Touches no file. A provider that only the state needs has no `constraints`.
    pub fn select(
        &self,
        source: &ProviderSource,
        constraints: &Constraints,
    ) -> Result<Selection, Diagnostic> {
        if source.is_builtin() {
            return check_builtin(source, constraints).map(|()| Selection::Builtin);
        }
        if let Some(folder) = self.hosts.settings.dev_overrides.get(source) {
            return Ok(Selection::Override(folder.clone()));
        }
        let Some(entry) = self.lock.get(source) else {
            return self.newest_native(source, constraints).map(Selection::Native).ok_or_else(|| {
                let detail = format!("No version of {} is selected. Run \"windlass init\".", source.short());
                Diagnostic::error("Inconsistent dependency lock file", detail)
            });
        };
        let version = entry.version.clone();
        entry.check(constraints)?;
        let is_native = (self.native)(source).contains(&version);
        Ok(if is_native { Selection::Native(version) } else { Selection::Plugin(version) })
    }

    fn newest_native(&self, source: &ProviderSource, constraints: &Constraints) -> Option<Version> {
        (self.native)(source).into_iter().filter(|version| constraints.allows(version)).max()
    }

    /// The plugin for a selection, checked against the lock file. For a native one it is fetched if need be.
    pub async fn executable(
        &self,
        source: &ProviderSource,
        selection: &Selection,
    ) -> Result<Executable, Diagnostic> {
        let unavailable = |error: Error| error.about("Provider plugin is not available", source.short());
        let version = match selection {
            Selection::Builtin => return Err(unavailable(Error::BadSource("it has no plugin".into()))),
            Selection::Override(folder) => {
                return Ok(Executable {
                    path: executable_in(folder, source).map_err(unavailable)?,
                    sha256: None,
                });
            }
            Selection::Native(version) | Selection::Plugin(version) => version,
        };
        let entry = self.lock.get(source).filter(|entry| entry.version == *version);
        let build =
            Build::local(&entry.map_or_else(|| self.lock.spell(source), |it| it.source.clone()), version);
        let locked = entry.map(|entry| entry.hashes.clone()).unwrap_or_default();
        match self.verify(&build, &locked).await {
            Err(_) if matches!(selection, Selection::Native(_)) => {
                self.fetched_on_need.get(&build.to_string(), self.fetch_on_need(build, &locked)).await
            }
            verified => verified,
        }
        .map_err(unavailable)
    }

    async fn fetch_on_need(&self, mut build: Build, locked: &Hashes) -> Result<Executable, Error> {
        let origins = Origins::for_installing(&self.hosts, &self.plugin_dirs()?);
        if self.lock.get(&build.source).is_none() {
            build.source = origins.find(&build.source).await?.source;
        }
        self.install(&origins, &build, locked, &|_| {}).await?;
        self.verify(&build, &Hashes::new()).await
    }

    fn installed_folder(&self, build: &Build) -> PathBuf {
        build.folder_in(&self.data_dir.join("providers"))
    }

    async fn verify(&self, build: &Build, locked: &Hashes) -> Result<Executable, Error> {
        let folder = self.installed_folder(build);
        if !folder.is_dir() {
            return Err(Error::NotInstalled);
        }
        let path = executable_in(&folder, &build.source)?;
        let (hasher, locked) = (self.hasher.clone(), locked.clone());
        windlass_system::blocking(move || {
            if !locked.is_empty() && !Package::in_folder(folder.clone(), &hasher)?.is_among(&locked) {
                return Err(Error::Altered(folder));
            }
            Ok(Executable { sha256: Some(hasher.file(&path)?), path })
        })
        .await
    }
}

fn check_builtin(source: &ProviderSource, constraints: &Constraints) -> Result<(), Diagnostic> {
    let detail = if &*source.name != "terraform" {
        format!("There is no built-in provider named {:?}.", source.name)
    } else if !constraints.is_empty() {
        format!("{source} is built in, and has no versions. Remove the constraint.")
    } else {
        return Ok(());
    };
    Err(Diagnostic::error("Invalid dependency on built-in provider", detail))
}
