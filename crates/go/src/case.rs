//! Letter case. Go maps one code point to one, so `ß` stays as it is.

pub fn upper(character: char) -> char {
    let mut mapped = character.to_uppercase();
    match (mapped.next(), mapped.next(), u32::from(character)) {
        (Some(single), None, _) => single,
        // Greek letters with a subscript iota have a one-letter capital as well as a two-letter one.
        (.., code @ (0x1f80..=0x1faf)) => char::from_u32(code | 8).unwrap_or(character),
        (.., code @ (0x1fb3 | 0x1fc3 | 0x1ff3)) => char::from_u32(code + 9).unwrap_or(character),
        _ => character,
    }
}

pub fn lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

/// The first letter of each word as a capital.
pub fn title(text: &str) -> String {
    let separates = |each: char| {
        if each.is_ascii() { !each.is_ascii_alphanumeric() && each != '_' } else { each.is_whitespace() }
    };
    let capital = |each| match each {
        // Digraphs have a title case of their own, and Georgian has none.
        'Ǆ'..='ǆ' => 'ǅ',
        'Ǉ'..='ǉ' => 'ǈ',
        'Ǌ'..='ǌ' => 'ǋ',
        'Ǳ'..='ǳ' => 'ǲ',
        'ა'..='ჿ' => each,
        _ => upper(each),
    };
    let pairs = std::iter::once(' ').chain(text.chars()).zip(text.chars());
    pairs.map(|(before, each)| if separates(before) { capital(each) } else { each }).collect()
}
