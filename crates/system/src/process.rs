//! Running a helper program, and telling a process from a later one with the same number.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::process::{Command, Output, Stdio};

/// Runs a program on `input`. One that ends without reading it is no error: its exit status tells.
pub fn feed(command: &mut Command, input: &[u8]) -> io::Result<Output> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let stdin = child.stdin.take();
    std::thread::scope(|scope| {
        // From another thread, or a program that prints as it reads would block.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output()
    })
}

/// What tells this run of the machine from any other. Only Linux has it.
pub fn boot_id() -> Option<String> {
    Some(fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?.trim().to_owned())
}

/// In clock ticks since the boot that [`boot_id`] names. `None` once the process has ended.
pub fn start_of(process: u32) -> io::Result<Option<String>> {
    let status = match fs::read_to_string(format!("/proc/{process}/stat")) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        other => other?,
    };
    // The program's name comes in parentheses and may hold anything. The third and later fields follow it.
    let fields: Vec<_> = status.rsplit(')').next().unwrap_or_default().split_whitespace().collect();
    let start = fields.get(19).ok_or(ErrorKind::InvalidData)?;
    Ok((!matches!(fields[0], "Z" | "X")).then(|| (*start).to_owned()))
}
