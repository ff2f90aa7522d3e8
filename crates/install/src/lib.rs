//! Registries, mirrors, the lock file and module sources.
//!
//! Paths are relative to the current directory, which is the root module. What is installed is laid out as
//! OpenTofu and Terraform lay it out, so either can use the same folder.

pub mod cli_config;
mod error;
mod event;
mod files;
mod hosts;
pub mod lock;
mod memo;
mod modules;
mod providers;

use std::path::PathBuf;

pub use cli_config::CliConfig;
pub use error::Error;
pub use event::{Event, Outcome, Report, Trust};
pub use hosts::{Authorization, Hosts, Login, Store};
pub use modules::{InstalledModules, ModuleInstaller};
pub use providers::{Executable, InitOptions, NativeVersions, Platform, Providers, Requirements, Selection};
use windlass_system::variable;

/// How many packages are fetched at once.
const PARALLEL_DOWNLOADS: usize = 8;
const MAX_ARCHIVE_BYTES: u64 = 2 << 30;
const MAX_UNPACKED_BYTES: u64 = 8 << 30;

/// `$TF_DATA_DIR`, or else `.terraform`.
pub fn data_dir() -> PathBuf {
    variable("TF_DATA_DIR").unwrap_or_else(|| ".terraform".into()).into()
}
