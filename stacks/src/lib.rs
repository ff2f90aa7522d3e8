//! The ready-made stacks, embedded for `windlass new`.

mod catalogue;
mod tfvars;

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

pub use catalogue::STACKS;

/// The file of inputs that goes beside each stack.
pub const TFVARS: &str = "terraform.tfvars";

pub struct Stack {
    pub name: &'static str,
    pub summary: &'static str,
    /// Each file's path within the stack, and its text.
    pub files: &'static [(&'static str, &'static str)],
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("nothing was written, because {} is there already. Choose another folder", .0.display())]
    Taken(PathBuf),
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
}

impl Stack {
    pub fn named(name: &str) -> Option<&'static Self> {
        STACKS.iter().find(|stack| stack.name == name)
    }

    /// Writes the stack and its [`TFVARS`] into `dir`, or nothing if one of the files exists.
    pub fn write(&self, dir: &Path) -> Result<(), Error> {
        let inputs = tfvars::template(self);
        let files = || self.files.iter().copied().chain([(TFVARS, inputs.as_str())]);
        // A link counts as taken even if it leads nowhere.
        if let Some(path) = files().map(|(name, _)| dir.join(name)).find(|it| it.symlink_metadata().is_ok()) {
            return Err(Error::Taken(path));
        }
        files().try_for_each(|(name, text)| {
            let path = dir.join(name);
            // Users put secrets in the inputs.
            let mode = if name == TFVARS { 0o600 } else { 0o666 };
            create(&path, text, mode).map_err(|cause| Error::Write { path, cause })
        })
    }
}

fn create(path: &Path, text: &str, mode: u32) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    OpenOptions::new().write(true).create_new(true).mode(mode).open(path)?.write_all(text.as_bytes())
}
