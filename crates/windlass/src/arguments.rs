//! Reading the command line as Go programs do: `-flag`, `-flag=false` and `TF_CLI_ARGS`.

use std::process::ExitCode;

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, Command, CommandFactory, FromArgMatches};

use crate::commands::Cli;
use crate::ui;

/// Commands that stand in for programs with POSIX flags, and so keep those.
const POSIX_COMMANDS: [&str; 2] = ["helm", "docs"];

/// The `Err` is the exit code after help or a usage error has been shown.
pub fn parse() -> Result<Cli, ExitCode> {
    let refuse = |message: String| {
        ui::eprint(&format!("{message}\n"));
        ExitCode::FAILURE
    };
    let words: Result<Vec<_>, _> = std::env::args_os().skip(1).map(|word| word.into_string()).collect();
    let mut words = words.map_err(|word| refuse(format!("The argument {word:?} is not UTF-8.")))?;
    let mut command = Cli::command();
    let (path, end) = command_path(&command, &words);
    let is_posix = path.first().is_some_and(|name| POSIX_COMMANDS.contains(&name.as_str()));
    if !is_posix && !path.is_empty() {
        for variable in [format!("TF_CLI_ARGS_{}", path.join("_").replace('-', "_")), "TF_CLI_ARGS".into()] {
            let extra = shell_words::split(&std::env::var(&variable).unwrap_or_default());
            words.splice(
                end..end,
                extra.map_err(|error| refuse(format!("Cannot read {variable}: {error}.")))?,
            );
        }
    }
    if words[end..].iter().any(|word| word.starts_with("-chdir=")) && !is_posix {
        return Err(refuse("-chdir goes before the command: windlass -chdir=DIR COMMAND".into()));
    }
    let go_style = if is_posix { end } else { words.len() };
    words[..go_style].iter_mut().take_while(|word| *word != "--").for_each(double_dash);
    if !is_posix {
        command = with_go_switches(command);
    }
    let matches = command.try_get_matches_from(["windlass".into()].into_iter().chain(words));
    matches.and_then(|matches| Cli::from_arg_matches(&matches)).map_err(|error| {
        let text = error.render().to_string();
        let text = if is_posix { text } else { text.replace(" --", " -").replace("'--", "'-") };
        if error.use_stderr() {
            return refuse(text.trim_end().to_owned());
        }
        ui::print(&text);
        ExitCode::SUCCESS
    })
}

/// The names that select a subcommand, and the position after the last of them.
fn command_path(mut command: &Command, words: &[String]) -> (Vec<String>, usize) {
    let mut end = words.iter().take_while(|word| word.starts_with('-')).count();
    let mut path = Vec::new();
    while let Some(next) = words.get(end).and_then(|word| command.find_subcommand(word)) {
        path.push(next.get_name().to_owned());
        (command, end) = (next, end + 1);
    }
    (path, end)
}

fn double_dash(word: &mut String) {
    if let [b'-', letter, _, ..] = word.as_bytes()
        && letter.is_ascii_alphabetic()
    {
        word.insert(0, '-');
    }
}

/// Lets every switch take `=true` or `=false`, and a later flag override an earlier one.
fn with_go_switches(command: Command) -> Command {
    let switch = |arg: Arg| {
        if !matches!(arg.get_action(), ArgAction::SetTrue) {
            return arg;
        }
        let is_off = arg.get_default_values().is_empty();
        let arg = if is_off { arg.default_value("false").hide_default_value(true) } else { arg };
        arg.action(ArgAction::Set)
            .value_parser(BoolishValueParser::new())
            .hide_possible_values(true)
            .value_name("BOOL")
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
    };
    command.args_override_self(true).mut_args(switch).mut_subcommands(with_go_switches)
}
