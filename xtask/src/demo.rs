//! The whole life of `examples/hello`, on a sandbox and in a temporary folder.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::{Outcome, build, workspace};

const STEPS: [(&str, &[&str]); 7] = [
    ("Start a throwaway cluster.", &["sandbox", "up", "-dir=sandbox"]),
    ("Prepare the module. The helm provider is built in.", &["init"]),
    ("Install the chart and wait until it is ready.", &["apply", "-auto-approve"]),
    ("Plan again: nothing is left to do.", &["plan", "-detailed-exitcode"]),
    ("Change an input, which upgrades the release.", &["apply", "-auto-approve", "-var=greeting=Ahoy"]),
    ("Read the result.", &["output"]),
    ("Remove the release.", &["destroy", "-auto-approve"]),
];

pub fn run() -> Outcome {
    let windlass = build("windlass", &["--workspace"])?;
    // Noted and not obeyed at once, so that the sandbox is stopped after a Ctrl-C too.
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, interrupted.clone())?;
    }
    let folder = tempfile::Builder::new().prefix("windlass-demo-").tempdir()?;
    copy_example(&workspace().join("examples/hello"), folder.path())?;

    let step = |purpose: &str, arguments: &[&str]| {
        eprintln!("\n# {purpose}\n$ windlass {}", arguments.join(" "));
        let mut command = Command::new(&windlass);
        // The user's own variables could name a real cluster.
        for (name, _) in std::env::vars_os() {
            if ["TF_", "HELM_", "KUBE"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        command.env("TF_VAR_kubeconfig", folder.path().join("sandbox/kubeconfig"));
        crate::run(command.current_dir(&folder).args(arguments))
    };
    let shown =
        STEPS.into_iter().try_for_each(|(purpose, arguments)| match interrupted.load(Ordering::Relaxed) {
            true => Err("The demo was interrupted.".into()),
            false => step(purpose, arguments),
        });
    let stopped = step("Stop the cluster.", &["sandbox", "down", "-dir=sandbox"]);
    shown.and(stopped)
}

/// Leaves out what a run by hand has left in the example: its state describes another cluster.
fn copy_example(from: &Path, to: &Path) -> Outcome {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') || name.contains(".tfstate") {
            continue;
        }
        if entry.file_type()?.is_dir() {
            copy_example(&entry.path(), &to.join(name))?;
        } else {
            fs::copy(entry.path(), to.join(name))?;
        }
    }
    Ok(())
}
