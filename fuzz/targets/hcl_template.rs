//! A template, as `templatefile` reads it.

#![no_main]

use windlass_fuzz::{examine, show};
use windlass_syntax::{Source, parse_template};

libfuzzer_sys::fuzz_target!(|text: &str| {
    parse_template(&Source::new("main.tftpl", text)).map_or_else(show, |template| examine(&template));
});
