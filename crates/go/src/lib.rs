//! The text formats of Go's standard library. OpenTofu, Helm and their providers show them to users, so each
//! must be read and written exactly as Go does.

pub mod base64;
pub mod case;
pub mod duration;
pub mod json;
pub mod number;
pub mod path;
pub mod regexp;
mod text;
pub mod url;

pub use text::{is_printable, quote, quote_bytes, runes};
