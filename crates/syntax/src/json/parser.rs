//! A JSON parser that keeps spans, exact numbers, and the order and repeats of properties.

use std::sync::{Arc, OnceLock};

use windlass_value::Value;

use crate::native::{Parsed, number_literal};
use crate::{Diagnostic, Expr, ExprKind, Item, JsonString, MAX_NESTING, Source, Span, too_deep};

pub(super) fn parse(source: &Arc<Source>) -> Parsed<Expr> {
    let mut parser = Parser { source, text: source.text(), at: 0, depth: 0 };
    let value = parser.value()?;
    match parser.peek() {
        None => Ok(value),
        Some(_) => {
            parser.fail("Extraneous data after value", "A JSON file holds one value. Remove the rest.")
        }
    }
}

struct Parser<'a> {
    source: &'a Arc<Source>,
    text: &'a str,
    at: usize,
    depth: usize,
}

impl Parser<'_> {
    /// Skips whitespace and gives the next byte.
    fn peek(&mut self) -> Option<u8> {
        self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n'));
        self.text.as_bytes().get(self.at).copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        self.at += self.text.as_bytes()[self.at..].iter().take_while(|&&byte| wanted(byte)).count();
    }

    fn span_from(&self, start: usize) -> Span {
        Span::new(self.source, start..self.at)
    }

    fn fail<T>(&self, summary: &str, detail: &str) -> Parsed<T> {
        Err(Diagnostic::error(summary, detail).at(&Span::new(self.source, self.at..self.at + 1)).into())
    }

    fn value(&mut self) -> Parsed<Expr> {
        match self.peek() {
            Some(open @ (b'{' | b'[')) => {
                let start = self.at;
                self.at += 1;
                self.depth += 1;
                if self.depth > MAX_NESTING {
                    return Err(too_deep(&self.span_from(start)).into());
                }
                let kind = if open == b'{' { self.object()? } else { self.array()? };
                self.depth -= 1;
                Ok(Expr::new(kind, self.span_from(start)))
            }
            Some(b'"') => self.string(),
            Some(b'-' | b'+' | b'.' | b'0'..=b'9') => self.number(),
            Some(byte) if byte.is_ascii_alphabetic() => self.keyword(),
            Some(b'}') => self.fail("Missing JSON value", "A value must come before the closing brace."),
            Some(b']') => self.fail("Missing array element value", "A value must come before the bracket."),
            Some(_) => self.fail(
                "Invalid start of value",
                "Expected an object, an array, a string in double quotes, a number, true, false or null.",
            ),
            None => self.fail("Missing value", "The file ends where a JSON value is expected."),
        }
    }

    fn object(&mut self) -> Parsed<ExprKind> {
        let mut items = Vec::new();
        while !self.eat(b'}') {
            if self.peek().is_none() {
                return self.fail("Unclosed object", "The file ends before this object's closing brace.");
            }
            if !items.is_empty() {
                self.separator(b'}', "Trailing comma in object")?;
            }
            if self.peek() != Some(b'"') {
                return self
                    .fail("Invalid object property name", "A property's name is a string in double quotes.");
            }
            let key = self.string()?;
            if !self.eat(b':') {
                return self
                    .fail("Missing property value colon", "Put a colon between a name and its value.");
            }
            items.push(Item { key, value: self.value()? });
        }
        Ok(ExprKind::JsonObject(items))
    }

    fn array(&mut self) -> Parsed<ExprKind> {
        let mut elements = Vec::new();
        while !self.eat(b']') {
            if self.peek().is_none() {
                return self.fail("Unclosed array", "The file ends before this array's closing bracket.");
            }
            if !elements.is_empty() {
                self.separator(b']', "Trailing comma in array")?;
            }
            elements.push(self.value()?);
        }
        Ok(ExprKind::Tuple(elements))
    }

    fn separator(&mut self, close: u8, trailing_summary: &str) -> Parsed<()> {
        if !self.eat(b',') {
            let detail = format!("Expected a comma or \"{}\" here.", char::from(close));
            // The misspelling is the one that users search for.
            return self.fail("Missing attribute seperator comma", &detail);
        }
        if self.peek() == Some(close) {
            return self.fail(trailing_summary, "JSON allows no comma after the last item. Remove it.");
        }
        Ok(())
    }

    fn string(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let bytes = self.text.as_bytes();
        let mut end = start + 1;
        while let Some(&byte) = bytes.get(end).filter(|byte| !matches!(byte, b'"' | b'\n')) {
            end += if byte == b'\\' { 2 } else { 1 };
        }
        self.at = self.text.ceil_char_boundary(end + 1);
        let span = self.span_from(start);
        let text = serde_json::from_str(span.text()).map_err(|_| {
            let detail = "A string must end on the line where it starts, and use only JSON's escapes.";
            Diagnostic::error("Invalid JSON string", detail).at(&span)
        })?;
        let (template, expression) = (OnceLock::new(), OnceLock::new());
        let string = JsonString { text, span: span.clone(), depth: self.depth, template, expression };
        Ok(Expr::new(ExprKind::JsonString(string), span))
    }

    fn number(&mut self) -> Parsed<Expr> {
        let start = self.at;
        self.skip_while(|byte| matches!(byte, b'-' | b'+' | b'.' | b'e' | b'E' | b'0'..=b'9'));
        let span = self.span_from(start);
        let well_formed = serde_json::from_str::<&serde_json::value::RawValue>(span.text()).is_ok();
        match number_literal(span.text()) {
            Some(number) if well_formed => Ok(Expr::literal(number, span)),
            _ => Err(Diagnostic::error("Invalid JSON number", "This is not a number as JSON writes them.")
                .at(&span)
                .into()),
        }
    }

    fn keyword(&mut self) -> Parsed<Expr> {
        let start = self.at;
        self.skip_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let span = self.span_from(start);
        let value = match span.text() {
            "true" => Value::from(true),
            "false" => Value::from(false),
            "null" => Value::NULL,
            _ => {
                let detail = "JSON's only keywords are true, false and null. Put text in double quotes.";
                return Err(Diagnostic::error("Invalid JSON keyword", detail).at(&span).into());
            }
        };
        Ok(Expr::literal(value, span))
    }
}
