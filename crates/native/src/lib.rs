//! The providers that run inside the process.

mod connection;
mod fields;
mod helm;
mod kubernetes;
mod mixed;
mod objects;
pub mod provisioners;
mod remote_state;
mod router;
mod terraform;
mod utils;

pub use connection::backend_cluster_settings;
pub use helm::Helm;
pub use router::Router;
pub use terraform::Builtin;
pub use utils::Utils;
