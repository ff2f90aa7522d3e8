//! What a command prints, passed on line by line.

use std::collections::VecDeque;

use windlass_provider::Call;

/// How much of the end is kept for an error message, in bytes.
const KEPT: usize = 8 * 1024;
/// A longer line is passed on in pieces, so that memory stays bounded.
const LONGEST_LINE: usize = 1024 * 1024;

pub struct Transcript<'a> {
    call: &'a Call,
    line: Vec<u8>,
    tail: VecDeque<u8>,
}

impl<'a> Transcript<'a> {
    pub fn new(call: &'a Call) -> Self {
        Self { call, line: Vec::new(), tail: VecDeque::new() }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.tail.extend(bytes);
        self.tail.drain(..self.tail.len().saturating_sub(KEPT));
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend(piece);
            if piece.ends_with(b"\n") || self.line.len() >= LONGEST_LINE {
                self.end_line();
            }
        }
    }

    fn end_line(&mut self) {
        self.call.observer.output(String::from_utf8_lossy(&self.line).trim_end_matches(['\r', '\n']));
        self.line.clear();
    }

    /// Passes on a last line that has no newline, and gives the end of the output.
    pub fn finish(mut self) -> String {
        if !self.line.is_empty() {
            self.end_line();
        }
        String::from_utf8_lossy(self.tail.make_contiguous()).into_owned()
    }
}

#[cfg(test)]
pub mod tests {
    use std::sync::{Arc, Mutex};

    use windlass_provider::{Observer, Problem};

    use super::*;

    #[derive(Default)]
    pub struct Lines(Mutex<Vec<String>>);

    impl Lines {
        pub fn watching() -> (Arc<Self>, Call) {
            let lines = Arc::<Self>::default();
            (lines.clone(), Call { observer: lines, ..Call::detached() })
        }

        pub fn all(&self) -> Vec<String> {
            self.0.lock().unwrap().clone()
        }
    }

    impl Observer for Lines {
        fn warn(&self, _: Problem) {}

        fn output(&self, line: &str) {
            self.0.lock().unwrap().push(line.to_owned());
        }
    }

    #[test]
    fn a_character_split_between_reads_stays_whole() {
        let (lines, call) = Lines::watching();
        let mut transcript = Transcript::new(&call);
        "é\r\nend".as_bytes().chunks(1).for_each(|byte| transcript.push(byte));
        assert_eq!((transcript.finish().as_str(), lines.all()), ("é\r\nend", vec!["é".into(), "end".into()]));
    }
}
