use std::path::PathBuf;

use windlass_install::Report;
use windlass_install::cli_config::Origin;
use windlass_install::lock::LOCK_FILE;
use windlass_value::addr::ProviderSource;

use super::PlatformFlags;
use crate::flags::VariableFlags;
use crate::project::{Context, Project};
use crate::ui::downloads::Downloads;
use crate::{Outcome, error, installing, ui};

/// Add checksums to the lock file, from each provider's own registry
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    variables: VariableFlags,
    #[command(flatten)]
    platforms: PlatformFlags,
    /// Take the packages from this filesystem mirror
    #[arg(long, value_name = "DIR", conflicts_with = "net_mirror")]
    fs_mirror: Option<PathBuf>,
    /// Take the packages from this network mirror
    #[arg(long, value_name = "URL", value_parser = Origin::network_mirror)]
    net_mirror: Option<Origin>,
    /// Lock only these providers
    providers: Vec<ProviderSource>,
}

pub async fn run(context: &Context, args: Args) -> Outcome {
    let project = Project::load(context, &args.variables)?;
    let mut required = installing::requirements(&project, &Default::default());
    if let Some(stranger) = args.providers.iter().find(|it| !required.contains_key(it)) {
        let detail = format!("The configuration does not need {}.", stranger.short());
        return Err(error("Invalid provider argument", detail));
    }
    required.retain(|source, _| args.providers.is_empty() || args.providers.contains(source));
    let origin = args.fs_mirror.map(Origin::Folder).or(args.net_mirror).unwrap_or(Origin::Direct);
    let (providers, downloads) =
        (installing::providers(installing::settings(context)?)?, Downloads::default());
    let (report, mut found): (Report<'_>, _) = (&|event| downloads.report(event), project.warnings);
    installing::interruptibly(async {
        let is_changed = providers
            .lock_platforms(&required, origin, &args.platforms.platforms(), report, &mut found)
            .await;
        installing::conclude(found)?;
        ui::print(&format!("{LOCK_FILE} {}.\n", if is_changed { "is updated" } else { "needed no change" }));
        Ok(())
    })
    .await
}
