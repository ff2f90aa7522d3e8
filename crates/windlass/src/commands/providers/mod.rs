mod lock;
mod mirror;
mod schema;
mod tree;

use std::collections::BTreeSet;

use windlass_install::Platform;

use crate::Outcome;
use crate::flags::VariableFlags;
use crate::project::Context;

/// Show the providers that each module and the state need
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(flatten)]
    variables: VariableFlags,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    Lock(lock::Args),
    Mirror(mirror::Args),
    Schema(schema::Args),
}

#[derive(clap::Args)]
struct PlatformFlags {
    /// Fetch for this platform, in place of this machine's. It can be repeated
    #[arg(long, value_name = "OS_ARCH", value_parser = |text: &str| text.parse::<Platform>())]
    platform: Vec<Platform>,
}

impl PlatformFlags {
    fn platforms(self) -> Vec<Platform> {
        let chosen: BTreeSet<_> = self.platform.into_iter().collect();
        if chosen.is_empty() { vec![Platform::current()] } else { chosen.into_iter().collect() }
    }
}

pub async fn run(context: &Context, args: Args) -> Outcome {
    match args.command {
        None => tree::run(context, &args.variables),
        Some(Command::Lock(args)) => lock::run(context, args).await,
        Some(Command::Schema(args)) => schema::run(context, args).await,
        Some(Command::Mirror(args)) => mirror::run(context, args).await,
    }
}
