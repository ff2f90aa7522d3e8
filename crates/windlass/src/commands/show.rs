use std::path::PathBuf;

use windlass_state::State;

use crate::copies::{decode_copy, read_file};
use crate::encryption::Targets;
use crate::flags::{StateFlags, VariableFlags};
use crate::project::{Context, Project};
use crate::providers::Providers;
use crate::saved_plan::SavedPlan;
use crate::store::Store;
use crate::{Outcome, failed, json, ui};

/// Show the state, or a saved plan
#[derive(clap::Args)]
pub struct Args {
    /// A saved plan or a state file; without one, the current state
    #[arg(conflicts_with = "plan")]
    file: Option<PathBuf>,
    /// Show this saved plan
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Show the current state
    #[arg(long, conflicts_with_all = ["file", "plan"])]
    state: bool,
    /// Write JSON, with sensitive values
    #[arg(long)]
    json: bool,
    /// Show sensitive values
    #[arg(long)]
    show_sensitive: bool,
    #[command(flatten)]
    variables: VariableFlags,
}

pub async fn run(context: &Context, args: Args) -> Outcome {
    if let Some(path) = &args.plan {
        return show_plan(context, &args, &SavedPlan::read(path, context, &args.variables)?);
    }
    let bytes = args.file.as_deref().map(read_file).transpose()?;
    if let Some(saved) = bytes.as_deref().map(SavedPlan::decode).transpose()?.flatten() {
        return show_plan(context, &args, &saved);
    }
    let project = Project::load(context, &args.variables)?;
    match bytes {
        Some(bytes) => {
            let Targets { plan, state, .. } = &**project.encryption()?;
            if let Ok(opened) = plan.open_if_sealed(&bytes)
                && let Some(saved) = SavedPlan::decode(&opened)?
            {
                return show_plan(context, &args, &saved);
            }
            let snapshot =
                decode_copy(&bytes, state).map_err(failed("The file is neither a plan nor a state"))?;
            show_state(&project, &args, &snapshot.state).await
        }
        None => {
            show_state(&project, &args, Store::find(&project, &StateFlags::default())?.peek()?.state()).await
        }
    }
}

fn show_plan(context: &Context, args: &Args, saved: &SavedPlan) -> Outcome {
    if !args.json {
        return ui::print_result(&ui::plan::draw(&saved.plan, args.show_sensitive));
    }
    json::print(&json::plan::describe(
        &saved.plan,
        &Project::of_plan(saved, context, &args.variables)?.config,
    )?)
}

async fn show_state(project: &Project, args: &Args, state: &State) -> Outcome {
    let schemas = Providers::of(project)?.schemas(state.resources().iter()).await?;
    let objects = json::state::decode(state, &schemas)?;
    match args.json {
        true => json::print(&json::state::describe(state, &objects)),
        false => ui::print_result(&ui::state::draw(state, &objects, args.show_sensitive)),
    }
}
