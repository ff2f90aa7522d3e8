//! One plugin for one provider configuration, which starts in the background and ends when dropped.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use bytes::Bytes;
use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::Shared;
use parking_lot::Mutex;
use tokio::runtime::{Builder, Handle};
use tokio::sync::OnceCell;
use tokio_util::sync::{CancellationToken, DropGuard};
use windlass_provider::Problem;
use windlass_value::addr::ProviderSource;

use crate::Log;
use crate::connection::{Address, Connection, Label, Method};
use crate::process::Process;

/// The thread that starts plugins and does their I/O. It lives as long as the program, since a
/// plugin dies with the thread that started it. It also answers while the caller's thread blocks
/// in a provider function.
static BACKGROUND: LazyLock<Result<Handle, String>> = LazyLock::new(|| {
    let runtime = Builder::new_current_thread().enable_all().build().map_err(|error| error.to_string())?;
    let handle = runtime.handle().clone();
    let run = move || runtime.block_on(std::future::pending::<()>());
    std::thread::Builder::new().name("plugins".into()).spawn(run).map_err(|error| error.to_string())?;
    Ok(handle)
});

#[derive(Clone)]
struct Lifetime {
    released: CancellationToken,
    ended: CancellationToken,
}

static LIVE: Mutex<Vec<Lifetime>> = Mutex::new(Vec::new());

/// Lets the plugins of dropped providers finish exiting. Any that are left when the program ends are killed.
pub async fn wait_for_exits() {
    let live = LIVE.lock().clone();
    for exiting in live.iter().filter(|it| it.released.is_cancelled()) {
        exiting.ended.cancelled().await;
    }
}

pub enum Origin {
    Executable(PathBuf),
    Running(Address),
}

type Started = Result<Arc<Connection>, String>;

pub struct Session {
    pub name: Arc<str>,
    pub log: Option<Arc<Log>>,
    background: Handle,
    started: Shared<oneshot::Receiver<Started>>,
    schema: OnceCell<Bytes>,
    _release: DropGuard,
}

impl Session {
    pub fn start(source: &ProviderSource, origin: Origin, label: Label) -> Result<Self, Problem> {
        let (name, log) = (label.name.clone(), label.log.clone());
        let background = BACKGROUND.clone().map_err(|reason| failed_to_start(&name, &reason))?;
        let (report, started) = oneshot::channel();
        let (released, ended) = (CancellationToken::new(), CancellationToken::new());
        let mut live = LIVE.lock();
        live.retain(|it| !it.ended.is_cancelled());
        live.push(Lifetime { released: released.clone(), ended: ended.clone() });
        let running = run(source.clone(), origin, label, released.clone(), report);
        background.spawn(running.map(move |()| ended.cancel()));
        let (started, _release) = (started.shared(), released.drop_guard());
        Ok(Self { name, log, background, started, schema: OnceCell::new(), _release })
    }

    pub async fn connection(&self) -> Result<Arc<Connection>, Problem> {
        let started = self.started.clone().await.unwrap_or_else(|_| Err("it was shut down.".to_owned()));
        started.map_err(|reason| failed_to_start(&self.name, &reason))
    }

    /// This process's answer to the schema call, which is made once.
    pub async fn schema(&self) -> Result<&Bytes, Problem> {
        let ask = || async {
            self.connection().await?.call(Method::GetProviderSchema, &(), &CancellationToken::new()).await
        };
        self.schema.get_or_try_init(ask).await
    }

    /// Blocks the calling thread, which may belong to a runtime, until `work` is done.
    pub fn wait_for<Output: Send + 'static>(
        &self,
        work: impl Future<Output = Result<Output, Problem>> + Send + 'static,
    ) -> Result<Output, Problem> {
        let (sender, receiver) = std::sync::mpsc::channel();
        self.background.spawn(work.map(move |output| drop(sender.send(output))));
        receiver.recv().map_err(|error| Problem::new("Plugin error", error))?
    }
}

fn failed_to_start(name: &str, reason: &str) -> Problem {
    Problem::new("Failed to start plugin", format!("The plugin {name} did not start: {reason}"))
}

async fn run(
    source: ProviderSource,
    origin: Origin,
    label: Label,
    released: CancellationToken,
    report: oneshot::Sender<Started>,
) {
    let report = |started| drop(report.send(started));
    let path = match origin {
        Origin::Executable(path) => path,
        Origin::Running(address) => {
            let opened = Connection::open(&address, None, label, None).await.map(Arc::new);
            let place = &address.place;
            return report(opened.map_err(|error| format!("TF_REATTACH_PROVIDERS names {place}: {error}.")));
        }
    };
    let mut process = match Process::spawn(&path, &source, label) {
        Ok(process) => process,
        Err(error) => return report(Err(format!("{} cannot be run: {error}.", path.display()))),
    };
    match released.run_until_cancelled(process.connect()).await {
        Some(Ok(connection)) => {
            let connection = Arc::new(connection);
            report(Ok(connection.clone()));
            return process.serve(&connection, &released).await;
        }
        Some(Err(reason)) => report(Err(reason)),
        None => {}
    }
    process.end_within(Duration::ZERO).await;
}
