//! File access whose errors name the file.

use std::fs::{self, FileType};
use std::io;
use std::path::{Component, Path, PathBuf};

use windlass_config::read_text;
use windlass_syntax::{Diagnostic, Diagnostics};
use windlass_system::files::{Readers, replace};

use crate::Result;

/// The path as messages show it, with no `./`.
pub fn join(folder: &Path, name: impl AsRef<Path>) -> PathBuf {
    let path: PathBuf = folder.join(name).components().filter(|part| *part != Component::CurDir).collect();
    if path.as_os_str().is_empty() { ".".into() } else { path }
}

pub fn read(path: &Path) -> Result<String> {
    read_text(path).map_err(failure("read", path))
}

pub fn read_if_present(path: &Path) -> Result<Option<String>> {
    match read_text(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some).map_err(failure("read", path)),
    }
}

/// In order of name.
pub fn list(folder: &Path) -> Result<Vec<(PathBuf, FileType)>> {
    let describe = |entry: fs::DirEntry| Ok((join(folder, entry.file_name()), entry.file_type()?));
    let entries = fs::read_dir(folder).and_then(|all| all.map(|entry| describe(entry?)).collect());
    let mut entries: Vec<(PathBuf, FileType)> = entries.map_err(failure("read", folder))?;
    entries.sort_by(|a, b| a.0.as_os_str().cmp(b.0.as_os_str()));
    Ok(entries)
}

/// An existing file holds its author's text too, so it is replaced in one step, through any link to it.
pub fn write(path: &Path, text: &str) -> Result<()> {
    replace(path, text.as_bytes(), Readers::Usual).map_err(failure("write", path))
}

fn failure(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Diagnostics {
    move |cause| {
        let detail = format!("Cannot {verb} {}: {cause}.", path.display());
        Diagnostic::error(format!("Failed to {verb} a file"), detail).into()
    }
}
