//! State in a file.
//!
//! The peers lock the state file itself and keep it open while they wait for the lock. Replacing the
//! file by a rename would hand a waiting peer the old one, so it is rewritten in place, behind a
//! synced copy that stands in for it if that write is cut short.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use parking_lot::{Mutex, MutexGuard};
use windlass_state::{StateError, Store};
use windlass_system::files;

use crate::{Backend, LockError, LockInfo};

pub struct Local {
    path: PathBuf,
    held: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    /// Except on Linux, closing any handle on a file drops the process's lock on it, so there is only this one.
    file: Option<File>,
    is_backed_up: bool,
}

impl Local {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), held: Mutex::default() }
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.held.lock()
    }

    fn sibling(&self, prefix: &str, suffix: &str) -> PathBuf {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        self.path.with_file_name(format!("{prefix}{name}{suffix}"))
    }

    fn lock_info_path(&self) -> PathBuf {
        self.sibling(".", ".lock.info")
    }

    fn pending_path(&self) -> PathBuf {
        self.sibling("", ".pending")
    }

    fn open(&self) -> io::Result<File> {
        if let Some(folder) = self.path.parent() {
            fs::create_dir_all(folder)?;
        }
        files::private().read(true).open(&self.path)
    }

    fn contents(&self, held: &Held) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        match held.file.as_ref() {
            Some(mut file) => file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(drop)?,
            None => bytes = read_or_empty(&self.path)?,
        }
        let pending = read_or_empty(&self.pending_path())?;
        let is_whole = |bytes: &[u8]| serde_json::from_slice::<serde::de::IgnoredAny>(bytes).is_ok();
        Ok(if is_whole(&pending) && !is_whole(&bytes) { pending } else { bytes })
    }

    /// Completes a write that was cut short, before anything can replace the copy it depends on.
    fn mend(&self, held: &Held, file: &File) -> io::Result<()> {
        if self.pending_path().exists() {
            overwrite(file, &self.contents(held)?)?;
            fs::remove_file(self.pending_path())?;
        }
        Ok(())
    }

    fn back_up(&self, previous: &[u8]) -> io::Result<()> {
        if previous.is_empty() {
            return Ok(());
        }
        files::create_private(&self.sibling("", ".backup"))?.write_all(previous)
    }

    fn replace(&self, held: &mut Held, snapshot: &[u8]) -> io::Result<()> {
        if held.file.is_none() {
            held.file = Some(self.open()?);
        }
        let Some(file) = &held.file else { return Ok(()) };
        self.mend(held, file)?;
        if !held.is_backed_up {
            self.back_up(&self.contents(held)?)?;
            held.is_backed_up = true;
        }
        let mut copy = files::create_private(&self.pending_path())?;
        copy.write_all(snapshot)?;
        copy.sync_data()?;
        overwrite(file, snapshot)?;
        fs::remove_file(self.pending_path())
    }
}

/// Says whether the lock was free. It excludes the peers' `F_SETLK`.
fn take_lock(file: &File) -> io::Result<bool> {
    let whole = libc::flock { l_type: libc::F_WRLCK as _, l_whence: 0, l_start: 0, l_len: 0, l_pid: 0 };
    // This kind belongs to the handle, and so lasts although the configuration reads the state file.
    #[cfg(target_os = "linux")]
    let request = FcntlArg::F_OFD_SETLK(&whole);
    #[cfg(not(target_os = "linux"))]
    let request = FcntlArg::F_SETLK(&whole);
    match fcntl(file, request) {
        Err(Errno::EAGAIN | Errno::EACCES) => Ok(false),
        outcome => Ok(outcome.map(|_| true)?),
    }
}

fn read_or_empty(path: &Path) -> io::Result<Vec<u8>> {
    fs::read(path)
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(Vec::new()) } else { Err(error) })
}

/// The file grows by spaces and shrinks from spaces, so that it stays valid JSON if the disk is full. While it
/// is part old and part new its first byte is zero, since such a mixture could be valid JSON too.
fn overwrite(file: &File, contents: &[u8]) -> io::Result<()> {
    let length = file.metadata()?.len();
    let spaces = vec![b' '; contents.len().abs_diff(usize::try_from(length).unwrap_or(0))];
    let mut padded = contents.to_vec();
    if length < contents.len() as u64 {
        file.write_all_at(&spaces, length).or_else(|error| file.set_len(length).and(Err(error)))?;
    } else {
        padded.extend(spaces);
    }
    if let Some(first) = padded.first_mut().map(std::mem::take) {
        file.write_all_at(&padded, 0)?;
        file.write_all_at(&[first], 0)?;
    }
    file.set_len(contents.len() as u64)?;
    file.sync_data()
}

