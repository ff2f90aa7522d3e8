use std::fs;
use std::path::{Path, PathBuf};

use windlass_state::Snapshot;
use windlass_value::addr::Mode;

use crate::flags::{LockFlags, VariableFlags};
use crate::project::{Context, Project};
use crate::saved_plan::read_file;
use crate::store::{self, Store};
use crate::workspaces::{self, Name, Workspaces};
use crate::{Outcome, error, failed, signals, ui};

/// Keep several states for one configuration
#[derive(clap::Subcommand)]
pub enum Command {
    /// List the workspaces, and mark the current one
    List(VariableFlags),
    /// Show the name of the current workspace
    Show,
    /// Create a workspace and switch to it
    New {
        name: Name,
        /// Start with a copy of this state file
        #[arg(long, value_name = "FILE")]
        state: Option<PathBuf>,
        #[command(flatten)]
        lock: LockFlags,
        #[command(flatten)]
        variables: VariableFlags,
    },
    /// Switch to a workspace
    Select {
        name: Name,
        /// Create it if it does not exist
        #[arg(long)]
        or_create: bool,
        #[command(flatten)]
        variables: VariableFlags,
    },
    /// Delete a workspace and its state
    Delete {
        name: Name,
        /// Do so even if the state tracks objects, which are then forgotten
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        lock: LockFlags,
        #[command(flatten)]
        variables: VariableFlags,
    },
}

pub fn run(context: &Context, command: Command) -> Outcome {
    let find = |variables| store::workspaces(&Project::load_root(context, &variables)?);
    let current = workspaces::current()?;
    let report = match command {
        Command::Show => current.to_string(),
        Command::List(variables) => {
            let line = |name: &String| format!("{} {name}\n", if **name == *current { '*' } else { ' ' });
            find(variables)?.names()?.iter().map(line).collect()
        }
        Command::New { name, state, lock, variables } => {
            create(&find(variables)?, &name, state.as_deref().map(|file| (file, &lock)))?
        }
        Command::Select { name, or_create, variables } => match find(variables)? {
            all if or_create && !all.has(&name.0) => create(&all, &name, None)?,
            all => {
                require(&all, &name)?;
                refuse_if_overridden(&name)?;
                workspaces::select(&name)?;
                format!("Switched to workspace {:?}.", name.0)
            }
        },
        Command::Delete { name, .. } if name.0 == current || &*name.0 == workspaces::DEFAULT => {
            let detail = "Neither the default workspace nor the current one can be deleted.";
            return Err(error("Cannot delete the workspace", detail));
        }
        Command::Delete { name, force, lock, variables } => delete(&find(variables)?, &name, force, &lock)?,
    };
    ui::print_result(&format!("{report}\n"))
}

fn require(all: &Workspaces, Name(name): &Name) -> Outcome {
    let detail = format!("There is no workspace {name:?}. To create it, use `windlass workspace new`.");
    if all.has(name) { Ok(()) } else { Err(error("No such workspace", detail)) }
}

fn refuse_if_overridden(Name(name): &Name) -> Outcome {
    match workspaces::overriding().filter(|other| **other != **name) {
        Some(other) => {
            Err(error("Cannot switch workspaces", format!("TF_WORKSPACE selects {other:?}. Unset it first.")))
        }
        None => Ok(()),
    }
}

fn create(all: &Workspaces, name: &Name, seed: Option<(&Path, &LockFlags)>) -> Outcome<String> {
    const FAILED: &str = "Failed to create the workspace";
    refuse_if_overridden(name)?;
    if all.has(&name.0) {
        return Err(error(FAILED, format!("Workspace {:?} already exists.", name.0)));
    }
    if let Some((file, lock)) = seed {
        let snapshot = Snapshot::decode(&read_file(file)?).map_err(failed(FAILED))?;
        let store = Store::file(&all.state_file(&name.0));
        let _lock = store.lock("workspace-new", lock, &signals::listen()?)?;
        store.open()?.replace(snapshot).map_err(failed(FAILED))?;
    }
    fs::create_dir_all(all.folder(&name.0)).map_err(failed(FAILED))?;
    workspaces::select(name)?;
    Ok(format!("Created and switched to workspace {:?}!", name.0))
}

fn delete(all: &Workspaces, name: &Name, force: bool, lock: &LockFlags) -> Outcome<String> {
    require(all, name)?;
    let store = Store::file(&all.state_file(&name.0));
    let _lock = store.lock("workspace-delete", lock, &signals::listen()?)?;
    let ledger = store.peek()?;
    // What a killed run was creating may exist too.
    let held = ledger.state().instances().map(|(addr, _)| addr).chain(ledger.unfinished().keys().cloned());
    let held = held.filter(|addr| addr.resource().mode == Mode::Managed);
    let held: String = held.map(|addr| format!("\n  {addr}")).collect();
    if !force && !held.is_empty() {
        let detail = format!("Destroy these first, or forget them with -force:\n{held}");
        return Err(error("Workspace is not empty", detail));
    }
    fs::remove_dir_all(all.folder(&name.0)).map_err(failed("Failed to delete the workspace"))?;
    let forgotten = if held.is_empty() { "" } else { "\nThese are forgotten, and may still exist:" };
    Ok(format!("Deleted workspace {:?}!{forgotten}{held}", name.0))
}
