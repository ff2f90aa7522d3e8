//! Helm's own settings: the repositories from `helm repo add`. They are read, never written.

use std::path::PathBuf;

use serde::Deserialize;
use windlass_system::path_variable;

use super::{Access, Error, read_file};
use crate::shape::Shape::{self, Flag, List, Struct, Text};

/// Where Helm keeps its files. `None` means where Helm itself would look.
#[derive(Clone, Debug, Default)]
pub struct HelmPaths {
    pub repository_config: Option<PathBuf>,
    pub repository_cache: Option<PathBuf>,
    pub registry_config: Option<PathBuf>,
    pub plugins: Option<PathBuf>,
}

const FILE: Shape = Struct(&[(
    "repositories",
    List(&Struct(&[
        ("name", Text),
        ("url", Text),
        ("username", Text),
        ("password", Text),
        ("pass_credentials_all", Flag),
        ("caFile", Text),
        ("certFile", Text),
        ("keyFile", Text),
        ("insecure_skip_tls_verify", Flag),
    ])),
)]);

#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    repositories: Vec<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Entry {
    name: String,
    pub url: String,
    #[serde(flatten)]
    access: Access,
}

impl Entry {
    /// What is saved for the repository wins, as in Helm.
    pub fn access_or(&self, given: &Access) -> Access {
        let saved = &self.access;
        let login = if saved.credentials().is_some() { saved } else { given };
        let has_files =
            [&saved.ca_file, &saved.cert_file, &saved.key_file].iter().any(|path| !path.is_empty());
        Access {
            username: login.username.clone(),
            password: login.password.clone(),
            pass_credentials: login.pass_credentials,
            insecure_skip_tls_verify: saved.insecure_skip_tls_verify || given.insecure_skip_tls_verify,
            plain_http: given.plain_http,
            ..if has_files { saved } else { given }.clone()
        }
    }
}

/// `kind` is `CONFIG`, `CACHE` or `DATA`, and the rest where that folder is below the home folder.
fn helm_folder(kind: &str, on_linux: &str, on_macos: &str) -> PathBuf {
    path_variable(&format!("HELM_{kind}_HOME")).unwrap_or_else(|| {
        let usual = std::env::home_dir().unwrap_or_default().join(if cfg!(target_os = "macos") {
            on_macos
        } else {
            on_linux
        });
        path_variable(&format!("XDG_{kind}_HOME")).unwrap_or(usual).join("helm")
    })
}

fn config_folder() -> PathBuf {
    helm_folder("CONFIG", ".config", "Library/Preferences")
}

/// The public keys that Helm trusts unless it is told otherwise.
pub fn default_keyring() -> PathBuf {
    path_variable("GNUPGHOME")
        .unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".gnupg"))
        .join("pubring.gpg")
}

impl HelmPaths {
    pub(super) fn registry_file(&self) -> PathBuf {
        let chosen = self.registry_config.clone().or_else(|| path_variable("HELM_REGISTRY_CONFIG"));
        chosen.unwrap_or_else(|| config_folder().join("registry/config.json"))
    }

    pub(super) fn plugins_folder(&self) -> PathBuf {
        let chosen = self.plugins.clone().or_else(|| path_variable("HELM_PLUGINS"));
        chosen.unwrap_or_else(|| helm_folder("DATA", ".local/share", "Library").join("plugins"))
    }

    pub(super) fn config_file(&self) -> PathBuf {
        let chosen = self.repository_config.clone().or_else(|| path_variable("HELM_REPOSITORY_CONFIG"));
        chosen.unwrap_or_else(|| config_folder().join("repositories.yaml"))
    }

    pub(super) fn cache_folder(&self) -> PathBuf {
        let chosen = self.repository_cache.clone().or_else(|| path_variable("HELM_REPOSITORY_CACHE"));
        chosen.unwrap_or_else(|| helm_folder("CACHE", ".cache", "Library/Caches").join("repository"))
    }

    pub(super) fn saved_index(&self, repository: &str) -> Option<PathBuf> {
        Some(self.cache_folder().join(format!("{repository}-index.yaml"))).filter(|path| path.exists())
    }

    fn entries(&self) -> Result<Vec<Entry>, Error> {
        let path = self.config_file();
        if !path.exists() {
            return Ok(Vec::new());
        }
        let file: File = FILE
            .decode(&read_file(&path)?)
            .map_err(|error| Error::File { path, problem: error.to_string() })?;
        Ok(file.repositories)
    }

    pub(super) fn repository(&self, name: &str) -> Result<Entry, Error> {
        let found = self.entries()?.into_iter().find(|entry| entry.name == name);
        found.ok_or_else(|| Error::UnknownRepository { name: name.into(), file: self.config_file() })
    }

    /// The repository at or above an address.
    pub(super) fn owner_of(&self, url: &str) -> Result<Option<Entry>, Error> {
        let folder = |url: &str| format!("{}/", url.trim_end_matches('/'));
        Ok(self.entries()?.into_iter().find(|entry| folder(url).starts_with(&folder(&entry.url))))
    }
}