impl Store for Local {
    /// The journal lies beside the file, and moves with it.
    fn name(&self) -> String {
        "local".into()
    }

    fn journal_path(&self) -> PathBuf {
        self.sibling("", ".journal")
    }

    fn read(&self) -> Result<Vec<u8>, StateError> {
        self.contents(&self.held()).map_err(StateError::file("read", &self.path))
    }

    fn use_as_backup(&self, previous: &[u8]) -> Result<(), StateError> {
        self.held().is_backed_up = true;
        self.back_up(previous).map_err(StateError::file("back up", &self.path))
    }

    fn write(&self, snapshot: &[u8]) -> Result<(), StateError> {
        self.replace(&mut self.held(), snapshot).map_err(StateError::file("write", &self.path))
    }
}

impl Backend for Local {
    fn place(&self) -> String {
        let absolute = std::path::absolute(&self.path).unwrap_or_else(|_| self.path.clone());
        let unborn = || Some(absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?));
        absolute.canonicalize().ok().or_else(unborn).unwrap_or_else(|| absolute.clone()).display().to_string()
    }

    fn try_lock(&self, info: &LockInfo) -> Result<(), LockError> {
        let failed = |error| LockError::from(StateError::file("lock", &self.path)(error));
        let file = self.open().map_err(failed)?;
        if !take_lock(&file).map_err(failed)? {
            return Err(LockError::Held(fs::read(self.lock_info_path()).ok().and_then(LockInfo::parse)));
        }
        // The last holder removes a file that it leaves empty, perhaps the one just opened.
        if file.metadata().map_err(failed)?.nlink() == 0 {
            return self.try_lock(info);
        }
        let mut held = self.held();
        held.file = Some(file);
        if let Some(file) = &held.file {
            self.mend(&held, file).map_err(failed)?;
        }
        let info = LockInfo { path: self.path.display().to_string(), ..info.clone() };
        let file = files::create_private(&self.lock_info_path()).map_err(failed)?;
        (&file).write_all(info.json().as_bytes()).map_err(failed)
    }

    fn delete(&self) -> Result<(), StateError> {
        let folder = self.path.parent().unwrap_or(&self.path);
        fs::remove_dir_all(folder).map_err(StateError::file("delete", folder))
    }

    fn unlock(&self) -> Result<(), LockError> {
        // Leftovers are harmless: the lock is the kernel's, and ends with the handle.
        let _ = fs::remove_file(self.lock_info_path());
        let file = self.held().file.take();
        if file.as_ref().and_then(|file| file.metadata().ok()).is_some_and(|it| it.len() == 0)
            && !self.path.is_symlink()
        {
            let _ = fs::remove_file(&self.path);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writes_are_private_and_keep_the_previous_state() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("deep/a.tfstate");
        Local::new(&path).write(br#"{"first":true}"#).unwrap();
        let store = Local::new(&path);
        store.write(b"{}").unwrap();
        store.write(b"[]").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"[]");
        assert_eq!(fs::read(store.sibling("", ".backup")).unwrap(), br#"{"first":true}"#);
        for file in fs::read_dir(path.parent().unwrap()).unwrap() {
            assert_eq!(file.unwrap().metadata().unwrap().mode() & 0o777, 0o600);
        }
    }

    #[test]
    fn a_write_cut_short_is_completed_and_an_unbegun_one_dropped() {
        let folder = tempfile::tempdir().unwrap();
        let store = Local::new(folder.path().join("a.tfstate"));
        for (on_disk, pending, expected) in
            [("[1,", "[1,2]", "[1,2]"), ("[0]", "[1,", "[0]"), ("[0]", "[1]", "[0]")]
        {
            fs::write(&store.path, on_disk).unwrap();
            fs::write(store.pending_path(), pending).unwrap();
            assert_eq!(store.read().unwrap(), expected.as_bytes());
            store.try_lock(&LockInfo::new("test")).unwrap();
            store.unlock().unwrap();
            assert_eq!(fs::read_to_string(&store.path).unwrap(), expected);
            assert!(!store.pending_path().exists());
        }
    }
}
