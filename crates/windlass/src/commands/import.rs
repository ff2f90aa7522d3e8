use windlass_provider::ImportKey;
use windlass_value::addr::InstanceAddr;

use crate::edit::{Edit, EditFlags};
use crate::project::{Context, Project};
use crate::providers::Providers;
use crate::store::Store;
use crate::ui::progress::Progress;
use crate::ui::{GREEN, paint};
use crate::{Outcome, ui};

/// Bring an existing object into the state
#[derive(clap::Args)]
pub struct Args {
    address: InstanceAddr,
    /// What the provider knows the object by
    id: String,
    /// Ask for variables that have no value
    #[arg(long, default_value_t = true)]
    input: bool,
    #[command(flatten)]
    edit: EditFlags,
}

pub async fn run(context: &Context, args: Args) -> Outcome {
    let mut project = Project::load(context, &args.edit.variables)?;
    let providers = Providers::of(&project)?;
    let mut edit = Edit::of(&Store::find(&project, &args.edit.state)?, &args.edit, "import")?;
    if crate::flags::may_ask(args.input) {
        project.ask_for_missing(|_| true, &edit.cancel).await?;
    }
    let progress = Progress::start(false);
    let engine = project.engine(&providers, progress.clone(), edit.cancel.clone());
    let imported =
        engine.import(&edit.state, &project.inputs, &args.address, &ImportKey::Id(args.id.into())).await;
    progress.settle();
    edit.state = imported?;
    edit.save()?;
    ui::print_result(&format!("\n{}\n", paint(GREEN.bold(), "Import successful!")))
}
