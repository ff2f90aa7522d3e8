//! Provider plugins: their processes, protocols 5 and 6 behind one client, and the schema cache.
//!
//! [`Plugins`] is the way in. What it launches is a `client` over a `session`, which is a `process`
//! and the `connection` to it, and a `catalog` of schemas, which may come from the `cache`.

mod cache;
mod catalog;
mod client;
mod connection;
mod grpc;
mod launcher;
mod legacy;
mod log;
mod msgpack;
mod process;
mod reattach;
mod session;
mod tls;
mod wire;

pub use launcher::{Executable, Locate, Plugins, Settings, SettingsError};
pub use log::{Level, Log};
pub use reattach::Reattach;
pub use session::wait_for_exits;
