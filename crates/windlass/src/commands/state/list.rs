use windlass_state::Instance;
use windlass_value::addr::Target;
use windlass_value::json;

use crate::flags::{StateFlags, VariableFlags};
use crate::project::{Context, Project};
use crate::store::Store;
use crate::{Outcome, error, ui};

/// List the resource instances in the state
#[derive(clap::Args)]
pub struct Args {
    /// List only what is in these resources or modules
    #[arg(value_name = "ADDRESS")]
    addresses: Vec<Target>,
    /// List only the instances with this id
    #[arg(long)]
    id: Option<String>,
    #[command(flatten)]
    state: StateFlags,
    #[command(flatten)]
    variables: VariableFlags,
}

pub fn run(context: &Context, args: Args) -> Outcome {
    let ledger = Store::find(&Project::load_root(context, &args.variables)?, &args.state)?.peek()?;
    let state = ledger.state();
    if ledger.version().lineage.is_empty() && state.is_empty() {
        return Err(error("No state file was found", "Nothing has been applied here yet."));
    }
    if let Some(unknown) =
        args.addresses.iter().find(|it| !state.instances().any(|(addr, _)| it.contains(&addr)))
    {
        return Err(error("Unknown address", format!("The state holds nothing at {unknown}.")));
    }
    let has_id = |instance: &Instance, id: &str| {
        let attributes = instance.current.as_ref().and_then(|it| json::decode_implied(&it.attributes).ok());
        attributes.is_some_and(|it| it.attr("id").as_str() == Some(id))
    };
    let listed = state.instances().filter(|(addr, instance)| {
        (args.addresses.is_empty() || args.addresses.iter().any(|it| it.contains(addr)))
            && args.id.as_ref().is_none_or(|id| has_id(instance, id))
    });
    ui::print_result(&listed.map(|(addr, _)| format!("{addr}\n")).collect::<String>())
}
