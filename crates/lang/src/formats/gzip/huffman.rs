//! Length-limited canonical Huffman codes.

/// A code for each symbol. A length of zero means that the symbol is unused.
pub(super) struct Code {
    pub lengths: Vec<u8>,
    /// Bit-reversed, as deflate writes them.
    pub bits: Vec<u16>,
}

impl Code {
    pub fn from_lengths(lengths: Vec<u8>) -> Self {
        let mut bits = vec![0; lengths.len()];
        let mut next = 0u32;
        for length in 1..=15 {
            for (symbol, _) in lengths.iter().enumerate().filter(|(_, each)| **each == length) {
                bits[symbol] = (next as u16).reverse_bits() >> (16 - length);
                next += 1;
            }
            next <<= 1;
        }
        Self { lengths, bits }
    }

    /// The best code with no length over `limit`, by package-merge. On a tie a package goes before a symbol.
    pub fn for_counts(counts: &[usize], limit: usize) -> Self {
        let mut used: Vec<usize> = (0..counts.len()).filter(|&symbol| counts[symbol] > 0).collect();
        used.sort_by_key(|&symbol| counts[symbol]);
        let mut lengths = vec![0; counts.len()];
        if used.len() <= 2 {
            used.iter().for_each(|&symbol| lengths[symbol] = 1);
            return Self::from_lengths(lengths);
        }
        // Each level lists weights in order, each with whether it is a symbol or a package.
        let mut levels: Vec<Vec<(usize, bool)>> = Vec::new();
        for _ in 0..limit.min(used.len() - 1) {
            let below = levels.last().map_or(&[][..], Vec::as_slice);
            let packages = below.chunks_exact(2).map(|pair| (pair[0].0 + pair[1].0, false));
            let mut level: Vec<_> =
                packages.chain(used.iter().map(|&symbol| (counts[symbol], true))).collect();
            level.sort_unstable();
            levels.push(level);
        }
        let mut taken = 2 * used.len() - 2;
        for level in levels.iter().rev() {
            let symbols = level.iter().take(taken).filter(|(_, is_symbol)| *is_symbol).count();
            used[..symbols].iter().for_each(|&symbol| lengths[symbol] += 1);
            taken = 2 * (taken - symbols);
        }
        Self::from_lengths(lengths)
    }

    /// How many bits it takes to write each symbol as often as `counts` says.
    pub fn cost(&self, counts: &[usize]) -> usize {
        counts.iter().zip(&self.lengths).map(|(count, &length)| count * usize::from(length)).sum()
    }
}
