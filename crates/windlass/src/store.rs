//! Finding the state of the working directory, and locking it.

use std::path::Path;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use windlass_backend::{Backend, Local, Lock, LockError, LockInfo, Site};
use windlass_state::{Encryption, Ledger, Recovery, StateError, Verb};
use windlass_syntax::{Diagnostic, Diagnostics};

use crate::flags::{LockFlags, StateFlags};
use crate::project::Project;
use crate::ui::{self, counted};
use crate::{Outcome, backend, error, failed};

/// The states of one backend.
pub struct Workspaces {
    pub site: Box<dyn Site>,
    pub encryption: Encryption,
}

impl Workspaces {
    pub fn names(&self) -> Outcome<Vec<String>> {
        self.site.workspaces().map_err(failed("Failed to list the workspaces"))
    }

    pub fn open(&self, name: &str) -> Outcome<Store> {
        let backend = self.site.open(name).map_err(failed("Failed to open the state"))?;
        Ok(Store { backend, encryption: self.encryption.clone() })
    }
}

/// The state of one workspace.
pub struct Store {
    backend: Arc<dyn Backend>,
    pub encryption: Encryption,
}

impl Store {
    pub fn find(project: &Project, flags: &StateFlags) -> Outcome<Self> {
        match (backend::workspaces(project)?.open(&project.around.workspace)?, &flags.state) {
            (usual, None) => Ok(usual),
            (usual, Some(path)) if !usual.is_remote() => Ok(usual.with_file(path)),
            _ => Err(error("Invalid -state option", "It is only for the local backend.")),
        }
    }

    pub fn name(&self) -> String {
        self.backend.name()
    }

    pub fn is_remote(&self) -> bool {
        self.backend.is_remote()
    }

    /// The state in a file that is encrypted like this one.
    pub fn with_file(&self, path: &Path) -> Self {
        Self { backend: Arc::new(Local::new(path)), encryption: self.encryption.clone() }
    }

    pub fn delete(&self) -> Outcome {
        self.backend.delete().map_err(failed("Failed to delete the workspace"))
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.backend.place() == other.backend.place()
    }

    /// Reads the state without locking or changing it.
    pub fn peek(&self) -> Outcome<Ledger> {
        Ledger::peek(self.backend.clone(), &self.encryption).map_err(|cause| self.unreadable(cause))
    }

    /// `None` with `-lock=false`.
    pub fn lock(
        &self,
        operation: &str,
        flags: &LockFlags,
        cancel: &CancellationToken,
    ) -> Outcome<Option<Lock>> {
        let (info, give_up) = (LockInfo::new(operation), || cancel.is_cancelled());
        let acquire =
            || Lock::acquire(self.backend.clone(), &info, flags.lock_timeout, give_up, report_stuck);
        flags.lock.then(acquire).transpose().map_err(failed("Error acquiring the state lock"))
    }

    pub fn force_unlock(&self, id: &str) -> Outcome {
        self.backend.force_unlock(id).map_err(failed("Failed to unlock the state"))
    }

    /// Reads the state in order to change it, and says what was found of a run that did not end.
    pub fn open(&self) -> Outcome<Ledger> {
        let (ledger, recovery) =
            Ledger::open(self.backend.clone(), &self.encryption).map_err(|cause| self.unreadable(cause))?;
        ui::diagnostics::show(recovery_warnings(&ledger, recovery));
        Ok(ledger)
    }

    fn unreadable(&self, cause: StateError) -> Diagnostics {
        let remedy = match cause {
            StateError::Malformed(_) => {
                format!(". Restore {} from a backup or an earlier version", self.backend.place())
            }
            _ => String::new(),
        };
        failed("Failed to read the state")(format!("{cause}{remedy}"))
    }
}

fn report_stuck(id: &str, cause: LockError) {
    let detail = format!("If it is still held, run `windlass force-unlock {id}`. The cause: {cause}");
    ui::diagnostics::show(Diagnostic::warning("Failed to release the state lock", detail).into());
}

fn recovery_warnings(ledger: &Ledger, recovery: Recovery) -> Diagnostics {
    let mut found = Diagnostics::new();
    if recovery.restored > 0 {
        let detail = format!(
            "The state now holds {} that only its journal had.",
            counted(recovery.restored, "finished change")
        );
        found.push(Diagnostic::warning("Recovered from an interrupted run", detail));
    }
    if let Some(overtaken) = recovery.overtaken {
        let import = |(addr, id): &(_, Option<String>)| {
            format!(
                "\n  {}",
                shell_words::join(["windlass", "import", &format!("{addr}"), id.as_deref().unwrap_or("ID")])
            )
        };
        let detail = format!(
            "A run here was interrupted, and someone has written the state since, so it was left as it is. \
             That run's journal is now {}. To take over the objects that it made:\n{}",
            overtaken.kept_at.display(),
            overtaken.unsaved.iter().map(import).collect::<String>(),
        );
        found.push(Diagnostic::warning("Objects missing from the state", detail));
    }
    let begun = ledger.unfinished().iter().filter(|(_, intent)| intent.verb == Verb::Create);
    let begun: String = begun.map(|(addr, _)| format!("\n  {addr}")).collect();
    if !begun.is_empty() {
        let detail = format!(
            "These were being created when a run was interrupted, so they may exist without being in the state:\n{begun}"
        );
        found.push(Diagnostic::warning("Unfinished creations", detail));
    }
    found
}
