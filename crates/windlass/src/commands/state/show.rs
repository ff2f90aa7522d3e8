use windlass_value::addr::InstanceAddr;

use crate::flags::{StateFlags, VariableFlags};
use crate::project::{Context, Project};
use crate::providers::Providers;
use crate::store::Store;
use crate::{Outcome, error, json, ui};

/// Show the attributes of one resource instance
#[derive(clap::Args)]
pub struct Args {
    address: InstanceAddr,
    /// Show sensitive values
    #[arg(long)]
    show_sensitive: bool,
    #[command(flatten)]
    state: StateFlags,
    #[command(flatten)]
    variables: VariableFlags,
}

pub async fn run(context: &Context, args: Args) -> Outcome {
    let project = Project::load(context, &args.variables)?;
    let ledger = Store::find(&project, &args.state)?.peek()?;
    let resource = ledger.state().resources().get_key_value(&args.address.parent);
    let schemas = Providers::of(&project)?.schemas(resource.into_iter()).await?;
    let objects = json::state::decode(ledger.state(), &schemas)?;
    let missing = || {
        error("No instance found", format!("The state has no {}. See `windlass state list`.", args.address))
    };
    let object =
        objects.iter().find(|it| it.addr == args.address && it.deposed.is_none()).ok_or_else(missing)?;
    ui::print_result(&ui::state::draw_object(object, args.show_sensitive))
}
