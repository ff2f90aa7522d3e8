//! A working directory to run windlass and `tofu` in.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value as Json;
use tempfile::TempDir;
use windlass_testkit::peers;

pub const WINDLASS: &str = env!("CARGO_BIN_EXE_windlass");

pub struct Folder {
    dir: TempDir,
    environment: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Folder {
    /// With `main` as its `main.tf`.
    pub fn new(main: &str) -> Self {
        let folder = Self { dir: TempDir::new().unwrap(), environment: Vec::new() };
        folder.write("main.tf", main);
        folder
    }

    pub fn with_env(mut self, name: &str, value: impl AsRef<Path>) -> Self {
        self.environment.push((name.into(), value.as_ref().to_string_lossy().into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn prepare(&self, mut command: Command, line: &str) -> Command {
        command.current_dir(&self.dir).envs(self.environment.clone()).args(shell_words::split(line).unwrap());
        command
    }

    /// `line` is split as a shell would. Providers come only from the tests' mirror.
    pub fn command(&self, line: &str) -> Command {
        let mut command = peers::isolated(Path::new(WINDLASS));
        command.env("TF_CLI_CONFIG_FILE", peers::tofu_cli_config());
        self.prepare(command, line)
    }

    pub fn run(&self, line: &str) -> Ran {
        Ran::of(self.command(line), "")
    }

    pub fn tofu_command(&self, line: &str) -> Command {
        let mut command = self.prepare(peers::tofu(), line);
        command.env("TF_CLI_ARGS", "-no-color");
        command
    }

    pub fn tofu(&self, line: &str) -> Ran {
        Ran::of(self.tofu_command(line), "")
    }
}

impl Ran {
    pub fn of(mut command: Command, input: &str) -> Self {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // The program may end without reading.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), out: text(&output.stdout), err: text(&output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// Either stream holds the text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.out.contains(text) || self.err.contains(text),
            "no {text:?} in:\n{}\n{}",
            self.out,
            self.err
        );
        self
    }

    #[track_caller]
    pub fn hides(self, text: &str) -> Self {
        assert!(
            !self.out.contains(text) && !self.err.contains(text),
            "{text:?} in:\n{}\n{}",
            self.out,
            self.err
        );
        self
    }

    #[track_caller]
    pub fn json(self) -> Json {
        serde_json::from_str(&self.ok().out).unwrap()
    }
}
