//! The binary, run as users run it.
#![allow(clippy::unwrap_used)]

mod conformance;
mod converge;
mod harness;
mod init;
mod lifecycle;
mod plugins;
