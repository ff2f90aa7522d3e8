//! Files that hold a copy of a state or a plan: those that the user names, backups, and rescued states.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use windlass_state::{Encryption, Snapshot, State, StateError, Version};
use windlass_system::files;

use crate::{Outcome, error};

pub fn read_file(path: &Path) -> Outcome<Vec<u8>> {
    fs::read(path)
        .map_err(|cause| error("Failed to read file", format!("Cannot read {}: {cause}.", path.display())))
}

/// Reads a state file that the user has named.
pub fn decode_copy(bytes: &[u8], encryption: &Encryption) -> Result<Snapshot, StateError> {
    Snapshot::decode(&encryption.open_if_sealed(bytes)?)
}

/// Writes a state file that only its owner can read.
pub fn save_copy(path: &Path, state: &State, version: &Version, encryption: &Encryption) -> io::Result<()> {
    let bytes = state.sealed(version, encryption).map_err(io::Error::other)?;
    let mut file = files::create_private(path)?;
    file.write_all(&bytes)?;
    // A device, such as /dev/null, cannot be synced.
    if file.metadata()?.is_file() { file.sync_all() } else { Ok(()) }
}

/// `name`, or if that is taken the first free one of `1.name`, `2.name` and so on.
pub fn free_name(name: &str) -> PathBuf {
    let numbered = (1..).map(|count| format!("{count}.{name}"));
    [name.to_owned()]
        .into_iter()
        .chain(numbered)
        .map(PathBuf::from)
        .find(|path| !path.exists())
        .unwrap_or_default()
}
