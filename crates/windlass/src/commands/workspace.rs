use std::path::PathBuf;

use windlass_value::addr::Mode;

use crate::copies::{decode_copy, read_file};
use crate::edit::Edit;
use crate::flags::{LockFlags, VariableFlags};
use crate::project::{Context, Project};
use crate::store::Workspaces;
use crate::workspaces::{self, Name};
use crate::{Outcome, backend, error, failed, signals, ui};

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
        lock: LockFlags,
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
    let find = |variables| backend::workspaces(&Project::load_root(context, &variables)?);
    let current = workspaces::current()?;
    let report = match command {
        Command::Show => current.to_string(),
        Command::List(variables) => {
            let line = |name: &String| format!("{} {name}\n", if **name == *current { '*' } else { ' ' });
            find(variables)?.names()?.iter().map(line).collect()
        }
        Command::New { name, state, lock, variables } => {
            create(&find(variables)?, &name, &state.map_or(Ok(Vec::new()), |file| read_file(&file))?, &lock)?
        }
        Command::Select { name, or_create, lock, variables } => match &find(variables)? {
            all if or_create && !has(all, &name)? => create(all, &name, &[], &lock)?,
            all => {
                require(all, &name)?;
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

fn has(all: &Workspaces, Name(name): &Name) -> Outcome<bool> {
    Ok(all.names()?.iter().any(|it| **it == **name))
}

fn require(all: &Workspaces, name: &Name) -> Outcome {
    let detail = format!("There is no workspace {:?}. To create it, use `windlass workspace new`.", name.0);
    if has(all, name)? { Ok(()) } else { Err(error("No such workspace", detail)) }
}

fn refuse_if_overridden(Name(name): &Name) -> Outcome {
    match workspaces::overriding().filter(|other| **other != **name) {
        Some(other) => {
            Err(error("Cannot switch workspaces", format!("TF_WORKSPACE selects {other:?}. Unset it first.")))
        }
        None => Ok(()),
    }
}

/// `seed` is a state file's content, or empty.
fn create(all: &Workspaces, name: &Name, seed: &[u8], lock: &LockFlags) -> Outcome<String> {
    const FAILED: &str = "Failed to create the workspace";
    refuse_if_overridden(name)?;
    let taken = || Err(error(FAILED, format!("Workspace {:?} already exists.", name.0)));
    if has(all, name)? {
        return taken();
    }
    let snapshot = decode_copy(seed, &all.encryption).map_err(failed(FAILED))?;
    let edit = Edit::locking(&all.open(&name.0)?, lock, "workspace-new")?;
    // Someone may have been quicker.
    if !edit.state.is_empty() {
        return taken();
    }
    edit.save_as(snapshot)?;
    workspaces::select(name)?;
    Ok(format!("Created and switched to workspace {:?}!", name.0))
}

fn delete(all: &Workspaces, name: &Name, force: bool, lock: &LockFlags) -> Outcome<String> {
    require(all, name)?;
    let store = all.open(&name.0)?;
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
    store.delete()?;
    let forgotten = if held.is_empty() { "" } else { "\nThese are forgotten, and may still exist:" };
    Ok(format!("Deleted workspace {:?}!{forgotten}{held}", name.0))
}
