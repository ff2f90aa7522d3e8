use std::path::PathBuf;

use windlass_state::State;
use windlass_value::addr::{InstanceAddr, ModuleInstance, ResourceAddr, Target};

use crate::edit::{Edit, EditFlags};
use crate::project::{Context, Project};
use crate::store::Store;
use crate::{Outcome, error, ui};

/// Give a resource, an instance or a module another address
#[derive(clap::Args)]
pub struct Args {
    source: Target,
    destination: Target,
    /// Move into this state file
    #[arg(long, value_name = "FILE")]
    state_out: Option<PathBuf>,
    /// Only list what would be moved
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    edit: EditFlags,
}

/// Where an instance in `source` goes. Without a key on either side, a block moves with all its instances.
fn destination(addr: &InstanceAddr, source: &Target, destination: &Target) -> Option<InstanceAddr> {
    match (source, destination) {
        (Target::Resource(from), Target::Resource(to)) if from.key.is_none() && to.key.is_none() => {
            Some(to.parent.instance(addr.key.clone()))
        }
        (Target::Resource(from), Target::Resource(to)) => (from == addr).then(|| to.clone()),
        (Target::Resource(_), Target::Module(module)) => Some(
            ResourceAddr { module: module.clone(), resource: addr.resource().clone() }
                .instance(addr.key.clone()),
        ),
        (Target::Module(from), Target::Module(to)) => {
            let (outer, inner) = addr.module().0.split_at(from.0.len());
            let (mut steps, found) = (to.0.to_vec(), outer.last()?);
            if found != from.0.last()? {
                steps.last_mut().filter(|last| last.key.is_none())?.key = found.key.clone();
            }
            let module = ModuleInstance(steps.into_iter().chain(inner.iter().cloned()).collect());
            Some(ResourceAddr { module, resource: addr.resource().clone() }.instance(addr.key.clone()))
        }
        (Target::Module(_), Target::Resource(_)) => None,
    }
}

fn check(moves: &[(InstanceAddr, InstanceAddr)], args: &Args, home: &State) -> Outcome {
    let refuse = |detail: String| Err(error("Invalid state move request", detail));
    // Two blocks must not become one, with keys of two kinds or another provider.
    let is_taken = |addr: &InstanceAddr, (from, to): &(InstanceAddr, InstanceAddr)| match (
        &args.source,
        &args.destination,
    ) {
        (Target::Module(_), Target::Module(module)) => addr.module() == module,
        (Target::Resource(source), _) => {
            source.key.is_none() && !from.key.is_none() && addr.parent == to.parent
        }
        _ => false,
    };
    if let Some((taken, _)) =
        moves.first().and_then(|first| home.instances().find(|(addr, _)| is_taken(addr, first)))
    {
        return refuse(format!("The state already has {taken}."));
    }
    for (from, to) in moves {
        if (from.resource().mode, &from.resource().type_name)
            != (to.resource().mode, &to.resource().type_name)
        {
            return refuse(format!("{from} and {to} are of different types."));
        }
        if home.instance(to).is_some() {
            return refuse(format!("The state already has {to}."));
        }
    }
    if moves.is_empty() {
        refuse("The state holds nothing at the source that could have that destination.".into())
    } else {
        Ok(())
    }
}

pub fn run(context: &Context, args: Args) -> Outcome {
    let store = Store::find(&Project::load_root(context, &args.edit.variables)?, &args.edit.state)?;
    let mut edit = Edit::of(&store, &args.edit, "state-mv")?;
    let other =
        args.state_out.as_deref().map(|path| store.with_file(path)).filter(|other| !other.is_same_as(&store));
    let mut other =
        other.map(|other| Edit::of(&other, &args.edit, "state-mv").map(Edit::with_own_backup)).transpose()?;
    let chosen = edit.state.instances().map(|(addr, _)| addr).filter(|addr| args.source.contains(addr));
    let moves: Vec<_> = chosen
        .filter_map(|addr| Some((addr.clone(), destination(&addr, &args.source, &args.destination)?)))
        .collect();
    check(&moves, &args, other.as_ref().map_or(&edit.state, |other| &other.state))?;
    let list =
        |verb| moves.iter().map(|(from, to)| format!("{verb} \"{from}\" to \"{to}\"\n")).collect::<String>();
    if args.dry_run {
        return ui::print_result(&list("Would move"));
    }
    for (from, to) in &moves {
        if let Some((provider, instance)) = edit.state.take(from) {
            other.as_mut().unwrap_or(&mut edit).state.put(to, &provider, instance);
        }
    }
    // In this order a failure leaves the objects in both states, and not in neither.
    other.map(Edit::save).transpose()?;
    edit.save()?;
    ui::print(&format!("{}Successfully moved {} object(s).\n", list("Move"), moves.len()));
    Ok(())
}
