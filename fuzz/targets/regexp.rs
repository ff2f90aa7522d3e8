//! A regular expression in Go's syntax and, on the next lines, a replacement and the bytes to search.

#![no_main]

use windlass_go::regexp::{Regexp, Replacement};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut lines = bytes.splitn(3, |byte| *byte == b'\n');
    let [pattern, template, text] = [(); 3].map(|()| lines.next().unwrap_or_default());
    let Ok(regexp) = Regexp::within(&String::from_utf8_lossy(pattern), 1 << 16) else { return };
    regexp.replace_all(text, &Replacement::Template(template), 1 << 20);
    let unchanged = regexp.replace_all(text, &Replacement::Template(b"${0}"), usize::MAX);
    assert_eq!(unchanged.as_deref(), Some(text));
    assert!(regexp.captures(text).all(|groups| groups.len() == regexp.names.len() + 1));
});
