use std::io;
use std::path::{Path, PathBuf};

use reqwest::StatusCode;

/// Addresses in these errors hold no user name, password or query: any of them can be a secret.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the address is not a valid http or https URL: {0}")]
    BadUrl(String),
    #[error("the TLS settings cannot be used: {0}")]
    Tls(String),
    #[error("could not fetch {url}: {reason}")]
    Connection { url: String, reason: String },
    /// `challenge` is the answer's `WWW-Authenticate` header.
    #[error("{url} answered {status}")]
    Status { url: String, status: StatusCode, challenge: Option<String> },
    #[error("{url} answered with status {status}{}{reason}", if reason.is_empty() { "" } else { ": " })]
    Refused { url: String, status: u16, reason: String },
    #[error("{url} {problem}")]
    Redirect { url: String, problem: &'static str },
    #[error("{url} did not answer with the {format} that was expected")]
    BadAnswer { url: String, format: &'static str },
    #[error("there are no usable {cloud} credentials: {problem}")]
    Credentials { cloud: &'static str, problem: String },
    #[error("{url} is larger than the limit of {limit} bytes")]
    TooLarge { url: String, limit: u64 },
    #[error("{url} has the SHA-256 checksum {actual}, but {expected} was expected")]
    Checksum { url: String, expected: String, actual: String },
    #[error("the archive cannot be read: {0}")]
    BadArchive(io::Error),
    #[error("the archive entry {0:?} would be written outside its folder")]
    UnsafeEntry(String),
    #[error("the archive unpacks to more than the limit of {0} bytes")]
    ArchiveTooLarge(u64),
    #[error("there is no folder for the download cache: set {} or HOME", crate::CACHE_VARIABLE)]
    NoCacheFolder,
    #[error("{}: {error}", path.display())]
    File { path: PathBuf, error: io::Error },
}

impl Error {
    /// The HTTP status, if a server refused the request.
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Status { status, .. } => Some(status.as_u16()),
            Self::Refused { status, .. } => Some(*status),
            _ => None,
        }
    }

    pub(crate) fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::File { path: path.to_owned(), error }
    }
}

/// The innermost cause: the outer layers of a client error only say "error sending request".
pub(crate) fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
