//! The binary, run as users run it.
#![allow(clippy::unwrap_used)]

mod backends;
mod charts;
mod conformance;
mod converge;
mod docs;
mod encryption;
mod fmt;
mod harness;
mod helm_drift;
mod helm_handover;
mod helm_limits;
mod helm_recovery;
#[cfg(feature = "registry-test")]
mod helm_registry;
mod helm_releases;
mod helm_secrets;
mod helm_sources;
mod helm_support;
mod helm_upgrades;
mod import;
mod init;
mod json_stream;
mod kubernetes;
mod kubernetes_edits;
mod lifecycle;
mod limits;
mod ordinary_files;
mod plugins;
mod recovery;
mod stacks;
mod state_edits;
mod testing;
mod validate;
mod workspaces;
mod wrappers;
