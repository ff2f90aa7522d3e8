use std::sync::Arc;

use windlass_state::Stored;
use windlass_syntax::Diagnostic;
use windlass_value::addr::{InstanceAddr, Mode};

use crate::edit::{Edit, EditFlags};
use crate::project::Context;
use crate::{Outcome, error, ui};

/// Mark a resource instance to be replaced by the next apply
#[derive(clap::Args)]
pub struct Args {
    address: InstanceAddr,
    /// Succeed even if the state has no such instance
    #[arg(long)]
    allow_missing: bool,
    #[command(flatten)]
    edit: EditFlags,
}

pub fn run(context: &Context, args: Args, tainted: bool) -> Outcome {
    let (mut edit, addr) =
        (Edit::begin(context, &args.edit, if tainted { "taint" } else { "untaint" })?, &args.address);
    let provider = edit.state.resources().get(&addr.parent).map(|it| it.provider.clone());
    let mut instance = edit.state.instance(addr).cloned().unwrap_or_default();
    let Some((provider, current)) =
        provider.zip(instance.current.take()).filter(|_| addr.resource().mode == Mode::Managed)
    else {
        let missing = Diagnostic::warning(
            "No such resource instance",
            format!("The state has no managed object at {addr}."),
        );
        if !args.allow_missing {
            return Err(error(&missing.summary, missing.detail));
        }
        ui::diagnostics::show(missing.into());
        return Ok(());
    };
    if !tainted && !current.tainted {
        return Err(error(
            "Resource instance is not tainted",
            format!("{addr} is not tainted, so there is nothing to undo."),
        ));
    }
    instance.current = Some(Arc::new(Stored { tainted, ..Arc::unwrap_or_clone(current) }));
    edit.state.put(addr, &provider, instance);
    edit.save()?;
    let outcome = if tainted { "marked as tainted" } else { "successfully untainted" };
    ui::print_result(&format!("Resource instance {addr} has been {outcome}.\n"))
}
