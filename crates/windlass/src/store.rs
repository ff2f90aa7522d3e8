//! Finding the state of the working directory, and locking it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use windlass_backend::{Backend, Local, Lock, LockInfo};
use windlass_config::{BoundBody, Config, not_implemented};
use windlass_install::data_dir;
use windlass_provider::{Attribute, Block};
use windlass_state::{Ledger, Recovery, State, Verb, Version, private_file};
use windlass_syntax::{Diagnostic, Diagnostics};
use windlass_value::{Type, Value};

use crate::flags::{LockFlags, StateFlags};
use crate::project::Project;
use crate::ui::{self, counted};
use crate::workspaces::Workspaces;
use crate::{Outcome, error, failed};

pub fn workspaces(project: &Project) -> Outcome<Workspaces> {
    if std::env::var_os("TF_ENCRYPTION").is_some_and(|it| !it.is_empty()) {
        return Err(error(
            "Not implemented",
            "windlass does not implement state encryption, which TF_ENCRYPTION asks for.",
        ));
    }
    let settings = local_settings(project)?;
    let setting = |name, default| PathBuf::from(settings.attr(name).as_str().unwrap_or(default));
    Ok(Workspaces {
        default_state: setting("path", "terraform.tfstate"),
        others: setting("workspace_dir", "terraform.tfstate.d"),
    })
}

/// The state of one workspace.
pub struct Store(Arc<dyn Backend>);

impl Store {
    pub fn find(project: &Project, flags: &StateFlags) -> Outcome<Self> {
        let usual = workspaces(project)?.state_file(&project.around.workspace);
        Ok(Self::file(flags.state.as_ref().unwrap_or(&usual)))
    }

    pub fn file(path: &Path) -> Self {
        Self(Arc::new(Local::new(path)))
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        let place = |store: &Self| {
            let journal = std::path::absolute(store.0.journal_path()).ok()?;
            Some((store.0.name(), journal.parent()?.canonicalize().ok()?, journal.file_name()?.to_owned()))
        };
        place(self).is_some_and(|own| Some(own) == place(other))
    }

    /// Reads the state without locking or changing it.
    pub fn peek(&self) -> Outcome<Ledger> {
        Ledger::peek(self.0.clone()).map_err(failed("Failed to read the state"))
    }

    /// `None` with `-lock=false`.
    pub fn lock(
        &self,
        operation: &str,
        flags: &LockFlags,
        cancel: &CancellationToken,
    ) -> Outcome<Option<Lock>> {
        let acquire = || {
            Lock::acquire(self.0.clone(), &LockInfo::new(operation), flags.lock_timeout, || {
                cancel.is_cancelled()
            })
        };
        flags.lock.then(acquire).transpose().map_err(failed("Error acquiring the state lock"))
    }

    /// Reads the state in order to change it, and says what was found of a run that did not end.
    pub fn open(&self) -> Outcome<Ledger> {
        let (ledger, recovery) = Ledger::open(self.0.clone()).map_err(failed("Failed to read the state"))?;
        ui::diagnostics::show(recovery_warnings(&ledger, recovery));
        Ok(ledger)
    }
}

/// Writes a state file that only its owner can read.
pub fn save_copy(path: &Path, state: &State, version: &Version) -> io::Result<()> {
    let mut file = private_file().truncate(true).open(path)?;
    file.write_all(state.encode(version).map_err(io::Error::other)?.as_bytes())?;
    // A device, such as /dev/null, cannot be synced.
    if file.metadata()?.is_file() { file.sync_all() } else { Ok(()) }
}

fn local_settings(project: &Project) -> Outcome<Value> {
    let recorded = std::fs::read(data_dir().join("terraform.tfstate")).unwrap_or_default();
    let recorded: serde_json::Value = serde_json::from_slice(&recorded).unwrap_or_default();
    let backend = project.config.root().backend.as_ref();
    if let Some(backend) = backend.filter(|it| &*it.kind != "local") {
        return Err(not_implemented(format!("the backend {:?}", backend.kind), &backend.span).into());
    }
    if let Some(kind) =
        recorded["backend"]["type"].as_str().filter(|kind| *kind != "local" || backend.is_none())
    {
        let detail = format!(
            "This folder was initialized with the backend {kind:?}, which the configuration no longer has. Move its state first."
        );
        return Err(error("Backend configuration changed", detail));
    }
    let Some(backend) = backend else { return Ok(Value::NULL) };
    let schema = Block::new(["path", "workspace_dir"].map(|name| (name, Attribute::optional(Type::String))));
    let mut found = Diagnostics::new();
    let body = BoundBody::new(&backend.body, &schema, &mut found);
    let body = found.into_result(body)?;
    let written =
        project.config.with_early_scope(Config::ROOT, &project.inputs, &project.around, |scope| {
            body.evaluate(&schema, scope)
        })?;
    // Settings that were given to `init` with -backend-config.
    let given = schema.attributes.keys().filter(|name| written.attr(name).is_null());
    let given = given
        .filter_map(|name| Some((name.clone(), recorded["backend"]["config"][&**name].as_str()?.into())));
    Ok(written.with_fields(given))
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
