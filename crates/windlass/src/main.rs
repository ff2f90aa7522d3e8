//! The command line: flags, prompts, rendering and progress. It wires the other crates together.

mod arguments;
mod backend;
mod commands;
mod copies;
mod edit;
mod encryption;
mod flags;
mod generated;
mod installing;
mod json;
mod project;
mod providers;
mod run;
mod saved_plan;
mod signals;
mod store;
mod testing;
mod ui;
mod workspaces;

use std::fmt::Display;
use std::process::ExitCode;

use windlass_syntax::{Diagnostic, Diagnostics};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Evaluation recurses as deep as the input nests. Only the pages that are used take memory.
const STACK_SIZE: usize = 256 << 20;

/// An `Err` with no diagnostics means that the cause has been shown.
type Outcome<Value = ()> = Result<Value, Diagnostics>;

fn main() -> ExitCode {
    let thread = std::thread::Builder::new().name("windlass".into()).stack_size(STACK_SIZE).spawn(run);
    match thread.map_err(failed("Failed to start")).and_then(|it| it.join().unwrap_or(Ok(ExitCode::from(11))))
    {
        Ok(code) => code,
        Err(diagnostics) => {
            ui::diagnostics::show(diagnostics);
            ExitCode::FAILURE
        }
    }
}

fn run() -> Outcome<ExitCode> {
    let cli = match arguments::parse() {
        Ok(cli) => cli,
        Err(code) => return Ok(code),
    };
    let runtime = tokio::runtime::Runtime::new().map_err(failed("Failed to start"))?;
    // The engine polls thousands of calls in one task, which a budget would keep interrupting.
    let outcome = runtime.block_on(tokio::task::unconstrained(cli.run()));
    runtime.block_on(windlass_plugin::wait_for_exits());
    runtime.shutdown_background();
    outcome.and_then(|code| ui::check_output().map(|()| code))
}

fn error(summary: &str, detail: impl Into<String>) -> Diagnostics {
    Diagnostic::error(summary, detail).into()
}

/// For `map_err`: a library's error as the sentence under a summary.
fn failed<Cause: Display>(summary: &str) -> impl FnOnce(Cause) -> Diagnostics {
    move |cause| {
        let mut detail = cause.to_string();
        if let Some(first) = detail.get_mut(..1) {
            first.make_ascii_uppercase();
        }
        if !detail.contains('\n') && !detail.ends_with(['.', '?']) {
            detail.push('.');
        }
        error(summary, detail)
    }
}
