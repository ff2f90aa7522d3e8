use windlass_value::addr::{ProviderConfigAddr, ProviderSource};

use crate::edit::{Edit, EditFlags};
use crate::project::Context;
use crate::ui::prompt;
use crate::{Outcome, ui};

/// Give every resource of one provider to another
#[derive(clap::Args)]
pub struct Args {
    from: ProviderSource,
    to: ProviderSource,
    /// Do not ask for approval
    #[arg(long)]
    auto_approve: bool,
    #[command(flatten)]
    edit: EditFlags,
}

pub async fn run(context: &Context, args: Args) -> Outcome {
    let mut edit = Edit::begin(context, &args.edit, "state-replace-provider")?;
    let chosen = edit.state.resources().iter().filter(|(_, it)| it.provider.source == args.from);
    let chosen: Vec<_> = chosen.map(|(addr, it)| (addr.clone(), it.provider.clone())).collect();
    if chosen.is_empty() {
        return ui::print_result("No matching resources found.\n");
    }
    let list: String = chosen.iter().map(|(addr, _)| format!("  {addr}\n")).collect();
    ui::print(&format!("These go from {} to {}:\n\n{list}", args.from, args.to));
    if !args.auto_approve
        && !prompt::confirm(
            "Do you want to make these changes?",
            "Only the state changes.",
            "-auto-approve",
            &edit.cancel,
        )
        .await?
    {
        return ui::print_result("Cancelled replacing providers.\n");
    }
    for (addr, provider) in &chosen {
        edit.state.set_provider(addr, ProviderConfigAddr { source: args.to.clone(), ..provider.clone() });
    }
    edit.save()?;
    ui::print_result(&format!("Successfully replaced provider for {} resources.\n", chosen.len()))
}
