//! Times windlass beside its peers, on the same files in one run, and prints Markdown tables.
#![allow(clippy::print_stdout, clippy::print_stderr)]

mod files;
mod measure;
mod stage;
mod table;
mod workloads;

use std::path::PathBuf;
use std::process::ExitCode;

use crate::stage::{Program, Stage};
use crate::workloads::Workload;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let outcome = match arguments.split_first() {
        Some((first, command)) if first == measure::FLAG => measure::as_helper(command),
        Some((windlass, rest)) => run(windlass, rest),
        None => Err("Run this as `cargo xtask bench`.".into()),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(windlass: &str, arguments: &[String]) -> Outcome {
    let (options, wanted): (Vec<_>, Vec<_>) = arguments.iter().partition(|it| it.starts_with("--"));
    let (mut public, mut is_alone) = (None, false);
    for option in options {
        match option.split_once('=') {
            Some(("--public", folder)) => public = Some(PathBuf::from(folder).canonicalize()?),
            None if option == "--alone" => is_alone = true,
            _ => return Err(format!("There is no option {option}.").into()),
        }
    }
    let is_wanted = |title: &str| wanted.is_empty() || wanted.iter().any(|it| title.starts_with(*it));
    let stage = Stage::new(PathBuf::from(windlass).canonicalize()?, public)?;

    table::begin_comparison();
    for workload in workloads::compared().iter().filter(|it| is_wanted(&it.title())) {
        if !stage.has_input_of(workload) {
            eprintln!("{} is left out: see --public in docs/performance.md.", workload.title());
            continue;
        }
        let peers = if is_alone { &[] } else { workload.peers };
        table::compare(workload, peers, &stage.race(workload, &[&[Program::Windlass], peers].concat())?);
    }
    if is_wanted("growth") {
        table::begin_growth();
        for small in workloads::grown() {
            let large = Workload { size: small.size * 10, ..small.clone() };
            let [few, many] = [&small, &large].map(|it| stage.race(it, &[Program::Windlass]));
            table::grow(&small, &few?, &many?);
        }
    }
    Ok(())
}
