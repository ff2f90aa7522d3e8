//! The expression grammar.

use windlass_value::Value;

use super::lexer::{Kind, Token};
use super::parser::Parser;
use super::{Parsed, number_literal};
use crate::{
    Accessor, BinaryOp, Call, Expr, ExprKind, ForExpr, ForIntro, Item, Step, StepKind, Traversal, UnaryOp,
};

const STAR: Kind = Kind::Operator(BinaryOp::Multiply);
const INVALID_FOR: &str = "Invalid 'for' expression";

fn precedence(op: BinaryOp) -> u8 {
    match op {
        BinaryOp::Or => 1,
        BinaryOp::And => 2,
        BinaryOp::Equal | BinaryOp::NotEqual => 3,
        BinaryOp::Less | BinaryOp::LessOrEqual | BinaryOp::Greater | BinaryOp::GreaterOrEqual => 4,
        BinaryOp::Add | BinaryOp::Subtract => 5,
        BinaryOp::Multiply | BinaryOp::Divide | BinaryOp::Modulo => 6,
    }
}

impl Parser<'_> {
    pub fn expression(&mut self) -> Parsed<Expr> {
        self.nested(Self::conditional)
    }

    fn conditional(&mut self) -> Parsed<Expr> {
        let start = self.peek().start;
        let condition = self.binary(0)?;
        if !self.eat(Kind::Question) {
            return Ok(condition);
        }
        let then = self.expression()?;
        self.expect(
            Kind::Colon,
            "Missing false expression in conditional",
            "Write condition ? a : b. To spread it over several lines, put it in parentheses.",
        )?;
        let otherwise = self.expression()?;
        Ok(Expr::new(ExprKind::Conditional { condition, then, otherwise }, self.span_from(start)))
    }

    /// Reads operands joined by operators that bind tighter than `above`.
    fn binary(&mut self, above: u8) -> Parsed<Expr> {
        let start = self.peek().start;
        let first = self.operand()?;
        let mut rest = Vec::new();
        while let Kind::Operator(op) = self.peek().kind
            && precedence(op) > above
        {
            self.advance();
            rest.push((op, self.nested(|parser| parser.binary(precedence(op)))?));
        }
        Ok(if rest.is_empty() {
            first
        } else {
            Expr::new(ExprKind::Binary(first, rest), self.span_from(start))
        })
    }

    fn operand(&mut self) -> Parsed<Expr> {
        let first = self.peek();
        let term = match first.kind {
            Kind::Identifier => return self.named(),
            Kind::Operator(BinaryOp::Subtract) => return self.unary(UnaryOp::Negate),
            Kind::Bang => return self.unary(UnaryOp::Not),
            Kind::Number => self.number().map(|number| Expr::literal(number, self.span_of(first))),
            Kind::OpenQuote | Kind::OpenHeredoc => self.delimited_template(),
            Kind::OpenParen => self.multiline(Self::parenthesized),
            Kind::OpenBracket => self.multiline(Self::tuple),
            Kind::OpenBrace => self.multiline(Self::object),
            Kind::End => {
                Err(self.unexpected("Missing expression", "The input ends where a value is expected."))
            }
            _ => Err(self.unexpected("Invalid expression", "Expected a value here.")),
        }?;
        let accessors = self.accessors()?;
        Ok(self.accessed(term, accessors, first.start))
    }

    fn accessed(&self, term: Expr, accessors: Vec<Accessor>, start: usize) -> Expr {
        if accessors.is_empty() {
            term
        } else {
            Expr::new(ExprKind::Access(term, accessors), self.span_from(start))
        }
    }

    fn unary(&mut self, op: UnaryOp) -> Parsed<Expr> {
        let start = self.advance().start;
        let operand = self.nested(Self::operand)?;
        Ok(Expr::new(ExprKind::Unary(op, operand), self.span_from(start)))
    }

    fn number(&mut self) -> Parsed<Value> {
        let token = self.advance();
        number_literal(self.text_of(token)).ok_or_else(|| {
            self.error_at(
                token,
                "Invalid number literal",
                "This is malformed, or outside the limit of 1e-100000 to 1e100000.",
            )
        })
    }

    fn parenthesized(&mut self) -> Parsed<Expr> {
        let start = self.advance().start;
        let inner = self.expression()?;
        self.expect(Kind::CloseParen, "Unbalanced parentheses", "Expected a closing parenthesis here.")?;
        Ok(Expr::new(ExprKind::Group(inner), self.span_from(start)))
    }

    /// Reads an operand that starts with a name: a call, a keyword or a variable.
    fn named(&mut self) -> Parsed<Expr> {
        let name = self.advance();
        let term = match (self.peek().kind, self.text_of(name)) {
            (Kind::OpenParen | Kind::DoubleColon, _) => self.call(name)?,
            (_, word @ ("true" | "false")) => Expr::literal(Value::from(word == "true"), self.span_of(name)),
            (_, "null") => Expr::literal(Value::NULL, self.span_of(name)),
            _ => return self.variable(name),
        };
        let accessors = self.accessors()?;
        Ok(self.accessed(term, accessors, name.start))
    }

    fn variable(&mut self, root: Token) -> Parsed<Expr> {
        let (mut steps, mut rest) = (Vec::new(), Vec::new());
        for accessor in self.accessors()? {
            match accessor {
                Accessor::Step(step) if rest.is_empty() => steps.push(step),
                other => rest.push(other),
            }
        }
        let root_span = self.span_of(root);
        let span = steps.last().map(|last| root_span.to(&last.span)).unwrap_or(root_span);
        let traversal = Traversal { root: self.name_of(root), steps, span: span.clone() };
        Ok(self.accessed(Expr::new(ExprKind::Variable(traversal), span), rest, root.start))
    }

    fn accessors(&mut self) -> Parsed<Vec<Accessor>> {
        let mut accessors = Vec::new();
        loop {
            let start = self.peek().start;
            let accessor = if self.eat(Kind::Dot) {
                if self.eat(STAR) { self.attribute_splat(start) } else { self.dotted_step(start) }
            } else if !self.eat(Kind::OpenBracket) {
                return Ok(accessors);
            } else if self.eat(STAR) {
                self.full_splat(start)
            } else {
                self.multiline(|parser| parser.index(start))
            };
            accessors.push(accessor?);
        }
    }

    /// Reads what follows a dot: a name, or an index in the old style.
    fn dotted_step(&mut self, start: usize) -> Parsed<Accessor> {
        let token = self.peek();
        let kind = if token.kind != Kind::Number {
            self.expect(Kind::Identifier, "Invalid attribute name", "A name must follow the dot.")?;
            StepKind::Attr(self.name_of(token))
        } else if self.text_of(token).contains('.') {
            return Err(
                self.unexpected("Invalid legacy index syntax", "Write each index in brackets: [0][1].")
            );
        } else {
            StepKind::Index(self.number()?)
        };
        Ok(Accessor::Step(Step { kind, span: self.span_from(start) }))
    }

    /// `.*` covers only the dotted steps after it.
    fn attribute_splat(&mut self, start: usize) -> Parsed<Accessor> {
        let marker = self.span_from(start);
        let mut each = Vec::new();
        while self.at(Kind::Dot) {
            let dot = self.advance();
            if self.at(STAR) {
                return Err(
                    self.unexpected("Nested splat expression not allowed", "Use [*] for both splats.")
                );
            }
            each.push(self.dotted_step(dot.start)?);
        }
        Ok(Accessor::Splat(each, marker))
    }

    /// `[*]` covers every accessor after it.
    fn full_splat(&mut self, start: usize) -> Parsed<Accessor> {
        self.expect(Kind::CloseBracket, "Missing close bracket on splat index", "A splat is written [*].")?;
        let marker = self.span_from(start);
        Ok(Accessor::Splat(self.nested(Self::accessors)?, marker))
    }

    fn index(&mut self, start: usize) -> Parsed<Accessor> {
        let key = self.expression()?;
        self.expect(Kind::CloseBracket, "Missing close bracket on index", "Expected ] after the index.")?;
        let span = self.span_from(start);
        Ok(match key.kind() {
            ExprKind::Literal(key) => Accessor::Step(Step { kind: StepKind::Index(key.clone()), span }),
            _ => Accessor::Index(key, span),
        })
    }

    fn call(&mut self, first: Token) -> Parsed<Expr> {
        let mut name = self.name_of(first);
        if self.at(Kind::DoubleColon) {
            let mut path = name.to_string();
            while self.eat(Kind::DoubleColon) {
                let part =
                    self.expect(Kind::Identifier, "Missing function name", "A name must follow ::.")?;
                path.extend(["::", self.text_of(part)]);
            }
            name = path.into();
        }
        let name_span = self.span_from(first.start);
        let open =
            self.expect(Kind::OpenParen, "Missing open parenthesis", "A call needs ( after its name.")?;
        let (args, expand_final) = self.multiline(|parser| parser.arguments(open))?;
        Ok(Expr::new(
            ExprKind::Call(Call { name, name_span, args, expand_final }),
            self.span_from(first.start),
        ))
    }

    fn arguments(&mut self, open: Token) -> Parsed<(Vec<Expr>, bool)> {
        let mut args = Vec::new();
        while !self.eat(Kind::CloseParen) {
            self.require_more(open, "Unterminated function call")?;
            args.push(self.expression()?);
            if self.eat(Kind::Ellipsis) {
                let detail = "Only the last argument can be expanded with ..., so ) must come next.";
                self.expect(Kind::CloseParen, "Missing closing parenthesis", detail)?;
                return Ok((args, true));
            }
            if !self.at(Kind::CloseParen) && !self.at(Kind::End) {
                self.expect(Kind::Comma, "Missing argument separator", "Expected a comma or ) here.")?;
            }
        }
        Ok((args, false))
    }

    fn require_more(&mut self, open: Token, summary: &str) -> Parsed<()> {
        if self.at(Kind::End) {
            return Err(self.error_at(
                open,
                summary,
                "This is never closed. Check the brackets that follow it.",
            ));
        }
        Ok(())
    }

    fn tuple(&mut self) -> Parsed<Expr> {
        let open = self.advance();
        if self.eat_keyword("for") {
            return self.for_expression(open);
        }
        let mut elements = Vec::new();
        while !self.eat(Kind::CloseBracket) {
            self.require_more(open, "Unterminated tuple constructor expression")?;
            elements.push(self.expression()?);
            if !self.at(Kind::CloseBracket) && !self.at(Kind::End) {
                self.expect(Kind::Comma, "Missing item separator", "Expected a comma or ] here.")?;
            }
        }
        Ok(Expr::new(ExprKind::Tuple(elements), self.span_from(open.start)))
    }

    fn object(&mut self) -> Parsed<Expr> {
        let open = self.advance();
        if self.eat_keyword("for") {
            return self.for_expression(open);
        }
        self.newlines_matter = true;
        let mut items = Vec::new();
        loop {
            while self.eat(Kind::Newline) {}
            if self.eat(Kind::CloseBrace) {
                return Ok(Expr::new(ExprKind::Object(items), self.span_from(open.start)));
            }
            self.require_more(open, "Unterminated object constructor expression")?;
            let key = self.object_key()?;
            items.push(Item { key, value: self.expression()? });
            if !matches!(self.peek().kind, Kind::CloseBrace | Kind::Newline | Kind::End) {
                let detail = "Expected a comma, a line break or } here.";
                self.expect(Kind::Comma, "Missing attribute separator", detail)?;
            }
        }
    }

    /// Reads a key and the `=` or `:` after it.
    fn object_key(&mut self) -> Parsed<Expr> {
        let key = self.expression()?;
        match self.peek().kind {
            Kind::Equals | Kind::Colon => self.advance(),
            Kind::Newline | Kind::Comma => {
                return Err(self.unexpected("Missing attribute value", "Follow the key with = and a value."));
            }
            _ => {
                let detail = "Expected = after the key. A key with spaces or punctuation needs quotes.";
                return Err(self.unexpected("Missing key/value separator", detail));
            }
        };
        Ok(match key.as_traversal() {
            Some(name) => Expr::new(ExprKind::BareKey(name), key.span().clone()),
            None => key,
        })
    }

    /// Reads `key, value in collection`.
    pub fn for_intro(&mut self, summary: &str) -> Parsed<ForIntro> {
        let mut value = self.expect(Kind::Identifier, summary, "A variable name must follow \"for\".")?;
        let mut key_name = None;
        if self.eat(Kind::Comma) {
            key_name = Some(self.name_of(value));
            value =
                self.expect(Kind::Identifier, summary, "A second variable name must follow the comma.")?;
        }
        if !self.eat_keyword("in") {
            return Err(self.unexpected(summary, "Expected \"in\" after the variable names."));
        }
        Ok(ForIntro { key_name, value_name: self.name_of(value), collection: self.expression()? })
    }

    fn for_expression(&mut self, open: Token) -> Parsed<Expr> {
        let makes_object = open.kind == Kind::OpenBrace;
        let intro = self.for_intro(INVALID_FOR)?;
        self.expect(Kind::Colon, INVALID_FOR, "Expected a colon after the collection.")?;
        let mut key = None;
        if makes_object {
            key = Some(self.expression()?);
            self.expect(Kind::Arrow, INVALID_FOR, "In braces, each result is written key => value.")?;
        }
        let value = self.expression()?;
        let grouped = makes_object && self.eat(Kind::Ellipsis);
        let condition = if self.eat_keyword("if") { Some(self.expression()?) } else { None };
        if makes_object {
            self.expect(Kind::CloseBrace, INVALID_FOR, "Expected } here.")?;
        } else {
            self.expect(
                Kind::CloseBracket,
                INVALID_FOR,
                "Expected ] here. Only braces allow => and grouping.",
            )?;
        }
        let each = ForExpr { intro, key, value, grouped, condition };
        Ok(Expr::new(ExprKind::For(each.into()), self.span_from(open.start)))
    }
}
