//! Go's built-in functions and Sprig's, a file to a subject.
//!
//! Where Sprig panics and its `must` twin returns an error, a template fails alike, so the two share a body.

mod builtin;
mod case;
mod certificate;
mod crypto;
mod date;
mod dict;
mod encoding;
mod list;
mod math;
mod random;
mod regex;
mod text;
mod url;
mod version;

use crate::error::Result;
use crate::{Library, Str, Value, format, limits};

pub(crate) fn install(library: &mut Library) {
    builtin::install(library);
    case::install(library);
    certificate::install(library);
    crypto::install(library);
    date::install(library);
    dict::install(library);
    encoding::install(library);
    list::install(library);
    math::install(library);
    random::install(library);
    regex::install(library);
    text::install(library);
    url::install(library);
    version::install(library);
}

/// Sprig's `toString`.
fn to_string(value: &Value) -> Result<Str> {
    match value {
        Value::Bytes(bytes) => Ok(bytes.clone()),
        other => format::display(other),
    }
}

fn join(parts: impl Iterator<Item = Result<Str>>, separator: &[u8]) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    for (index, part) in parts.enumerate() {
        out.extend_from_slice(if index > 0 { separator } else { &[] });
        out.extend_from_slice(&part?);
        limits::check_text(out.len())?;
    }
    Ok(out)
}

/// A count that Go would panic on if it were negative.
fn count(value: i64) -> Result<usize> {
    usize::try_from(value).map_err(|_| crate::Error::new(format!("the count {value} is negative")))
}
