//! Cuts a source into text and the tokens of actions.

use bstr::{ByteSlice, Finder};

use super::{Span, literal};
use crate::error::Result;
use crate::{Error, Value};

#[derive(Clone)]
pub(super) enum Token<'a> {
    Word(&'a str),
    /// Without its dot.
    Field(&'a str),
    /// Without its dollar sign.
    Variable(&'a str),
    Constant(Value),
    Dot,
    Pipe,
    Comma,
    Declare,
    Assign,
    OpenParen,
    CloseParen,
    /// `}}`.
    Close,
}

#[derive(Clone)]
pub(super) struct Lexeme<'a> {
    pub token: Token<'a>,
    pub start: usize,
    pub end: usize,
    pub after_space: bool,
}

pub(super) struct Lexer<'a> {
    source: &'a [u8],
    at: usize,
    opener: Finder<'static>,
}

fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

fn is_word(character: char) -> bool {
    character == '_' || character.is_alphanumeric()
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a [u8]) -> Self {
        Self { source, at: 0, opener: Finder::new("{{") }
    }

    pub fn is_done(&self) -> bool {
        self.at == self.source.len()
    }

    fn rest(&self) -> &'a [u8] {
        &self.source[self.at..]
    }

    fn skip_while(&mut self, test: impl Fn(&u8) -> bool) {
        self.at += self.rest().iter().take_while(|byte| test(byte)).count();
    }

    /// The text up to the next action, trimmed if that asks for it.
    pub fn text(&mut self) -> Span {
        let start = self.at;
        self.at += self.opener.find(self.rest()).unwrap_or(self.rest().len());
        let text = &self.source[start..self.at];
        let trimmed = if self.opens_trimming() {
            text.iter().rev().take_while(|byte| is_space(byte)).count()
        } else {
            0
        };
        Span::new(start, self.at - trimmed)
    }

    fn opens_trimming(&self) -> bool {
        matches!(self.rest(), [b'{', b'{', b'-', next, ..] if is_space(next))
    }

    /// The tokens of the action that starts here, last first. A comment has none.
    pub fn action(&mut self, tokens: &mut Vec<Lexeme<'a>>) -> Result<()> {
        let opened = self.at;
        self.at += if self.opens_trimming() { 4 } else { 2 };
        if let Some(comment) = self.rest().strip_prefix(b"/*") {
            self.at += comment.find("*/").ok_or_else(|| Error::syntax("unclosed comment", opened))? + 4;
            return if self.close() {
                Ok(())
            } else {
                Err(Error::syntax("comment ends before closing delimiter", self.at))
            };
        }
        let mut after_space = false;
        loop {
            let start = self.at;
            if self.close() {
                tokens.push(Lexeme { token: Token::Close, start, end: start, after_space });
                tokens.reverse();
                return Ok(());
            }
            match self.rest().first() {
                None => return Err(Error::syntax("unclosed action", opened)),
                Some(byte) if is_space(byte) => {
                    self.at += 1;
                    after_space = true;
                }
                Some(_) => {
                    let token = self.token().map_err(|problem| Error::syntax(problem, start))?;
                    tokens.push(Lexeme { token, start, end: self.at, after_space });
                    after_space = false;
                }
            }
        }
    }

    fn close(&mut self) -> bool {
        match self.rest() {
            [b'}', b'}', ..] => self.at += 2,
            [space, b'-', b'}', b'}', ..] if is_space(space) => {
                self.at += 4;
                self.skip_while(is_space);
            }
            _ => return false,
        }
        true
    }

    fn token(&mut self) -> Result<Token<'a>, String> {
        let (token, length) = match self.rest() {
            [b':', b'=', ..] => (Token::Declare, 2),
            [b'=', ..] => (Token::Assign, 1),
            [b'|', ..] => (Token::Pipe, 1),
            [b',', ..] => (Token::Comma, 1),
            [b'(', ..] => (Token::OpenParen, 1),
            [b')', ..] => (Token::CloseParen, 1),
            [b'"' | b'\'' | b'`', ..] => return Ok(Token::Constant(self.quoted()?)),
            [b'+' | b'-' | b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                return self.number().map(Token::Constant);
            }
            [b'.', ..] => {
                return self
                    .word(1)
                    .map(|name| if name.is_empty() { Token::Dot } else { Token::Field(name) });
            }
            [b'$', ..] => return self.word(1).map(Token::Variable),
            rest if rest.chars().next().is_some_and(is_word) => return self.word(0).map(Token::Word),
            _ => return Err(format!("unexpected {:?} in action", self.next_character())),
        };
        self.at += length;
        Ok(token)
    }

    fn next_character(&self) -> char {
        self.rest().chars().next().unwrap_or_default()
    }

    fn word(&mut self, sigil: usize) -> Result<&'a str, String> {
        let rest = &self.rest()[sigil..];
        let length = rest
            .char_indices()
            .find(|&(_, _, character)| !is_word(character))
            .map_or(rest.len(), |found| found.0);
        self.at += sigil + length;
        match self.rest() {
            [] | [b'.' | b',' | b'|' | b':' | b'(' | b')', ..] | [b'}', b'}', ..] => {}
            [next, ..] if is_space(next) => {}
            _ => return Err(format!("bad character {:?}", self.next_character())),
        }
        Ok(str::from_utf8(&rest[..length]).unwrap_or_default())
    }

    fn number(&mut self) -> Result<Value, String> {
        let start = self.at;
        loop {
            self.at += 1;
            self.skip_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_'));
            if !matches!(self.source[self.at - 1..], [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..]) {
                break;
            }
        }
        let text = self.source[start..self.at].to_str_lossy();
        literal::number(&text).ok_or_else(|| match text.ends_with('i') {
            true => format!("complex numbers such as {text} are not implemented"),
            false => format!("bad number syntax, or too large for an int: {text:?}"),
        })
    }

    fn quoted(&mut self) -> Result<Value, &'static str> {
        let (quote, rest) = (self.rest()[0], &self.rest()[1..]);
        let mut length = 0;
        loop {
            match rest.get(length) {
                Some(&byte) if byte == quote => break,
                Some(_) if quote == b'`' => length += 1,
                None | Some(b'\n') => return Err("unterminated quoted string"),
                Some(b'\\') => length += 2,
                Some(_) => length += 1,
            }
        }
        self.at += length + 2;
        let body = &rest[..length];
        match quote {
            b'`' => Ok(body.replace("\r", "").into()),
            b'"' => {
                literal::unescape(body, quote).map(Value::from).ok_or("invalid escape in a quoted string")
            }
            _ => literal::character(body).ok_or("malformed character constant"),
        }
    }
}
