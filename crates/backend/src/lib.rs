//! Where state lives, and its locks.
