//! A gzip writer whose output equals Go's, byte for byte.
//!
//! `base64gzip` feeds arguments such as a machine's user data. Any other valid encoding of the same text
//! would differ from the stored state, and so replace the machine.

mod block;
mod huffman;
mod matcher;

use self::block::BitWriter;

/// Deflate, no name, no time, unknown operating system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

#[derive(Clone, Copy)]
enum Token {
    Literal(u8),
    Copy { length: usize, distance: usize },
}

/// Compresses at the default level, as one write, a flush and a close.
pub fn compress(input: &[u8]) -> Vec<u8> {
    let mut out = BitWriter::after(HEADER.to_vec());
    matcher::for_each_block(input, |tokens, raw| out.best_block(tokens, raw));
    out.stored_block(&[], false);
    out.stored_block(&[], true);
    let mut checksum = flate2::Crc::new();
    checksum.update(input);
    let mut bytes = out.into_bytes();
    bytes.extend(checksum.sum().to_le_bytes());
    bytes.extend(checksum.amount().to_le_bytes());
    bytes
}
