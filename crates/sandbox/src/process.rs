//! Processes that can be told apart from a later one with the same number.

use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, Serialize};
use windlass_system::process::{boot_id, start_of};

use crate::Error;

const STOP_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Process {
    pub name: String,
    pid: u32,
    /// `None` if it ended at once.
    birth: Option<String>,
}

impl Process {
    pub fn identify(name: &str, pid: u32) -> Self {
        Self { name: name.to_owned(), pid, birth: birth(pid) }
    }

    pub fn is_running(&self) -> bool {
        self.birth.is_some() && birth(self.pid) == self.birth
    }

    /// Nothing in a sandbox is worth saving, so there is no graceful stop.
    pub fn kill(&self) -> Result<(), Error> {
        let (pid, start) = (self.pid.try_into().ok().and_then(Pid::from_raw), Instant::now());
        while self.is_running() {
            let is_sent = pid.is_some_and(|pid| kill_process(pid, Signal::KILL).is_ok());
            if (!is_sent && self.is_running()) || start.elapsed() > STOP_TIMEOUT {
                return Err(Error::DidNotStop { program: self.name.clone(), pid: self.pid });
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    }
}

/// The machine's boot and the moment after it at which the process started, if it is alive.
fn birth(pid: u32) -> Option<String> {
    Some(format!("{}/{}", boot_id()?, start_of(pid).ok()??))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_that_only_has_the_same_number_is_left_alone() {
        let mut child = std::process::Command::new("sleep").arg("30").spawn().unwrap();
        let real = Process::identify("sleep", child.id());
        let earlier = Process { birth: birth(1), ..real.clone() };
        earlier.kill().unwrap();
        assert!(real.is_running() && !earlier.is_running());
        real.kill().unwrap();
        assert!(!real.is_running() && !child.wait().unwrap().success());
    }
}
