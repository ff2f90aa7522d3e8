//! The canonical form of a file: today's idioms, laid out in the usual way.

mod idioms;
mod layout;
mod spacing;

use std::sync::Arc;

use crate::{Diagnostics, Source, parse_native};

/// The text of a file in native syntax, in canonical form. A file with a syntax error has none.
pub fn format(source: &Arc<Source>) -> Result<String, Diagnostics> {
    let mut found = Diagnostics::new();
    let body = parse_native(source, &mut found);
    let body = found.into_result(body)?;
    Ok(layout::lay_out(&idioms::modernised(source.text(), &body)))
}
