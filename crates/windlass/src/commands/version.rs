use std::collections::BTreeMap;

use windlass_config::LANGUAGE_VERSION;
use windlass_install::Platform;
use windlass_install::lock::LockFile;

use crate::{Outcome, json, ui};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Show the version of windlass, and of the locked providers
#[derive(clap::Args, Default)]
pub struct Args {
    /// Write JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let (lock, platform) = (LockFile::read().unwrap_or_default(), Platform::current().to_string());
    let providers: BTreeMap<_, _> =
        lock.entries().map(|it| (it.source.to_string(), it.version.to_string())).collect();
    if args.json {
        return json::print_indented(&serde_json::json!({
            "terraform_version": LANGUAGE_VERSION.to_string(),
            "windlass_version": VERSION,
            "platform": platform,
            "provider_selections": providers,
        }));
    }
    let providers: String =
        providers.iter().map(|(source, version)| format!("+ provider {source} v{version}\n")).collect();
    // Wrappers such as Terragrunt choose their flags by the first two words.
    ui::print_result(&format!(
        "OpenTofu v{LANGUAGE_VERSION} compatible: windlass v{VERSION}\non {platform}\n{providers}"
    ))
}
