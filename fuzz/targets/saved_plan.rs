//! A saved plan without its first line. One that can be read can be written and read again.

#![no_main]

use serde::Deserialize;
use windlass_config::{Config, Files};
use windlass_engine::Plan;
use windlass_syntax::Diagnostics;

#[derive(Deserialize, serde::Serialize)]
struct Saved {
    files: Files,
    plan: Plan,
}

fn decode(json: &[u8]) -> serde_json::Result<Saved> {
    let mut reader = serde_json::Deserializer::from_slice(json);
    reader.disable_recursion_limit();
    Saved::deserialize(&mut reader)
}

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    let Ok(mut saved) = decode(json) else { return };
    Config::load_root(&mut saved.files, &mut Diagnostics::new());
    let written = serde_json::to_vec(&saved).expect("a plan that was read can be written");
    decode(&written).expect("a plan that was written can be read");
});
