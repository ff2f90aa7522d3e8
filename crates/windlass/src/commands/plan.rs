use std::path::PathBuf;
use std::process::ExitCode;

use crate::flags::{PlanFlags, RunFlags};
use crate::json::stream;
use crate::project::{Context, Project};
use crate::run::Run;
use crate::saved_plan::SavedPlan;
use crate::{Outcome, generated, signals, ui};

/// Show the changes that the configuration asks for
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    plan: PlanFlags,
    /// Save the plan to this file, for `apply`
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write resource blocks to this new file for the imports that have none
    #[arg(long, value_name = "FILE")]
    generate_config_out: Option<PathBuf>,
    /// Exit with 2 if there are changes
    #[arg(long)]
    detailed_exitcode: bool,
    #[command(flatten)]
    run: RunFlags,
}

pub async fn run(context: &Context, args: Args) -> Outcome<ExitCode> {
    if args.run.json {
        stream::begin();
    }
    let (options, cancel) = (args.plan.options()?, signals::listen()?);
    let project = Project::load_to_plan(context, &args.run, &options, &cancel).await?;
    let mut run = Run::begin(project, &args.run, "OperationTypePlan", cancel)?;
    // Without the lock, a journal may belong to a run that is still going.
    let ledger = if args.run.lock.lock { run.store.open()? } else { run.store.peek()? };
    if let Some(path) = &args.generate_config_out {
        generated::add_to(&mut run, &ledger, path).await?;
    }
    let (plan, warnings) = run.plan(&ledger, &options).await?;
    ui::plan::show(&plan, args.run.show_sensitive);
    ui::diagnostics::show(warnings);
    let code =
        if args.detailed_exitcode && (plan.has_changes() || !plan.deferred.is_empty()) { 2 } else { 0 };
    if let Some(path) = &args.out {
        let saved = SavedPlan {
            workspace: run.project.around.workspace.clone(),
            state: ledger.version().clone(),
            store: run.store.name(),
            providers: run.providers.versions(),
            files: run.project.config.files.clone(),
            plan,
        };
        saved.write(path, &run.project.encryption()?.plan)?;
    } else {
        // Freeing these piece by piece takes a tenth of a large plan's time, and the process is about to end.
        std::mem::forget((plan, ledger));
    }
    if let Some(path) = args.out.filter(|_| !args.run.json) {
        let path = path.to_string_lossy();
        ui::print(&format!(
            "\nSaved the plan. To carry it out:\n    windlass apply {}\n",
            shell_words::quote(&path)
        ));
    }
    Ok(code.into())
}
