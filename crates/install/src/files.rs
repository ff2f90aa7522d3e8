//! File operations that leave nothing half done.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use rustix::fs::FlockOperation;
use windlass_system::blocking;
use windlass_system::files::{Readers, create_parent};

use crate::Error;

/// Replaces a file in one step. If `path` is a link, the file behind it is replaced.
pub fn write(path: &Path, bytes: &[u8], readers: Readers) -> Result<(), Error> {
    windlass_system::files::replace(path, bytes, readers).map_err(Error::file(path))
}

/// The sorted entries of a folder. One that does not exist has none.
pub fn list(folder: &Path) -> Result<Vec<(String, PathBuf)>, Error> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(Error::file(folder))?,
    };
    let named = entries.iter().map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()));
    let mut named: Vec<_> = named.collect();
    named.sort();
    Ok(named)
}

/// Removes a folder or a link, if it is there. What a link points to stays.
pub fn remove(path: &Path) -> Result<(), Error> {
    let removed = match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    };
    removed.map_err(Error::file(path))
}

/// A folder inside `parent` that is removed when dropped. What is built there can be moved into place.
pub fn staging(parent: &Path) -> Result<tempfile::TempDir, Error> {
    let create =
        || fs::create_dir_all(parent).and_then(|()| tempfile::TempDir::with_prefix_in(".partial", parent));
    create().map_err(Error::file(parent))
}

/// Moves a folder or link over whatever is at `to`. A reader never sees part of either.
pub fn replace(from: &Path, to: &Path) -> Result<(), Error> {
    let parent = create_parent(to).map_err(Error::file(to))?;
    let is_in_the_way = to.symlink_metadata().is_ok() && !(from.is_symlink() && to.is_symlink());
    let bin = is_in_the_way.then(|| staging(parent)).transpose()?;
    if let Some(bin) = &bin {
        fs::rename(to, bin.path().join("old")).map_err(Error::file(to))?;
    }
    fs::rename(from, to).map_err(Error::file(to))
}

/// Makes `at` a link to the folder `target`, in place of whatever it was.
pub fn link(target: &Path, at: &Path) -> Result<(), Error> {
    let target = fs::canonicalize(target).map_err(Error::file(target))?;
    if fs::canonicalize(at).is_ok_and(|current| current == target) {
        return Ok(());
    }
    let staging = staging(create_parent(at).map_err(Error::file(at))?)?;
    let link = staging.path().join("link");
    symlink(&target, &link).map_err(Error::file(at))?;
    replace(&link, at)
}

/// Copies a folder's content, without `.git` and `.terraform`. Links stay links, and nothing is overwritten.
pub fn copy_tree(from: &Path, to: &Path) -> Result<(), Error> {
    // Listed in full first, because `to` can be inside `from`.
    let (mut paths, mut next) = (vec![PathBuf::new()], 0);
    while let Some(path) = paths.get(next).cloned() {
        let original = from.join(&path);
        if next == 0 || (original.is_dir() && !original.is_symlink()) {
            let names =
                list(&original)?.into_iter().filter(|(name, _)| name != ".git" && name != ".terraform");
            paths.extend(names.filter_map(|(_, entry)| Some(path.join(entry.file_name()?))));
        }
        next += 1;
    }
    let pairs = || paths.iter().skip(1).map(|path| (from.join(path), to.join(path)));
    if let Some((_, taken)) = pairs().find(|(_, copy)| copy.symlink_metadata().is_ok_and(|it| !it.is_dir())) {
        return Err(Error::file(&taken)(io::ErrorKind::AlreadyExists.into()));
    }
    fs::create_dir_all(to).map_err(Error::file(to))?;
    pairs().try_for_each(|(original, copy)| {
        let copied = match fs::read_link(&original) {
            Ok(target) => symlink(target, &copy),
            Err(_) if original.is_dir() => fs::create_dir_all(&copy),
            Err(_) => fs::copy(&original, &copy).map(drop),
        };
        copied.map_err(Error::file(&copy))
    })
}

/// Waits for the lock that OpenTofu takes on the same file. It keeps out other processes, not other tasks.
pub async fn lock(path: PathBuf) -> Result<File, Error> {
    blocking(move || {
        let take = || {
            create_parent(&path)?;
            let file = File::options().append(true).create(true).open(&path)?;
            rustix::io::retry_on_intr(|| rustix::fs::fcntl_lock(&file, FlockOperation::LockExclusive))?;
            Ok(file)
        };
        take().map_err(Error::file(&path))
    })
    .await
}

/// Like [`staging`], beside `home` and under a fixed name, which clears what a killed run left. The caller holds
/// the lock on `home`.
pub fn staging_for(home: &Path) -> Result<tempfile::TempDir, Error> {
    let name = format!(".{}.partial", home.file_name().unwrap_or_default().display());
    remove(&home.with_file_name(&name))?;
    let create = || tempfile::Builder::new().prefix(&name).rand_bytes(0).tempdir_in(create_parent(home)?);
    create().map_err(Error::file(home))
}

/// A path without its `.` and `x/..` steps, as the peers record folders.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for step in path.components() {
        match step {
            Component::CurDir => {}
            Component::ParentDir if clean.file_name().is_some() => drop(clean.pop()),
            other => clean.push(other),
        }
    }
    clean
}
