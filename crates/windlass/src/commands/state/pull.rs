use crate::flags::{StateFlags, VariableFlags};
use crate::project::{Context, Project};
use crate::store::Store;
use crate::{Outcome, failed, ui};

/// Write the state to standard output
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    variables: VariableFlags,
}

pub fn run(context: &Context, args: Args) -> Outcome {
    let ledger =
        Store::find(&Project::load_root(context, &args.variables)?, &StateFlags::default())?.peek()?;
    if ledger.version().lineage.is_empty() && ledger.state().is_empty() {
        return Ok(());
    }
    ui::print_result(&ledger.state().encode(ledger.version()).map_err(failed("Failed to write the state"))?)
}
