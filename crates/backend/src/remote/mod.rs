//! State on a server. A [`Service`] speaks to one kind, and [`Remote`] adds what all have in common.

pub mod azurerm;
pub mod gcs;
pub mod http;
pub mod kubernetes;
pub mod pg;
pub mod s3;

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tokio::runtime::Handle;
use windlass_state::{StateError, Store};

use crate::site::Configured;
use crate::{Backend, Error, LockError, LockInfo, Site, Surroundings, holder};

/// Where the states of all workspaces are.
trait Server: Sync + 'static {
    fn workspace(&self, name: &str) -> Result<impl Service, Error>;

    /// In any order, with or without the default.
    async fn workspaces(&self) -> Result<Vec<String>, Error>;
}

/// The state of one workspace.
trait Service: Send + Sync + 'static {
    /// Tells this state from any other.
    fn name(&self) -> String;

    /// Empty if nothing is stored.
    async fn read(&self) -> Result<Vec<u8>, Error>;

    async fn write(&self, snapshot: &[u8], lock: Option<&LockInfo>) -> Result<(), Error>;

    async fn delete(&self, lock: Option<&LockInfo>) -> Result<(), Error>;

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

struct RemoteSite<S> {
    server: S,
    runtime: Handle,
    journals: PathBuf,
}

fn site(server: impl Server, around: &Surroundings) -> Configured {
    let runtime = Handle::try_current().map_err(StateError::backend)?;
    Ok(Box::new(RemoteSite { server, runtime, journals: around.journals.clone() }))
}

impl<S: Server> Site for RemoteSite<S> {
    fn open(&self, workspace: &str) -> Result<Arc<dyn Backend>, StateError> {
        let service = self.server.workspace(workspace)?;
        // One folder may be initialised with several backends in turn.
        let state = hex::encode(&Sha256::digest(service.name())[..4]);
        let journal = self.journals.join(format!("{workspace}.{state}.journal"));
        Ok(Arc::new(Remote { service, runtime: self.runtime.clone(), journal, held: Mutex::default() }))
    }

    fn stored_workspaces(&self) -> Result<Vec<String>, StateError> {
        Ok(wait(&self.runtime, async || self.server.workspaces().await)?)
    }
}

struct Remote<S> {
    service: S,
    runtime: Handle,
    journal: PathBuf,
    held: Mutex<Option<LockInfo>>,
}

impl<S: Service> Remote<S> {
    fn held(&self) -> parking_lot::MutexGuard<'_, Option<LockInfo>> {
        self.held.lock()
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
        // none clears the lock that another has just taken, even if the server ignores ids. Their turn is a lock
        // on the folder itself, which leaves no file for another user to take.
        let path = std::env::temp_dir();
        let turn = std::fs::File::open(&path).map_err(StateError::file("open", &path))?;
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
        Ok(wait(&self.runtime, async || self.service.read().await)?)
    }

    fn write(&self, snapshot: &[u8]) -> Result<(), StateError> {
        let lock = self.held().clone();
        Ok(wait(&self.runtime, async || self.service.write(snapshot, lock.as_ref()).await)?)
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

    fn delete(&self) -> Result<(), StateError> {
        let lock = self.held().clone();
        Ok(wait(&self.runtime, async || self.service.delete(lock.as_ref()).await)?)
    }

    fn force_unlock(&self, id: &str) -> Result<(), LockError> {
        let info = LockInfo { id: id.into(), ..LockInfo::new("force-unlock") };
        wait(&self.runtime, async || self.service.unlock(&info).await)
    }
}
