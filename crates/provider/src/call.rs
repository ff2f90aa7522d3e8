//! What surrounds one call to a provider.

use std::sync::Arc;

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;
use windlass_value::addr::InstanceAddr;
use windlass_value::{Path, Str, Value};

use crate::{Problem, Problems};

/// The caller's side of a call in progress.
#[async_trait]
pub trait Observer: Send + Sync {
    fn warn(&self, warning: Problem);

    /// One line on what the call is doing now. It must hold no secret.
    fn progress(&self, _status: &str) {}

    /// One line that a provisioner's command printed.
    fn output(&self, _line: &str) {}

    /// The sensitive strings that the call has been given.
    fn secrets(&self) -> Vec<Str> {
        Vec::new()
    }

    /// From here on the call only waits, so it stops counting against `-parallelism`.
    fn only_waiting(&self) {}

    /// Stores a note durably before returning. If the process dies during this apply, later calls
    /// for the same resource instance get it back as [`Call::interrupted`].
    async fn record(&self, _note: &str) -> Result<(), Problems> {
        Ok(())
    }
}

#[derive(Clone)]
pub struct Call {
    pub observer: Arc<dyn Observer>,
    /// Cancelled on the first Ctrl-C. The call should end soon, and still report what it did.
    pub cancel: CancellationToken,
    /// Where the configuration given in this call is sensitive. Nothing derived from those parts
    /// may appear in a problem, a status or a note.
    pub sensitive_paths: Vec<Path>,
    /// The last note of an earlier apply of this resource instance that never ended.
    pub interrupted: Option<String>,
    /// The resource instance that the call is about, if any.
    pub addr: Option<InstanceAddr>,
    /// The module's `provider_meta` block, or null.
    pub meta: Value,
}

impl Call {
    pub fn new(observer: Arc<dyn Observer>, cancel: CancellationToken) -> Self {
        Self {
            observer,
            cancel,
            sensitive_paths: Vec::new(),
            interrupted: None,
            addr: None,
            meta: Value::NULL,
        }
    }

    /// A call that nobody watches or cancels.
    pub fn detached() -> Self {
        struct Nobody;
        impl Observer for Nobody {
            fn warn(&self, _: Problem) {}
        }
        Self::new(Arc::new(Nobody), CancellationToken::new())
    }
}
