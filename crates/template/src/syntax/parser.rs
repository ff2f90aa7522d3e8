//! Builds the templates of one source.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use super::lexer::{Lexeme, Lexer, Token};
use super::{
    Block, BlockKind, Command, Node, Operand, Pipeline, ROOT, Source, Span, Template, Term, Variable,
};
use crate::error::{Result, bail};
use crate::limits::{self, MAX_SOURCE_BYTES};
use crate::{Error, Library, Str};

/// Roughly what a token takes as part of a tree. Trees are kept until the render ends.
const TOKEN_BYTES: usize = 128;

pub(crate) struct Parsed {
    /// What lies outside every `define`.
    pub main: Rc<Template>,
    pub defined: HashMap<Str, Rc<Template>>,
}

pub(crate) fn parse(source: Source, library: &Library) -> Result<Parsed> {
    if source.text.len() > MAX_SOURCE_BYTES {
        bail!("the template is longer than the limit of {MAX_SOURCE_BYTES} bytes");
    }
    limits::spend_text(source.text.len())?;
    let source = Rc::new(source);
    let mut parser = Parser {
        source: &source,
        library,
        lexer: Lexer::new(&source.text),
        tokens: Vec::new(),
        position: 0,
        variables: HashMap::from([("", ROOT)]),
        in_scope: Vec::new(),
        loops: 0,
        defined: HashMap::new(),
    };
    let body = parser
        .document()
        .map_err(|error| error.at(Span::new(parser.position, parser.position)).leaving(&source))?;
    Ok(Parsed { main: Rc::new(Template { source: source.clone(), body }), defined: parser.defined })
}

struct Parser<'a> {
    source: &'a Rc<Source>,
    library: &'a Library<'a>,
    lexer: Lexer<'a>,
    /// What is left of the current action, last first.
    tokens: Vec<Lexeme<'a>>,
    /// The end of the last token taken.
    position: usize,
    variables: HashMap<&'a str, Variable>,
    in_scope: Vec<Variable>,
    /// How many `range` bodies are open.
    loops: usize,
    defined: HashMap<Str, Rc<Template>>,
}

/// The keyword that ended a run of nodes. The rest of its action is still to be read.
#[derive(PartialEq)]
enum Stop {
    End,
    Else,
    Define,
    EndOfFile,
}

impl<'a> Parser<'a> {
    fn error(&self, problem: impl Into<String>) -> Error {
        Error::syntax(problem, self.position)
    }

