//! The wall time and peak memory of one command.

use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

use crate::Outcome;

/// A child's peak memory starts at its parent's, so a fresh copy of this program stands between.
pub const FLAG: &str = "--measure";

#[derive(Clone, Copy)]
pub struct Sample {
    pub seconds: f64,
    /// Of the largest single process, plugins included.
    pub megabytes: f64,
}

pub fn as_helper(words: &[String]) -> Outcome {
    let (program, arguments) = words.split_first().ok_or("There is nothing to measure.")?;
    let started = Instant::now();
    let used =
        Command::new(program).args(arguments).stdin(Stdio::null()).stdout(Stdio::null()).spawn()?.wait4()?;
    println!("{} {}", started.elapsed().as_secs_f64(), used.rusage.maxrss as f64 / 1e6);
    if used.status.success() { Ok(()) } else { Err(format!("{words:?} ended with {}.", used.status).into()) }
}

/// `helper` runs this program with [`FLAG`] and the command.
pub fn sample(mut helper: Command) -> Outcome<Sample> {
    let output = helper.output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let text = String::from_utf8(output.stdout)?;
    let (seconds, megabytes) = text.trim().split_once(' ').ok_or("The helper printed no figures.")?;
    Ok(Sample { seconds: seconds.parse()?, megabytes: megabytes.parse()? })
}

pub fn median(samples: &[Sample]) -> Sample {
    let of = |figure: fn(&Sample) -> f64| {
        let mut sorted: Vec<_> = samples.iter().map(figure).collect();
        sorted.sort_by(f64::total_cmp);
        (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
    };
    Sample { seconds: of(|it| it.seconds), megabytes: of(|it| it.megabytes) }
}
