//! Modules that come from outside the configuration's own folders.

mod fetch;
mod installed;
mod installer;
mod manifest;
mod registry;
mod source;
mod survey;

pub use installed::InstalledModules;
pub use installer::ModuleInstaller;
