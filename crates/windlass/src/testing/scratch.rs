//! The state of a module under test. It is on disk, so that a test that is killed forgets no object.

use std::cell::Cell;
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

const LEFT_BEHIND: &str = "The test left objects behind";
const RESCUE_FILE: &str = "errored_test.tfstate";

/// Dropping it removes the state.
pub struct Scratch {
    folder: PathBuf,
    store: Arc<Local>,
    encryption: Encryption,
    /// Set while this is the only record of objects that still exist.
    must_stay: Cell<bool>,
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
        // Outside a run, a root module may lack the passphrase that the test's variables give it.
        let encryption = project.encryption().map(|it| it.state.clone()).unwrap_or_default();
        let store = Arc::new(Local::new(folder.join("terraform.tfstate")));
        let lock = Lock::acquire(store.clone(), info, Duration::ZERO, || true, |_, _| {});
        Ok(Self {
            folder,
            store,
            encryption,
            must_stay: Cell::new(false),
            _lock: lock.map_err(failed("Failed to make the test's state"))?,
        })
    }

    pub fn open(&self) -> Outcome<Ledger> {
        Ledger::peek(self.store.clone(), &self.encryption).map_err(failed("Failed to read the test's state"))
    }

    /// Keeps the state of what has not been destroyed, and names those objects.
    pub fn rescue(&self) -> Diagnostics {
        let kept = |mut problems: Diagnostics| {
            self.must_stay.set(true);
            let detail = format!(
                "A test's state is kept in {}. Destroy what it holds, and delete it.",
                self.folder.display()
            );
            problems.extend(error(LEFT_BEHIND, detail));
            problems
        };
        let ledger = match self.open() {
            Ok(ledger) => ledger,
            Err(errors) => return kept(errors),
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
        match save_copy(&name, ledger.state(), ledger.version(), &self.encryption) {
            Ok(()) => error(
                LEFT_BEHIND,
                format!("Destroy these by hand. Their state is in {}.\n{left}", name.display()),
            ),
            Err(cause) => kept(failed("Failed to copy the test's state")(cause)),
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if !self.must_stay.get() {
            let _ = fs::remove_dir_all(&self.folder);
        }
    }
}

/// Rescues the states that killed runs have left. Those of a live run are locked, or still empty.
pub fn rescue_abandoned(project: &Project) -> Diagnostics {
    let folders = fs::read_dir(all_states()).into_iter().flatten().flatten().map(|entry| entry.path());
    let used = folders.filter(|folder| folder.join(".terraform.tfstate.lock.info").exists());
    let abandoned = used.filter_map(|folder| Scratch::take(folder, &LockInfo::new("test"), project).ok());
    abandoned.flat_map(|scratch| scratch.rescue()).collect()
}
