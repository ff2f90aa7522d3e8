//! Unpacking archives that nobody vouches for: nothing lands outside the folder, and size is bounded.

use std::fs::{self, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Component, Path, PathBuf};

use flate2::read::MultiGzDecoder;

use crate::Error;

/// Each entry counts for at least its header, which also bounds the number of entries.
const HEADER_SIZE: u64 = 512;

/// The regular files of a gzipped tar archive, in order, under their relative paths.
pub fn read_tar_gz(archive: &[u8], limit: u64) -> Result<Vec<(PathBuf, Vec<u8>)>, Error> {
    let mut files = Vec::new();
    for_each_file(MultiGzDecoder::new(archive), limit, |path, _, content| {
        let mut bytes = Vec::new();
        content.read_to_end(&mut bytes).map_err(Error::BadArchive)?;
        files.push((path, bytes));
        Ok(())
    })?;
    Ok(files)
}

/// Writes the regular files of a tar stream that `wanted` accepts into `folder`. Links and devices are left
/// out, and of a file's mode only the right to execute survives.
pub fn tar_into(
    archive: impl Read,
    folder: &Path,
    limit: u64,
    wanted: impl Fn(&Path) -> bool,
) -> Result<(), Error> {
    for_each_file(archive, limit, |path, executable, content| {
        if !wanted(&path) {
            return Ok(());
        }
        let target = folder.join(path);
        let parent = target.parent().unwrap_or(folder);
        fs::create_dir_all(parent).map_err(Error::file(parent))?;
        let mode = if executable { 0o755 } else { 0o644 };
        let file = OpenOptions::new().write(true).create(true).truncate(true).mode(mode).open(&target);
        file.and_then(|mut file| io::copy(content, &mut file)).map_err(Error::file(&target))?;
        Ok(())
    })
}

fn for_each_file(
    archive: impl Read,
    limit: u64,
    mut visit: impl FnMut(PathBuf, bool, &mut dyn Read) -> Result<(), Error>,
) -> Result<(), Error> {
    // The cap on the stream covers long names and extended headers, which are read before an entry is seen.
    let mut archive = tar::Archive::new(archive.take(limit.saturating_mul(2).saturating_add(1 << 20)));
    let mut size: u64 = 0;
    for entry in archive.entries().map_err(Error::BadArchive)? {
        let mut entry = entry.map_err(Error::BadArchive)?;
        size = size.saturating_add(entry.size().max(HEADER_SIZE));
        if size > limit {
            return Err(Error::ArchiveTooLarge(limit));
        }
        if entry.header().entry_type().is_file() {
            let path = contained(&entry.path().map_err(Error::BadArchive)?)?;
            let executable = entry.header().mode().is_ok_and(|mode| mode & 0o100 != 0);
            visit(path, executable, &mut entry)?;
        }
    }
    if archive.into_inner().limit() == 0 { Err(Error::ArchiveTooLarge(limit)) } else { Ok(()) }
}

fn contained(path: &Path) -> Result<PathBuf, Error> {
    path.components()
        .filter(|part| *part != Component::CurDir)
        .map(|part| match part {
            Component::Normal(name) => Ok(name),
            _ => Err(Error::UnsafeEntry(path.display().to_string())),
        })
        .collect()
}
