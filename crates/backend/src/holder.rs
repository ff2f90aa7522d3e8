//! Naming the process that holds a lock so exactly that its death can be proved. Only Linux allows that.

use std::fs;
use std::io::{self, ErrorKind};

/// Where process numbers mean one thing. The user is part of it, since others' processes can be hidden.
fn place() -> Option<String> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    let namespace = fs::read_link("/proc/self/ns/pid").ok()?;
    let sees_own_namespace = fs::read_link("/proc/self").ok()?.to_str()? == std::process::id().to_string();
    let (machine, user) = (rustix::system::uname(), rustix::process::getuid().as_raw());
    let (machine, boot) = (machine.nodename().to_string_lossy(), boot.trim());
    sees_own_namespace
        .then(|| format!("windlass on {machine}, boot {boot}, {}, user {user}", namespace.display()))
}

/// In clock ticks since the boot. `None` once the process has ended.
fn start_of(process: u32) -> io::Result<Option<String>> {
    let status = match fs::read_to_string(format!("/proc/{process}/stat")) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        other => other?,
    };
    // The program's name comes in parentheses and may hold anything. The third and later fields follow it.
    let fields: Vec<_> = status.rsplit(')').next().unwrap_or_default().split_whitespace().collect();
    let start = fields.get(19).ok_or(ErrorKind::InvalidData)?;
    Ok((fields[0] != "Z").then(|| (*start).to_owned()))
}

pub fn this_process() -> Option<String> {
    let process = std::process::id();
    Some(format!("{}, process {process} since {}", place()?, start_of(process).ok()??))
}

pub fn is_dead(holder: &str) -> bool {
    let has_ended = || {
        let (process, start) =
            holder.strip_prefix(&place()?)?.strip_prefix(", process ")?.split_once(" since ")?;
        Some(start_of(process.parse().ok()?).ok()?.as_deref() != Some(start))
    };
    has_ended().unwrap_or(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_ended_process_of_this_place_is_dead() {
        let alive = this_process().unwrap();
        let number_reused = format!("{alive}0");
        assert!(!is_dead(&alive) && is_dead(&number_reused));
        assert!(!is_dead(&number_reused.replace("boot ", "boot other")) && !is_dead(""));
    }
}
