use std::path::{Path, PathBuf};

use tokio_util::sync::CancellationToken;
use windlass_engine::{Applied, Deferral, Plan, PlanMode, Tally};
use windlass_syntax::{Diagnostic, Diagnostics};
use windlass_value::Marks;

use crate::flags::{PlanFlags, RunFlags};
use crate::json::stream;
use crate::project::{Context, Project};
use crate::run::Run;
use crate::saved_plan::SavedPlan;
use crate::ui::{BOLD, GREEN, paint, prompt};
use crate::{Outcome, error, signals, ui, workspaces};

const OPERATION: &str = "OperationTypeApply";

/// Plan, ask for approval, and make the changes
#[derive(clap::Args)]
pub struct Args {
    /// Carry out this saved plan, without asking
    #[arg(value_name = "PLAN")]
    saved: Option<PathBuf>,
    /// Do not ask for approval
    #[arg(long)]
    auto_approve: bool,
    #[command(flatten)]
    plan: PlanFlags,
    #[command(flatten)]
    run: RunFlags,
}

impl Args {
    pub fn refreshing(mut self) -> Self {
        (self.plan.refresh_only, self.auto_approve) = (true, true);
        self
    }

    pub fn destroying(mut self) -> Self {
        self.plan.destroy = true;
        self
    }
}

/// `destroy` and `refresh` have their mode already.
pub fn without_modes(arg: clap::Arg) -> clap::Arg {
    let is_mode = matches!(arg.get_id().as_str(), "saved" | "destroy" | "refresh_only");
    arg.hide(is_mode)
}

pub async fn run(context: &Context, args: Args) -> Outcome {
    if args.run.json {
        stream::begin();
        if args.saved.is_none() && !args.auto_approve {
            return Err(approval_needed());
        }
    }
    let cancel = signals::listen()?;
    let (mode, applied) = match &args.saved {
        Some(path) => apply_saved(context, &args, path, cancel).await?,
        None => plan_and_apply(context, &args, cancel).await?,
    };
    let summary = summary(mode, applied.tally);
    if args.run.json {
        stream::applied(mode, &summary, &applied);
        return Ok(());
    }
    ui::remark(GREEN.bold(), &summary);
    if !applied.state.outputs.is_empty() {
        let outputs = ui::value::outputs(&applied.state.outputs, args.run.show_sensitive);
        ui::print(&format!("\n{}\n\n{outputs}", paint(GREEN.bold(), "Outputs:")));
    }
    Ok(())
}

async fn plan_and_apply(
    context: &Context,
    args: &Args,
    cancel: CancellationToken,
) -> Outcome<(PlanMode, Applied)> {
    let mut options = args.plan.options()?;
    let project = Project::load_to_plan(context, &args.run, &options, &cancel).await?;
    let run = Run::begin(project, &args.run, OPERATION, cancel)?;
    let (mut earlier, mut deferred_before) = (Tally::default(), Vec::new());
    loop {
        let ledger = run.store.open()?;
        let (plan, warnings) = run.plan(&ledger, &options).await?;
        if deferred_before.contains(&plan.deferred) {
            return Err(not_converging(&plan));
        }
        ui::plan::show(&plan, args.run.show_sensitive);
        ui::diagnostics::show(warnings);
        if plan.has_changes() && !args.auto_approve {
            approve(&run, &plan, &args.run).await?;
        }
        let mut applied = run.apply(&plan, ledger).await?;
        applied.tally += earlier;
        if plan.deferred.is_empty() {
            return Ok((options.mode, applied));
        }
        options.replace.retain(|addr| !plan.changes.iter().any(|change| change.addr == *addr));
        earlier = applied.tally;
        deferred_before.push(plan.deferred);
        ui::remark(BOLD, &format!("Round {}", deferred_before.len() + 1));
    }
}

fn not_converging(plan: &Plan) -> Diagnostics {
    let unknown = |deferral: &Deferral| match deferral {
        Deferral::Unknown(name) => format!("\n  {name}"),
        _ => String::new(),
    };
    let detail = format!(
        "After a round of changes the instances of these are still not known, so they depend on something that \
         changes in every plan, such as timestamp(). What was applied is kept.\n{}",
        plan.deferred.iter().map(unknown).collect::<String>()
    );
    error("The configuration does not converge", detail)
}

