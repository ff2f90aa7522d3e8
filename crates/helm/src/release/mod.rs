//! Releases on a cluster: the records that `helm` reads and writes, and the verbs that change them.

mod changes;
mod deploy;
mod draft;
mod drift;
mod error;
mod fingerprint;
mod hooks;
mod install;
mod lease;
mod manifest;
mod objects;
mod post_renderer;
mod preview;
mod record;
mod rollback;
mod sensitive;
mod store;
mod uninstall;
mod upgrade;

use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use windlass_cluster::{Cluster, Goal, Object, Pending};

pub use self::changes::Site;
pub use self::deploy::{Deploy, DeployFailure};
pub use self::draft::{Source, capabilities, lookup_in};
pub use self::drift::{Repairs, Survey};
pub use self::error::Error;
pub use self::fingerprint::Fingerprint;
pub use self::install::Install;
pub use self::post_renderer::PostRenderer;
pub use self::preview::{Preview, preview};
pub use self::record::{Info, Release, Status};
pub use self::store::Driver;
pub use self::upgrade::OldValues;
use crate::HookEvent;

/// Write as this. Helm 4 applies on the server's side, and takes fields of any other manager for a conflict.
pub const FIELD_MANAGER: &str = "helm";

/// One release on one cluster. The verbs are its methods.
#[derive(Clone)]
pub struct Context {
    pub cluster: Cluster,
    pub driver: Driver,
    pub namespace: String,
    pub name: String,
    /// Names this run's work in the records. A run that resumes a killed one passes the same again.
    pub attempt: String,
    /// Stops a verb early. A revision that was under way is recorded as failed.
    pub cancel: CancellationToken,
    pub report: Arc<dyn Fn(Event<'_>) + Send + Sync>,
}

/// What the verbs have in common.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// For each wait, not for the whole verb. Zero sets no limit.
    pub timeout: Duration,
    pub wait: bool,
    pub wait_for_jobs: bool,
    pub skip_hooks: bool,
    /// Undo a failed install or upgrade. It implies `wait`.
    pub atomic: bool,
    /// Delete the objects that a failed upgrade or rollback created.
    pub cleanup_on_fail: bool,
    /// Overwrite objects whole instead of patching them.
    pub force: bool,
    /// Delete the pods of changed workloads.
    pub recreate_pods: bool,
    /// Take over objects that exist and are not marked as this release's.
    pub take_ownership: bool,
    /// Have an upgrade put back the drift of custom kinds too, as it always does for built-in ones.
    pub mend: bool,
    /// Zero keeps every revision.
    pub max_history: usize,
    pub description: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    Applying {
        objects: usize,
    },
    Deleting {
        objects: usize,
    },
    Mending {
        objects: usize,
    },
    /// Watching whether another run still works on a revision.
    AwaitingLapse {
        revision: u64,
        limit: Duration,
    },
    RunningHook {
        event: HookEvent,
        name: &'a str,
    },
    /// Only the cluster is at work now.
    Waiting(&'a [Pending]),
    RollingBack {
        revision: u64,
    },
    /// Something went wrong that does not fail the verb.
    Warning(&'a str),
}

impl Context {
    async fn unless_cancelled<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        if self.cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        self.cancel.run_until_cancelled(work).await.unwrap_or(Err(Error::Cancelled))
    }

    async fn wait(&self, objects: &[Object], goal: Goal, timeout: Duration) -> Result<(), Error> {
        let report = |pending: &[Pending]| (self.report)(Event::Waiting(pending));
        Ok(self.cluster.wait(objects, goal, timeout, &report).await?)
    }

    async fn wait_until_ready(&self, objects: &[Object], options: &Options) -> Result<(), Error> {
        if !(options.wait || options.atomic) {
            return Ok(());
        }
        let goal = if options.wait_for_jobs { Goal::ReadyWithJobs } else { Goal::Ready };
        self.wait(objects, goal, options.timeout).await
    }
}

/// Checks a release name as Helm does: it becomes part of object names and a label value.
pub fn check_name(name: &str) -> Result<(), Error> {
    let is_label = |part: &str| {
        let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
        !part.is_empty() && part.bytes().all(is_allowed) && !part.starts_with('-') && !part.ends_with('-')
    };
    if name.len() <= 53 && name.split('.').all(is_label) { Ok(()) } else { Err(Error::BadName(name.into())) }
}
