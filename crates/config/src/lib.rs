//! A module tree on disk as typed declarations.
//!
//! [`Config::load`] reads the tree. Bodies whose shape only a provider knows stay as syntax until
//! [`BoundBody::new`] is given their schema.

mod body;
mod declare;
mod early;
mod files;
mod inputs;
mod staging;
mod text;
mod tree;
pub mod version;

pub use body::{BoundBody, Use};
pub use declare::*;
pub use early::Surroundings;
pub use files::{Files, ModuleFiles};
pub use inputs::{Given, Inputs, Origin};
pub use staging::{Doubles, Stage};
pub use text::{read_source, read_text};
pub use tree::{Config, Locator, ModuleId, ModuleNode, ModuleRequest, is_local_source};

/// The OpenTofu release whose language windlass implements.
pub const LANGUAGE_VERSION: semver::Version = semver::Version::new(1, 11, 5);

use windlass_syntax::{Diagnostic, Span};

/// For what the peers accept and windlass does not.
pub fn not_implemented(what: impl std::fmt::Display, span: &Span) -> Diagnostic {
    Diagnostic::error("Not implemented", format!("windlass does not implement {what}.")).at(span)
}
