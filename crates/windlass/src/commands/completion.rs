use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::{Outcome, ui};

/// Write the script that makes a shell complete commands and flags
#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "windlass", &mut script);
    ui::print_result(&String::from_utf8_lossy(&script))
}
