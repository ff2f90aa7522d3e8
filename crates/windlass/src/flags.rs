//! Flags that several commands share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use windlass_config::{Inputs, read_source};
use windlass_engine::{PlanMode, PlanOptions};
use windlass_syntax::Diagnostics;
use windlass_value::addr::{AddrError, InstanceAddr, Mode, Target};

use crate::{Outcome, error, failed};

/// `-var` and `-var-file`, in the order given, since the last value counts.
#[derive(Clone, Default)]
pub struct VariableFlags(Vec<Assignment>);

#[derive(Clone)]
enum Assignment {
    Value(String),
    File(String),
}

impl VariableFlags {
    /// Gathers the values of the environment, the automatic files and these flags.
    pub fn inputs(&self, diagnostics: &mut Diagnostics) -> Inputs {
        self.inputs_with(None, diagnostics)
    }

    /// With the automatic files of a second folder too.
    pub fn inputs_with(&self, folder: Option<&Path>, diagnostics: &mut Diagnostics) -> Inputs {
        let mut inputs = Inputs::default();
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.to_string_lossy().into_owned()))
        };
        inputs.add_environment(std::env::vars_os().filter_map(text));
        [Path::new(".")]
            .into_iter()
            .chain(folder)
            .for_each(|dir| inputs.add_automatic_files(dir, diagnostics));
        for assignment in &self.0 {
            match assignment {
                Assignment::Value(text) => inputs.add_flag(text, diagnostics),
                Assignment::File(path) => inputs.add_file(Path::new(path), diagnostics),
            }
        }
        inputs
    }
}

impl Args for VariableFlags {
    fn augment_args(command: Command) -> Command {
        let flag = |name: &'static str| Arg::new(name).long(name).action(ArgAction::Append);
        command
            .arg(flag("var").value_name("NAME=VALUE").help("Set a variable of the root module"))
            .arg(flag("var-file").value_name("FILE").help("Set variables from a file"))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for VariableFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let placed = |name, kind: fn(String) -> Assignment| {
            let values = matches.get_many::<String>(name).into_iter().flatten().cloned().map(kind);
            matches.indices_of(name).into_iter().flatten().zip(values)
        };
        let mut all: Vec<_> =
            placed("var", Assignment::Value).chain(placed("var-file", Assignment::File)).collect();
        all.sort_by_key(|(place, _)| *place);
        Ok(Self(all.into_iter().map(|(_, assignment)| assignment).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}

#[derive(Args, Default)]
pub struct StateFlags {
    /// Use this state file, with the local backend
    #[arg(long, value_name = "FILE")]
    pub state: Option<PathBuf>,
}

#[derive(Args)]
pub struct LockFlags {
    /// Hold the state's lock
    #[arg(long, default_value_t = true)]
    pub lock: bool,
    /// How long to wait for the lock
    #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = duration)]
    pub lock_timeout: Duration,
}

/// What every command that runs the engine takes.
#[derive(Args)]
pub struct RunFlags {
    #[command(flatten)]
    pub variables: VariableFlags,
    #[command(flatten)]
    pub state: StateFlags,
    #[command(flatten)]
    pub lock: LockFlags,
    /// Ask for variables that have no value
    #[arg(long, default_value_t = true)]
    input: bool,
    /// How many provider calls may run at once
    #[arg(long, value_name = "N", default_value = "10", value_parser = positive)]
    pub parallelism: NonZeroUsize,
    /// Leave out the lines about refreshing and reading
    #[arg(long)]
    pub concise: bool,
    /// Show sensitive values
    #[arg(long)]
    pub show_sensitive: bool,
    /// Write a JSON message on each line, and ask nothing
    #[arg(long)]
    pub json: bool,
}

impl RunFlags {
    pub fn may_ask(&self) -> bool {
        may_ask(self.input && !self.json)
    }
}

/// Whether `-input` and `TF_INPUT` both allow questions.
pub fn may_ask(input: bool) -> bool {
    input && !std::env::var("TF_INPUT").is_ok_and(|it| it == "0" || it.eq_ignore_ascii_case("false"))
}

/// What to plan.
#[derive(Args, PartialEq)]
pub struct PlanFlags {
    /// Destroy everything
    #[arg(long)]
    pub destroy: bool,
    /// Only bring the state up to date with the real objects
    #[arg(long)]
    pub refresh_only: bool,
    /// Read the real objects before planning
    #[arg(long, default_value_t = true)]
    refresh: bool,
    /// Put off blocks whose count or for_each is not known yet; `apply` then goes on in rounds
    #[arg(long)]
    converge: bool,
    /// Replace this resource instance
    #[arg(long, value_name = "ADDRESS")]
    replace: Vec<InstanceAddr>,
    /// Plan only this resource or module, and what it depends on
    #[arg(long, value_name = "ADDRESS")]
    target: Vec<Target>,
    /// Like -target, for each line of a file
    #[arg(long, value_name = "FILE")]
    target_file: Vec<PathBuf>,
    /// Leave out this resource or module, and what depends on it
    #[arg(long, value_name = "ADDRESS")]
    exclude: Vec<Target>,
    /// Like -exclude, for each line of a file
    #[arg(long, value_name = "FILE")]
    exclude_file: Vec<PathBuf>,
}

impl PlanFlags {
    pub fn options(&self) -> Outcome<PlanOptions> {
        let refuse = |detail: &str| Err(error("Incompatible options", detail));
        let mode = match (self.destroy, self.refresh_only) {
            (true, true) => return refuse("Use either -destroy or -refresh-only."),
            (_, true) if !self.refresh => {
                return refuse("With -refresh=false, -refresh-only has nothing to do.");
            }
            (true, _) => PlanMode::Destroy,
            (_, true) => PlanMode::RefreshOnly,
            _ => PlanMode::Normal,
        };
        let targets = with_listed(&self.target, &self.target_file)?;
        let excludes = with_listed(&self.exclude, &self.exclude_file)?;
        if !targets.is_empty() && !excludes.is_empty() {
            return refuse("Use either -target or -exclude.");
        }
        if mode != PlanMode::Normal && !self.replace.is_empty() {
            return refuse("-replace cannot be used with -destroy or -refresh-only.");
        }
        if let Some(addr) = self.replace.iter().find(|addr| addr.resource().mode != Mode::Managed) {
            return Err(error("Invalid -replace option", format!("{addr} is not a managed resource.")));
        }
        Ok(PlanOptions {
            mode,
            skip_refresh: !self.refresh,
            targets,
            excludes,
            replace: self.replace.clone(),
            converge: self.converge,
            ..PlanOptions::default()
        })
    }
}

fn with_listed(given: &[Target], files: &[PathBuf]) -> Outcome<Vec<Target>> {
    let mut targets = given.to_vec();
    for file in files {
        let source = read_source(file)?;
        let before = targets.len();
        for (index, line) in source.text().lines().map(str::trim).enumerate() {
            if !line.is_empty() && !line.starts_with('#') {
                let placed = |error: AddrError| format!("In {} line {}: {error}", source.name(), index + 1);
                targets.push(Target::from_str(line).map_err(placed).map_err(failed("Invalid address"))?);
            }
        }
        // An empty list would mean everything, which is the opposite of what a list of targets asks for.
        if targets.len() == before {
            return Err(error(
                "No addresses",
                format!("{} lists no address. Write one on each line.", source.name()),
            ));
        }
    }
    Ok(targets)
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    windlass_go::duration::parse(text).ok_or("write a duration such as 30s or 1h30m")
}

fn positive(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "write a whole number of at least 1")
}
