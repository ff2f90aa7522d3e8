use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use windlass_syntax::Diagnostic;

use crate::Platform;

/// Why something could not be installed. No message holds a credential.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Fetch(#[from] windlass_fetch::Error),
    #[error(transparent)]
    Oci(#[from] windlass_fetch::oci::Error),
    /// One failure that several tasks waited on.
    #[error(transparent)]
    Shared(Arc<Error>),
    #[error("{}: {error}", path.display())]
    File { path: PathBuf, error: io::Error },
    #[error("{program} failed: {reason}")]
    Program { program: String, reason: String },
    #[error("{0}")]
    BadSource(String),
    #[error("{host} {problem}")]
    BadServer { host: String, problem: String },
    #[error("{0} refused access. Run \"windlass login {0}\", or check the token that is set for it")]
    Unauthorized(String),
    #[error("{0}")]
    Login(String),
    #[error("it was not found in {0}")]
    NotFound(String),
    #[error("no release matches \"{wanted}\". The newest is {newest}")]
    NoMatchingVersion { wanted: String, newest: String },
    #[error("{searched} has no package of this version for {platform}")]
    NoPackage { searched: String, platform: Platform },
    #[error("it is not installed. Run \"windlass init\"")]
    NotInstalled,
    #[error("the package holds no file named terraform-provider-{0}")]
    NoExecutable(String),
    #[error("its checksums are not signed with a key that the registry gives for it: {0}")]
    BadSignature(#[from] windlass_fetch::signature::Error),
    #[error("the package does not have the checksum that {0} gives for it")]
    WrongChecksum(&'static str),
    #[error(
        "the package matches none of the checksums in the lock file. If those are only for other platforms, \
         add this one's with \"windlass providers lock\". Otherwise the package has been changed"
    )]
    NotLocked,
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

    pub(crate) fn bad_server(host: &str, problem: impl Into<String>) -> Self {
        Self::BadServer { host: host.into(), problem: problem.into() }
    }

    /// The error as the reason why `subject` failed.
    pub fn about(&self, summary: &str, subject: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::error(summary, format!("{subject}: {}.", self.to_string().trim_end_matches('.')))
    }
}
