//! Locking, in the form that OpenTofu and Terraform share.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use windlass_state::{StateError, Store};

/// A store that can be locked.
pub trait Backend: Store {
    /// Takes the lock or fails at once.
    fn try_lock(&self, info: &LockInfo) -> Result<(), LockError>;

    fn unlock(&self);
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

/// Holds a backend's lock until it is dropped.
pub struct Lock(Arc<dyn Backend>);

impl Lock {
    /// Tries for up to `patience`, or until `give_up` says so.
    pub fn acquire(
        backend: Arc<dyn Backend>,
        info: &LockInfo,
        patience: Duration,
        give_up: impl Fn() -> bool,
    ) -> Result<Self, LockError> {
        let started = Instant::now();
        loop {
            match backend.try_lock(info) {
                Ok(()) => return Ok(Self(backend)),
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
        self.0.unlock();
    }
}
