//! Whether a space stands between two neighbours on a line.

use crate::BinaryOp;
use crate::native::lexer::{Kind, number_length};

/// A token or a comment.
#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    /// `None` for a comment.
    pub kind: Option<Kind>,
    pub text: &'a str,
}

impl Word<'_> {
    /// 1 for an opening bracket of any sort, and -1 for a closing one.
    pub fn nesting(&self) -> isize {
        use Kind::*;
        match self.kind {
            Some(OpenBrace | OpenBracket | OpenParen | OpenInterpolation | OpenDirective) => 1,
            Some(CloseBrace | CloseBracket | CloseParen | CloseSequence) => -1,
            _ => 0,
        }
    }
}

/// Whether a space follows `line[at]`, which is not the last word.
pub(super) fn is_spaced(line: &[Word], at: usize) -> bool {
    use Kind::*;
    let (left, right) = (line[at], line[at + 1]);
    let earlier = at.checked_sub(1).map(|before| line[before].kind);
    match (left.kind, right.kind) {
        // Written together, `x.0 .1` would hold the one number `0.1`.
        (Some(Number), Some(Dot)) => line.get(at + 2).is_some_and(|next| {
            number_length([left.text, ".", next.text].concat().as_bytes()) > left.text.len()
        }),
        (Some(Identifier), Some(OpenParen))
        | (Some(Dot | DoubleColon), _)
        | (_, Some(Dot | DoubleColon | Comma | Ellipsis)) => false,
        (Some(Comma), _) => true,
        (Some(Text | OpenQuote | OpenHeredoc | Bang), _) | (_, Some(Text | CloseTemplate)) => false,
        (Some(Identifier), _) if left.text == "in" && earlier == Some(Some(Identifier)) => true,
        (Some(Identifier | Number), Some(OpenBracket)) => false,
        (_, Some(OpenBracket)) if left.nesting() < 0 => false,
        // A minus that follows no operand is a sign.
        (Some(Operator(BinaryOp::Subtract)), _) => !matches!(
            earlier,
            None | Some(Some(
                OpenParen | OpenBrace | OpenBracket | Equals | Colon | Comma | Question | Bang | Operator(_)
            ))
        ),
        (Some(OpenBrace), Some(CloseBrace))
        | (Some(CloseSequence), Some(OpenInterpolation | OpenDirective)) => false,
        (Some(OpenBrace), _)
        | (_, Some(CloseBrace))
        | (Some(OpenInterpolation | OpenDirective), Some(OpenBrace))
        | (Some(CloseBrace), Some(CloseSequence)) => true,
        _ => left.nesting() <= 0 && right.nesting() >= 0,
    }
}
