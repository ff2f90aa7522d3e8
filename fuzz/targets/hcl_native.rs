//! A `.tf` or `.tfvars` file, through to its declarations.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| windlass_fuzz::load("main.tf", text));
