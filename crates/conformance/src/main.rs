//! What `cargo xtask conformance` runs.
#![allow(clippy::print_stdout)]

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use windlass_conformance::{Judge, failures, find, generate};
use windlass_testkit::plugins;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let mirror = tempfile::tempdir().expect("there is a folder for temporary files");
    let cli_config = std::env::var_os("TF_CLI_CONFIG_FILE").map(PathBuf::from);
    let cli_config = cli_config.unwrap_or_else(|| plugins::mirror(mirror.path(), &plugins::SELF_CONTAINED));
    let judge = Judge::new(Path::new(arguments.first().unwrap_or(&"windlass")), &cli_config);
    let seeds = |from: &str, to: &str| {
        Some(
            (from.parse::<u64>().ok()?..to.parse().ok()?)
                .map(|seed| (format!("seed {seed}"), seed))
                .collect::<Vec<_>>(),
        )
    };
    let outcome = match arguments[..] {
        [_, "--expressions", from, to] => {
            seeds(from, to).map(|all| (all.len(), failures(all, |seed| generate::expressions(&judge, seed))))
        }
        [_, "--sequences", from, to] => {
            seeds(from, to).map(|all| (all.len(), failures(all, |seed| generate::sequence(&judge, seed))))
        }
        [_, ref folders @ ..] => {
            let all: Vec<_> = folders
                .iter()
                .flat_map(|it| find(Path::new(it)))
                .map(|it| (it.display().to_string(), it))
                .collect();
            Some((all.len(), failures(all, |folder| judge.compare(&folder))))
        }
        [] => None,
    };
    let Some((count @ 1.., failed)) = outcome else {
        println!(
            "Give folders that hold cases or modules, or --expressions FROM TO, or --sequences FROM TO."
        );
        return ExitCode::FAILURE;
    };
    failed.iter().for_each(|report| println!("{report}"));
    println!("{} passed, {} failed", count - failed.len(), failed.len());
    if failed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
