use std::path::PathBuf;

use windlass_install::Report;

use super::PlatformFlags;
use crate::flags::VariableFlags;
use crate::project::{Context, Project};
use crate::ui::downloads::Downloads;
use crate::{Outcome, installing};

/// Copy the configuration's providers from their registries into a mirror
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    variables: VariableFlags,
    #[command(flatten)]
    platforms: PlatformFlags,
    /// It serves as a filesystem mirror, or behind a web server as a network mirror
    folder: PathBuf,
}

pub async fn run(context: &Context, args: Args) -> Outcome {
    let project = Project::load(context, &args.variables)?;
    let required = installing::requirements(&project, &Default::default());
    let (providers, downloads) =
        (installing::providers(installing::settings(context)?)?, Downloads::default());
    let (report, mut found): (Report<'_>, _) = (&|event| downloads.report(event), project.warnings);
    installing::interruptibly(async {
        providers.mirror(&required, &args.folder, &args.platforms.platforms(), report, &mut found).await;
        installing::conclude(found)
    })
    .await
}
