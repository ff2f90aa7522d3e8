//! Naming the process that holds a lock so exactly that its death can be proved. Only Linux allows that.

use std::fs;

use windlass_system::process::{boot_id, start_of};

/// Where process numbers mean one thing. The user is part of it, since others' processes can be hidden.
fn place() -> Option<String> {
    let boot = boot_id()?;
    let namespace = fs::read_link("/proc/self/ns/pid").ok()?;
    let sees_own_namespace = fs::read_link("/proc/self").ok()?.to_str()? == std::process::id().to_string();
    let (machine, user) = (rustix::system::uname(), rustix::process::getuid().as_raw());
    let machine = machine.nodename().to_string_lossy();
    sees_own_namespace
        .then(|| format!("windlass on {machine}, boot {boot}, {}, user {user}", namespace.display()))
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
