//! A sandbox's folder. Only files that the sandbox made are ever removed from it.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::process::Process;

pub(crate) const KUBECONFIG: &str = "kubeconfig";
pub(crate) const CA_CERTIFICATE: &str = "ca.crt";
pub(crate) const CLIENT_CERTIFICATE: &str = "client.crt";
pub(crate) const CLIENT_KEY: &str = "client.key";
pub(crate) const TOKEN: &str = "token";
/// The programs' working folder: keys, data and sockets.
pub(crate) const RUN: &str = "run";
pub(crate) const LOGS: &str = "logs";
const RECORD: &str = "windlass-sandbox.json";

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Record {
    pub server: String,
    pub processes: Vec<Process>,
    pub started: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Folder(PathBuf);

impl Folder {
    pub fn new(path: &Path) -> Result<Self, Error> {
        std::path::absolute(path).map(Self).map_err(Error::file(path))
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// Makes the folder a private sandbox folder, and locks it while the result lives.
    pub fn claim(&self) -> Result<File, Error> {
        let root = self.root();
        DirBuilder::new().recursive(true).mode(0o700).create(root).map_err(Error::file(root))?;
        let lock = File::open(root).map_err(Error::file(root))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::Busy(root.to_owned()),
            TryLockError::Error(error) => Error::file(root)(error),
        })?;
        if self.record()?.is_none() {
            if fs::read_dir(root).map_err(Error::file(root))?.next().is_some() {
                return Err(Error::ForeignFolder(root.to_owned()));
            }
            fs::set_permissions(root, Permissions::from_mode(0o700)).map_err(Error::file(root))?;
            self.save(&Record::default())?;
        }
        Ok(lock)
    }

    pub fn record(&self) -> Result<Option<Record>, Error> {
        let path = self.path(RECORD);
        match fs::read(&path) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(Error::file(&path)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::File { path, error }),
        }
    }

    pub fn save(&self, record: &Record) -> Result<(), Error> {
        let (path, draft) = (self.path(RECORD), format!("{RECORD}.new"));
        self.write(&draft, &serde_json::to_string_pretty(record).map_err(Error::file(&path))?)?;
        fs::rename(self.path(&draft), &path).map_err(Error::file(&path))
    }

    pub fn create(&self, name: &str) -> Result<File, Error> {
        let path = self.path(name);
        let parent = path.parent().unwrap_or(self.root());
        DirBuilder::new().recursive(true).mode(0o700).create(parent).map_err(Error::file(parent))?;
        windlass_system::files::create_private(&path).map_err(Error::file(&path))
    }

    pub fn write(&self, name: &str, text: &str) -> Result<(), Error> {
        self.create(name)?.write_all(text.as_bytes()).map_err(Error::file(&self.path(name)))
    }

    /// Removes everything but the record, which marks the folder as a sandbox's.
    pub fn clear(&self) -> Result<(), Error> {
        for name in [KUBECONFIG, CA_CERTIFICATE, CLIENT_CERTIFICATE, CLIENT_KEY, TOKEN, RUN, LOGS] {
            let path = self.path(name);
            match if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) } {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    return Err(Error::File { path, error });
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub fn remove(&self) -> Result<(), Error> {
        self.clear()?;
        fs::remove_file(self.path(RECORD)).map_err(Error::file(self.root()))?;
        // This fails, rightly, if the user has put files of their own here.
        let _ = fs::remove_dir(self.root());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_files_are_never_replaced_or_removed() {
        let root = tempfile::tempdir().unwrap();
        let folder = Folder::new(root.path()).unwrap();
        fs::write(folder.path(KUBECONFIG), "mine").unwrap();
        assert!(matches!(folder.claim(), Err(Error::ForeignFolder(_))));

        fs::remove_file(folder.path(KUBECONFIG)).unwrap();
        let _lock = folder.claim().unwrap();
        assert!(matches!(folder.claim(), Err(Error::Busy(_))));
        fs::write(folder.path("notes"), "mine").unwrap();
        folder.remove().unwrap();
        assert_eq!(fs::read_to_string(folder.path("notes")).unwrap(), "mine");
    }
}
