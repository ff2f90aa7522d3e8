use std::io;
use std::path::{Path, PathBuf};

use crate::encryption::EncryptionError;

#[derive(Debug, thiserror::Error)]
pub enum StateError {
    #[error("the state is not valid: {0}")]
    Malformed(String),
    #[error(
        "the state has format {0}, and windlass reads only format 4. Use the tool that wrote it to upgrade it"
    )]
    Format(u64),
    #[error("the state cannot be used, because {0}")]
    Encryption(#[from] EncryptionError),
    #[error("the journal {} cannot be used, because {cause}", path.display())]
    JournalEncryption { path: PathBuf, cause: EncryptionError },
    #[error("the journal {} has format {format}. Finish that run with the newer windlass that wrote it", path.display())]
    JournalFormat { path: PathBuf, format: u64 },
    #[error("cannot {verb} {}: {source}", path.display())]
    File { verb: &'static str, path: PathBuf, source: io::Error },
    #[error("the journal cannot be written: {0}")]
    JournalFailed(String),
    #[error("someone else has written the state since this run read it")]
    Overtaken,
    #[error("the backend did not take the state: {0}")]
    NotStored(String),
    #[error(transparent)]
    Backend(Box<dyn std::error::Error + Send + Sync>),
}

impl StateError {
    pub fn backend(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Backend(cause.into())
    }

    /// For `map_err`.
    pub fn file(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { verb, path: path.to_owned(), source }
    }
}

impl From<serde_json::Error> for StateError {
    fn from(error: serde_json::Error) -> Self {
        Self::Malformed(error.to_string())
    }
}
