//! The providers that run inside the process.

mod helm;
pub mod provisioners;
mod terraform;
mod utils;

pub use helm::Helm;
pub use terraform::Builtin;
pub use utils::Utils;
