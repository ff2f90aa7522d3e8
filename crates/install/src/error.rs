use std::io;
use std::path::{Path, PathBuf};

use windlass_syntax::Diagnostic;

/// Why something could not be installed. No message holds a credential.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Fetch(#[from] windlass_fetch::Error),
    #[error("{}: {error}", path.display())]
    File { path: PathBuf, error: io::Error },
    #[error("{0}")]
    BadSource(String),
    #[error("it is not installed. Run \"windlass init\"")]
    NotInstalled,
    #[error("{} holds no file named terraform-provider-{name}", folder.display())]
    NoExecutable { folder: PathBuf, name: String },
    #[error(
        "the package in {} matches none of the checksums in the lock file. Run \"windlass init\" to \
         install it again",
        .0.display()
    )]
    Altered(PathBuf),
}

impl Error {
    pub(crate) fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::File { path: path.to_owned(), error }
    }

    /// The error as the reason why `subject` failed.
    pub(crate) fn about(&self, summary: &str, subject: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::error(summary, format!("{subject}: {self}."))
    }
}
