use crate::flags::{StateFlags, VariableFlags};
use crate::project::{Context, Project};
use crate::store::Store;
use crate::ui::prompt;
use crate::{Outcome, error, signals, ui};

/// Remove the lock that a run has left on a remote state
#[derive(clap::Args)]
pub struct Args {
    /// The ID that the error about the lock shows
    id: String,
    /// Do not ask for approval
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    variables: VariableFlags,
}

pub async fn run(context: &Context, args: Args) -> Outcome {
    let store = Store::find(&Project::load_root(context, &args.variables)?, &StateFlags::default())?;
    let danger = "If its holder is still running, two runs can then change the state at once.";
    if !args.force
        && !prompt::confirm("Do you really want to remove the lock?", danger, "-force", &signals::listen()?)
            .await?
    {
        return Err(error("Cancelled", "The lock was left in place."));
    }
    store.force_unlock(&args.id)?;
    ui::print_result("The state has been unlocked.\n")
}
