//! The values of number, character and string literals.

use bstr::{ByteSlice, ByteVec};

use crate::{Value, number};

/// An `int` or a `float64`, by its looks.
pub(super) fn number(text: &str) -> Option<Value> {
    let is_float = text.contains(['.', 'e', 'E', 'p', 'P']);
    number::parse_int(text)
        .map(Value::int)
        .or_else(|| windlass_go::number::parse_float(text).filter(|_| is_float).map(Value::Float))
}

/// `body` is what stands between the single quotes.
pub(super) fn character(body: &[u8]) -> Option<Value> {
    let bytes = unescape(body, b'\'')?;
    match (bytes.as_slice(), bstr::decode_utf8(&bytes)) {
        ([byte], _) => Some(Value::int((*byte).into())),
        (_, (Some(character), length)) if length == bytes.len() => {
            Some(Value::int(u32::from(character).into()))
        }
        _ => None,
    }
}

pub(super) fn unescape(mut rest: &[u8], quote: u8) -> Option<Vec<u8>> {
    let mut out = Vec::with_capacity(rest.len());
    while let Some((plain, escape)) = rest.split_once_str("\\") {
        out.extend(plain);
        let digits = |from: usize, to: usize, radix| {
            escape
                .get(from..to)?
                .iter()
                .try_fold(0, |sum, &byte| Some(sum * radix + char::from(byte).to_digit(radix)?))
        };
        let (code, length) = match *escape.first()? {
            b'x' => (digits(1, 3, 16)?, 3),
            b'u' => (digits(1, 5, 16)?, 5),
            b'U' => (digits(1, 9, 16)?, 9),
            b'0'..=b'7' => (digits(0, 3, 8)?, 3),
            byte if byte == quote || byte == b'\\' => (byte.into(), 1),
            letter => (7 + b"abtnvfr".find_byte(letter)? as u32, 1),
        };
        if length > 3 {
            out.push_char(char::from_u32(code)?);
        } else {
            out.push(code.try_into().ok()?);
        }
        rest = &escape[length..];
    }
    out.extend(rest);
    Some(out)
}
