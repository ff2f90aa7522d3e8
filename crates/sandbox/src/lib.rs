//! A throwaway, real Kubernetes control plane on loopback. No container runs: [`node`] reports pods as running.

mod control_plane;
mod credentials;
mod error;
mod folder;
pub mod node;
mod packages;
mod process;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub use error::Error;
pub use packages::{KUBERNETES_VERSION, Package};
use windlass_fetch::Cache;

use crate::folder::{Folder, Record};

#[derive(Clone, Copy, Debug)]
pub enum Event {
    Downloading { package: &'static str, received: u64, total: u64 },
    Unpacking { package: &'static str },
    Starting { program: &'static str },
}

pub type Progress<'a> = &'a (dyn Fn(Event) + Sync);

/// How to start a sandbox.
pub struct Launch {
    /// Where the control plane's programs are kept.
    pub cache: Cache,
    /// A program and its arguments that call [`node::run`] with the kubeconfig path, which is appended. With
    /// `None`, the caller runs it.
    pub node_command: Option<(PathBuf, Vec<OsString>)>,
    /// The process group to join. With `None`, the processes outlive the caller and its terminal.
    pub process_group: Option<i32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Down,
    Running {
        server: String,
    },
    /// Some of its programs have ended, as after a restart of the machine.
    Broken {
        ended: Vec<String>,
    },
}

/// A sandbox is known by its folder, so several can run side by side.
#[derive(Clone, Debug)]
pub struct Sandbox {
    folder: Folder,
}

impl Sandbox {
    pub fn at(folder: &Path) -> Result<Self, Error> {
        Ok(Self { folder: Folder::new(folder)? })
    }

    /// Also holds `ca.crt`, `client.crt`, `client.key`, `token` and the programs' logs.
    pub fn folder(&self) -> &Path {
        self.folder.root()
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.path(folder::KUBECONFIG)
    }

    pub fn status(&self) -> Result<Status, Error> {
        let Some(Record { server, processes, started }) = self.folder.record()? else {
            return Ok(Status::Down);
        };
        let ended: Vec<_> = processes.into_iter().filter(|p| !p.is_running()).map(|p| p.name).collect();
        Ok(if started && ended.is_empty() { Status::Running { server } } else { Status::Broken { ended } })
    }

    /// Starts the sandbox unless it runs, and gives the API server's address. A broken one is replaced.
    pub async fn up(&self, launch: &Launch, progress: Progress<'_>) -> Result<String, Error> {
        let _lock = self.folder.claim()?;
        if let Status::Running { server } = self.status()? {
            return Ok(server);
        }
        self.stop()?;
        self.folder.clear()?;
        let programs = control_plane::Programs::install(&launch.cache, progress).await?;
        let started = control_plane::start(&self.folder, &programs, launch, progress).await;
        if started.is_err() {
            // The logs stay, for the user to read.
            self.stop()?;
        }
        started
    }

    /// Stops the sandbox and removes its files. Says whether there was one.
    pub fn down(&self) -> Result<bool, Error> {
        if self.folder.record()?.is_none() {
            return Ok(false);
        }
        let _lock = self.folder.claim()?;
        self.stop()?;
        self.folder.remove()?;
        Ok(true)
    }

    fn stop(&self) -> Result<(), Error> {
        let processes = self.folder.record()?.map(|record| record.processes).unwrap_or_default();
        processes.iter().rev().try_for_each(process::Process::kill)
    }
}
