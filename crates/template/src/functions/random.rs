//! Random strings and numbers.

use super::count;
use crate::error::{Result, bail};
use crate::{Executor, Library, Value, limits};

pub(super) fn install(library: &mut Library) {
    let from_alphabet = |name: &'static str, member: fn(&u8) -> bool| {
        move |executor: &mut Executor, length: i64| -> Result<Vec<u8>> {
            let alphabet: Vec<u8> = (b' '..=b'~').filter(member).collect();
            limits::spend((length.max(0) as usize).saturating_mul(16))?;
            let generator = executor.generator.on_behalf_of(name);
            (0..length).map(|_| Ok(alphabet[generator.below(alphabet.len() as u64)? as usize])).collect()
        }
    };
    library.add("randAlphaNum", from_alphabet("randAlphaNum", u8::is_ascii_alphanumeric));
    library.add("randAlpha", from_alphabet("randAlpha", u8::is_ascii_alphabetic));
    library.add("randNumeric", from_alphabet("randNumeric", u8::is_ascii_digit));
    library.add("randAscii", from_alphabet("randAscii", |_| true));
    library.add("randInt", |executor: &mut Executor, least: i64, bound: i64| {
        if bound <= least {
            bail!("the upper bound must be greater than the lower");
        }
        Ok(Value::int(
            least.wrapping_add_unsigned(
                executor.generator.on_behalf_of("randInt").below(bound.abs_diff(least))?,
            ),
        ))
    });
    library.add("randBytes", |executor: &mut Executor, length: i64| {
        limits::spend_text(count(length)?)?;
        let mut bytes = vec![0; length as usize];
        executor.generator.on_behalf_of("randBytes").fill(&mut bytes)?;
        Ok(windlass_go::base64::encode(&bytes))
    });
    library.add("shuffle", |executor: &mut Executor, text: String| {
        let mut characters: Vec<char> = text.chars().collect();
        limits::spend(characters.len() * 16)?;
        for last in (1..characters.len()).rev() {
            characters
                .swap(last, executor.generator.on_behalf_of("shuffle").below(last as u64 + 1)? as usize);
        }
        Ok(String::from_iter(characters))
    });
    library.add("uuidv4", |executor: &mut Executor| {
        Ok(uuid::Builder::from_random_bytes(executor.generator.on_behalf_of("uuidv4").bytes()?)
            .into_uuid()
            .to_string())
    });
}
