//! Base64, Base32 and JSON.

use bstr::ByteSlice;
use data_encoding::BASE32;
use windlass_go::base64;

use crate::error::Result;
use crate::json::{self, Style};
use crate::{DataText, Error, Library, Str, Value};

pub(super) fn install(library: &mut Library) {
    // Sprig's decoders return the text of their error as if it were the data.
    library.add("b64enc", |text: Str| base64::encode(&text));
    library.add("b64dec", |text: Str| decode_base64(&text).unwrap_or_else(|error| error.message().into()));
    library.add("b32enc", |text: Str| BASE32.encode(&text));
    library.add("b32dec", |text: Str| {
        let decoded = BASE32.decode(&without_newlines(&text));
        decoded.unwrap_or_else(|error| format!("illegal base32 data at input byte {}", error.position).into())
    });

    let strict = |style| {
        move |value: Value| {
            json::write(&value, style)?.ok_or_else(|| Error::new("json: unsupported value: NaN or Inf"))
        }
    };
    let lenient = |style| move |value: Value| json::write(&value, style).map(Option::unwrap_or_default);
    library.add("toJson", lenient(Style::Compact));
    library.add("toPrettyJson", lenient(Style::Pretty));
    library.add("mustToJson", strict(Style::Compact));
    library.add("mustToPrettyJson", strict(Style::Pretty));
    library.add("toRawJson mustToRawJson", strict(Style::Raw));
    library.add("fromJson", |text: DataText| json::read(&text.0).ok());
    library.add("mustFromJson", |text: DataText| json::read(&text.0).map_err(Error::new));
}

fn without_newlines(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|byte| !matches!(byte, b'\r' | b'\n')).collect()
}

pub(super) fn decode_base64(text: &[u8]) -> Result<Vec<u8>> {
    base64::decode(text)
        .ok_or_else(|| Error::new(format!("illegal base64 data at input byte {}", blamed_byte(text))))
}

/// The offset that Go's decoder reports for faulty Base64.
fn blamed_byte(text: &[u8]) -> usize {
    let is_symbol = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/');
    let stop =
        text.iter().position(|byte| !is_symbol(byte) && !matches!(byte, b'\r' | b'\n')).unwrap_or(text.len());
    let in_last_group = text[..stop].iter().filter(|byte| is_symbol(byte)).count() % 4;
    let after = |at: usize| text[at + 1..].find_not_byteset("\r\n").map(|gap| at + 1 + gap);
    match (text.get(stop), in_last_group) {
        (None, _) => text.len() - in_last_group,
        (Some(b'='), 2) => match after(stop) {
            Some(next) if text[next] == b'=' => after(next).unwrap_or(text.len()),
            Some(next) => next - 1,
            None => text.len(),
        },
        (Some(b'='), 3) => after(stop).unwrap_or(text.len()),
        _ => stop,
    }
}
