//! The `h1:` checksum of an unpacked package.

use std::fs::{self, File, Metadata};
use std::io::{self, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};
use windlass_fetch::Cache;

use crate::{Error, files};

/// Below this, reading a file costs no more than reading a note about it.
const WORTH_REMEMBERING: u64 = 256 << 10;

/// Hashes files, and remembers the results in the user's cache. Without a cache it is only slower.
#[derive(Clone)]
pub struct Hasher(pub Option<Cache>);

impl Hasher {
    pub fn package(&self, folder: &Path) -> Result<String, Error> {
        let mut found = Vec::new();
        list_files(folder, "", &mut found)?;
        self.entries(folder, found)
    }

    /// Go's directory hash: the SHA-256 of a `sha256sum` listing in order of name. In a zip file, folders are
    /// entries too, so its hash can differ from that of what it unpacks to.
    pub fn entries(&self, folder: &Path, mut names: Vec<String>) -> Result<String, Error> {
        if let Some(name) = names.iter().find(|name| name.contains('\n')) {
            return Err(Error::BadSource(format!("the package's file name {name:?} holds a line break")));
        }
        names.sort();
        let mut listing = Sha256::new();
        for name in names {
            let hash = if name.ends_with('/') {
                hex::encode(Sha256::digest([]))
            } else {
                self.file(&folder.join(&name))?
            };
            listing.update(format!("{hash}  {name}\n"));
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

    /// The `zh:` checksum of a zip file that was seen to hold this content.
    pub fn zip_of(&self, content_hash: &str) -> Option<String> {
        self.recall("zip-hashes", content_hash)
    }

    /// The `h1:` checksum of the entries of a zip file that was unpacked before.
    pub fn entries_of(&self, zip_sha256: &str) -> Option<String> {
        self.recall("entry-hashes", zip_sha256)
    }

    pub fn remember_zip(&self, zip_sha256: &str, entries_hash: &str, content_hash: &str) {
        self.remember("zip-hashes", content_hash, &format!("zh:{zip_sha256}"));
        self.remember("entry-hashes", zip_sha256, entries_hash);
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

fn list_files(folder: &Path, prefix: &str, found: &mut Vec<String>) -> Result<(), Error> {
    for (name, path) in files::list(folder)? {
        if fs::symlink_metadata(&path).map_err(Error::file(&path))?.is_dir() {
            list_files(&path, &format!("{prefix}{name}/"), found)?;
        } else {
            found.push(format!("{prefix}{name}"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remembered_hash_does_not_outlive_a_change_that_keeps_size_and_date() {
        let folder = tempfile::tempdir().unwrap();
        let (path, cache) = (folder.path().join("plugin"), Cache::at(folder.path().join("cache")));
        let write = |byte| {
            let content = vec![byte; WORTH_REMEMBERING as usize];
            fs::write(&path, &content).unwrap();
            File::open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
            hex::encode(Sha256::digest(content))
        };
        let (hasher, first) = (Hasher(Some(cache)), write(1));
        let before = path.metadata().unwrap();
        assert_eq!(hasher.file(&path).unwrap(), first);
        let key = format!("{}:{}", before.dev(), before.ino());
        hasher.remember("file-hashes", &key, &format!("{}remembered", stamp(&before)));
        assert_eq!(hasher.file(&path).unwrap(), "remembered");

        // Longer than a tick of the clock that dates files.
        std::thread::sleep(std::time::Duration::from_millis(20));
        let second = write(2);
        assert_eq!(hasher.file(&path).unwrap(), second);
    }
}
