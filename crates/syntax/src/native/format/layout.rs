//! Indenting lines, and lining up their `=` signs and comments. No line is ever broken or joined.

use unicode_segmentation::UnicodeSegmentation;

use super::spacing::{Word, is_spaced};
use crate::native::lexer::{Kind, Mode, tokenize};

/// A line as it is written out. A heredoc's text belongs to the line that opens it.
struct Row<'a> {
    text: String,
    /// From the `=` on, and the final comment: each starts in one column with its like in neighbouring rows.
    aligned: [Option<String>; 2],
    ending: &'a str,
}

pub(super) fn lay_out(text: &str) -> String {
    let (mut rows, mut line, mut levels, mut read) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for token in tokenize(text, Mode::Code) {
        let gap = &text[read..token.start];
        line.extend(comments(gap));
        read = token.end;
        let written = &text[token.start..token.end];
        if matches!(token.kind, Kind::Newline | Kind::End) {
            // `tofu fmt -check` accepts blanks at the very end, so they stay.
            let ending = if token.kind == Kind::End && gap.trim().is_empty() { gap } else { written };
            rows.push(row(&line, indentation(&mut levels, &line), ending));
            line.clear();
        } else {
            line.push(Word { kind: Some(token.kind), text: written });
        }
    }
    (0..2).for_each(|column| align(&mut rows, column));
    rows.iter().flat_map(|row| [&row.text, row.ending]).collect()
}

/// The comments in what the lexer skips between two tokens.
fn comments(mut gap: &str) -> impl Iterator<Item = Word<'_>> {
    std::iter::from_fn(move || {
        let rest = gap.trim_start();
        let block = rest.strip_prefix("/*").and_then(|inside| inside.find("*/"));
        let (text, after) = rest.split_at(block.map_or(rest.len(), |inside| inside + 4));
        gap = after;
        (!text.is_empty()).then_some(Word { kind: None, text })
    })
}

/// How many more brackets the words open than close, up to any heredoc.
fn balance(words: &[Word]) -> isize {
    words.iter().take_while(|word| word.kind != Some(Kind::OpenHeredoc)).map(Word::nesting).sum()
}

/// A line adds one level however many brackets it opens. `levels` counts those still open of each.
fn indentation(levels: &mut Vec<isize>, line: &[Word]) -> usize {
    let mut change = balance(line);
    if change > 0 {
        levels.push(change);
        return levels.len() - 1;
    }
    while change < 0
        && let Some(open) = levels.pop()
    {
        change += open;
        levels.extend((change > 0).then_some(change));
    }
    levels.len()
}

fn row<'a>(line: &[Word], depth: usize, ending: &'a str) -> Row<'a> {
    let (code, comment) = match line {
        [code @ .., last] if !code.is_empty() && last.kind.is_none() && !last.text.starts_with("/*") => {
            (code, Some(last.text.to_owned()))
        }
        _ => (line, None),
    };
    let equals = code.iter().position(|word| word.kind == Some(Kind::Equals));
    // A value that goes on over several lines stands apart from its neighbours.
    let equals = equals.filter(|&at| at > 0 && balance(&code[at..]) == 0);
    let mut text = "  ".repeat(if line.is_empty() { 0 } else { depth });
    write(&mut text, &code[..equals.unwrap_or(code.len())]);
    let value = equals.map(|at| {
        let mut value = String::new();
        write(&mut value, &code[at..]);
        value
    });
    Row { text, aligned: [value, comment], ending }
}

fn write(text: &mut String, words: &[Word]) {
    for (at, word) in words.iter().enumerate() {
        text.push_str(word.text);
        if at + 1 < words.len() && is_spaced(words, at) {
            text.push(' ');
        }
    }
}

/// Moves one of the aligned parts onto each row's text.
fn align(rows: &mut [Row], column: usize) {
    let width = |text: &str| if text.is_ascii() { text.len() } else { text.graphemes(true).count() };
    let runs = rows.chunk_by_mut(|a, b| a.aligned[column].is_some() && b.aligned[column].is_some());
    for run in runs.filter(|run| run[0].aligned[column].is_some()) {
        let widest = run.iter().map(|row| width(&row.text)).max().unwrap_or(0);
        for row in run {
            let padding = widest + 1 - width(&row.text);
            row.text.extend(std::iter::repeat_n(' ', padding));
            row.text.extend(row.aligned[column].take());
        }
    }
}
