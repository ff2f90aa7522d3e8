//! Deflate blocks (RFC 1951), each in whichever of the three forms is smallest.

use super::Token;
use super::huffman::Code;

const END_OF_BLOCK: usize = 256;
const LENGTH_CODE_ORDER: [usize; 19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/// A symbol, and the raw bits that follow it.
#[derive(Clone, Copy)]
struct Symbol {
    code: usize,
    extra: usize,
    extra_bits: usize,
}

impl Symbol {
    fn plain(code: usize) -> Self {
        Self { code, extra: 0, extra_bits: 0 }
    }

    /// Lengths and distances share a scheme: each further extra bit serves `1 << group_bits` codes.
    fn ranged(first_code: usize, value: usize, group_bits: usize) -> Self {
        let extra_bits = ((value | 1).ilog2() as usize).saturating_sub(group_bits);
        let code = first_code + (extra_bits << group_bits) + (value >> extra_bits);
        Self { code, extra: value & ((1 << extra_bits) - 1), extra_bits }
    }
}

fn symbols(token: Token) -> (Symbol, Option<Symbol>) {
    match token {
        Token::Literal(byte) => (Symbol::plain(byte.into()), None),
        Token::Copy { length, distance } => {
            let length = if length == 258 { Symbol::plain(285) } else { Symbol::ranged(257, length - 3, 2) };
            (length, Some(Symbol::ranged(0, distance - 1, 1)))
        }
    }
}

/// How often each code occurs, up to the last one that does.
fn count(symbols: impl Iterator<Item = Symbol>) -> Vec<usize> {
    let mut counts = Vec::new();
    for Symbol { code, .. } in symbols {
        counts.resize(counts.len().max(code + 1), 0);
        counts[code] += 1;
    }
    counts
}

/// The run-length form in which a block's header gives its code lengths.
fn describe_lengths(lengths: &[u8]) -> Vec<Symbol> {
    let mut described = Vec::new();
    for run in lengths.chunk_by(|a, b| a == b) {
        let single = Symbol::plain(run[0].into());
        let mut left = run.len();
        if run[0] != 0 {
            described.push(single);
            left -= 1;
        }
        while left >= 3 {
            let (code, fewest, extra_bits) = match (run[0], left) {
                (0, 11..) => (18, 11, 7),
                (0, _) => (17, 3, 3),
                _ => (16, 3, 2),
            };
            let extra = (left - fewest).min((1 << extra_bits) - 1);
            described.push(Symbol { code, extra, extra_bits });
            left -= fewest + extra;
        }
        described.extend(std::iter::repeat_n(single, left));
    }
    described
}

fn fixed_codes() -> (Code, Code) {
    let literal_length = |symbol| match symbol {
        144..256 => 9,
        256..280 => 7,
        _ => 8,
    };
    (Code::from_lengths((0..288).map(literal_length).collect()), Code::from_lengths(vec![5; 30]))
}

pub(super) struct BitWriter {
    bytes: Vec<u8>,
    pending: usize,
    pending_bits: usize,
}

impl BitWriter {
    pub fn after(bytes: Vec<u8>) -> Self {
        Self { bytes, pending: 0, pending_bits: 0 }
    }

    /// The last block must be a stored one, which ends on a byte boundary.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    fn bits(&mut self, value: usize, count: usize) {
        self.pending |= value << self.pending_bits;
        self.pending_bits += count;
        while self.pending_bits >= 8 {
            self.bytes.push(self.pending as u8);
            self.pending >>= 8;
            self.pending_bits -= 8;
        }
    }

    fn symbol(&mut self, symbol: Symbol, code: &Code) {
        self.bits(code.bits[symbol.code].into(), code.lengths[symbol.code].into());
        self.bits(symbol.extra, symbol.extra_bits);
    }

    pub fn stored_block(&mut self, raw: &[u8], last: bool) {
        self.bits(last.into(), 3);
        self.bits(0, (8 - self.pending_bits) % 8);
        self.bits(raw.len(), 16);
        self.bits(!raw.len() & 0xffff, 16);
        self.bytes.extend(raw);
    }

    pub fn best_block(&mut self, tokens: &[Token], raw: Option<&[u8]>) {
        let mut body: Vec<_> = tokens.iter().copied().map(symbols).collect();
        body.push((Symbol::plain(END_OF_BLOCK), None));
        let literal_counts = count(body.iter().map(|(literal, _)| *literal));
        let mut distance_counts = count(body.iter().filter_map(|(_, distance)| *distance));
        if distance_counts.is_empty() {
            // The header must describe at least one distance code.
            distance_counts.push(1);
        }
        let cost = |(literals, distances): &(Code, Code)| {
            literals.cost(&literal_counts) + distances.cost(&distance_counts)
        };

        let own = (Code::for_counts(&literal_counts, 15), Code::for_counts(&distance_counts, 15));
        let header = describe_lengths(&[&own.0.lengths[..], &own.1.lengths].concat());
        let mut header_counts = count(header.iter().copied());
        header_counts.resize(LENGTH_CODE_ORDER.len(), 0);
        let header_code = Code::for_counts(&header_counts, 7);
        let listed =
            LENGTH_CODE_ORDER.iter().rposition(|&code| header_counts[code] > 0).unwrap_or(0).max(3) + 1;
        let header_extra: usize = header.iter().map(|symbol| symbol.extra_bits).sum();
        let own_cost = 14 + 3 * listed + header_code.cost(&header_counts) + header_extra + cost(&own);

        let fixed = fixed_codes();
        let extra: usize = body.iter().map(|(a, b)| a.extra_bits + b.map_or(0, |b| b.extra_bits)).sum();
        let compressed_bits = 3 + extra + own_cost.min(cost(&fixed));
        if let Some(raw) = raw.filter(|raw| raw.len() <= 0xffff && (raw.len() + 5) * 8 < compressed_bits) {
            return self.stored_block(raw, false);
        }
        let (literals, distances) = if own_cost < cost(&fixed) {
            self.bits(0b100, 3);
            self.bits(literal_counts.len() - 257, 5);
            self.bits(distance_counts.len() - 1, 5);
            self.bits(listed - 4, 4);
            LENGTH_CODE_ORDER[..listed]
                .iter()
                .for_each(|&code| self.bits(header_code.lengths[code].into(), 3));
            header.iter().for_each(|&symbol| self.symbol(symbol, &header_code));
            own
        } else {
            self.bits(0b010, 3);
            fixed
        };
        for (literal, distance) in body {
            self.symbol(literal, &literals);
            if let Some(distance) = distance {
                self.symbol(distance, &distances);
            }
        }
    }
}