    fn peek(&self) -> &Token<'a> {
        self.tokens.last().map_or(&Token::Close, |lexeme| &lexeme.token)
    }

    fn next_start(&self) -> usize {
        self.tokens.last().map_or(self.position, |lexeme| lexeme.start)
    }

    fn next_is_attached(&self) -> bool {
        self.tokens.last().is_some_and(|lexeme| !lexeme.after_space)
    }

    fn take(&mut self) -> Token<'a> {
        let Some(lexeme) = self.tokens.pop() else { return Token::Close };
        self.position = lexeme.end;
        lexeme.token
    }

    fn unexpected(&self, context: &str) -> Error {
        let start = self.next_start();
        let found = match (self.peek(), self.tokens.last()) {
            (Token::Constant(_), _) => "literal".into(),
            (Token::Close, _) | (_, None) => "\"}}\"".into(),
            (_, Some(lexeme)) => {
                format!("{:?}", String::from_utf8_lossy(&self.source.text[start..lexeme.end]))
            }
        };
        Error::syntax(format!("unexpected {found} in {context}"), start)
    }

    fn close(&mut self, context: &str) -> Result<()> {
        if !matches!(self.peek(), Token::Close) {
            return Err(self.unexpected(context));
        }
        self.take();
        Ok(())
    }

    fn document(&mut self) -> Result<Vec<Node>> {
        let mut body = Vec::new();
        loop {
            match self.nodes(&mut body)? {
                Stop::EndOfFile => return Ok(body),
                Stop::Define => {
                    let name = self.name("define clause")?;
                    self.close("define clause")?;
                    self.definition(name)?;
                }
                Stop::End => return Err(self.error("unexpected {{end}}")),
                Stop::Else => return Err(self.error("unexpected {{else}}")),
            }
        }
    }

    fn nodes(&mut self, nodes: &mut Vec<Node>) -> Result<Stop> {
        loop {
            let text = self.lexer.text();
            if !text.range().is_empty() {
                nodes.push(Node::Text(text));
            }
            if self.lexer.is_done() {
                return Ok(Stop::EndOfFile);
            }
            self.lexer.action(&mut self.tokens)?;
            limits::hold((self.tokens.len() + 1) * TOKEN_BYTES);
            limits::spend(self.tokens.len())?;
            if self.tokens.is_empty() {
                continue;
            }
            let start = self.next_start();
            let Token::Word(
                keyword @ ("end" | "else" | "define" | "if" | "with" | "range" | "break" | "continue"
                | "template" | "block"),
            ) = *self.peek()
            else {
                nodes.push(Node::Action(self.whole_pipeline("command")?));
                continue;
            };
            self.take();
            nodes.push(match keyword {
                "end" => return Ok(Stop::End),
                "else" => return Ok(Stop::Else),
                "define" => return Ok(Stop::Define),
                "if" => self.block(BlockKind::If, keyword)?,
                "with" => self.block(BlockKind::With, keyword)?,
                "range" => self.block(BlockKind::Range, keyword)?,
                "template" | "block" => self.call(keyword, start)?,
                _ if self.loops == 0 => {
                    return Err(self.error(format!("{{{{{keyword}}}}} outside {{{{range}}}}")));
                }
                "break" => self.close(keyword).map(|()| Node::Break)?,
                _ => self.close(keyword).map(|()| Node::Continue)?,
            });
        }
    }

    /// Checks that a run of nodes that was opened at `opened` stopped at `{{end}}`.
    fn end(&mut self, stop: Stop, opened: usize) -> Result<()> {
        match stop {
            Stop::End => self.close("end"),
            Stop::Else => Err(self.error("expected {{end}}; found {{else}}")),
            Stop::Define => Err(self.error("unexpected {{define}} inside another block")),
            Stop::EndOfFile => Err(Error::syntax("unexpected EOF: this block has no {{end}}", opened)),
        }
    }

    fn block(&mut self, kind: BlockKind, keyword: &str) -> Result<Node> {
        let _level = limits::descend()?;
        let (opened, scope, loops) = (self.position, self.in_scope.len(), self.loops);
        let mut block =
            Block { kind, subject: self.whole_pipeline(keyword)?, body: Vec::new(), otherwise: Vec::new() };
        self.loops += usize::from(kind == BlockKind::Range);
        let stop = self.nodes(&mut block.body)?;
        self.loops = loops;
        if stop != Stop::Else {
            self.end(stop, opened)?;
        } else if kind != BlockKind::Range && matches!(self.peek(), Token::Word(word) if *word == keyword) {
            self.take();
            block.otherwise.push(self.block(kind, keyword)?);
        } else {
            self.close("else")?;
            let stop = self.nodes(&mut block.otherwise)?;
            self.end(stop, opened)?;
        }
        self.in_scope.truncate(scope);
        Ok(Node::Block(block.into()))
    }

    fn name(&mut self, context: &str) -> Result<Str> {
        let Token::Constant(crate::Value::Str(name)) = self.peek().clone() else {
            return Err(self.unexpected(context));
        };
        self.take();
        Ok(name)
    }

    fn call(&mut self, keyword: &str, start: usize) -> Result<Node> {
        let name = self.name(keyword)?;
        let bare = keyword == "template" && matches!(self.peek(), Token::Close);
        let argument =
            if bare { self.close(keyword).map(|()| None)? } else { Some(self.whole_pipeline(keyword)?) };
        let span = Span::new(start, self.position);
        if keyword == "block" {
            self.definition(name.clone())?;
        }
        Ok(Node::Call { name, argument, span })
    }

    fn definition(&mut self, name: Str) -> Result<()> {
        let _level = limits::descend()?;
        let opened = self.position;
        let outer = (std::mem::take(&mut self.in_scope), std::mem::take(&mut self.loops));
        let mut body = Vec::new();
        let stop = self.nodes(&mut body)?;
        self.end(stop, opened)?;
        (self.in_scope, self.loops) = outer;
        let template = Rc::new(Template { source: self.source.clone(), body });
        match self.defined.entry(name) {
            Entry::Occupied(old) if !old.get().is_blank() && !template.is_blank() => {
                return Err(Error::syntax(
                    format!("multiple definition of template \"{}\"", old.key()),
                    opened,
                ));
            }
            Entry::Occupied(old) if !old.get().is_blank() => {}
            entry => drop(entry.insert_entry(template)),
        }
        Ok(())
    }

    fn whole_pipeline(&mut self, context: &str) -> Result<Pipeline> {
        let pipeline = self.pipeline(context)?;
        self.close(context)?;
        Ok(pipeline)
    }

    fn pipeline(&mut self, context: &str) -> Result<Pipeline> {
        let start = self.next_start();
        let (variables, assigns) = self.declarations(context)?;
        let mut commands = Vec::with_capacity(1);
        while !matches!(self.peek(), Token::Close | Token::CloseParen) {
            let command = self.command()?;
            let is_data = matches!(command.head.term, Term::Dot | Term::Nil | Term::Constant(_))
                && command.head.fields.is_empty();
            if is_data && !commands.is_empty() {
                return Err(
                    self.error(format!("non executable command in pipeline stage {}", commands.len() + 1))
                );
            }
            commands.push(command);
        }
        if commands.is_empty() {
            return Err(Error::syntax(format!("missing value for {context}"), start));
        }
        Ok(Pipeline { variables, assigns, commands, span: Span::new(start, self.position) })
    }

    fn declarations(&mut self, context: &str) -> Result<(Vec<Variable>, bool)> {
        let ahead = |count: usize| self.tokens.iter().rev().nth(count).map(|lexeme| &lexeme.token);
        let (names, sign) = match (ahead(0), ahead(1), ahead(2), ahead(3)) {
            (Some(Token::Variable(name)), Some(sign @ (Token::Declare | Token::Assign)), ..) => {
                (vec![*name], sign)
            }
            (
                Some(Token::Variable(key)),
                Some(Token::Comma),
                Some(Token::Variable(value)),
                Some(sign @ (Token::Declare | Token::Assign)),
            ) => (vec![*key, *value], sign),
            _ => return Ok((Vec::new(), false)),
        };
        let assigns = matches!(sign, Token::Assign);
        if names.len() > 1 && context != "range" {
            return Err(Error::syntax(format!("too many declarations in {context}"), self.next_start()));
        }
        self.tokens.truncate(self.tokens.len() - 2 * names.len());
        let mut variables = Vec::new();
        for name in names {
            let unused = self.variables.len();
            variables.push(*self.variables.entry(name).or_insert(unused));
        }
        self.in_scope.extend(&variables);
        Ok((variables, assigns))
    }

    /// A command and the `|` after it, if any.
    fn command(&mut self) -> Result<Command> {
        let start = self.next_start();
        let head = self.operand()?;
        let mut arguments = Vec::new();
        while !matches!(self.peek(), Token::Pipe | Token::Close | Token::CloseParen) {
            if self.next_is_attached() {
                return Err(self.unexpected("operand"));
            }
            arguments.push(self.operand()?);
        }
        arguments.shrink_to_fit();
        let span = Span::new(start, self.position);
        if let Token::Pipe = self.peek() {
            self.take();
        }
        Ok(Command { head, arguments, span })
    }

    fn operand(&mut self) -> Result<Operand> {
        let start = self.next_start();
        if matches!(self.peek(), Token::Pipe | Token::Comma | Token::Declare | Token::Assign) {
            return Err(self.unexpected("operand"));
        }
        let mut fields = Vec::new();
        let term = match self.take() {
            Token::Field(name) => {
                fields.push(name.into());
                Term::Dot
            }
            Token::Word(word) => self.word(word)?,
            Token::Variable(name) => match self.variables.get(name) {
                Some(&variable) if variable == ROOT || self.in_scope.contains(&variable) => {
                    Term::Variable(variable)
                }
                _ => return Err(Error::syntax(format!("undefined variable \"${name}\""), start)),
            },
            Token::Constant(value) => Term::Constant(value),
            Token::OpenParen => {
                let _level = limits::descend()?;
                let pipeline = self.pipeline("parenthesized pipeline")?;
                if !matches!(self.take(), Token::CloseParen) {
                    return Err(Error::syntax("unclosed left paren", start));
                }
                Term::Group(pipeline.into())
            }
            _ => Term::Dot,
        };
        while let (&Token::Field(name), true) = (self.peek(), self.next_is_attached()) {
            if fields.is_empty() && matches!(term, Term::Dot | Term::Nil | Term::Constant(_)) {
                return Err(self.unexpected("operand"));
            }
            fields.push(name.into());
            self.take();
        }
        Ok(Operand { term, fields, span: Span::new(start, self.position) })
    }

    fn word(&self, word: &str) -> Result<Term> {
        Ok(match word {
            "nil" => Term::Nil,
            "true" | "false" => Term::Constant((word == "true").into()),
            "and" | "or" => Term::ShortCircuit(word == "or"),
            _ => Term::Function(self.library.find(word).ok_or_else(|| {
                Error::syntax(format!("function {word:?} not defined"), self.position - word.len())
            })?),
        })
    }
}
