//! An expression with the built-in functions and no variables.

#![no_main]

use windlass_fuzz::show;
use windlass_lang::{NoVariables, evaluate};
use windlass_syntax::{Source, parse_expression};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(expr) = parse_expression(&Source::new("expression", text)) else { return };
    // What these give depends on the machine, not on the input.
    if expr.calls().iter().all(|call| !call.name.contains("file")) {
        evaluate(&expr, &NoVariables).map_or_else(show, drop);
    }
});
