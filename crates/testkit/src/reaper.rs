//! Cleaning up after servers, although statics are not dropped and a test can be killed.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

/// Its input closes however this process ends. It then removes its folder and kills its process group.
pub struct Reaper {
    pub folder: PathBuf,
    shell: Child,
}

impl Reaper {
    pub fn start() -> Self {
        let folder =
            tempfile::Builder::new().prefix("windlass-test-").tempdir().expect("a temporary folder").keep();
        let shell = Command::new("sh")
            .args(["-c", r#"read _; rm -rf -- "$0"; kill -s KILL 0"#])
            .arg(&folder)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect("sh starts");
        Self { folder, shell }
    }

    /// For servers to join.
    pub fn process_group(&self) -> i32 {
        self.shell.id().try_into().expect("a process number fits")
    }
}
