mod list;
mod mv;
mod pull;
mod push;
mod replace_provider;
mod rm;
mod show;

use crate::Outcome;
use crate::project::Context;

/// Read and edit the state
#[derive(clap::Subcommand)]
pub enum Command {
    List(list::Args),
    Show(show::Args),
    Mv(mv::Args),
    Rm(rm::Args),
    Pull(pull::Args),
    Push(push::Args),
    ReplaceProvider(replace_provider::Args),
}

pub async fn run(context: &Context, command: Command) -> Outcome {
    match command {
        Command::List(args) => list::run(context, args),
        Command::Show(args) => show::run(context, args).await,
        Command::Mv(args) => mv::run(context, args),
        Command::Rm(args) => rm::run(context, args),
        Command::Pull(args) => pull::run(context, args),
        Command::Push(args) => push::run(context, args),
        Command::ReplaceProvider(args) => replace_provider::run(context, args).await,
    }
}
