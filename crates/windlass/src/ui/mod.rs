//! Everything that is drawn for people, and the two streams.

pub mod diagnostics;
mod diff;
pub mod downloads;
pub mod plan;
pub mod progress;
pub mod prompt;
pub mod state;
pub mod value;

use std::fmt::{self, Display};
use std::io::{IsTerminal, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anstyle::{AnsiColor, Style};
use windlass_syntax::Diagnostics;

use crate::json::stream;

pub const BOLD: Style = Style::new().bold();
pub const FAINT: Style = AnsiColor::BrightBlack.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const RED: Style = AnsiColor::Red.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

static IS_COLOURED: AtomicBool = AtomicBool::new(false);
static LOST_OUTPUT: OnceLock<Diagnostics> = OnceLock::new();

/// Colours a terminal, unless `NO_COLOR` says not to.
pub fn allow_colour() {
    let is_wanted = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let is_terminal = std::io::stdout().is_terminal() && std::io::stderr().is_terminal();
    IS_COLOURED.store(is_wanted && is_terminal, Ordering::Relaxed);
}

pub fn is_coloured() -> bool {
    IS_COLOURED.load(Ordering::Relaxed)
}

pub fn paint(style: Style, text: impl Display) -> impl Display {
    fmt::from_fn(move |out| if is_coloured() { write!(out, "{style}{text}{style:#}") } else { text.fmt(out) })
}

/// Text from a configuration, a provider or a server, with nothing in it that a terminal would obey.
pub fn inert(text: &str) -> impl Display {
    fmt::from_fn(move |out| {
        let is_active = |it: char| it.is_control() && !matches!(it, '\n' | '\t');
        text.split_inclusive(is_active).try_for_each(|part| {
            match part.chars().next_back().filter(|it| is_active(*it)) {
                Some(last) => {
                    write!(out, "{}{}", &part[..part.len() - last.len_utf8()], last.escape_default())
                }
                None => out.write_str(part),
            }
        })
    })
}

/// Output that cannot be written must not stop an apply, so it fails the command only at its end.
pub fn print(text: &str) {
    if let Err(failure) = print_result(text) {
        let _ = LOST_OUTPUT.set(failure);
    }
}

pub fn check_output() -> crate::Outcome {
    LOST_OUTPUT.get().cloned().map_or(Ok(()), Err)
}

/// A line that stands apart, in a command that may be writing JSON.
pub fn remark(style: Style, text: &str) {
    if stream::is_on() { stream::log(text) } else { print(&format!("\n{}\n", paint(style, text))) }
}

/// For a command whose result is its output: only a reader that has gone is no failure.
pub fn print_result(text: &str) -> crate::Outcome {
    match try_print(text) {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(crate::failed("Failed to write the output")(cause))
        }
        _ => Ok(()),
    }
}

fn try_print(text: &str) -> std::io::Result<()> {
    let mut out = std::io::stdout().lock();
    out.write_all(text.as_bytes())?;
    out.flush()
}

pub fn eprint(text: &str) {
    let _ = std::io::stderr().lock().write_all(text.as_bytes());
}

/// Appends to a `String`, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        let _ = std::fmt::Write::write_fmt(&mut $out, format_args!($($format)*));
    }};
}
pub(crate) use put;

/// `1 object`, `2 objects`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
