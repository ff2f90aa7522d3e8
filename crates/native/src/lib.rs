//! The providers that run inside the process.

mod terraform;

pub use terraform::Builtin;
