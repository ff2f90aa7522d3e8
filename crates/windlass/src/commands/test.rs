use std::path::PathBuf;
use std::process::ExitCode;

use windlass_config::TestFile;
use windlass_syntax::Diagnostics;

use crate::flags::VariableFlags;
use crate::project::{Context, Project};
use crate::testing::{Runner, Status, junit, scratch};
use crate::ui::{FAINT, GREEN, RED, paint};
use crate::{Outcome, error, signals, ui};

/// Run the `.tftest.hcl` files, and destroy what they make
#[derive(clap::Args)]
pub struct Args {
    /// Run only this file. It can be repeated
    #[arg(long, value_name = "FILE")]
    filter: Vec<String>,
    /// Where test files are, besides the working directory
    #[arg(long, value_name = "DIR", default_value = "tests")]
    test_directory: PathBuf,
    /// Show the plan of each run
    #[arg(long)]
    verbose: bool,
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit_xml: Option<PathBuf>,
    #[command(flatten)]
    variables: VariableFlags,
}

fn verdict(status: Status) -> impl std::fmt::Display {
    match status {
        Status::Skip => paint(FAINT, "skip"),
        Status::Pass => paint(GREEN, "pass"),
        Status::Fail | Status::Error => paint(RED, "fail"),
    }
}

pub async fn run(context: &Context, args: Args) -> Outcome<ExitCode> {
    let (mut project, mut found) = (Project::load_root(context, &args.variables)?, Diagnostics::new());
    project.inputs = args.variables.inputs_with(Some(&args.test_directory), &mut found);
    let mut files = TestFile::find(&args.test_directory, &mut found);
    found.into_result(())?;
    if let Some(unknown) = args.filter.iter().find(|name| !files.iter().any(|file| file.name == **name)) {
        return Err(error(
            "Unknown test file",
            format!("There is no test file {unknown}. Give its path from the working directory."),
        ));
    }
    files.retain(|file| args.filter.is_empty() || args.filter.contains(&file.name));

    let abandoned = scratch::rescue_abandoned(&project);
    let (cancel, mut results, mut is_clean) = (&signals::listen()?, Vec::new(), abandoned.is_empty());
    ui::diagnostics::show(abandoned);
    for file in &files {
        let (reports, trouble) =
            Runner { project: &project, file, is_verbose: args.verbose, cancel }.run().await;
        let status = reports.iter().map(|it| it.status).max().unwrap_or(Status::Pass);
        ui::print(&format!("{}... {}\n", file.name, verdict(status)));
        for report in &reports {
            ui::print(&format!(
                "  run \"{}\"... {}\n{}",
                report.name,
                verdict(report.status),
                report.details
            ));
            ui::diagnostics::show(report.diagnostics.clone());
        }
        is_clean &= !trouble.has_errors();
        ui::diagnostics::show(trouble);
        results.push((file.name.as_str(), reports));
    }
    if let Some(path) = &args.junit_xml {
        let unwritable = |cause| {
            error("Failed to write the results", format!("Cannot write {}: {cause}.", path.display()))
        };
        std::fs::write(path, junit::document(&results)).map_err(unwritable)?;
    }

    let count = |test: fn(Status) -> bool| {
        results.iter().flat_map(|(_, reports)| reports).filter(|it| test(it.status)).count()
    };
    let (passed, failed, skipped) =
        (count(|it| it == Status::Pass), count(|it| it > Status::Pass), count(|it| it == Status::Skip));
    let is_success = failed == 0 && is_clean && !cancel.is_cancelled();
    let title = if is_success { paint(GREEN.bold(), "Success!") } else { paint(RED.bold(), "Failure!") };
    let skipped = if skipped > 0 { format!(", {skipped} skipped") } else { String::new() };
    ui::print(&format!("\n{title} {passed} passed, {failed} failed{skipped}.\n"));
    Ok(if is_success { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
