//! Where state lives, and its locks.

mod local;
mod lock;
mod memory;

pub use local::Local;
pub use lock::{Backend, Lock, LockError, LockInfo};
pub use memory::Memory;
