//! Finds repeats by lazy matching over hash chains. Every constant here shapes the output.

use super::Token;

const WINDOW: usize = 1 << 15;
const HASH_BITS: u32 = 17;
const SHORTEST: usize = 4;
const LONGEST: usize = 258;
/// The shortest copies are not worth a distance greater than this.
const FARTHEST_SHORTEST: usize = 4096;
/// A match this long is taken without looking for a better one at the next byte.
const LONG_ENOUGH_TO_TAKE: usize = 16;
/// A match this long ends the search of its chain.
const LONG_ENOUGH_TO_STOP: usize = 128;
const MOST_CANDIDATES: usize = 128;
const TOKENS_PER_BLOCK: usize = 1 << 14;

/// For each position, the previous one whose four bytes hash the same. Stored plus one; zero is none.
struct Chains<'a> {
    input: &'a [u8],
    newest: Vec<usize>,
    previous: Vec<usize>,
}

impl Chains<'_> {
    /// Records `at`, and gives the position before it in its chain.
    fn insert(&mut self, at: usize) -> Option<usize> {
        let word = u32::from_be_bytes(*self.input[at..].first_chunk()?);
        let hash = word.wrapping_mul(0x1e35_a7bd) >> (32 - HASH_BITS);
        let before = std::mem::replace(&mut self.newest[hash as usize], at + 1);
        self.previous[at % WINDOW] = before;
        before.checked_sub(1)
    }

    /// The length and distance of the best match for `at`, among candidates no earlier than `floor`.
    fn best_match(&self, at: usize, first: Option<usize>, floor: usize) -> Option<(usize, usize)> {
        let wanted = &self.input[at..self.input.len().min(at + LONGEST)];
        let older =
            |&from: &usize| (from + WINDOW > at).then(|| self.previous[from % WINDOW].checked_sub(1))?;
        let mut best = None;
        for from in
            std::iter::successors(first, older).take_while(|&from| from >= floor).take(MOST_CANDIDATES)
        {
            let length = wanted.iter().zip(&self.input[from..]).take_while(|(a, b)| a == b).count();
            let to_beat = best.map_or(SHORTEST - 1, |(length, _)| length);
            if length > to_beat && (length > SHORTEST || at - from <= FARTHEST_SHORTEST) {
                best = Some((length, at - from));
                if length >= wanted.len().min(LONG_ENOUGH_TO_STOP) {
                    break;
                }
            }
        }
        best
    }
}

/// Calls `write` with each block's tokens, and with its bytes if they may be stored uncompressed.
pub(super) fn for_each_block(input: &[u8], mut write: impl FnMut(&[Token], Option<&[u8]>)) {
    let mut chains = Chains { input, newest: vec![0; 1 << HASH_BITS], previous: vec![0; WINDOW] };
    let mut tokens = Vec::new();
    // Go sees the input through a buffer of two windows, and forgets what slides out of it.
    let mut buffer_start = 0;
    let mut block_start = 0;
    // What was found at the previous byte, if that byte has not been written yet.
    let mut held: Option<Option<(usize, usize)>> = None;
    let mut at = 0;
    while at < input.len() {
        let buffer_end = buffer_start + 2 * WINDOW;
        if buffer_end < input.len() && at + SHORTEST + LONGEST > buffer_end {
            buffer_start += WINDOW;
        }
        let candidate = chains.insert(at);
        let held_length = held.flatten().map_or(0, |(length, _)| length);
        let found = (held_length < LONG_ENOUGH_TO_TAKE)
            .then(|| chains.best_match(at, candidate, at.saturating_sub(WINDOW).max(buffer_start)))
            .flatten();
        let written_to;
        if let Some(Some((length, distance))) = held
            && found.is_none_or(|(better, _)| better <= length)
        {
            tokens.push(Token::Copy { length, distance });
            written_to = at - 1 + length;
            for covered in at + 1..written_to {
                chains.insert(covered);
            }
            (held, at) = (None, written_to);
        } else {
            tokens.extend(held.map(|_| Token::Literal(input[at - 1])));
            (held, written_to, at) = (Some(found), at, at + 1);
        }
        if tokens.len() == TOKENS_PER_BLOCK {
            write(&tokens, (block_start >= buffer_start).then(|| &input[block_start..written_to]));
            tokens.clear();
            block_start = written_to;
        }
    }
    tokens.extend(held.map(|_| Token::Literal(input[at - 1])));
    if !tokens.is_empty() {
        write(&tokens, (block_start >= buffer_start).then(|| &input[block_start..]));
    }
}
