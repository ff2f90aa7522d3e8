//! Native syntax: a lexer, and a recursive-descent parser over its tokens.

mod expression;
mod format;
mod lexer;
mod parser;
mod structure;
mod template;
mod template_text;

use std::sync::Arc;

use windlass_value::{Number, Value};

pub use self::format::format;
pub use self::lexer::is_identifier;
use self::lexer::{Kind, Mode};
use self::parser::Parser;
use crate::{Body, Diagnostic, Diagnostics, Expr, JsonString, Source, Span, Traversal};

/// The error is boxed to keep the frames of the recursive parsers small.
pub(crate) type Parsed<T> = Result<T, Box<Diagnostic>>;

/// Parses a file in native syntax. After an error the body holds the items that could still be read.
pub fn parse_native(source: &Arc<Source>, diagnostics: &mut Diagnostics) -> Body {
    let content = Parser::new(source, Mode::Code).file(diagnostics);
    Body::new(content, Span::new(source, 0..0))
}

/// Parses a source that is one expression.
pub fn parse_expression(source: &Arc<Source>) -> Result<Expr, Diagnostic> {
    lone_expression(Parser::new(source, Mode::Code)).map_err(|error| *error)
}

/// Parses a source that is a template without quotes, as `templatefile` reads.
pub fn parse_template(source: &Arc<Source>) -> Result<Expr, Diagnostic> {
    Parser::new(source, Mode::Bare).bare_template().map_err(|error| *error)
}

/// Parses a source that is one static reference, such as an address on the command line.
pub fn parse_traversal(source: &Arc<Source>) -> Result<Traversal, Diagnostic> {
    parse_expression(source)?.expect_traversal()
}

pub(crate) fn template_in_json(string: &JsonString) -> Parsed<Expr> {
    if !string.text.contains('{') {
        return Ok(Expr::literal(Value::string(string.text()), string.span.clone()));
    }
    Parser::in_json(string, Mode::Bare).bare_template()
}

pub(crate) fn expression_in_json(string: &JsonString) -> Parsed<Expr> {
    lone_expression(Parser::in_json(string, Mode::Code))
}

pub(crate) fn number_literal(text: &str) -> Option<Value> {
    text.parse::<Number>().ok().map(Value::from)
}

fn lone_expression(mut parser: Parser) -> Parsed<Expr> {
    parser.newlines_matter = false;
    let expr = parser.expression()?;
    parser.expect(Kind::End, "Extra characters after expression", "Only one expression is expected here.")?;
    Ok(expr)
}
