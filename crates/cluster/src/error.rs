use std::time::Duration;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the settings for the Kubernetes cluster cannot be used: {0}")]
    Settings(String),
    #[error("the credential plugin {command:?} {problem}")]
    ExecPlugin { command: String, problem: String },
    #[error("the Kubernetes cluster at {server} is unreachable: {reason}")]
    Unreachable { server: String, reason: String },
    /// `reason` is empty if the answer was not a Kubernetes status, as from a proxy on the way, or said only
    /// that the path is unknown.
    #[error("could not {action}: {message} (HTTP {code})")]
    Refused { action: String, code: u16, reason: String, message: String },
    #[error("could not {action}: the answer is not what a Kubernetes API server sends")]
    BadAnswer { action: String },
    #[error("the cluster does not serve the kind {kind} in {api_version}; install its CRD first")]
    UnknownKind { api_version: String, kind: String },
    #[error("{0}")]
    InvalidObject(String),
    #[error("{object} failed: {reason}{details}")]
    Failed { object: String, reason: String, details: String },
    #[error("timed out after {}s waiting for:{details}", timeout.as_secs())]
    TimedOut { timeout: Duration, details: String },
}

impl Error {
    pub fn is_already_exists(&self) -> bool {
        self.has_reason("AlreadyExists")
    }

    pub fn is_conflict(&self) -> bool {
        self.has_reason("Conflict")
    }

    pub fn is_invalid(&self) -> bool {
        self.has_reason("Invalid")
    }

    /// Whether the request came too early: for a kind that is not served yet, or a webhook that does not answer yet.
    pub fn is_premature(&self) -> bool {
        match self {
            Self::UnknownKind { .. } | Self::Refused { code: 503, .. } => true,
            Self::Refused { code: 404, reason, .. } => reason.is_empty(),
            Self::Refused { code: 500, message, .. } => {
                message.contains("failed calling webhook") || message.contains("conversion webhook")
            }
            _ => false,
        }
    }

    pub fn is_forbidden(&self) -> bool {
        self.has_reason("Forbidden")
    }

    /// Whether the server turned down this one request, while it may well answer others.
    pub fn is_refusal(&self) -> bool {
        self.code().is_some_and(|code| code != 401)
    }

    pub fn is_not_found(&self) -> bool {
        self.has_reason("NotFound")
    }

    /// Whether an admission webhook or policy has turned down what was sent. Only their words tell that from a
    /// missing right.
    pub(crate) fn is_denied(&self) -> bool {
        matches!(self, Self::Refused { message, .. } if message.contains("denied the request") || message.contains("denied request"))
    }

    fn has_reason(&self, wanted: &str) -> bool {
        matches!(self, Self::Refused { reason, .. } if reason == wanted)
    }

    pub(crate) fn code(&self) -> Option<u16> {
        match self {
            Self::Refused { code, .. } => Some(*code),
            _ => None,
        }
    }

    /// Whether asking again may succeed.
    pub(crate) fn is_transient(&self) -> bool {
        matches!(self, Self::Unreachable { .. }) || matches!(self.code(), Some(429 | 500 | 502..=504))
    }
}
