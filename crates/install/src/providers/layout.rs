//! Where packages lie in the data folder, the plugin cache and mirrors.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use windlass_config::version::Version;
use windlass_value::addr::ProviderSource;

use crate::{Error, files};

/// An operating system and processor under Go's names: `linux_amd64`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Platform {
    pub os: String,
    pub arch: String,
}

impl Platform {
    pub fn current() -> Self {
        use std::env::consts::{ARCH, OS};
        let arch = match ARCH {
            "x86_64" => "amd64",
            "aarch64" => "arm64",
            "x86" => "386",
            other => other,
        };
        Self { os: if OS == "macos" { "darwin" } else { OS }.into(), arch: arch.into() }
    }
}

impl FromStr for Platform {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_word = |word: &str| !word.is_empty() && word.chars().all(|it| it.is_ascii_alphanumeric());
        let words = text.split_once('_').filter(|(os, arch)| is_word(os) && is_word(arch));
        let invalid = || Error::BadSource(format!("{text:?} is not a platform such as linux_amd64"));
        words.map(|(os, arch)| Self { os: os.into(), arch: arch.into() }).ok_or_else(invalid)
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}_{}", self.os, self.arch)
    }
}

/// One build of one version of a provider.
#[derive(Clone, Debug)]
pub struct Build {
    pub source: ProviderSource,
    pub version: Version,
    pub platform: Platform,
}

impl Build {
    pub fn local(source: &ProviderSource, version: &Version) -> Self {
        Self { source: source.clone(), version: version.clone(), platform: Platform::current() }
    }

    pub fn folder_in(&self, base: &Path) -> PathBuf {
        base.join(format!("{}/{}/{}", self.source, self.version, self.platform))
    }

    pub fn zip_in(&self, base: &Path) -> PathBuf {
        let Self { source, version, platform } = self;
        base.join(format!("{source}/terraform-provider-{}_{version}_{platform}.zip", source.name))
    }

    /// The build that a zip file in a mirror holds, by its name.
    pub fn of_zip(source: &ProviderSource, file_name: &str) -> Option<Self> {
        let rest = file_name.strip_prefix(&format!("terraform-provider-{}_", source.name))?;
        let (version, platform) = rest.strip_suffix(".zip")?.split_once('_')?;
        Some(Self {
            source: source.clone(),
            version: version.parse().ok()?,
            platform: platform.parse().ok()?,
        })
    }
}

impl fmt::Display for Build {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} v{}", self.source.short(), self.version)
    }
}

/// The program in a package: `terraform-provider-NAME`, perhaps followed by `_` or `.` and more.
pub fn executable_in(folder: &Path, source: &ProviderSource) -> Result<PathBuf, Error> {
    let prefix = format!("terraform-provider-{}", source.name);
    let is_named =
        |name: &str| name.strip_prefix(&prefix).is_some_and(|it| it.is_empty() || it.starts_with(['_', '.']));
    let found = files::list(folder)?.into_iter().find(|(name, path)| is_named(name) && path.is_file());
    let missing = || Error::NoExecutable(source.name.to_string());
    found.map(|(_, path)| path).ok_or_else(missing)
}
