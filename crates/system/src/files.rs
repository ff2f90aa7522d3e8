//! Writing files that hold secrets, and files that must never be seen half written.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

const PRIVATE: u32 = 0o600;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Readers {
    Owner,
    /// Those of the file that is replaced, or of any new file.
    Usual,
}

/// Options that create a file only its owner can read.
pub fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true).mode(PRIVATE);
    options
}

/// An empty file that only its owner can read, also if it was there before.
pub fn create_private(path: &Path) -> io::Result<File> {
    let file = private().truncate(true).open(path)?;
    // A device, such as /dev/null, must keep its mode.
    let found = file.metadata()?;
    if found.is_file() && found.permissions().mode() & 0o077 != 0 {
        // Some file systems have no modes to set.
        let _ = file.set_permissions(Permissions::from_mode(PRIVATE));
    }
    Ok(file)
}

/// Makes or replaces a file in one step. If `path` is a link, the file behind it is replaced.
pub fn replace(path: &Path, bytes: &[u8], readers: Readers) -> io::Result<()> {
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let mode = Permissions::from_mode(if readers == Readers::Owner { PRIVATE } else { 0o666 });
    let mut file = tempfile::Builder::new().permissions(mode).tempfile_in(create_parent(&path)?)?;
    if let (Readers::Usual, Ok(old)) = (readers, fs::metadata(&path)) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    Ok(file.persist(&path).map(drop)?)
}

/// The folder that `path` is in, made if it is missing.
pub fn create_parent(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder).map(|()| folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_never_written_to_a_file_that_others_can_read() {
        let folder = tempfile::tempdir().unwrap();
        let (path, link) = (folder.path().join("file"), folder.path().join("link"));
        std::os::unix::fs::symlink(&path, &link).unwrap();
        let mode_after = |write: &dyn Fn()| {
            fs::write(&path, "old").unwrap();
            fs::set_permissions(&path, Permissions::from_mode(0o664)).unwrap();
            write();
            assert_eq!((fs::read(&path).unwrap(), link.is_symlink()), (Vec::new(), true));
            fs::metadata(&path).unwrap().permissions().mode() & 0o777
        };
        assert_eq!(mode_after(&|| drop(create_private(&link).unwrap())), 0o600);
        assert_eq!(mode_after(&|| replace(&link, b"", Readers::Owner).unwrap()), 0o600);
        assert_eq!(mode_after(&|| replace(&link, b"", Readers::Usual).unwrap()), 0o664);
    }
}
