//! Go text/template and Sprig.

pub mod path;
pub mod semver;
mod unicode;

pub use unicode::is_printable;
