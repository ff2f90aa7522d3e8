//! State on a server. A [`Service`] speaks to one kind, and [`Remote`] adds what all have in common.

pub mod http;
pub mod kubernetes;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use tokio::runtime::Handle;
use windlass_state::{StateError, Store, private_file};

use crate::{Backend, LockError, LockInfo, holder};

trait Service: Send + Sync + 'static {
    /// Tells this state from any other.
    fn name(&self) -> String;

    /// Empty if nothing is stored.
    async fn read(&self) -> Result<Vec<u8>, StateError>;

    async fn write(&self, snapshot: &[u8], lock: Option<&LockInfo>) -> Result<(), StateError>;

    async fn lock(&self, info: &LockInfo) -> Result<(), LockError>;

    /// Leaves a lock with another id in place.
    async fn unlock(&self, info: &LockInfo) -> Result<(), LockError>;
}

/// Waits on a thread of its own, since the caller's may belong to the runtime.
fn wait<T: Send>(runtime: &Handle, work: impl AsyncFnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let worker = scope.spawn(|| runtime.block_on(work()));
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

struct Remote<S> {
    service: S,
    runtime: Handle,
    journal: PathBuf,
    held: Mutex<Option<LockInfo>>,
}

impl<S: Service> Remote<S> {
    fn backend(service: S, journals: &Path, workspace: &str) -> Result<Arc<dyn Backend>, StateError> {
        let runtime = Handle::try_current().map_err(StateError::backend)?;
        let journal = journals.join(format!("{workspace}.journal"));
        Ok(Arc::new(Self { service, runtime, journal, held: Mutex::default() }))
    }

    fn held(&self) -> std::sync::MutexGuard<'_, Option<LockInfo>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn lock_past_the_dead(&self, info: &LockInfo) -> Result<(), LockError> {
        let dead = |outcome| match outcome {
            Err(LockError::Held(Some(other))) if holder::is_dead(&other.info) => Ok(Some(other)),
            outcome => outcome.map(|()| None),
        };
        if dead(self.service.lock(info).await)?.is_none() {
            return Ok(());
        }
        // Only this user's runs on this machine can have the proof. They take turns and look again, so that
        // none clears the lock that another has just taken, even if the server ignores ids.
        let path =
            std::env::temp_dir().join(format!("windlass-unlock-{}", rustix::process::getuid().as_raw()));
        let turn = private_file().open(&path).map_err(StateError::file("open", &path))?;
        turn.lock().map_err(StateError::file("lock", &path))?;
        let Some(other) = dead(self.service.lock(info).await)? else { return Ok(()) };
        self.service.unlock(&other).await?;
        self.service.lock(info).await
    }
}

impl<S: Service> Store for Remote<S> {
    fn name(&self) -> String {
        self.service.name()
    }

    fn journal_path(&self) -> PathBuf {
        self.journal.clone()
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn read(&self) -> Result<Vec<u8>, StateError> {
        wait(&self.runtime, async || self.service.read().await)
    }

    fn write(&self, snapshot: &[u8]) -> Result<(), StateError> {
        let lock = self.held().clone();
        wait(&self.runtime, async || self.service.write(snapshot, lock.as_ref()).await)
    }
}

impl<S: Service> Backend for Remote<S> {
    fn try_lock(&self, info: &LockInfo) -> Result<(), LockError> {
        let info = LockInfo { info: holder::this_process().unwrap_or_default(), ..info.clone() };
        wait(&self.runtime, async || self.lock_past_the_dead(&info).await)?;
        *self.held() = Some(info);
        Ok(())
    }

    fn unlock(&self) -> Result<(), LockError> {
        let Some(info) = self.held().take() else { return Ok(()) };
        wait(&self.runtime, async || self.service.unlock(&info).await)
    }

    fn force_unlock(&self, id: &str) -> Result<(), LockError> {
        let info = LockInfo { id: id.into(), ..LockInfo::new("force-unlock") };
        wait(&self.runtime, async || self.service.unlock(&info).await)
    }
}
