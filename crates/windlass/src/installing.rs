//! What the commands that fetch modules and providers share.

use std::sync::Arc;

use windlass_config::{Config, Surroundings, TestFile, TestRun};
use windlass_install::{
    CliConfig, Hosts, InstalledModules, ModuleInstaller, Providers, Report, Requirements, data_dir,
};
use windlass_native::Router;
use windlass_state::State;
use windlass_syntax::Diagnostics;

use crate::flags::{StateFlags, VariableFlags};
use crate::project::{Context, Project};
use crate::store::Store;
use crate::{Outcome, error, signals, ui, workspaces};

pub fn settings(context: &Context) -> Outcome<Arc<CliConfig>> {
    let mut found = Diagnostics::new();
    let settings = CliConfig::load(&context.original_dir, &mut found);
    conclude(found).map(|()| Arc::new(settings))
}

pub fn providers(settings: Arc<CliConfig>) -> Outcome<Providers> {
    Providers::open(&data_dir(), settings, Router::versions)
}

/// Loads the project, fetching each module that is missing, or with `upgrade` each module.
pub async fn modules(
    context: &Context,
    settings: Arc<CliConfig>,
    variables: &VariableFlags,
    upgrade: bool,
    report: Report<'_>,
) -> Outcome<Project> {
    let (hosts, mut found) = (Hosts::new(settings), Diagnostics::new());
    let inputs = variables.inputs(&mut found);
    let around =
        Surroundings { original_dir: context.original_dir.clone(), workspace: workspaces::current()? };
    let config = ModuleInstaller::new(&data_dir(), &hosts, report)
        .install(&inputs, &around, upgrade, &mut found)
        .await;
    Project::new(config, inputs, around, found)
}

pub fn state(project: &Project) -> Outcome<State> {
    Ok(Store::find(project, &StateFlags::default())?.peek()?.state().clone())
}

/// A resource that has left the configuration still needs its provider, to be destroyed.
pub fn requirements(project: &Project, state: &State) -> Requirements {
    let configured = project.config.required_providers().into_iter();
    let mut required: Requirements =
        configured.map(|(source, (constraints, _))| (source, constraints)).collect();
    for (source, (constraints, _)) in helpers_of_tests(project).flat_map(|config| config.required_providers())
    {
        required.entry(source).or_default().add(&constraints);
    }
    for resource in state.resources().values() {
        required.entry(resource.provider.source.clone()).or_default();
    }
    required
}

/// The modules that tests run in the place of the root module. `test` reports what is wrong with them.
fn helpers_of_tests(project: &Project) -> impl Iterator<Item = Config> {
    TestFile::find("tests".as_ref(), &mut Diagnostics::new()).into_iter().flat_map(|file| {
        let load = |run: &TestRun| {
            run.load_helper(&mut InstalledModules::new(&data_dir()), &project.inputs, &project.around)
        };
        file.runs.iter().filter_map(load).collect::<Vec<_>>()
    })
}

/// Drops the work on Ctrl-C, which removes its half-done downloads.
pub async fn interruptibly(work: impl Future<Output = Outcome>) -> Outcome {
    let finished = signals::listen()?.run_until_cancelled(work).await;
    finished.unwrap_or_else(|| Err(error("Interrupted", "Run the command again to finish.")))
}

/// Shows warnings, or fails with the errors.
pub fn conclude(found: Diagnostics) -> Outcome {
    if found.has_errors() {
        return Err(found);
    }
    ui::diagnostics::show(found);
    Ok(())
}
