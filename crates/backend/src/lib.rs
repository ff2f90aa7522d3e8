//! Where state lives, and its locks.

mod error;
mod holder;
mod local;
mod lock;
mod remote;
mod settings;
mod site;

pub use error::Error;
pub use local::Local;
pub use lock::{Backend, Lock, LockError, LockInfo};
pub use site::{DEFAULT_WORKSPACE, Kind, LOCAL, Site, Surroundings};
