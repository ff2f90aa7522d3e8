use std::path::PathBuf;
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressStyle};
use windlass_fetch::Cache;
use windlass_sandbox::{Event, KUBERNETES_VERSION, Launch, Sandbox, Status, node};

use crate::{Outcome, failed, ui};

const FAILURE: &str = "Sandbox failed";

/// Run a throwaway Kubernetes control plane on loopback
#[derive(clap::Subcommand)]
pub enum Command {
    /// Start the sandbox, and print the path of its kubeconfig
    Up(Place),
    /// Stop the sandbox and remove its files
    Down(Place),
    /// Say whether the sandbox runs; exit with 1 if not
    Status(Place),
    /// Stand in for the kubelet
    #[command(hide = true)]
    Node { kubeconfig: PathBuf },
}

#[derive(clap::Args)]
pub struct Place {
    /// The sandbox's folder, if not the one in the user's cache
    #[arg(long)]
    dir: Option<PathBuf>,
}

impl Place {
    fn sandbox(self) -> Outcome<Sandbox> {
        let dir = self.dir.map_or_else(|| cache().map(|cache| cache.root().join("sandbox")), Ok)?;
        Sandbox::at(&dir).map_err(failed(FAILURE))
    }
}

fn cache() -> Outcome<Cache> {
    Cache::from_env().map_err(failed(FAILURE))
}

pub async fn run(command: Command) -> Outcome<ExitCode> {
    match command {
        Command::Up(place) => up(&place.sandbox()?).await?,
        Command::Down(place) => match place.sandbox()?.down().map_err(failed(FAILURE))? {
            true => ui::print("The sandbox is stopped, and its files are removed.\n"),
            false => ui::print("There is no sandbox.\n"),
        },
        Command::Status(place) => return status(&place.sandbox()?),
        Command::Node { kubeconfig } => node::run(&kubeconfig).await.map_err(failed(FAILURE))?,
    }
    Ok(ExitCode::SUCCESS)
}

async fn up(sandbox: &Sandbox) -> Outcome {
    let program = std::env::current_exe().map_err(failed(FAILURE))?;
    let node_command = Some((program, vec!["sandbox".into(), "node".into()]));
    let launch = Launch { cache: cache()?, node_command, process_group: None };
    let style =
        |template| ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let (download, step) = (style("{msg} {wide_bar} {bytes}/{total_bytes}"), style("{msg}"));
    let bar = ProgressBar::no_length();
    let report = |event| {
        let (message, style) = match event {
            Event::Downloading { package, received, total } => {
                bar.set_length(total);
                bar.set_position(received);
                (format!("Downloading {package}"), &download)
            }
            Event::Unpacking { package } => (format!("Unpacking {package}"), &step),
            Event::Starting { program } => (format!("Starting {program}"), &step),
        };
        if message != bar.message() {
            if bar.is_hidden() {
                ui::eprint(&format!("{message}...\n"));
            }
            bar.set_style(style.clone());
            bar.set_message(message);
        }
    };
    let server = sandbox.up(&launch, &report).await;
    bar.finish_and_clear();
    describe(sandbox, &server.map_err(failed(FAILURE))?);
    Ok(())
}

/// Only the path goes to standard output, for `KUBE_CONFIG_PATH=$(windlass sandbox up)`.
fn describe(sandbox: &Sandbox, server: &str) {
    ui::eprint(&format!(
        "Kubernetes {KUBERNETES_VERSION} is at {server}. No container runs: pods are only reported as ready.\nIts kubeconfig:\n"
    ));
    ui::print(&format!("{}\n", sandbox.kubeconfig().display()));
}

fn status(sandbox: &Sandbox) -> Outcome<ExitCode> {
    match sandbox.status().map_err(failed(FAILURE))? {
        Status::Running { server } => {
            describe(sandbox, &server);
            return Ok(ExitCode::SUCCESS);
        }
        Status::Down => ui::print("There is no sandbox. Start one with `windlass sandbox up`.\n"),
        Status::Broken { ended } => {
            ui::print(&format!(
                "The sandbox is broken (ended: {}). `windlass sandbox up` replaces it.\n",
                ended.join(", ")
            ));
        }
    }
    Ok(ExitCode::FAILURE)
}
