use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "the sandbox runs only on Linux on x86-64: there is no pinned build of {package} for {os} on {arch}"
    )]
    UnsupportedPlatform { package: &'static str, os: &'static str, arch: &'static str },
    #[error(transparent)]
    Fetch(#[from] windlass_fetch::Error),
    #[error(transparent)]
    Cluster(#[from] windlass_cluster::Error),
    #[error("{} holds other files; give the sandbox a new or empty folder", .0.display())]
    ForeignFolder(PathBuf),
    #[error("another command is starting or stopping the sandbox in {}; try again when it ends", .0.display())]
    Busy(PathBuf),
    #[error("{program} {problem}. The end of {}:\n{tail}", log.display())]
    DidNotStart { program: String, problem: &'static str, log: PathBuf, tail: String },
    #[error("could not stop {program} (process {pid})")]
    DidNotStop { program: String, pid: u32 },
    #[error("could not find a free port on loopback: {0}")]
    NoPort(io::Error),
    #[error("could not make the sandbox's certificates: {0}")]
    Certificates(#[from] rcgen::Error),
    #[error("{}: {error}", path.display())]
    File { path: PathBuf, error: io::Error },
}

impl Error {
    pub(crate) fn file<E: Into<io::Error>>(path: &Path) -> impl FnOnce(E) -> Self {
        move |error| Self::File { path: path.to_owned(), error: error.into() }
    }
}
