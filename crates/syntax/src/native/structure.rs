//! Arguments and blocks, and recovery from errors in them.

use super::Parsed;
use super::lexer::{Kind, Token};
use super::parser::Parser;
use crate::body::without_repeats;
use crate::{Attribute, Block, Body, Content, Diagnostic, Diagnostics, Label};

const ITEM_REQUIRED: &str = "Argument or block definition required";

/// A file with more errors than this is not configuration, and the rest would only bury the first.
const MOST_ERRORS: usize = 50;

/// The errors found so far in a file.
#[derive(Default)]
struct Errors {
    found: Diagnostics,
    /// An error may have swallowed a closing brace, so a block left open is not an error of its own.
    lost_track: bool,
}

impl Parser<'_> {
    pub fn file(&mut self, diagnostics: &mut Diagnostics) -> Content {
        let mut errors = Errors::default();
        let content = self.items(Kind::End, &mut errors);
        diagnostics.extend(errors.found);
        content
    }

    /// Reads items up to `close` or the end of the file, skipping those that have errors.
    fn items(&mut self, close: Kind, errors: &mut Errors) -> Content {
        let mut content = Content::default();
        loop {
            while self.eat(Kind::Newline) {}
            if self.at(close) || self.at(Kind::End) {
                break;
            }
            let first = self.next;
            if let Err(error) = self.item(&mut content, errors) {
                errors.found.push(*error);
                self.skip_item(first);
                let skipped = &self.tokens[first..self.next];
                errors.lost_track |=
                    skipped.iter().any(|token| token.kind == Kind::OpenInterpolation) || self.at(Kind::End);
                if errors.found.len() >= MOST_ERRORS {
                    self.next = self.tokens.len() - 1;
                    errors.lost_track = true;
                }
            }
        }
        content.attributes = without_repeats(content.attributes, "Attribute redefined", &mut errors.found);
        content
    }

    /// Moves past the item that starts at token `first`: to a line break outside its brackets, or to the
    /// brace that closes the enclosing block.
    fn skip_item(&mut self, first: usize) {
        let failed_at = self.next.max(first + 1);
        let mut awaited = Vec::new();
        self.newlines_matter = true;
        self.next = first;
        loop {
            let past_error = self.next >= failed_at;
            match self.peek().kind {
                Kind::End => return,
                Kind::Newline if awaited.is_empty() && past_error => return,
                Kind::OpenBrace => awaited.push(Kind::CloseBrace),
                Kind::OpenBracket => awaited.push(Kind::CloseBracket),
                Kind::OpenParen => awaited.push(Kind::CloseParen),
                Kind::OpenInterpolation | Kind::OpenDirective => awaited.push(Kind::CloseSequence),
                // A brace also closes whatever was left open inside it.
                Kind::CloseBrace => {
                    let is_own = std::iter::from_fn(|| awaited.pop()).any(|kind| kind == Kind::CloseBrace);
                    if !is_own && past_error {
                        return;
                    }
                }
                other => drop(awaited.pop_if(|kind| *kind == other)),
            }
            self.advance();
        }
    }

    fn item(&mut self, content: &mut Content, errors: &mut Errors) -> Parsed<()> {
        if self.at(Kind::OpenQuote) {
            return Err(self.unexpected("Invalid argument name", "Write the name without quotes."));
        }
        let name =
            self.expect(Kind::Identifier, ITEM_REQUIRED, "Expected the name of an argument or a block.")?;
        let (summary, detail) = match self.peek().kind {
            Kind::Equals => {
                content.attributes.push(self.attribute(name)?);
                if self.at(Kind::Comma) {
                    ("Unexpected comma after argument", "Separate arguments with line breaks, not commas.")
                } else {
                    ("Missing newline after argument", "Each argument must end with a line break.")
                }
            }
            Kind::OpenQuote | Kind::OpenBrace | Kind::Identifier => {
                content.blocks.push(self.block(name, errors)?);
                ("Missing newline after block definition", "Put a line break after the closing brace.")
            }
            _ => {
                let detail = "Follow the name with = to set an argument, or with { to open a block.";
                return Err(self.unexpected(ITEM_REQUIRED, detail));
            }
        };
        if self.eat(Kind::Newline) || self.at(Kind::End) {
            Ok(())
        } else {
            Err(self.unexpected(summary, detail))
        }
    }

    /// Reads from the equals sign on.
    fn attribute(&mut self, name: Token) -> Parsed<Attribute> {
        self.advance();
        let expr = self.expression()?;
        let (name_span, span) = (self.span_of(name), self.span_from(name.start));
        Ok(Attribute { name: self.name_of(name), expr, name_span, span })
    }

    fn block(&mut self, kind: Token, errors: &mut Errors) -> Parsed<Block> {
        let labels = self.labels()?;
        let span = self.span_from(kind.start);
        let open = self.expect(
            Kind::OpenBrace,
            "Invalid block definition",
            "A block's labels must be followed by an opening brace on the same line, with no equals sign.",
        )?;
        let content = match self.peek().kind {
            Kind::Newline | Kind::CloseBrace | Kind::End => {
                self.nested(|parser| Ok(parser.items(Kind::CloseBrace, errors)))?
            }
            _ => self.one_line_content()?,
        };
        if !self.eat(Kind::CloseBrace) && !errors.lost_track {
            let detail = "The file ends before this block's closing brace. Check the braces inside it.";
            errors.found.push(*self.error_at(open, "Unclosed configuration block", detail));
            errors.lost_track = true;
        }
        let body = Body::new(content, span.clone());
        Ok(Block { kind: self.name_of(kind), labels, body, kind_span: self.span_of(kind), span })
    }

    fn labels(&mut self) -> Parsed<Vec<Label>> {
        let mut labels = Vec::new();
        loop {
            let token = self.peek();
            let text = match token.kind {
                Kind::Identifier => {
                    self.advance();
                    self.name_of(token)
                }
                Kind::OpenQuote => {
                    let label = self.delimited_template()?;
                    let text = label.as_quoted().ok_or_else(|| {
                        let detail = "A label cannot interpolate. For a literal ${ or %{, write $${ or %%{.";
                        Diagnostic::error("Invalid string literal", detail).at(label.span())
                    })?;
                    text.into()
                }
                _ => return Ok(labels),
            };
            labels.push(Label { text, span: self.span_from(token.start) });
        }
    }

    /// Reads the one argument of `block { name = value }`.
    fn one_line_content(&mut self) -> Parsed<Content> {
        let name = self.expect(Kind::Identifier, ITEM_REQUIRED, "Expected the name of an argument.")?;
        if !self.at(Kind::Equals) {
            let detail =
                "A block on one line can hold only name = value. Put a nested block on its own line.";
            return Err(self.unexpected("Argument definition required", detail));
        }
        let attribute = self.attribute(name)?;
        if !self.at(Kind::CloseBrace) && !self.at(Kind::End) {
            return Err(self.unexpected(
                "Invalid single-argument block definition",
                "A block that starts with an argument on its first line must close right after it. For more \
                 arguments, put each on its own line.",
            ));
        }
        Ok(Content { attributes: vec![attribute], blocks: Vec::new() })
    }
}
