//! Where state lives, and its locks.

mod local;
mod lock;

pub use local::Local;
pub use lock::{Backend, Lock, LockError, LockInfo};
