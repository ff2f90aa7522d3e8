//! The commands: a file for each, with its arguments and one function.

mod apply;
mod completion;
mod console;
mod docs;
mod fmt;
mod force_unlock;
mod get;
mod graph;
mod helm;
mod import;
mod init;
mod login;
mod logout;
mod new;
mod output;
mod plan;
mod providers;
mod sandbox;
mod show;
mod state;
mod taint;
mod test;
mod validate;
mod version;
mod workspace;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::project::Context;
use crate::{Outcome, error, failed, ui};

/// Runs Terraform and OpenTofu configurations, with Helm and Kubernetes built in.
#[derive(Parser)]
#[command(name = "windlass")]
pub struct Cli {
    /// Switch to this directory first
    #[arg(long, value_name = "DIR")]
    chdir: Option<PathBuf>,
    /// Write without colours
    #[arg(long, global = true)]
    no_color: bool,
    /// Show only the summary of each warning
    #[arg(long, global = true)]
    compact_warnings: bool,
    /// Show only the first of the warnings with one summary
    #[arg(long, global = true, default_value_t = true)]
    consolidate_warnings: bool,
    /// Scripts pass it, and it concerns only the `remote` backend
    #[arg(long, global = true, hide = true)]
    ignore_remote_version: bool,
    /// Show the version
    #[arg(long, short)]
    version: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Args),
    Validate(validate::Args),
    Plan(plan::Args),
    Apply(apply::Args),
    /// Destroy everything that the configuration has made
    #[command(mut_args(apply::without_modes))]
    Destroy(apply::Args),
    /// Bring the state up to date with the real objects, without asking
    #[command(mut_args(apply::without_modes))]
    Refresh(apply::Args),
    Test(test::Args),
    Completion(completion::Args),
    Console(console::Args),
    Docs(Box<docs::Args>),
    Import(import::Args),
    Taint(taint::Args),
    /// Take back the mark that `taint` or a failed creation has set
    Untaint(taint::Args),
    Fmt(fmt::Args),
    ForceUnlock(force_unlock::Args),
    Get(get::Args),
    Graph(graph::Args),
    Login(login::Args),
    Logout(logout::Args),
    New(new::Args),
    Output(output::Args),
    Providers(providers::Args),
    Show(show::Args),
    #[command(subcommand)]
    State(state::Command),
    #[command(subcommand)]
    Workspace(workspace::Command),
    #[command(subcommand)]
    Helm(Box<helm::Command>),
    #[command(subcommand)]
    Sandbox(sandbox::Command),
    Version(version::Args),
}

impl Cli {
    pub async fn run(self) -> Outcome<ExitCode> {
        if !self.no_color {
            ui::allow_colour();
        }
        ui::diagnostics::shorten_warnings(self.compact_warnings, self.consolidate_warnings);
        let context =
            &Context { original_dir: std::env::current_dir().map_err(failed("No working directory"))? };
        if let Some(dir) = &self.chdir {
            let refused =
                |cause| error("Invalid -chdir option", format!("Cannot enter {}: {cause}.", dir.display()));
            std::env::set_current_dir(dir).map_err(refused)?;
        }
        let Some(command) = self.command.or(self.version.then(|| Command::Version(Default::default())))
        else {
            ui::eprint(&Self::command().render_help().to_string().replace(" --", " -"));
            return Ok(ExitCode::from(127));
        };
        match command {
            Command::Init(args) => init::run(context, args).await?,
            Command::Validate(args) => return validate::run(context, args).await,
            Command::Plan(args) => return plan::run(context, args).await,
            Command::Apply(args) => apply::run(context, args).await?,
            Command::Destroy(args) => apply::run(context, args.destroying()).await?,
            Command::Fmt(args) => return fmt::run(args),
            Command::Workspace(command) => workspace::run(context, command)?,
            Command::Graph(args) => graph::run(context, args).await?,
            Command::ForceUnlock(args) => force_unlock::run(context, args).await?,
            Command::Get(args) => get::run(context, args).await?,
            Command::Login(args) => login::run(context, args).await?,
            Command::Logout(args) => logout::run(context, args).await?,
            Command::Providers(args) => providers::run(context, args).await?,
            Command::Refresh(args) => apply::run(context, args.refreshing()).await?,
            Command::Test(args) => return test::run(context, args).await,
            Command::Completion(args) => completion::run(args)?,
            Command::Console(args) => console::run(context, args).await?,
            Command::Docs(args) => docs::run(*args)?,
            Command::Import(args) => import::run(context, args).await?,
            Command::Taint(args) => taint::run(context, args, true)?,
            Command::Untaint(args) => taint::run(context, args, false)?,
            Command::New(args) => new::run(args)?,
            Command::Output(args) => output::run(context, args)?,
            Command::Show(args) => show::run(context, args).await?,
            Command::State(command) => state::run(context, command).await?,
            Command::Helm(command) => helm::run(*command).await?,
            Command::Sandbox(command) => return sandbox::run(command).await,
            Command::Version(args) => version::run(args)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
