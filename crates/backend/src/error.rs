use windlass_state::StateError;

/// Why a backend cannot be set up, or its server did not do what it was asked.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "the backend needs the setting {0}. Add it to the block, or give it to `init` with -backend-config"
    )]
    Missing(String),
    #[error("the setting {name} must be {wanted}")]
    Invalid { name: String, wanted: &'static str },
    #[error("use either {0} or {1}")]
    Conflict(&'static str, &'static str),
    #[error("{0} and {1} go together")]
    Unpaired(&'static str, &'static str),
    #[error(transparent)]
    Web(#[from] windlass_fetch::Error),
    #[error(transparent)]
    Cluster(#[from] windlass_cluster::Error),
    #[error(transparent)]
    State(#[from] StateError),
}

impl Error {
    pub(crate) fn other(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        StateError::backend(cause).into()
    }
}

impl From<Error> for StateError {
    fn from(error: Error) -> Self {
        match error {
            Error::State(error) => error,
            other => Self::backend(other),
        }
    }
}
