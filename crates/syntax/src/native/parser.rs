//! The parser's position in the tokens, and the moves that every part of the grammar uses.

use std::ops::Range;
use std::sync::Arc;

use windlass_value::normalize;

use super::Parsed;
use super::lexer::{Kind, Mode, Token, tokenize};
use crate::{Diagnostic, JsonString, MAX_NESTING, Source, Span, too_deep};

/// How offsets in the parsed text map to offsets in the source.
enum Placement {
    Shifted(usize),
    /// The text was unescaped, so every span is that of the whole string.
    Fixed(Range<usize>),
}

pub(super) struct Parser<'a> {
    source: &'a Arc<Source>,
    placement: Placement,
    text: &'a str,
    pub tokens: Vec<Token>,
    pub next: usize,
    /// Newlines end arguments and object items, and mean nothing inside other brackets.
    pub newlines_matter: bool,
    pub depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a Arc<Source>, mode: Mode<'a>) -> Self {
        Self::over(source.text(), mode, source, Placement::Shifted(0))
    }

    pub fn in_json(string: &'a JsonString, mode: Mode<'a>) -> Self {
        let quoted = string.span.range();
        let placement = if quoted.len() == string.text.len() + 2 {
            Placement::Shifted(quoted.start + 1)
        } else {
            Placement::Fixed(quoted)
        };
        Self { depth: string.depth, ..Self::over(&string.text, mode, string.span.source(), placement) }
    }

    fn over(text: &'a str, mode: Mode<'a>, source: &'a Arc<Source>, placement: Placement) -> Self {
        let tokens = tokenize(text, mode);
        Self { source, placement, text, tokens, next: 0, newlines_matter: true, depth: 0 }
    }

    pub fn peek(&mut self) -> Token {
        while !self.newlines_matter && self.tokens[self.next].kind == Kind::Newline {
            self.next += 1;
        }
        self.tokens[self.next]
    }

    /// Takes the next token. The end of the input is never used up.
    pub fn advance(&mut self) -> Token {
        let token = self.peek();
        self.next += usize::from(token.kind != Kind::End);
        token
    }

    pub fn at(&mut self, kind: Kind) -> bool {
        self.peek().kind == kind
    }

    pub fn eat(&mut self, kind: Kind) -> bool {
        let found = self.at(kind);
        if found {
            self.advance();
        }
        found
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        let token = self.peek();
        self.text_of(token) == keyword && self.eat(Kind::Identifier)
    }

    pub fn expect(&mut self, kind: Kind, summary: &str, detail: &str) -> Parsed<Token> {
        if self.at(kind) { Ok(self.advance()) } else { Err(self.unexpected(summary, detail)) }
    }

    pub fn text_of(&self, token: Token) -> &'a str {
        &self.text[token.start..token.end]
    }

    /// An identifier's text in normal form C, the form of the attribute names it will be compared with.
    pub fn name_of(&self, token: Token) -> Arc<str> {
        normalize(self.text_of(token)).into()
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        match &self.placement {
            Placement::Shifted(by) => Span::new(self.source, range.start + by..range.end + by),
            Placement::Fixed(whole) => Span::new(self.source, whole.clone()),
        }
    }

    pub fn span_of(&self, token: Token) -> Span {
        self.span(token.start..token.end)
    }

    /// From `start` through the last token taken.
    pub fn span_from(&self, start: usize) -> Span {
        let last = self.tokens[..self.next].iter().rfind(|token| token.kind != Kind::Newline);
        self.span(start..last.map_or(start, |token| token.end))
    }

    pub fn error_at(&self, token: Token, summary: &str, detail: &str) -> Box<Diagnostic> {
        Diagnostic::error(summary, detail).at(&self.span_of(token)).into()
    }

    /// An error about the next token. If that is not a token of the language at all, the error says so.
    pub fn unexpected(&mut self, summary: &str, detail: &str) -> Box<Diagnostic> {
        let token = self.peek();
        let (summary, detail) = match (token.kind, self.text_of(token)) {
            (Kind::Invalid, "'" | "`" | "“" | "”") => {
                ("Invalid character", "Write strings in straight double quotes.")
            }
            (Kind::Invalid, ";") => {
                ("Invalid character", "Separate arguments with line breaks, not semicolons.")
            }
            (Kind::Invalid, "&" | "|" | "^" | "~") => {
                ("Unsupported operator", "There are no bitwise operators. The logical ones are &&, || and !.")
            }
            (Kind::Invalid, "/*") => ("Unterminated comment", "Close this comment with */."),
            (Kind::Invalid, "<<") => (
                "Invalid expression",
                "A heredoc starts with <<NAME or <<-NAME, and then at once a line break.",
            ),
            (Kind::Invalid, text) if text.starts_with(|it| !windlass_go::is_printable(it)) => {
                let detail = format!(
                    "The invisible character {} has no meaning outside a string. Remove it.",
                    windlass_go::quote(text)
                );
                return self.error_at(token, "Invalid character", &detail);
            }
            (Kind::Invalid, _) => ("Invalid character", "This character has no meaning outside a string."),
            _ => (summary, detail),
        };
        self.error_at(token, summary, detail)
    }

    /// Runs `parse` one level deeper.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_NESTING {
            return Err(self.nesting_error());
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    fn nesting_error(&mut self) -> Box<Diagnostic> {
        let token = self.peek();
        too_deep(&self.span_of(token)).into()
    }

    /// Runs `parse` with newlines ignored.
    pub fn multiline<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = std::mem::replace(&mut self.newlines_matter, false);
        let result = parse(self);
        self.newlines_matter = outer;
        result
    }
}
