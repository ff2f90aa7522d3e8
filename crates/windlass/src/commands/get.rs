use windlass_install::Report;

use crate::flags::VariableFlags;
use crate::project::Context;
use crate::ui::downloads::Downloads;
use crate::{Outcome, installing};

/// Install the modules that the configuration calls
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    variables: VariableFlags,
    /// Download installed modules again, at their newest allowed versions
    #[arg(long)]
    update: bool,
}

pub async fn run(context: &Context, args: Args) -> Outcome {
    let (settings, downloads) = (installing::settings(context)?, Downloads::default());
    let report: Report<'_> = &|event| downloads.report(event);
    installing::interruptibly(async {
        installing::conclude(
            installing::modules(context, settings, &args.variables, args.update, report).await?.warnings,
        )
    })
    .await
}
