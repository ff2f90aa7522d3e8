//! Templates: quoted strings, heredocs and template files.
//!
//! They are read in three passes: into a flat run of pieces, with strip markers applied; then a `<<-`
//! heredoc loses its indentation; then directives are nested.

use windlass_value::Value;

use super::Parsed;
use super::lexer::{Kind, Token};
use super::parser::Parser;
use super::template_text::{unescape_quoted, unescape_sequences};
use crate::{Diagnostic, Expr, ExprKind, ForIntro, Span, TemplatePart};

enum Piece {
    Text(String),
    Interpolation(Expr),
    If(Expr, Span),
    For(ForIntro, Span),
    /// `else`, `endif` or `endfor`.
    Closer(&'static str, Span),
}

type Pieces = std::vec::IntoIter<Piece>;
type Closer = Option<(&'static str, Span)>;

impl Parser<'_> {
    pub fn bare_template(&mut self) -> Parsed<Expr> {
        let pieces = self.pieces(None)?;
        self.assemble(pieces, 0)
    }

    /// Reads a quoted string or a heredoc.
    pub fn delimited_template(&mut self) -> Parsed<Expr> {
        let open = self.advance();
        let mut pieces = self.pieces(Some(open))?;
        if self.text_of(open).starts_with("<<-") {
            remove_indentation(&mut pieces);
        }
        self.assemble(pieces, open.start)
    }

    fn pieces(&mut self, open: Option<Token>) -> Parsed<Vec<Piece>> {
        let mut pieces = Vec::new();
        let mut strip_next = false;
        loop {
            let token = self.advance();
            match (token.kind, open) {
                (Kind::Text, _) => {
                    let mut text = self.literal_text(token, open)?;
                    if std::mem::take(&mut strip_next) {
                        text.drain(..text.len() - text.trim_start().len());
                    }
                    pieces.push(Piece::Text(text));
                }
                (Kind::OpenInterpolation | Kind::OpenDirective, _) => {
                    if self.text_of(token).ends_with('~')
                        && let Some(Piece::Text(text)) = pieces.last_mut()
                    {
                        text.truncate(text.trim_end().len());
                    }
                    pieces.push(self.multiline(|parser| parser.sequence(token))?);
                    strip_next = self.text_of(self.tokens[self.next - 1]).starts_with('~');
                }
                (Kind::CloseTemplate, _) | (_, None) => return Ok(pieces),
                (_, Some(open)) => return Err(self.unterminated(open, token)),
            }
        }
    }

    fn literal_text(&self, token: Token, open: Option<Token>) -> Parsed<String> {
        let raw = self.text_of(token);
        if open.is_none_or(|open| open.kind != Kind::OpenQuote) {
            return Ok(unescape_sequences(raw));
        }
        unescape_quoted(raw).map_err(|bad| {
            let span = self.span(token.start + bad.offset..token.start + bad.offset + 2);
            Diagnostic::error("Invalid escape sequence", bad.detail).at(&span).into()
        })
    }

    fn unterminated(&self, open: Token, found: Token) -> Box<Diagnostic> {
        let (summary, detail) = match (open.kind, found.kind) {
            (_, Kind::BrokenQuote) => (
                "Invalid multi-line string",
                "This string has no closing quote on its line. For several lines, use \\n or a heredoc.",
            ),
            (Kind::OpenQuote, _) => ("Unterminated template string", "This string has no closing quote."),
            _ => ("Unterminated template string", "End this heredoc with its marker, alone on a line."),
        };
        self.error_at(open, summary, detail)
    }

    /// Reads the inside of `${` or `%{`, and the closing brace.
    fn sequence(&mut self, open: Token) -> Parsed<Piece> {
        if open.kind == Kind::OpenDirective {
            return self.directive(open);
        }
        let expr = self.expression()?;
        if matches!(self.peek().kind, Kind::End | Kind::OpenQuote) {
            let detail = "Close this interpolation with }.";
            return Err(self.error_at(open, "Unclosed template interpolation sequence", detail));
        }
        self.expect(
            Kind::CloseSequence,
            "Extra characters after interpolation expression",
            "Expected } here. If this text is meant for another language, such as a shell, start it with $${.",
        )?;
        Ok(Piece::Interpolation(expr))
    }

    fn directive(&mut self, open: Token) -> Parsed<Piece> {
        const KEYWORDS: &str = "Follow %{ with if, else, endif, for or endfor. For a literal %{, write %%{.";
        let keyword = self.expect(Kind::Identifier, "Invalid template directive", KEYWORDS)?;
        let span = self.span_from(open.start);
        let piece = match self.text_of(keyword) {
            "if" => Piece::If(self.expression()?, span),
            "for" => Piece::For(self.for_intro("Invalid 'for' directive")?, span),
            "else" => Piece::Closer("else", span),
            "endif" => Piece::Closer("endif", span),
            "endfor" => Piece::Closer("endfor", span),
            _ => return Err(self.error_at(keyword, "Invalid template control keyword", KEYWORDS)),
        };
        if !self.eat(Kind::CloseSequence) {
            let summary = format!("Extra characters in {} marker", self.text_of(keyword));
            return Err(self.unexpected(&summary, "Expected } here."));
        }
        Ok(piece)
    }

    fn assemble(&mut self, pieces: Vec<Piece>, start: usize) -> Parsed<Expr> {
        let span = self.span_from(start);
        match pieces.as_slice() {
            [Piece::Text(text)] => return Ok(Expr::literal(Value::string(text.as_str()), span)),
            [Piece::Interpolation(only)] => return Ok(Expr::new(ExprKind::Group(only.clone()), span)),
            _ => {}
        }
        let (parts, closer) = self.parts(&mut pieces.into_iter())?;
        if let Some(closer) = closer {
            return Err(misplaced(closer));
        }
        Ok(match parts.as_slice() {
            [] => Expr::literal(Value::string(""), span),
            [TemplatePart::Text(text)] => Expr::literal(Value::string(text.as_str()), span),
            _ => Expr::new(ExprKind::Template(parts), span),
        })
    }

    /// Takes pieces up to the first closing directive that none of them opened.
    fn parts(&mut self, pieces: &mut Pieces) -> Parsed<(Vec<TemplatePart>, Closer)> {
        let mut parts = Vec::new();
        while let Some(piece) = pieces.next() {
            match piece {
                Piece::Text(text) => match parts.last_mut() {
                    Some(TemplatePart::Text(earlier)) => earlier.push_str(&text),
                    _ => parts.push(TemplatePart::Text(text)),
                },
                Piece::Interpolation(expr) => parts.push(TemplatePart::Interpolation(expr)),
                Piece::If(condition, opened) => {
                    let (then, mut closer) = self.nested(|parser| parser.parts(pieces))?;
                    let mut otherwise = Vec::new();
                    if matches!(closer, Some(("else", _))) {
                        (otherwise, closer) = self.nested(|parser| parser.parts(pieces))?;
                    }
                    require_closer(closer, "endif", &opened)?;
                    parts.push(TemplatePart::If { condition, then, otherwise });
                }
                Piece::For(intro, opened) => {
                    let (body, closer) = self.nested(|parser| parser.parts(pieces))?;
                    require_closer(closer, "endfor", &opened)?;
                    parts.push(TemplatePart::For { intro, body });
                }
                Piece::Closer(keyword, span) => return Ok((parts, Some((keyword, span)))),
            }
        }
        Ok((parts, None))
    }
}

fn require_closer(found: Closer, wanted: &str, opened: &Span) -> Parsed<()> {
    match found {
        Some((keyword, _)) if keyword == wanted => Ok(()),
        Some(other) => Err(misplaced(other)),
        None => {
            let detail = format!("This directive needs a matching %{{ {wanted} }}.");
            Err(Diagnostic::error("Unexpected end of template", detail).at(opened).into())
        }
    }
}

fn misplaced((keyword, span): (&str, Span)) -> Box<Diagnostic> {
    let detail = "This does not match the directive that is open here.";
    Diagnostic::error(format!("Unexpected {keyword} directive"), detail).at(&span).into()
}

/// Removes the indentation that all lines share. Blank lines neither count nor change.
fn remove_indentation(pieces: &mut [Piece]) {
    let mut indented = Vec::new();
    let mut shared = usize::MAX;
    let mut starts_line = true;
    for piece in pieces {
        let Piece::Text(text) = piece else {
            if std::mem::take(&mut starts_line) {
                return;
            }
            continue;
        };
        let ends_line = text.ends_with('\n');
        if std::mem::replace(&mut starts_line, ends_line) && !(ends_line && text.trim_start().is_empty()) {
            shared = shared.min(text.chars().take_while(|each| each.is_whitespace()).count());
            indented.push(text);
        }
    }
    for text in indented {
        let bytes: usize = text.chars().take(shared).map(char::len_utf8).sum();
        text.drain(..bytes);
    }
}
