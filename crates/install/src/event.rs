//! What installation tells the user while it works.

use std::path::Path;

use windlass_config::version::Version;
use windlass_fetch::Progress;
use windlass_value::addr::ProviderSource;

use crate::Platform;

pub type Report<'a> = &'a (dyn Fn(Event<'_>) + Sync);

pub enum Event<'a> {
    /// `source` has its secrets hidden.
    ModuleDownloading {
        call: &'a str,
        source: &'a str,
    },
    /// `version` is empty outside registries.
    ModuleInstalled {
        call: &'a str,
        version: &'a str,
        dir: &'a Path,
    },
    /// Several downloads run at once, each under its own name.
    Downloading {
        name: &'a str,
        progress: Progress,
    },
    Downloaded {
        name: &'a str,
    },
    Provider {
        source: &'a ProviderSource,
        version: &'a Version,
        platform: &'a Platform,
        outcome: Outcome,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// windlass stands for this version, so no plugin is installed.
    Native,
    AlreadyInstalled,
    FromPluginCache,
    Fetched(Trust),
}

/// What its origin could say for a package.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trust {
    Unauthenticated,
    Checksum,
    /// With the identifier of the key.
    Signed(String),
}
