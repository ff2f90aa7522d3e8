//! Standard Base64.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

const STANDARD: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

pub fn encode(bytes: &[u8]) -> String {
    STANDARD.encode(bytes)
}

/// Line breaks are ignored, and so are spare bits at the end.
pub fn decode(text: &[u8]) -> Option<Vec<u8>> {
    let symbols: Vec<_> = text.iter().copied().filter(|byte| !matches!(byte, b'\r' | b'\n')).collect();
    STANDARD.decode(symbols).ok()
}
