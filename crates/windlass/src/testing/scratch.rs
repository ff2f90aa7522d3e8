//! The state of a module under test. It is on disk, so that a test that is killed forgets no object.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use windlass_backend::{Local, Lock, LockInfo};
use windlass_install::data_dir;
use windlass_state::{Encryption, Ledger};
use windlass_syntax::Diagnostics;
use windlass_value::addr::Mode;

use crate::copies::{free_name, save_copy};
use crate::project::Project;
use crate::{Outcome, error, failed};

const RESCUE_FILE: &str = "errored_test.tfstate";

/// Dropping it removes the state.
pub struct Scratch {
    folder: PathBuf,
    store: Arc<Local>,
    encryption: Encryption,
    _lock: Lock,
}

fn all_states() -> PathBuf {
    data_dir().join("tests")
}

impl Scratch {
    pub fn new(project: &Project) -> Outcome<Self> {
        let info = LockInfo::new("test");
        Self::take(all_states().join(&info.id), &info, project)
    }

    fn take(folder: PathBuf, info: &LockInfo, project: &Project) -> Outcome<Self> {
        // A root module may get its passphrase only from the test's variables.
        let encryption = project.encryption().map(|it| it.state.clone()).unwrap_or_default();
        let store = Arc::new(Local::new(folder.join("terraform.tfstate")));
        let lock = Lock::acquire(store.clone(), info, Duration::ZERO, || true, |_, _| {});
        Ok(Self {
            folder,
            store,
            encryption,
            _lock: lock.map_err(failed("Failed to make the test's state"))?,
        })
    }

    pub fn open(&self) -> Outcome<Ledger> {
        Ledger::peek(self.store.clone(), &self.encryption).map_err(failed("Failed to read the test's state"))
    }

    /// Keeps the state of what has not been destroyed, and names those objects.
    pub fn rescue(&self) -> Diagnostics {
        let ledger = match self.open() {
            Ok(ledger) => ledger,
            Err(errors) => return errors,
        };
        let made =
            ledger.state().instances().map(|(addr, _)| addr).filter(|it| it.resource().mode == Mode::Managed);
        let begun = ledger.unfinished().keys().filter(|addr| ledger.state().instance(addr).is_none());
        let left: String = made
            .map(|addr| format!("\n  {addr}"))
            .chain(begun.map(|addr| format!("\n  {addr}, if it exists")))
            .collect();
        if left.is_empty() {
            return Diagnostics::new();
        }
        let name = free_name(RESCUE_FILE);
        let remedy = match save_copy(&name, ledger.state(), ledger.version(), &self.encryption) {
            Ok(()) => format!("Destroy these by hand. Their state is in {}.", name.display()),
            Err(cause) => format!("Their state could not be saved: {cause}."),
        };
        error("The test left objects behind", format!("{remedy}\n{left}"))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}

/// Rescues the states that killed runs have left. Those of a live run are locked, or still empty.
pub fn rescue_abandoned(project: &Project) -> Diagnostics {
    let folders = fs::read_dir(all_states()).into_iter().flatten().flatten().map(|entry| entry.path());
    let used = folders.filter(|folder| folder.join(".terraform.tfstate.lock.info").exists());
    let abandoned = used.filter_map(|folder| Scratch::take(folder, &LockInfo::new("test"), project).ok());
    let rescue = |scratch: Scratch| match scratch.open() {
        Ok(_) => scratch.rescue(),
        Err(errors) => {
            // With the right key, a later run can read it.
            std::mem::forget(scratch);
            errors
        }
    };
    abandoned.flat_map(rescue).collect()
}
