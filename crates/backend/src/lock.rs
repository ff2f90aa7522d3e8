//! Locking, in the form that OpenTofu and Terraform share.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use windlass_state::{StateError, Store};

use crate::Error;

/// A store that can be locked.
pub trait Backend: Store {
    /// Where the state is, for people. Two backends with one place hold one state.
    fn place(&self) -> String {
        self.name()
    }

    /// Takes the lock or fails at once.
    fn try_lock(&self, info: &LockInfo) -> Result<(), LockError>;

    fn unlock(&self) -> Result<(), LockError>;

    /// Deletes a workspace other than the default.
    fn delete(&self) -> Result<(), StateError>;

    /// Removes the lock of another run.
    fn force_unlock(&self, _id: &str) -> Result<(), LockError> {
        Err(StateError::backend("the lock of a local state ends with its process, and in no other way")
            .into())
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct LockInfo {
    #[serde(rename = "ID")]
    pub id: String,
    pub operation: String,
    pub info: String,
    pub who: String,
    pub version: String,
    pub created: String,
    pub path: String,
}

impl LockInfo {
    /// Spelled as Go would: OpenTofu frees a DynamoDB lock only if its own spelling equals the stored one.
    pub(crate) fn json(&self) -> String {
        let escape = |text: String, mark: char| text.replace(mark, &format!("\\u{:04x}", u32::from(mark)));
        ['<', '>', '&'].into_iter().fold(serde_json::to_string(self).unwrap_or_default(), escape)
    }

    pub(crate) fn parse(json: impl AsRef<[u8]>) -> Option<Box<Self>> {
        serde_json::from_slice(json.as_ref()).ok()
    }

    /// Fails unless `holder` is this lock, as it is when a request got through and its answer did not.
    pub(crate) fn unless_held_by(&self, holder: Option<Box<Self>>) -> Result<(), LockError> {
        if holder.as_ref().is_some_and(|it| it.id == self.id) { Ok(()) } else { Err(LockError::Held(holder)) }
    }

    pub fn new(operation: &str) -> Self {
        let user = std::env::var("USER").unwrap_or_default();
        Self {
            id: uuid::Uuid::new_v4().to_string(),
            operation: operation.to_owned(),
            who: format!("{user}@{}", rustix::system::uname().nodename().to_string_lossy()),
            version: concat!("windlass ", env!("CARGO_PKG_VERSION")).to_owned(),
            created: jiff::Timestamp::now().to_string(),
            ..Self::default()
        }
    }
}

impl fmt::Display for LockInfo {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, operation, who, version, created, path, .. } = self;
        write!(out, "  ID:        {id}\n  Path:      {path}\n  Operation: {operation}\n")?;
        write!(out, "  Who:       {who}\n  Version:   {version}\n  Created:   {created}")
    }
}

#[derive(Debug, thiserror::Error)]
pub enum LockError {
    #[error("another run holds the lock{}", .0.as_ref().map_or(String::new(), |info| format!(":\n{info}")))]
    Held(Option<Box<LockInfo>>),
    #[error(transparent)]
    Store(#[from] StateError),
}

impl From<Error> for LockError {
    fn from(error: Error) -> Self {
        Self::Store(error.into())
    }
}

/// Holds a backend's lock until it is dropped.
pub struct Lock {
    backend: Arc<dyn Backend>,
    id: String,
    on_stuck: fn(&str, LockError),
}

impl Lock {
    /// Tries for up to `patience`, or until `give_up` says so. `on_stuck` hears the id of a lock that could not be given back.
    pub fn acquire(
        backend: Arc<dyn Backend>,
        info: &LockInfo,
        patience: Duration,
        give_up: impl Fn() -> bool,
        on_stuck: fn(&str, LockError),
    ) -> Result<Self, LockError> {
        let started = Instant::now();
        loop {
            match backend.try_lock(info) {
                Ok(()) => return Ok(Self { backend, id: info.id.clone(), on_stuck }),
                Err(LockError::Held(_)) if started.elapsed() < patience && !give_up() => {
                    std::thread::sleep(
                        (started.elapsed() / 4).clamp(Duration::from_millis(20), Duration::from_secs(1)),
                    );
                }
                Err(error) => return Err(error),
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        self.backend.unlock().unwrap_or_else(|cause| (self.on_stuck)(&self.id, cause));
    }
}
