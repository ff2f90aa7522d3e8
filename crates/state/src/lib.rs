//! The state model, its file format, its encryption and the journal.
//!
//! [`Ledger::open`] reads a [`Store`] and folds in what a killed run left in its journal.
//! [`Ledger::begin`] gives the [`Recorder`] that an apply writes through.

pub mod encryption;
mod error;
mod format;
mod journal;
mod ledger;
mod model;
mod recorder;

pub use encryption::Encryption;
pub use error::StateError;
pub use format::{Snapshot, Version};
pub use journal::{Intent, Verb};
pub use ledger::{Ledger, Overtaken, Recovery, Store};
pub use model::{CheckObject, CheckResult, CheckStatus, Instance, Output, ResourceState, State, Stored};
pub use recorder::Recorder;
