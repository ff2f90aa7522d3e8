//! The providers that run inside the process.

mod helm;
mod terraform;

pub use helm::Helm;
pub use terraform::Builtin;
