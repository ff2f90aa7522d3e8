use std::process::ExitCode;

use serde_json::json;
use windlass_syntax::Diagnostics;

use crate::flags::VariableFlags;
use crate::project::{Context, Project};
use crate::providers::Providers;
use crate::ui::progress::Progress;
use crate::ui::{GREEN, paint};
use crate::{Outcome, json, signals, ui};

/// Check the configuration, without reading state or reaching any service
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    variables: VariableFlags,
    /// Write the result as JSON
    #[arg(long)]
    json: bool,
    /// Leave out test files, as `validate` always does
    #[arg(long)]
    no_tests: bool,
}

pub async fn run(context: &Context, args: Args) -> Outcome<ExitCode> {
    let mut found = check(context, &args).await.unwrap_or_else(|errors| errors);
    found.sort_and_dedup();
    let errors = found.iter().filter(|it| it.is_error()).count();
    if args.json {
        json::print_indented(&json!({
            "format_version": "1.0",
            "valid": errors == 0,
            "error_count": errors,
            "warning_count": found.len() - errors,
            "diagnostics": found.iter().map(json::diagnostic::describe).collect::<Vec<_>>(),
        }))?;
    } else {
        let remark = if found.is_empty() { "." } else { ", but see the warnings above." };
        ui::diagnostics::show(found);
        if errors == 0 {
            ui::print(&format!("{} The configuration is valid{remark}\n", paint(GREEN.bold(), "Success!")));
        }
    }
    Ok(if errors == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn check(context: &Context, args: &Args) -> Outcome<Diagnostics> {
    let project = Project::load(context, &args.variables)?;
    let providers = Providers::of(&project)?;
    let engine = project.engine(&providers, Progress::start(true), signals::listen()?);
    Ok(engine.validate().await.into_iter().chain(project.warnings.iter().cloned()).collect())
}
