//! Lines about what is being installed, and on a terminal a bar for each download.

use std::collections::HashMap;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use windlass_install::{Event, Outcome, Platform, Trust};

use super::inert;

#[derive(Default)]
pub struct Downloads {
    board: MultiProgress,
    bars: Mutex<HashMap<String, ProgressBar>>,
}

impl Downloads {
    pub fn report(&self, event: Event<'_>) {
        let mut bars = self.bars.lock();
        let line = match event {
            Event::Downloading { name, progress } => {
                let bar = bars.entry(name.into()).or_insert_with(|| self.bar(name));
                bar.set_length(progress.total.unwrap_or(progress.received));
                return bar.set_position(progress.received);
            }
            Event::Downloaded { name } => {
                return bars.remove(name).iter().for_each(ProgressBar::finish_and_clear);
            }
            Event::ModuleDownloading { call, source } => format!("Downloading {source} for {call}..."),
            Event::ModuleInstalled { call, version: "", dir } => format!("- {call} in {}", dir.display()),
            Event::ModuleInstalled { call, version, dir } => {
                format!("- {call} {version} in {}", dir.display())
            }
            Event::Provider { source, version, platform, outcome } => {
                let elsewhere =
                    if *platform == Platform::current() { String::new() } else { format!(" for {platform}") };
                describe(&format!("{} v{version}{elsewhere}", source.short()), outcome)
            }
        };
        self.board.suspend(|| super::print(&format!("{}\n", inert(&line))));
    }

    fn bar(&self, name: &str) -> ProgressBar {
        let style = ProgressStyle::with_template("  {msg} {wide_bar} {bytes}/{total_bytes}");
        let bar = ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        self.board.add(bar.with_message(inert(name).to_string()))
    }
}

fn describe(provider: &str, outcome: Outcome) -> String {
    match outcome {
        Outcome::Native => format!("- Using {provider}, which is built in"),
        Outcome::AlreadyInstalled => format!("- Using previously-installed {provider}"),
        Outcome::FromPluginCache => format!("- Using {provider} from the plugin cache"),
        Outcome::Fetched(Trust::Unauthenticated) => format!("- Fetched {provider} (unauthenticated)"),
        Outcome::Fetched(Trust::Checksum) => format!("- Fetched {provider} (verified checksum)"),
        Outcome::Fetched(Trust::Signed(key)) => format!("- Fetched {provider} (signed, key ID {key})"),
    }
}
