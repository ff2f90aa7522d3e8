use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::FutureExt;
use windlass_config::ModuleFiles;
use windlass_config::version::Version;
use windlass_install::lock::LOCK_FILE;
use windlass_install::{CliConfig, Hosts, InitOptions, ModuleInstaller, Report, data_dir};
use windlass_native::Router;
use windlass_plugin::Reattach;
use windlass_state::State;
use windlass_syntax::Diagnostic;
use windlass_value::addr::ProviderSource;

use crate::backend::setup::{self, BackendFlags};
use crate::flags::{VariableFlags, may_ask};
use crate::project::{Context, Project};
use crate::ui::downloads::Downloads;
use crate::ui::{GREEN, paint};
use crate::{Outcome, error, failed, installing, ui};

/// Prepare the working directory: install its modules and providers, and write the lock file
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    variables: VariableFlags,
    /// Select the newest allowed version of every module and provider
    #[arg(long)]
    upgrade: bool,
    /// Download modules
    #[arg(long, default_value_t = true)]
    get: bool,
    /// Copy this module into the working directory first
    #[arg(long, value_name = "SOURCE")]
    from_module: Option<String>,
    /// Take providers only from this folder. It can be repeated
    #[arg(long, value_name = "DIR")]
    plugin_dir: Vec<String>,
    /// With "readonly", check against the lock file and never change it
    #[arg(long, value_name = "MODE", value_parser = ["readonly"], hide_possible_values = true)]
    lockfile: Option<String>,
    /// Set up the backend and read the state, to install the providers that it needs as well
    #[arg(long, alias = "cloud", default_value_t = true)]
    backend: bool,
    /// Ask before copying the state to another backend
    #[arg(long, default_value_t = true)]
    input: bool,
    #[command(flatten)]
    backend_flags: BackendFlags,
}

pub async fn run(context: &Context, args: Args) -> Outcome {
    check_flags(&args)?;
    let (settings, downloads) = (installing::settings(context)?, Downloads::default());
    let report: Report<'_> = &|event| downloads.report(event);
    installing::interruptibly(async {
        if let Some(source) = &args.from_module {
            copy_module(source, &settings, report).await?;
        }
        let project = match args.get {
            true => {
                installing::modules(context, settings.clone(), &args.variables, args.upgrade, report).await?
            }
            false => Project::load(context, &args.variables)?,
        };
        if project.config.is_empty() {
            ui::print("windlass initialized in an empty directory. Add a .tf file to begin.\n");
            return Ok(());
        }
        if args.backend {
            setup::run(&project, &args.backend_flags, may_ask(args.input)).await?;
        }
        let state = if args.backend { installing::state(&project)? } else { State::default() };
        install_providers(&args, &project, &state, settings, report).await?;
        ui::print(&format!("{}\n", paint(GREEN.bold(), "windlass has been successfully initialized!")));
        Ok(())
    })
    .await
}

fn check_flags(args: &Args) -> Outcome {
    if args.upgrade && args.lockfile.is_some() {
        return Err(error("Incompatible options", "Use either -upgrade or -lockfile=readonly."));
    }
    Ok(())
}

async fn copy_module(source: &str, settings: &Arc<CliConfig>, report: Report<'_>) -> Outcome {
    if !ModuleFiles::read(Path::new("."))?.sources.is_empty() {
        let detail = "-from-module needs a working directory with no configuration files.";
        return Err(error("The directory is not empty", detail));
    }
    Ok(ModuleInstaller::new(&data_dir(), &Hosts::new(settings.clone()), report).copy_here(source).await?)
}

async fn install_providers(
    args: &Args,
    project: &Project,
    state: &State,
    settings: Arc<CliConfig>,
    report: Report<'_>,
) -> Outcome {
    let (required, mut found) = (installing::requirements(project, state), project.warnings.clone());
    found.extend(settings.dev_overrides.iter().filter(|(source, _)| required.contains_key(source)).map(
        |(source, folder)| {
            let detail = format!(
                "{} comes from {}, so it is neither installed nor locked.",
                source.short(),
                folder.display()
            );
            Diagnostic::warning("Provider development overrides are in effect", detail)
        },
    ));
    let reattached = Reattach::from_env().map_err(failed("Invalid environment variable"))?;
    let options = InitOptions {
        upgrade: args.upgrade,
        is_lock_read_only: args.lockfile.is_some(),
        knows_state: args.backend,
        plugin_dirs: &args
            .plugin_dir
            .iter()
            .filter(|it| !it.is_empty())
            .map(PathBuf::from)
            .collect::<Vec<_>>(),
        unmanaged: &reattached.sources().cloned().collect::<Vec<_>>(),
        needs_plugin: &|source, version| needs_plugin(project, state, source, version).boxed_local(),
        report,
    };
    let configured = project.config.required_providers();
    let place = |source: &ProviderSource| configured.get(source).map(|(_, span)| span.clone());
    if installing::providers(settings)?.init(&required, &options, place, &mut found).await {
        ui::print(&format!("The selections are recorded in {LOCK_FILE}. Keep it in version control.\n"));
    }
    installing::conclude(found)
}

/// Whether a block or a stored resource has a type that the native provider lacks.
async fn needs_plugin(project: &Project, state: &State, source: ProviderSource, version: Version) -> bool {
    let configured = project.config.modules.iter().flat_map(|node| {
        let blocks = node.module.resources.iter();
        blocks
            .filter(|(_, block)| node.module.provider_source(&block.provider.name) == source)
            .map(|(it, _)| it)
    });
    let stored =
        state.resources().iter().filter(|(_, it)| it.provider.source == source).map(|(it, _)| &it.resource);
    for (mode, type_name) in
        configured.chain(stored).map(|it| (it.mode, &it.type_name)).collect::<BTreeSet<_>>()
    {
        if Router::needs_plugin(&source, &version, mode, type_name).await {
            return true;
        }
    }
    false
}
