//! Rewriting the state outside a plan: under its lock, and with a backup.

use std::path::PathBuf;

use tokio_util::sync::CancellationToken;
use windlass_backend::Lock;
use windlass_state::{Ledger, Snapshot, State};

use crate::copies::save_copy;
use crate::flags::{LockFlags, StateFlags, VariableFlags};
use crate::project::{Context, Project};
use crate::store::Store;
use crate::{Outcome, error, failed, signals};

#[derive(clap::Args)]
pub struct EditFlags {
    #[command(flatten)]
    pub variables: VariableFlags,
    #[command(flatten)]
    pub state: StateFlags,
    #[command(flatten)]
    pub lock: LockFlags,
    /// Where to keep the state as it was, if not in terraform.tfstate.SECONDS.backup; - for nowhere
    #[arg(long, value_name = "FILE")]
    backup: Option<PathBuf>,
}

pub struct Edit {
    /// To be changed, and then saved.
    pub state: State,
    pub ledger: Ledger,
    pub cancel: CancellationToken,
    backup: Option<PathBuf>,
    /// Where a backup with the usual name goes.
    folder: PathBuf,
    _lock: Option<Lock>,
}

impl Edit {
    pub fn begin(context: &Context, flags: &EditFlags, operation: &str) -> Outcome<Self> {
        Self::of(
            &Store::find(&Project::load_root(context, &flags.variables)?, &flags.state)?,
            flags,
            operation,
        )
    }

    pub fn of(store: &Store, flags: &EditFlags, operation: &str) -> Outcome<Self> {
        Ok(Self { backup: flags.backup.clone(), ..Self::locking(store, &flags.lock, operation)? })
    }

    pub fn locking(store: &Store, lock: &LockFlags, operation: &str) -> Outcome<Self> {
        let cancel = signals::listen()?;
        let _lock = store.lock(operation, lock, &cancel)?;
        let ledger = store.open()?;
        // A folder with a remote backend may well have no rule that keeps state files out of version control.
        let folder = if store.is_remote() { windlass_install::data_dir() } else { PathBuf::new() };
        Ok(Self { state: ledger.state().clone(), ledger, cancel, backup: None, folder, _lock })
    }

    /// For a second state, whose backup must not take the place of the first one's.
    pub fn with_own_backup(self) -> Self {
        Self { backup: None, ..self }
    }

    pub fn save(self) -> Outcome {
        let version = self.ledger.version().clone();
        let state = self.state.clone();
        self.save_as(Snapshot { version, state })
    }

    /// Stores the snapshot's state under its lineage, and under a serial after its own and the stored one.
    pub fn save_as(self, snapshot: Snapshot) -> Outcome {
        if !self.ledger.state().is_empty() && self.backup.as_ref().is_none_or(|path| path != "-") {
            let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
            let mut names =
                (now..).map(|second| self.folder.join(format!("terraform.tfstate.{second}.backup")));
            let path = self.backup.clone().or_else(|| names.find(|path| !path.exists())).unwrap_or_default();
            let unwritable = |cause| {
                error(
                    "Failed to back up the state",
                    format!("Cannot write {}: {cause}. Nothing was changed.", path.display()),
                )
            };
            save_copy(&path, self.ledger.state(), self.ledger.version(), self.ledger.encryption())
                .map_err(unwritable)?;
        }
        self.ledger.replace(snapshot).map_err(failed("Failed to save the state"))
    }
}
