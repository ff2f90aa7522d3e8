//! Two spellings that go-yaml reads and libyaml refuses: `\'` in double quotes, and a plain scalar that ends in a
//! colon inside brackets, as in `[arn:aws:s3:::]`.
//!
//! Before scanning, the offending character is swapped for a noncharacter, which libyaml takes as a letter wherever
//! it stands. Each scalar then gets back what belongs there.

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::Style;

const BACKSLASH: &str = "\u{fdd0}";
const COLON: &str = "\u{fdd1}";

/// Owned only if something was swapped.
pub(crate) fn disguise(input: &[u8]) -> Cow<'_, [u8]> {
    let is_escape =
        |at: &usize| input[..*at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 0;
    // After a quote, a bracket or a space, a colon is the one between a key and its value.
    let ends_word =
        |at: &usize| at.checked_sub(1).is_some_and(|before| !b"\"'[]{}, \t\r\n".contains(&input[before]));
    let escapes = input.find_iter(r"\'").filter(is_escape).map(|at| (at, BACKSLASH));
    let colons = [":,", ":]", ":}"].into_iter().flat_map(|pair| input.find_iter(pair)).filter(ends_word);
    let mut swaps: Vec<_> = escapes.chain(colons.map(|at| (at, COLON))).collect();
    let is_utf16 = matches!(input, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    if swaps.is_empty() || is_utf16 || input.contains_str(BACKSLASH) || input.contains_str(COLON) {
        return Cow::Borrowed(input);
    }
    swaps.sort_unstable();
    let (mut out, mut copied) = (Vec::with_capacity(input.len() + 2 * swaps.len()), 0);
    for (at, disguise) in swaps {
        out.extend_from_slice(&input[std::mem::replace(&mut copied, at + 1)..at]);
        out.extend_from_slice(disguise.as_bytes());
    }
    out.extend_from_slice(&input[copied..]);
    Cow::Owned(out)
}

pub(crate) fn restore(scalar: &mut String, style: Style) {
    if !scalar.is_ascii() {
        let backslash = if style == Style::DoubleQuoted { "" } else { "\\" };
        *scalar = scalar.replace(BACKSLASH, backslash).replace(COLON, ":");
    }
}
