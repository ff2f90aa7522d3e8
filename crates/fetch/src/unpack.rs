//! Unpacking archives that nobody vouches for: nothing lands outside the folder, and size is bounded.

use std::cell::Cell;
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Component, Path, PathBuf};

use flate2::read::MultiGzDecoder;

use crate::Error;

/// Each entry counts for at least its header, which also bounds the number of entries.
const HEADER_SIZE: u64 = 512;
/// The long names and extended headers of one entry, which are read into memory.
const MAX_HEADER_BYTES: u64 = 1 << 20;
/// Sixteen times what `xz -9` needs.
const MAX_XZ_MEMORY_KIB: u32 = 1 << 20;
const BUFFER_SIZE: usize = 256 << 10;

/// Writes the regular files of a tar stream that `wanted` accepts into `folder`. Links and devices are left
/// out, and of a file's mode only the right to execute survives.
pub fn tar_into(
    archive: impl Read,
    folder: &Path,
    limit: u64,
    wanted: impl Fn(&Path) -> bool,
) -> Result<(), Error> {
    for_each_file(archive, limit, |path, executable, content| {
        if wanted(&path) { create(&folder.join(path), executable, content).map(drop) } else { Ok(()) }
    })
}

/// Writes the files of a zip archive into `folder`, and gives the names of all its entries. A link becomes
/// a file that holds its target, as it does in Go programs, whose checksums depend on that.
pub fn zip_into(archive: &Path, folder: &Path, limit: u64) -> Result<Vec<String>, Error> {
    let damaged = |error: zip::result::ZipError| Error::BadArchive(error.into());
    let mut archive = zip::ZipArchive::new(open(archive)?).map_err(damaged)?;
    let (mut names, mut size) = (Vec::new(), 0);
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(damaged)?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        let (path, claimed) = (contained(Path::new(&name))?, entry.size());
        size = claimed.max(HEADER_SIZE).saturating_add(size);
        if size > limit {
            return Err(Error::ArchiveTooLarge(limit));
        }
        if !name.ends_with('/') {
            let executable = entry.unix_mode().is_some_and(|mode| mode & 0o100 != 0);
            if create(&folder.join(path), executable, &mut entry.take(claimed + 1))? != claimed {
                return Err(Error::BadArchive(io::Error::other(format!("{name:?} has the wrong size"))));
            }
        }
        names.push(name);
    }
    Ok(names)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Zip,
    TarGz,
    TarBz2,
    TarXz,
}

impl Format {
    /// The format that a file name ends in.
    pub fn of(name: &str) -> Option<Self> {
        let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        let formats = [
            (Self::Zip, ends_in(&[".zip"])),
            (Self::TarGz, ends_in(&[".tar.gz", ".tgz"])),
            (Self::TarBz2, ends_in(&[".tar.bz2", ".tbz2"])),
            (Self::TarXz, ends_in(&[".tar.xz", ".txz"])),
        ];
        formats.into_iter().find(|(_, fits)| *fits).map(|(format, _)| format)
    }

    pub fn unpack(self, archive: &Path, folder: &Path, limit: u64) -> Result<(), Error> {
        let stream: Box<dyn Read> = match self {
            Self::Zip => return zip_into(archive, folder, limit).map(drop),
            Self::TarGz => Box::new(MultiGzDecoder::new(open(archive)?)),
            Self::TarBz2 => Box::new(bzip2::read::MultiBzDecoder::new(open(archive)?)),
            Self::TarXz => {
                Box::new(lzma_rust2::XzReader::new_mem_limit(open(archive)?, true, MAX_XZ_MEMORY_KIB))
            }
        };
        tar_into(stream, folder, limit, |_| true)
    }
}

fn open(path: &Path) -> Result<BufReader<File>, Error> {
    Ok(BufReader::with_capacity(BUFFER_SIZE, File::open(path).map_err(Error::file(path))?))
}

/// Gives the number of bytes written.
fn create(target: &Path, executable: bool, content: &mut dyn Read) -> Result<u64, Error> {
    let mut write = || {
        target.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mode = if executable { 0o755 } else { 0o644 };
        let file = OpenOptions::new().write(true).create(true).truncate(true).mode(mode).open(target)?;
        let mut file = BufWriter::with_capacity(BUFFER_SIZE, file);
        let written = io::copy(content, &mut file)?;
        file.flush().map(|()| written)
    };
    write().map_err(Error::file(target))
}

fn for_each_file(
    archive: impl Read,
    limit: u64,
    mut visit: impl FnMut(PathBuf, bool, &mut dyn Read) -> Result<(), Error>,
) -> Result<(), Error> {
    // The cap on the stream covers long names and extended headers, which are read before an entry is seen.
    let stream = archive.take(limit.saturating_mul(2).saturating_add(MAX_HEADER_BYTES));
    let allowance = Cell::new(MAX_HEADER_BYTES);
    let mut archive = tar::Archive::new(Metered { stream, allowance: &allowance });
    let mut size: u64 = 0;
    for entry in archive.entries().map_err(Error::BadArchive)? {
        let mut entry = entry.map_err(Error::BadArchive)?;
        size = size.saturating_add(entry.size().max(HEADER_SIZE));
        if size > limit {
            return Err(Error::ArchiveTooLarge(limit));
        }
        allowance.set(entry.size().saturating_add(MAX_HEADER_BYTES));
        if entry.header().entry_type().is_file() {
            let path = contained(&entry.path().map_err(Error::BadArchive)?)?;
            let executable = entry.header().mode().is_ok_and(|mode| mode & 0o100 != 0);
            visit(path, executable, &mut entry)?;
        }
    }
    if archive.into_inner().stream.limit() == 0 { Err(Error::ArchiveTooLarge(limit)) } else { Ok(()) }
}

/// A tar stream that fails once it is read past the headers that follow the current entry.
struct Metered<'a, Stream> {
    stream: Stream,
    allowance: &'a Cell<u64>,
}

impl<Stream: Read> Read for Metered<'_, Stream> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.stream.read(buffer)?;
        let too_long =
            || io::Error::other(format!("an entry's headers are over the limit of {MAX_HEADER_BYTES} bytes"));
        self.allowance.set(self.allowance.get().checked_sub(read as u64).ok_or_else(too_long)?);
        Ok(read)
    }
}

/// `path` if it is relative and has no `..` step.
pub fn contained(path: &Path) -> Result<PathBuf, Error> {
    path.components()
        .filter(|part| *part != Component::CurDir)
        .map(|part| match part {
            Component::Normal(name) => Ok(name),
            _ => Err(Error::UnsafeEntry(path.display().to_string())),
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_without_end_is_not_read_into_memory() {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(tar::EntryType::GNULongName);
        header.set_size(7 << 30);
        header.set_cksum();
        let stream = header.as_bytes().chain(io::repeat(b'a'));
        let error = for_each_file(stream, 8 << 30, |_, _, _| Ok(())).unwrap_err();
        assert!(error.to_string().contains("headers are over the limit"), "{error}");
    }
}
