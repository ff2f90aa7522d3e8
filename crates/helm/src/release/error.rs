use super::Status;
use crate::HookEvent;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Cluster(#[from] windlass_cluster::Error),
    #[error(transparent)]
    Render(#[from] crate::RenderError),
    #[error(transparent)]
    NotInstallable(#[from] crate::chart::NotInstallable),
    #[error(
        "{0:?} is not a valid release name: use up to 53 lower-case letters, digits, dashes and dots, with a \
         letter or digit at each end"
    )]
    BadName(String),
    #[error("the release's manifest is not valid YAML: {0}")]
    BadManifest(windlass_yaml::Error),
    #[error("the release record {object} cannot be read: {problem}")]
    BadRecord { object: String, problem: String },
    #[error(
        "cannot re-use a name that is still in use: the namespace already has a release {name:?} ({status}). \
         Import it, set `upgrade_install = true`, or choose another name"
    )]
    NameInUse { name: String, status: Status },
    #[error(
        "another operation is in progress: revision {revision} of {name:?} is {status}. If nothing is working \
         on it any more, run `helm rollback` or `helm uninstall`"
    )]
    InProgress { name: String, revision: u64, status: Status },
    #[error("somebody else has just made revision {revision} of {name:?}; plan again")]
    Overtaken { name: String, revision: u64 },
    #[error("the release {0:?} has no deployed revision to upgrade")]
    NothingDeployed(String),
    #[error("the namespace {0:?} does not exist. Make it first, or set `create_namespace`")]
    NoNamespace(String),
    #[error("the release {name:?} has no revision {revision}")]
    NoSuchRevision { name: String, revision: u64 },
    #[error(
        "{object} exists and does not belong to this release. Delete it, or hand it over by setting {remedy}"
    )]
    NotOwned { object: String, remedy: String },
    #[error("the {event} hook {path} failed: {cause}")]
    Hook { event: HookEvent, path: String, cause: Box<Error> },
    #[error("{}", .0.iter().map(Error::to_string).collect::<Vec<_>>().join("\n"))]
    Several(Vec<Error>),
    #[error("{cause}\n\nThe release was {how}, because `atomic` is set.")]
    Undone { how: &'static str, cause: Box<Error> },
    #[error("{cause}\n\nThen {step} failed too: {further}")]
    AndThen { cause: Box<Error>, step: &'static str, further: Box<Error> },
    #[error("this run lost touch with the release's record, so another may have taken over; apply again")]
    LeaseLost,
    #[error("interrupted")]
    Cancelled,
}

impl Error {
    /// All the values, or all the errors.
    pub(super) fn gather<T>(results: impl IntoIterator<Item = Result<T, Self>>) -> Result<Vec<T>, Self> {
        let mut errors = Vec::new();
        let values = results
            .into_iter()
            .filter_map(|result| result.map_err(|error| errors.push(error)).ok())
            .collect();
        match errors.len() {
            0 => Ok(values),
            1 => Err(errors.remove(0)),
            _ => Err(Self::Several(errors)),
        }
    }

    /// What a record says of it. The further lines can hold a pod's log.
    pub(super) fn headline(&self) -> String {
        self.to_string().lines().next().unwrap_or_default().to_owned()
    }

    /// Adds the failure, if any, of a `step` that was taken because of this error.
    pub(super) fn and_then<T>(self, step: &'static str, result: Result<T, Self>) -> Self {
        match result {
            Ok(_) => self,
            Err(further) => Self::AndThen { cause: Box::new(self), step, further: Box::new(further) },
        }
    }
}
