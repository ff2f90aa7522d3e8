//! YAML as Go programs read and write it.
//!
//! There are three layers:
//!
//! - [`Node`] is the syntax: tags, styles, anchors and positions. [`parse`] reads it, [`emit`] writes it.
//! - [`Value`] is what go-yaml makes of a node, in either of its [`Version`]s.
//! - [`json`] is the Kubernetes dialect: go-yaml v2, restricted to what JSON can hold.
//!
//! The parser enforces [`MAX_NODES`], and with aliases counted as if expanded [`MAX_DEPTH`],
//! [`MAX_ALIAS_NODES`] and [`MAX_ALIAS_BYTES`]. So callers may walk a tree recursively and follow its aliases
//! with no checks of their own.

mod emit;
mod error;
pub mod json;
mod key_order;
mod libyaml;
mod node;
mod number;
mod parse;
mod resolve;
mod respell;
mod timestamp;
mod value;

pub use emit::{Layout, emit};
pub use error::Error;
pub use key_order::sort_keys;
pub use node::{Kind, Node, Position, Style};
pub use parse::{Documents, MAX_ALIAS_BYTES, MAX_ALIAS_NODES, MAX_DEPTH, MAX_NODES, parse, parse_all};
pub use value::Value;

/// A major version of go-yaml. They differ on `yes` and `no`, timestamps, merges and the order of keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    V2,
    V3,
}
