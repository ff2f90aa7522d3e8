//! Splits native syntax into tokens. It never fails: what it cannot read becomes a token for the parser
//! to report.

use crate::BinaryOp;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Identifier,
    Number,
    Newline,
    OpenBrace,
    CloseBrace,
    OpenBracket,
    CloseBracket,
    OpenParen,
    CloseParen,
    OpenQuote,
    OpenHeredoc,
    /// A closing quote, or a heredoc's end marker.
    CloseTemplate,
    /// A line break in a quoted string. It ends the string, so that later lines still make sense.
    BrokenQuote,
    /// Literal text in a template: a run in quotes, and at most one line elsewhere.
    Text,
    /// `${` or `${~`
    OpenInterpolation,
    /// `%{` or `%{~`
    OpenDirective,
    /// The `}` or `~}` that ends an interpolation or a directive.
    CloseSequence,
    Operator(BinaryOp),
    Bang,
    Equals,
    Arrow,
    Question,
    Colon,
    DoubleColon,
    Comma,
    Dot,
    Ellipsis,
    Invalid,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Mode<'a> {
    /// Outside any template, or inside plain braces.
    Code,
    /// Directly inside `${` or `%{`.
    Sequence,
    Quoted,
    Heredoc {
        marker: &'a str,
    },
    /// A template that is the whole input.
    Bare,
}

/// Whether `text` can be written as a name without quotes.
pub fn is_identifier(text: &str) -> bool {
    !text.is_empty() && identifier_length(text) == text.len()
}

fn identifier_length(text: &str) -> usize {
    if !text.starts_with(|first| first == '_' || unicode_ident::is_xid_start(first)) {
        return 0;
    }
    text.find(|next| next != '-' && !unicode_ident::is_xid_continue(next)).unwrap_or(text.len())
}

/// Takes digits, dots and exponents in any order, so that `1.2.3` is one bad number; never a final dot.
pub(super) fn number_length(bytes: &[u8]) -> usize {
    let (mut at, mut length) = (0, 0);
    loop {
        match &bytes[at..] {
            [b'.', ..] => {
                at += 1;
                continue;
            }
            [b'0'..=b'9', ..] => at += 1,
            [b'e' | b'E', b'0'..=b'9', ..] => at += 2,
            [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => at += 3,
            _ => return length,
        }
        length = at;
    }
}

/// The tokens of `text`, the last being [`Kind::End`].
pub(super) fn tokenize<'a>(text: &'a str, mode: Mode<'a>) -> Vec<Token> {
    let tokens = Vec::with_capacity(text.len() / 6);
    let mut lexer = Lexer { text, at: 0, tokens, mode, outer: Vec::new(), comments_can_close: true };
    while lexer.at < text.len() {
        match lexer.mode {
            Mode::Code | Mode::Sequence => lexer.code(),
            Mode::Quoted | Mode::Heredoc { .. } | Mode::Bare => lexer.template(),
        }
    }
    lexer.emit(Kind::End, 0);
    lexer.tokens
}

struct Lexer<'a> {
    text: &'a str,
    at: usize,
    tokens: Vec<Token>,
    mode: Mode<'a>,
    outer: Vec<Mode<'a>>,
    /// False once a search for `*/` has reached the end, so that the search is not repeated.
    comments_can_close: bool,
}

impl<'a> Lexer<'a> {
    fn emit(&mut self, kind: Kind, length: usize) {
        self.tokens.push(Token { kind, start: self.at, end: self.at + length });
        self.at += length;
    }

    fn enter(&mut self, kind: Kind, length: usize, mode: Mode<'a>) {
        self.emit(kind, length);
        self.outer.push(std::mem::replace(&mut self.mode, mode));
    }

    fn leave(&mut self, kind: Kind, length: usize) {
        self.emit(kind, length);
        self.mode = self.outer.pop().unwrap_or(Mode::Code);
    }

