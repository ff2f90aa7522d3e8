//! The providers that run inside the process.

mod helm;
mod mixed;
mod objects;
pub mod provisioners;
mod router;
mod terraform;
mod utils;

pub use helm::Helm;
pub use router::Router;
pub use terraform::Builtin;
pub use utils::Utils;
