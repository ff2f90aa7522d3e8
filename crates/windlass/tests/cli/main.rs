//! The binary, run as users run it.
#![allow(clippy::unwrap_used)]

mod harness;
mod lifecycle;
