//! Tasks for working on windlass. They need only Rust: other programs are fetched, pinned, on first use.
#![allow(clippy::print_stderr)]

mod demo;
mod dist;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const USAGE: &str = "Usage:
  cargo xtask demo                Apply examples/hello to a throwaway cluster, then clean up
  cargo xtask test [ARGS...]      Install the pinned peers and run every test; ARGS go to `cargo test`
  cargo xtask bench [NAME...]     Time windlass beside its peers. See docs/performance.md
  cargo xtask dist                Make a release archive
  cargo xtask conformance DIR...  Run the cases and modules under each folder on windlass and on OpenTofu
  cargo xtask conformance --expressions|--sequences FROM TO
                                  The same for the cases that those seeds generate";

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let outcome = match arguments.split_first() {
        Some((task, [])) if task == "demo" => demo::run(),
        Some((task, rest)) if task == "test" => test(rest),
        Some((task, rest)) if task == "bench" => bench(rest),
        Some((task, [])) if task == "dist" => dist::run(),
        Some((task, rest)) if task == "conformance" => conformance(rest),
        _ => Err(USAGE.into()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn test(arguments: &[String]) -> Outcome {
    // Selecting from the whole workspace builds the dependencies with the features that the tests use too.
    let whole_workspace = ["test", "--workspace"];
    let found =
        Command::new(build("test-path", &["--workspace", "--tests"])?).stderr(Stdio::inherit()).output()?;
    let path = String::from_utf8(found.stdout)
        .ok()
        .filter(|_| found.status.success())
        .ok_or("The tests lack programs.")?;
    run(cargo().args(whole_workspace).args(["--test", "peers"]))?;
    run(cargo().env("PATH", path.trim_end()).args(whole_workspace).arg("--no-fail-fast").args(arguments))
}

fn bench(arguments: &[String]) -> Outcome {
    run(Command::new(build("bench", &["--workspace"])?).arg(release()?).args(arguments))
}

/// Built alone, so that no test's needs add features to it.
fn release() -> Outcome<PathBuf> {
    build("windlass", &["--package", "windlass", "--release", "--locked"])
}

fn conformance(arguments: &[String]) -> Outcome {
    run(Command::new(build("conformance", &["--workspace"])?)
        .arg(build("windlass", &["--workspace"])?)
        .args(arguments))
}

/// Builds a program, and asks Cargo where it put it.
fn build(program: &str, options: &[&str]) -> Outcome<PathBuf> {
    let arguments = ["build", "--bin", program];
    let output = cargo()
        .args(arguments)
        .args(options)
        .arg("--message-format=json-render-diagnostics")
        .stderr(Stdio::inherit())
        .output()?;
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
    let mut own =
        messages.flatten().filter(|it| it["target"]["name"] == program && it["profile"]["test"] == false);
    let path = own.find_map(|message| message["executable"].as_str().map(PathBuf::from));
    path.filter(|_| output.status.success()).ok_or_else(|| format!("{program} did not build.").into())
}

fn workspace() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn cargo() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(workspace());
    // `cargo run` describes this package in variables. Build scripts that watch them would be run again.
    for (name, _) in std::env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    command
}

fn run(command: &mut Command) -> Outcome {
    let words: Vec<_> = [command.get_program()].into_iter().chain(command.get_args()).collect();
    let shown = words.join(" ".as_ref()).to_string_lossy().into_owned();
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("`{shown}` failed with {status}").into()),
        Err(error) => Err(format!("`{shown}` could not be started: {error}").into()),
    }
}
