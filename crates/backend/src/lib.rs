//! Where state lives, and its locks.

mod holder;
mod local;
mod lock;
mod memory;
mod remote;
mod site;

pub use local::Local;
pub use lock::{Backend, Lock, LockError, LockInfo};
pub use memory::Memory;
pub use site::{DEFAULT_WORKSPACE, Kind, LOCAL, Site, Surroundings};
