//! Modules that come from outside the configuration's own folders.

mod installed;
mod manifest;
mod source;

pub use installed::InstalledModules;
