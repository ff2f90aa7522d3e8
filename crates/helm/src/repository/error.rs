use std::path::PathBuf;

use windlass_template::semver;

use crate::chart::LoadError;

/// No message holds a password, or the query of a URL.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("path {0:?} not found")]
    NoPath(String),
    #[error("{0:?} is not a path that exists; name a repository too, or write it as REPOSITORY/NAME")]
    NoRepository(String),
    #[error("repo {name} not found in {}; give its URL, or add it with `helm repo add`", file.display())]
    UnknownRepository { name: String, file: PathBuf },
    #[error("chart {chart:?} not found in {repository}")]
    NoChart { chart: String, repository: String },
    #[error("no version of chart {chart:?} matches {wanted:?} in {repository}")]
    NoVersion { chart: String, wanted: String, repository: String },
    #[error("{location} is not a valid chart repository index: {problem}")]
    Index { location: String, problem: String },
    #[error("cannot read {}: {problem}", path.display())]
    File { path: PathBuf, problem: String },
    #[error("the chart's tag is {tag}, but its version is given as {version}; remove one of them")]
    TagMismatch { tag: String, version: String },
    #[error("{reference} holds no {what}")]
    NoLayer { reference: String, what: &'static str },
    #[error("no Helm plugin in {} downloads {scheme}:// addresses; add one with `helm plugin install`", root.display())]
    NoPlugin { scheme: String, root: PathBuf },
    #[error("the Helm plugin {name} failed: {problem}")]
    Plugin { name: String, problem: String },
    #[error("the chart cannot be verified: {0}")]
    Unverified(String),
    #[error("cannot fetch the dependency {name}: {error}")]
    Dependency { name: String, error: Box<Error> },
    #[error(transparent)]
    Registry(#[from] windlass_fetch::oci::Error),
    #[error("the version is neither a version nor a range: {0}")]
    Version(#[from] semver::Error),
    #[error(transparent)]
    Fetch(#[from] windlass_fetch::Error),
    #[error(transparent)]
    Load(#[from] LoadError),
}
