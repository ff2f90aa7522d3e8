mod list;
mod show;

use crate::Outcome;
use crate::project::Context;

/// Read and edit the state
#[derive(clap::Subcommand)]
pub enum Command {
    List(list::Args),
    Show(show::Args),
}

pub async fn run(context: &Context, command: Command) -> Outcome {
    match command {
        Command::List(args) => list::run(context, args),
        Command::Show(args) => show::run(context, args).await,
    }
}