    fn code(&mut self) {
        use BinaryOp as Op;
        let rest = &self.text[self.at..];
        let in_sequence = matches!(self.mode, Mode::Sequence);
        let (kind, length) = match rest.as_bytes() {
            [b' ' | b'\t', ..] => {
                self.at += rest.bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
                return;
            }
            [b'#', ..] | [b'/', b'/', ..] => {
                self.at += rest.find('\n').unwrap_or(rest.len());
                return;
            }
            [b'/', b'*', ..] => return self.block_comment(rest),
            [b'"', ..] => return self.enter(Kind::OpenQuote, 1, Mode::Quoted),
            [b'{', ..] => return self.enter(Kind::OpenBrace, 1, Mode::Code),
            [b'}', ..] if in_sequence => return self.leave(Kind::CloseSequence, 1),
            [b'~', b'}', ..] if in_sequence => return self.leave(Kind::CloseSequence, 2),
            [b'}', ..] => return self.leave(Kind::CloseBrace, 1),
            [b'<', b'<', ..] => match heredoc_opening(rest) {
                Some((marker, length)) => {
                    return self.enter(Kind::OpenHeredoc, length, Mode::Heredoc { marker });
                }
                None => (Kind::Invalid, 2),
            },
            [b'\n', ..] => (Kind::Newline, 1),
            [b'\r', b'\n', ..] => (Kind::Newline, 2),
            [b'0'..=b'9', ..] => (Kind::Number, number_length(rest.as_bytes())),
            [b'[', ..] => (Kind::OpenBracket, 1),
            [b']', ..] => (Kind::CloseBracket, 1),
            [b'(', ..] => (Kind::OpenParen, 1),
            [b')', ..] => (Kind::CloseParen, 1),
            [b',', ..] => (Kind::Comma, 1),
            [b'?', ..] => (Kind::Question, 1),
            [b'.', b'.', b'.', ..] => (Kind::Ellipsis, 3),
            [b'.', ..] => (Kind::Dot, 1),
            [b':', b':', ..] => (Kind::DoubleColon, 2),
            [b':', ..] => (Kind::Colon, 1),
            [b'=', b'=', ..] => (Kind::Operator(Op::Equal), 2),
            [b'=', b'>', ..] => (Kind::Arrow, 2),
            [b'=', ..] => (Kind::Equals, 1),
            [b'!', b'=', ..] => (Kind::Operator(Op::NotEqual), 2),
            [b'!', ..] => (Kind::Bang, 1),
            [b'<', b'=', ..] => (Kind::Operator(Op::LessOrEqual), 2),
            [b'<', ..] => (Kind::Operator(Op::Less), 1),
            [b'>', b'=', ..] => (Kind::Operator(Op::GreaterOrEqual), 2),
            [b'>', ..] => (Kind::Operator(Op::Greater), 1),
            [b'&', b'&', ..] => (Kind::Operator(Op::And), 2),
            [b'|', b'|', ..] => (Kind::Operator(Op::Or), 2),
            [b'+', ..] => (Kind::Operator(Op::Add), 1),
            [b'-', ..] => (Kind::Operator(Op::Subtract), 1),
            [b'*', ..] => (Kind::Operator(Op::Multiply), 1),
            [b'/', ..] => (Kind::Operator(Op::Divide), 1),
            [b'%', ..] => (Kind::Operator(Op::Modulo), 1),
            _ => match identifier_length(rest) {
                0 => (Kind::Invalid, rest.ceil_char_boundary(1)),
                length => (Kind::Identifier, length),
            },
        };
        self.emit(kind, length);
    }

    fn block_comment(&mut self, rest: &str) {
        match self.comments_can_close.then(|| rest[2..].find("*/")).flatten() {
            Some(inside) => self.at += inside + 4,
            None => {
                self.comments_can_close = false;
                self.emit(Kind::Invalid, 2);
            }
        }
    }

    fn template(&mut self) {
        let rest = &self.text[self.at..];
        if let Mode::Heredoc { marker } = self.mode
            && self.text[..self.at].ends_with('\n')
            && let Some(line) = rest.lines().next()
            && line.trim() == marker
        {
            return self.leave(Kind::CloseTemplate, line.len());
        }
        let quoted = matches!(self.mode, Mode::Quoted);
        match rest.as_bytes() {
            [sigil @ (b'$' | b'%'), b'{', after @ ..] => {
                let kind = if *sigil == b'$' { Kind::OpenInterpolation } else { Kind::OpenDirective };
                self.enter(kind, 2 + usize::from(after.starts_with(b"~")), Mode::Sequence);
            }
            [b'"', ..] if quoted => self.leave(Kind::CloseTemplate, 1),
            [b'\r' | b'\n', ..] if quoted => self.leave(Kind::BrokenQuote, 0),
            bytes => {
                let length = text_length(bytes, quoted);
                // OpenTofu takes the rest of a template file literally after a carriage return that ends no line.
                let gives_up =
                    matches!(self.mode, Mode::Bare) && rest[..length].trim_end_matches("\r\n").contains('\r');
                self.emit(Kind::Text, if gives_up { rest.len() } else { length });
            }
        }
    }
}

/// The marker of `<<MARKER` or `<<-MARKER`, and the length through the line break that must follow it.
fn heredoc_opening(text: &str) -> Option<(&str, usize)> {
    let named = text[2..].strip_prefix('-').unwrap_or(&text[2..]);
    let (marker, after) = named.split_at(identifier_length(named));
    let content = after.strip_prefix('\n').or_else(|| after.strip_prefix("\r\n"))?;
    (!marker.is_empty()).then_some((marker, text.len() - content.len()))
}

fn text_length(bytes: &[u8], quoted: bool) -> usize {
    let mut at = 0;
    loop {
        at += match &bytes[at..] {
            [] | [b'$' | b'%', b'{', ..] => return at,
            [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => 3,
            [b'"' | b'\r' | b'\n', ..] if quoted => return at,
            [b'\\', escaped, ..] if quoted && !matches!(escaped, b'\r' | b'\n') => 2,
            [b'\n', ..] => return at + 1,
            _ => 1,
        };
    }
}
