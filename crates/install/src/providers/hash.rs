//! The `h1:` checksum of an unpacked package.

use std::fs::{self, File, Metadata};
use std::io::{self, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};
use windlass_fetch::Cache;

use crate::lock::Hashes;
use crate::{Error, files};

/// Below this, reading a file costs no more than reading a note about it.
const WORTH_REMEMBERING: u64 = 256 << 10;

/// Hashes files, and remembers the results in the user's cache. Without a cache it is only slower.
#[derive(Clone)]
pub struct Hasher(pub Option<Cache>);

impl Hasher {
    /// Go's directory hash: the SHA-256 of a `sha256sum` listing of the files, in order of name.
    pub fn package(&self, folder: &Path) -> Result<String, Error> {
        let mut found = Vec::new();
        list_files(folder, "", &mut found)?;
        found.sort();
        let mut listing = Sha256::new();
        for (name, path) in found {
            listing.update(format!("{}  {name}\n", self.file(&path)?));
        }
        Ok(format!("h1:{}", BASE64_STANDARD.encode(listing.finalize())))
    }

    /// A file's SHA-256 in hex. The file is read again only if its size, times or inode have changed.
    pub fn file(&self, path: &Path) -> Result<String, Error> {
        let hash = || {
            let file = File::open(path)?;
            let before = file.metadata()?;
            let (key, state) = (format!("{}:{}", before.dev(), before.ino()), stamp(&before));
            let is_large = before.len() >= WORTH_REMEMBERING;
            let note = is_large.then(|| self.recall("file-hashes", &key)).flatten();
            if let Some(hash) = note.as_deref().and_then(|note| note.strip_prefix(&state)) {
                return Ok(hash.to_owned());
            }
            let mut hasher = Sha256::new();
            io::copy(&mut BufReader::with_capacity(1 << 18, &file), &mut hasher)?;
            let hash = hex::encode(hasher.finalize());
            if is_large && stamp(&file.metadata()?) == state {
                self.remember("file-hashes", &key, &format!("{state}{hash}"));
            }
            Ok(hash)
        };
        hash().map_err(Error::file(path))
    }

    /// Whether the lock file has the checksum of this content, or of a zip file that was seen to hold it.
    pub fn is_among(&self, content_hash: &str, locked: &Hashes) -> bool {
        locked.contains(content_hash)
            || self.recall("zip-hashes", content_hash).is_some_and(|zip_hash| locked.contains(&zip_hash))
    }

    fn recall(&self, area: &str, key: &str) -> Option<String> {
        String::from_utf8(self.0.as_ref()?.read(area, key).ok()??).ok()
    }

    fn remember(&self, area: &str, key: &str, note: &str) {
        if let Some(cache) = &self.0 {
            let _ = cache.write(area, key, note.as_bytes());
        }
    }
}

fn stamp(it: &Metadata) -> String {
    format!("{} {}.{} {}.{} ", it.len(), it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec())
}

fn list_files(folder: &Path, prefix: &str, found: &mut Vec<(String, PathBuf)>) -> Result<(), Error> {
    for (name, path) in files::list(folder)? {
        if fs::symlink_metadata(&path).map_err(Error::file(&path))?.is_dir() {
            list_files(&path, &format!("{prefix}{name}/"), found)?;
        } else {
            found.push((format!("{prefix}{name}"), path));
        }
    }
    Ok(())
}
