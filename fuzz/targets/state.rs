//! A state file that can be read can be written, and then says the same.

#![no_main]

use windlass_state::Snapshot;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(read) = Snapshot::decode(bytes) else { return };
    let written = read.state.encode(&read.version).expect("state that was read can be written");
    let again = Snapshot::decode(written.as_bytes()).expect("state that was written can be read");
    assert_eq!(again.version, read.version);
    assert_eq!(again.state.encode(&again.version).ok(), Some(written));
});
