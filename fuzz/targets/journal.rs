//! The records of a journal that a killed run left, folded into an empty state.

#![no_main]

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use sha2::{Digest, Sha256};
use tempfile::TempDir;
use windlass_state::{Encryption, Ledger, Snapshot, StateError, Store};

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().expect("a temporary folder"));

struct Empty;

impl Store for Empty {
    fn name(&self) -> String {
        "empty".to_owned()
    }

    fn journal_path(&self) -> PathBuf {
        FOLDER.path().join("journal")
    }

    fn read(&self) -> Result<Vec<u8>, StateError> {
        Ok(Vec::new())
    }

    fn write(&self, _: &[u8]) -> Result<(), StateError> {
        panic!("peeking must not write");
    }
}

libfuzzer_sys::fuzz_target!(|records: &[u8]| {
    // A fuzzer cannot guess the digest that makes a journal belong to its store.
    let digest = hex::encode(Sha256::digest([]));
    let head = format!(
        r#"{{"start":{{"format":1,"store":"empty","lineage":"l"}}}}{{"snapshot":{{"serial":0,"sha256":"{digest}"}}}}"#
    );
    std::fs::write(Empty.journal_path(), [head.as_bytes(), records].concat()).expect("a writable folder");
    let Ok(ledger) = Ledger::peek(Arc::new(Empty), &Encryption::default()) else { return };
    let written = ledger.state().encode(ledger.version()).expect("recovered state can be written");
    Snapshot::decode(written.as_bytes()).expect("recovered state can be read");
});
