//! Registries, mirrors, the lock file and module sources.
//!
//! Paths are relative to the current directory, which is the root module. What is installed is laid out as
//! OpenTofu and Terraform lay it out, so either can use the same folder.

pub mod cli_config;
mod error;
mod files;
pub mod lock;
mod modules;
mod providers;

use std::path::PathBuf;

pub use cli_config::CliConfig;
pub use error::Error;
pub use modules::InstalledModules;
pub use providers::{Executable, NativeVersions, Platform, Providers, Selection};

/// `$TF_DATA_DIR`, or else `.terraform`.
pub fn data_dir() -> PathBuf {
    variable("TF_DATA_DIR").unwrap_or_else(|| ".terraform".into()).into()
}

/// An environment variable that is set and not empty.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
