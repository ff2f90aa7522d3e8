use crate::flags::VariableFlags;
use crate::project::{Context, Project};
use crate::providers::Providers;
use crate::ui::{GREEN, paint};
use crate::{Outcome, ui};

/// Prepare the working directory
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    variables: VariableFlags,
    /// Ask for what is missing
    #[arg(long, default_value_t = true)]
    input: bool,
}

pub async fn run(context: &Context, args: Args) -> Outcome {
    let project = Project::load(context, &args.variables)?;
    for (source, version) in Providers::of(&project)?.versions() {
        ui::print(&format!("- Using {source} v{version}\n"));
    }
    ui::diagnostics::show(project.warnings);
    ui::print(&format!("{}\n", paint(GREEN.bold(), "windlass has been successfully initialized!")));
    Ok(())
}
