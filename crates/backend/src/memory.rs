//! State that lasts as long as the process, for tests of a configuration.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use tempfile::TempDir;
use windlass_state::{StateError, Store};

pub struct Memory {
    snapshot: Mutex<Vec<u8>>,
    /// For the journal.
    folder: TempDir,
}

impl Memory {
    pub fn new() -> std::io::Result<Self> {
        Ok(Self { snapshot: Mutex::default(), folder: TempDir::with_prefix("windlass-test-state-")? })
    }
}

impl Store for Memory {
    fn name(&self) -> String {
        "memory".into()
    }

    fn journal_path(&self) -> PathBuf {
        self.folder.path().join("journal")
    }

    fn read(&self) -> Result<Vec<u8>, StateError> {
        Ok(self.snapshot.lock().unwrap_or_else(PoisonError::into_inner).clone())
    }

    fn write(&self, snapshot: &[u8]) -> Result<(), StateError> {
        *self.snapshot.lock().unwrap_or_else(PoisonError::into_inner) = snapshot.to_vec();
        Ok(())
    }
}
