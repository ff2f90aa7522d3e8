//! The order in which go-yaml writes a map: runs of digits compare as numbers.

use crate::Version;

/// Sorts the entries of a map by their string keys.
pub fn sort_keys<K: AsRef<str>, V>(entries: &mut Vec<(K, V)>, version: Version) {
    sort_by(entries, &|a, b| precedes(a.0.as_ref(), b.0.as_ref(), version));
}

/// A merge sort. The standard ones may panic here, because go-yaml's order is not transitive.
pub(crate) fn sort_by<T>(items: &mut Vec<T>, precedes: &impl Fn(&T, &T) -> bool) {
    if items.is_sorted_by(|a, b| !precedes(b, a)) {
        return;
    }
    let mut right = items.split_off(items.len() / 2);
    sort_by(items, precedes);
    sort_by(&mut right, precedes);
    let mut right = right.into_iter().peekable();
    for left in std::mem::take(items) {
        while let Some(earlier) = right.next_if(|candidate| precedes(candidate, &left)) {
            items.push(earlier);
        }
        items.push(left);
    }
    items.extend(right);
}

pub(crate) fn precedes(a: &str, b: &str, version: Version) -> bool {
    let Some(((at, x), y)) = a.char_indices().zip(b.chars()).find(|((_, x), y)| x != y) else {
        return a.len() < b.len();
    };
    let shared_digits = || a[..at].bytes().rev().take_while(u8::is_ascii_digit);
    match (x.is_alphabetic(), y.is_alphabetic()) {
        (true, true) => x < y,
        (false, false) => {
            // Zeroes count as digits, not padding, in the middle of a number.
            let within_number = (x == '0' || y == '0') && shared_digits().any(|digit| digit != b'0');
            let run = |text: &str| {
                text.bytes().take_while(u8::is_ascii_digit).fold(
                    (i64::from(within_number), 0),
                    |(value, length), digit| {
                        (value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')), length + 1)
                    },
                )
            };
            (run(&a[at..]), x) < (run(&b[at..]), y)
        }
        (a_is_letter, _) => a_is_letter == (version == Version::V3 && shared_digits().next().is_some()),
    }
}
