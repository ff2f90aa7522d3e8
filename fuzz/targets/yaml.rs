//! A values file or a manifest. What can be read can be written.

#![no_main]

use windlass_yaml::json;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(value) = json::from_str(bytes) {
        drop(json::to_string(&value));
    }
});