fn approval_needed() -> Diagnostics {
    error(
        "Approval needed",
        "Input is turned off, so nobody can approve the plan. Use -auto-approve, or apply a saved plan.",
    )
}

async fn approve(run: &Run, plan: &Plan, flags: &RunFlags) -> Outcome {
    if !flags.may_ask() {
        return Err(approval_needed());
    }
    let (question, consequence) = match plan.options.mode {
        PlanMode::Normal => {
            ("Do you want to perform these actions", "windlass will perform the actions described above.")
        }
        PlanMode::Destroy => (
            "Do you really want to destroy all resources",
            "windlass will destroy what is shown above. There is no undo.",
        ),
        PlanMode::RefreshOnly => (
            "Do you want to record these changes",
            "windlass will write them to the state, and change no object.",
        ),
    };
    let place = match &*run.project.around.workspace {
        workspaces::DEFAULT => String::new(),
        name => format!(" in workspace {name:?}"),
    };
    if prompt::confirm(&format!("{question}{place}?"), consequence, "-auto-approve", &run.cancel).await? {
        return Ok(());
    }
    ui::print(if plan.options.mode == PlanMode::Destroy {
        "Destroy cancelled.\n"
    } else {
        "Apply cancelled.\n"
    });
    Err(Default::default())
}

async fn apply_saved(
    context: &Context,
    args: &Args,
    path: &Path,
    cancel: CancellationToken,
) -> Outcome<(PlanMode, Applied)> {
    let (saved, asked) = (SavedPlan::read(path, context, &args.run.variables)?, args.plan.options()?);
    let mode = saved.plan.options.mode;
    if asked.is_partial() || !asked.replace.is_empty() || ![PlanMode::Normal, mode].contains(&asked.mode) {
        return Err(error(
            "Options for a saved plan",
            "A saved plan is carried out as it is. Give those options to `plan`.",
        ));
    }
    let stale = |why: &str| Err(error("Saved plan is stale", format!("{why} Plan again.")));
    if saved.workspace != workspaces::current()? {
        return stale(&format!("It was made in the workspace {:?}, which is not selected.", saved.workspace));
    }
    let mut project = Project::of_plan(&saved, context, &args.run.variables)?;
    if args.run.may_ask() {
        project.ask_for_missing(|variable| variable.marks.contains(Marks::EPHEMERAL), &cancel).await?;
    }
    let run = Run::begin(project, &args.run, OPERATION, cancel)?;
    if run.providers.versions() != saved.providers {
        return stale("Other versions of the providers have been selected since it was made.");
    }
    let ledger = run.store.open()?;
    // Only a state that has been written has a lineage to be known by.
    if saved.state.lineage.is_empty() && saved.store != run.store.name() {
        return stale("It was made for another backend.");
    }
    if *ledger.version() != saved.state {
        return stale("The state has changed since it was made.");
    }
    if args.run.json {
        stream::changes(&saved.plan);
    }
    let applied = run.apply(&saved.plan, ledger).await?;
    if !saved.plan.deferred.is_empty() {
        let detail = "The saved plan was one round of several. Plan again for what it deferred.";
        ui::diagnostics::show(Diagnostic::warning("Changes remain", detail).into());
    }
    Ok((mode, applied))
}

fn summary(mode: PlanMode, tally: Tally) -> String {
    let Tally { imported, added, changed, destroyed, forgotten } = tally;
    if mode == PlanMode::Destroy {
        return format!("Destroy complete! Resources: {destroyed} destroyed.");
    }
    let imported = if imported > 0 { format!("{imported} imported, ") } else { String::new() };
    let forgotten = if forgotten > 0 { format!(", {forgotten} forgotten") } else { String::new() };
    format!(
        "Apply complete! Resources: {imported}{added} added, {changed} changed, {destroyed} destroyed{forgotten}."
    )
}
