//! The argument of `--set` and of each of its relatives. Each line is one flag.

#![no_main]

use windlass_helm::values::{Syntax, Values, set};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let read = |name: &str| Ok(name.to_owned());
    for syntax in [Syntax::Typed, Syntax::String, Syntax::Json, Syntax::Literal, Syntax::File(&read)] {
        let mut values = Values::new();
        for flag in text.lines() {
            set(&mut values, flag, syntax).map_err(|error| error.to_string()).ok();
        }
    }
});
