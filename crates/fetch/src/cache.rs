use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use windlass_system::files::{self, Readers};
use windlass_system::{blocking, path_variable};

use crate::Error;

/// The environment variable that moves the cache.
pub const CACHE_VARIABLE: &str = "WINDLASS_CACHE_DIR";

/// The user's download cache. Entries appear whole or not at all, so concurrent and killed runs are safe.
///
/// An `area` is a fixed folder name such as `"charts"`. A `key` is any text: it is hashed.
#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
}

impl Cache {
    /// `$WINDLASS_CACHE_DIR`, else `$XDG_CACHE_HOME/windlass`, else `~/.cache/windlass`.
    pub fn from_env() -> Result<Self, Error> {
        let root = path_variable(CACHE_VARIABLE)
            .or_else(|| Some(path_variable("XDG_CACHE_HOME")?.join("windlass")))
            .or_else(|| Some(std::env::home_dir()?.join(".cache/windlass")))
            .ok_or(Error::NoCacheFolder)?;
        Ok(Self::at(std::path::absolute(&root).map_err(Error::file(&root))?))
    }

    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where an entry is, or would be.
    pub fn path(&self, area: &str, key: &str) -> PathBuf {
        self.root.join(area).join(hex::encode(&Sha256::digest(key)[..16]))
    }

    pub fn read(&self, area: &str, key: &str) -> Result<Option<Vec<u8>>, Error> {
        let path = self.path(area, key);
        match fs::read(&path) {
            Ok(bytes) => Ok(Some(bytes)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::File { path, error }),
        }
    }

    /// Stores or replaces a file entry.
    pub fn write(&self, area: &str, key: &str, bytes: &[u8]) -> Result<(), Error> {
        self.create_area(area)?;
        let path = self.path(area, key);
        files::replace(&path, bytes, Readers::Owner).map_err(Error::file(&path))
    }

    /// Gives a folder entry. If it is missing, one process calls `fill` with an empty folder while others wait.
    pub async fn folder<E: From<Error>, Filling: Future<Output = Result<(), E>>>(
        &self,
        area: &str,
        key: &str,
        fill: impl FnOnce(PathBuf) -> Filling,
    ) -> Result<PathBuf, E> {
        let path = self.path(area, key);
        if path.is_dir() {
            return Ok(path);
        }
        self.create_area(area)?;
        let _lock = lock(path.with_extension("lock")).await?;
        if path.is_dir() {
            return Ok(path);
        }
        // A fixed name, so that the next attempt clears what a killed one left.
        let staging = path.with_extension("partial");
        if staging.exists() {
            fs::remove_dir_all(&staging).map_err(Error::file(&staging))?;
        }
        fs::create_dir(&staging).map_err(Error::file(&staging))?;
        fill(staging.clone()).await?;
        fs::rename(&staging, &path).map_err(Error::file(&path))?;
        Ok(path)
    }

    fn create_area(&self, area: &str) -> Result<(), Error> {
        let folder = self.root.join(area);
        // Private, because entries can come from servers that asked for credentials.
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).map_err(Error::file(&folder))
    }
}

async fn lock(path: PathBuf) -> Result<File, Error> {
    let file = File::create(&path).map_err(Error::file(&path))?;
    blocking(move || file.lock().map(|()| file)).await.map_err(Error::file(&path))
}
