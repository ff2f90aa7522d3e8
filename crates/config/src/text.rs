//! Reading a file that a person wrote.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use windlass_syntax::{Diagnostic, Source};

/// Parsed, a file takes many times its size.
const MAX_FILE_BYTES: u64 = 64 << 20;

/// Reads a file under the name it should have in messages.
pub fn read_source(path: &Path) -> Result<Arc<Source>, Diagnostic> {
    let name = path.strip_prefix(".").unwrap_or(path).display().to_string();
    match read_text(path) {
        Ok(text) => Ok(Source::new(name, text)),
        Err(error) => Err(Diagnostic::error("Failed to read file", format!("Cannot read {name}: {error}."))),
    }
}

/// Like [`std::fs::read_to_string`], but bounded, and its errors say what to do about another encoding.
pub fn read_text(path: &Path) -> io::Result<String> {
    let invalid = |problem: String| io::Error::new(io::ErrorKind::InvalidData, problem);
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(invalid(format!("it is larger than the limit of {limit} MiB. Split it")));
    }
    // Windows PowerShell writes this when output is redirected.
    if matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..=255, 0, ..] | [0, 1..=255, ..]) {
        return Err(invalid("it is in UTF-16. Save it as UTF-8".into()));
    }
    String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|byte| *byte == b'\n').count();
        invalid(format!("line {line} is in another encoding. Save it as UTF-8"))
    })
}
