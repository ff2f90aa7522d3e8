//! The ways to name a chart, and where each points.

use std::path::{Path, PathBuf};

use super::{Access, Error};

/// A chart as a user names it. An empty text is one that is not set.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Reference {
    /// A path, a name in `repository`, `REPOSITORY/NAME`, or the URL of a package.
    pub chart: String,
    /// A URL, a folder, or a name from `helm repo add`.
    pub repository: String,
    /// A version or a range. Unset means the newest.
    pub version: String,
    /// Lets the newest be a prerelease.
    pub devel: bool,
    pub access: Access,
    /// If set, the chart must be signed by one of the public keys in this file.
    pub keyring: Option<PathBuf>,
    /// Fetches the dependencies of a folder that lacks some.
    pub update_dependencies: bool,
}

pub(super) enum Place {
    Local(PathBuf),
    Address(String),
    Indexed { repository: String, chart: String },
    Named { repository: String, chart: String },
}

impl Reference {
    /// Where the chart is, if it is on this machine. A path that exists wins over an HTTP repository.
    pub fn local_path(&self) -> Option<PathBuf> {
        if let Ok(Place::Local(path)) = self.place() { Some(path) } else { None }
    }

    pub(super) fn place(&self) -> Result<Place, Error> {
        match self.full_name() {
            name if self.repository.starts_with("oci://") => Ok(Place::Address(name)),
            name if Path::new(&name).exists() => Ok(Place::Local(name.into())),
            _ => self.remote_place(),
        }
    }

    pub(super) fn remote_place(&self) -> Result<Place, Error> {
        let name = self.full_name();
        match name.split_once('/') {
            _ if name.starts_with(['/', '.']) => Err(Error::NoPath(name)),
            _ if name.contains("://") => Ok(Place::Address(name)),
            _ if self.repository.contains("://") => {
                Ok(Place::Indexed { repository: self.repository.clone(), chart: name })
            }
            Some((repository, chart)) => {
                Ok(Place::Named { repository: repository.into(), chart: chart.into() })
            }
            None => Err(Error::NoRepository(name)),
        }
    }

    fn full_name(&self) -> String {
        let (chart, repository) = (self.chart.trim(), self.repository.trim_end_matches('/'));
        let stands_alone = repository.contains("://") || repository.is_empty() || chart.contains('/');
        if stands_alone && !repository.starts_with("oci://") {
            chart.into()
        } else {
            format!("{repository}/{chart}")
        }
    }

    pub(super) fn wanted(&self) -> &str {
        match self.version.trim() {
            "" if self.devel => ">0.0.0-0",
            "" => "*",
            version => version,
        }
    }
}
