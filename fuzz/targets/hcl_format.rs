//! What the formatter writes parses, and is already in canonical form.

#![no_main]

use windlass_syntax::{Source, format};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(once) = format(&Source::new("main.tf", text)) else { return };
    let twice = format(&Source::new("main.tf", once.as_str()));
    assert_eq!(twice.ok(), Some(once));
});
