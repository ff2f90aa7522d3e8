use windlass_value::addr::Target;

use crate::edit::{Edit, EditFlags};
use crate::project::Context;
use crate::{Outcome, error, ui};

/// Forget objects without destroying them
#[derive(clap::Args)]
pub struct Args {
    /// Resources, instances or modules
    #[arg(value_name = "ADDRESS", required = true)]
    addresses: Vec<Target>,
    /// Only list what would be removed
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    edit: EditFlags,
}

pub fn run(context: &Context, args: Args) -> Outcome {
    let mut edit = Edit::begin(context, &args.edit, "state-rm")?;
    let mut chosen: Vec<_> = edit.state.instances().map(|(addr, _)| addr).collect();
    chosen.retain(|addr| args.addresses.iter().any(|target| target.contains(addr)));
    if chosen.is_empty() {
        return Err(error(
            "Invalid target address",
            "The state holds nothing there. See `windlass state list`.",
        ));
    }
    let list = |verb| chosen.iter().map(|addr| format!("{verb} {addr}\n")).collect::<String>();
    if args.dry_run {
        return ui::print_result(&list("Would remove"));
    }
    chosen.iter().for_each(|addr| drop(edit.state.take(addr)));
    edit.save()?;
    ui::print(&format!("{}Successfully removed {} resource instance(s).\n", list("Removed"), chosen.len()));
    Ok(())
}
